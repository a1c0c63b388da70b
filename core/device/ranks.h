#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace at {
class Tensor;
}

namespace zoo {

enum class Reduction : std::uint8_t { Sum, Max };

/// Where a process stands in its job.
struct Seat {
  std::size_t rank = 0;
  std::size_t size = 1;
  std::size_t local_rank = 0;  ///< Among those on its machine.
  std::size_t local_size = 1;
};

/// The processes that share a job. Every one of them makes the same calls in the same order.
class Collective {
 public:
  explicit Collective(const Seat& own) : seat(own) {}
  virtual ~Collective();

  /// Begins to replace a contiguous tensor by its reduction over all ranks. Leave it alone until `finish`.
  virtual void start(const at::Tensor& tensor, Reduction reduction) const = 0;
  /// From here on, work sees the result of everything started.
  virtual void finish() const = 0;

  /// Every rank's bytes, in order of rank.
  virtual std::vector<std::string> gather(std::string bytes) const = 0;

  /// The last call. Gives every rank's exit code, or nothing if some rank has not called it within `seconds`.
  virtual std::optional<std::vector<int>> leave(int code, double /*seconds*/) const { return {{code}}; }
  /// Ends every rank, in whatever state.
  virtual void abort(int /*code*/) const {}

  bool is_alone() const { return seat.size == 1; }
  /// The leader prepares the data, writes the run and speaks for the job.
  bool is_leader() const { return seat.rank == 0; }

  /// The largest of each value over all ranks.
  std::vector<double> max(std::vector<double> values) const;

  /// The leader runs `work` while the others wait; they get its result, or an error if it threw.
  std::string from_leader(const std::function<std::string()>& work) const;
  /// The same, and then the others run it too.
  void leader_first(const std::function<void()>& work) const;

  const Seat seat;
};

/// A lone process, until `join_ranks`.
const Collective& ranks();

/// Joins the job, if mpirun or srun started this process as one of several.
void join_ranks();

/// Lets the ranks reduce the tensors of `device()`.
void connect_ranks_to_device();

}  // namespace zoo
