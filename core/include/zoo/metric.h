#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace zoo {

/// A task's named outputs for one batch, as plain numbers.
class Observations {
 public:
  /// `values` holds one row per observation, row after row.
  void add(std::string name, std::vector<double> values, std::size_t columns = 1);

  std::span<const double> values(std::string_view name) const;
  std::size_t columns(std::string_view name) const;

 private:
  struct Matrix {
    std::vector<double> values;
    std::size_t columns;
  };

  const Matrix& find(std::string_view name) const;

  std::map<std::string, Matrix, std::less<>> _outputs;
};

/// A score computed in one pass. It keeps a few numbers, or a few bytes a row if it needs ranks.
class Metric {
 public:
  virtual ~Metric();

  virtual void update(const Observations& batch) = 0;

  /// NaN where the score is undefined, such as a correlation with a constant.
  virtual double value() = 0;

  /// Everything seen so far, for another process's `merge`.
  virtual std::string state() const = 0;
  virtual void merge(std::string_view other_state) = 0;
};

enum class Goal : std::uint8_t { Minimise, Maximise };

/// A metric by name. It suits any task that gives the outputs it needs.
struct MetricSpec {
  std::string name;
  std::string summary;
  Goal goal = Goal::Maximise;
  std::vector<std::string> needs;
  std::function<std::unique_ptr<Metric>()> create;

  bool suits(const std::vector<std::string>& outputs) const;
};

}  // namespace zoo
