#include <mpi.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/device/back_ends.h"
#include "plugins/back_ends/mpi/pulse.h"

namespace zoo::mpi {
namespace {

using namespace std::chrono_literals;

/// A wait within a step is short, and spins. A longer one is for the leader's work, and leaves it the
/// processor.
constexpr double spin_seconds = 0.05;

Seat start_mpi() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided < MPI_THREAD_SERIALIZED) throw std::runtime_error("this MPI was built without threads.");
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  const auto ask = [](auto question, MPI_Comm group) {
    int answer = 0;
    question(group, &answer);
    return static_cast<std::size_t>(answer);
  };
  return {ask(MPI_Comm_rank, MPI_COMM_WORLD), ask(MPI_Comm_size, MPI_COMM_WORLD), ask(MPI_Comm_rank, machine),
          ask(MPI_Comm_size, machine)};
}

MPI_Datatype type_of(const at::Tensor& tensor) {
  switch (tensor.scalar_type()) {
    case at::kFloat:
      return MPI_FLOAT;
    case at::kDouble:
      return MPI_DOUBLE;
    case at::kLong:
      return MPI_INT64_T;
    default:
      throw std::logic_error("ranks reduce only float32, float64 and int64");
  }
}

/// Nothing here blocks inside MPI. A thread keeps transfers moving during the backward pass, which MPI does
/// not do by itself, and keeps the pulse.
class MpiRanks : public Collective {
 public:
  MpiRanks() : Collective(start_mpi()), _pulse(seat) {
    MPI_Comm_dup(MPI_COMM_WORLD, &_farewell);
    _thread = std::jthread([this](const std::stop_token& stop) { keep_moving(stop); });
  }

  void start(const at::Tensor& tensor, Reduction reduction) const override {
    if (tensor.numel() > INT_MAX) {
      throw std::runtime_error("a tensor of over 2^31 values is too large for MPI.");
    }
    post(tensor, [&](MPI_Request* request) {
      MPI_Iallreduce(MPI_IN_PLACE, tensor.data_ptr(), static_cast<int>(tensor.numel()), type_of(tensor),
                     reduction == Reduction::Sum ? MPI_SUM : MPI_MAX, MPI_COMM_WORLD, request);
    });
    _has_work.notify_one();
  }

  void finish() const override {
    wait(INFINITY, [&] { return advance(); });
  }

  std::vector<std::string> gather(std::string bytes) const override {
    std::vector<double> lengths(seat.size);
    lengths[seat.rank] = static_cast<double>(bytes.size());
    std::vector<int> counts;
    std::vector<int> offsets{0};
    for (const double length : max(lengths)) {
      if (offsets.back() + length > INT_MAX) {
        throw std::runtime_error("the ranks have over 2 GB to tell each other.");
      }
      offsets.push_back(offsets.back() + counts.emplace_back(static_cast<int>(length)));
    }
    std::string all(offsets.back(), '\0');
    post({}, [&](MPI_Request* request) {
      MPI_Iallgatherv(bytes.data(), counts[seat.rank], MPI_BYTE, all.data(), counts.data(), offsets.data(),
                      MPI_BYTE, MPI_COMM_WORLD, request);
    });
    finish();
    std::vector<std::string> parts;
    parts.reserve(seat.size);
    for (std::size_t rank = 0; rank < seat.size; ++rank) {
      parts.push_back(all.substr(offsets[rank], counts[rank]));
    }
    return parts;
  }

  std::optional<std::vector<int>> leave(int code, double seconds) const override {
    _codes.assign(seat.size, code);
    MPI_Request request = MPI_REQUEST_NULL;
    {
      const std::scoped_lock lock(_mutex);
      MPI_Iallgather(MPI_IN_PLACE, 0, MPI_INT, _codes.data(), 1, MPI_INT, _farewell, &request);
    }
    const bool have_all_left = wait(seconds, [&] {
      int is_done = 0;
      MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
      return is_done != 0;
    });
    if (!have_all_left) return std::nullopt;
    _thread = {};
    if (_requests.empty()) MPI_Finalize();
    return _codes;
  }

  void abort(int code) const override {
    const std::scoped_lock lock(_mutex);
    MPI_Abort(MPI_COMM_WORLD, code);
  }

 private:
  void post(const at::Tensor& kept, const std::function<void(MPI_Request*)>& call) const {
    const std::scoped_lock lock(_mutex);
    _kept.push_back(kept);
    call(&_requests.emplace_back(MPI_REQUEST_NULL));
  }

  /// True once everything posted is done. Needs the lock.
  bool advance() const {
    int is_done = 0;
    MPI_Testall(static_cast<int>(_requests.size()), _requests.data(), &is_done, MPI_STATUSES_IGNORE);
    if (is_done == 0) return false;
    _requests.clear();
    _kept.clear();
    return true;
  }

  bool wait(double seconds, const std::function<bool()>& is_done) const {
    for (const Stopwatch watch; watch.seconds() < seconds;) {
      {
        const std::scoped_lock lock(_mutex);
        if (is_done()) return true;
        _pulse.check();
      }
      watch.seconds() < spin_seconds ? std::this_thread::yield() : std::this_thread::sleep_for(100us);
    }
    return false;
  }

  void keep_moving(const std::stop_token& stop) const {
    std::unique_lock lock(_mutex);
    while (!stop.stop_requested()) {
      _pulse.check();
      const bool is_idle = _requests.empty() || advance();
      _has_work.wait_for(lock, stop, is_idle ? 100ms : 1ms, [&] { return is_idle && !_requests.empty(); });
    }
  }

  MPI_Comm _farewell = MPI_COMM_NULL;  // Apart, since a rank may leave while the others are in mid-step.
  mutable std::mutex _mutex;           // Guards every call into MPI.
  mutable std::condition_variable_any _has_work;
  mutable Pulse _pulse;
  mutable std::vector<MPI_Request> _requests;
  mutable std::vector<at::Tensor> _kept;
  mutable std::vector<int> _codes;
  mutable std::jthread _thread;
};

class MpiBackEnd : public BackEnd {
 public:
  std::unique_ptr<Collective> join() override { return std::make_unique<MpiRanks>(); }
};

}  // namespace
}  // namespace zoo::mpi

ZOO_BACK_END("mpi", C10_STRINGIZE(MPI_VERSION) "." C10_STRINGIZE(MPI_SUBVERSION), zoo::mpi::MpiBackEnd)
