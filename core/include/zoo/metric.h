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

using NamedTexts = std::map<std::string, std::vector<std::string>, std::less<>>;

/// A task's named outputs for one batch, as plain numbers and texts.
class Observations {
 public:
  /// `values` holds one row per observation, row after row.
  void add(std::string name, std::vector<double> values, std::size_t columns = 1);
  void add(NamedTexts texts);

  bool contains(std::string_view name) const { return _outputs.contains(name); }
  std::span<const double> values(std::string_view name) const;
  std::size_t columns(std::string_view name) const;
  std::span<const std::string> texts(std::string_view name) const;

 private:
  struct Matrix {
    std::vector<double> values;
    std::size_t columns;
  };

  const Matrix& find(std::string_view name) const;

  std::map<std::string, Matrix, std::less<>> _outputs;
  NamedTexts _texts;
};

/// A score computed in one pass. It keeps a few numbers, or a few bytes a row if it needs ranks.
class Metric {
 public:
  virtual ~Metric();

  virtual void update(const Observations& batch) = 0;

  /// NaN where the score is undefined, such as a correlation with a constant.
  virtual double value() = 0;

  /// How `value` was computed, if scores of this name can differ in that: "case:mixed|tok:13a".
  virtual std::string signature() const;

  /// Everything seen so far, for another process's `merge`.
  virtual std::string state() const = 0;
  virtual void merge(std::string_view other_state) = 0;
};

/// A metric whose whole state is some counts, summed over the examples.
class CountingMetric : public Metric {
 public:
  std::string state() const final;
  void merge(std::string_view other_state) final;

 protected:
  explicit CountingMetric(std::size_t size) : counts(size) {}

  std::vector<double> counts;
};

enum class Goal : std::uint8_t { Minimise, Maximise };

/// A metric by name. It suits any task that gives the outputs it needs.
struct MetricSpec {
  std::string name;
  std::string summary;
  Goal goal = Goal::Maximise;
  std::vector<std::string> needs;
  std::function<std::unique_ptr<Metric>()> create;
  std::vector<std::string> may_use;  ///< Outputs that it heeds if the task gives them.
};

}  // namespace zoo
