#include "tests/support/pretend/lanes.h"

#include <ucontext.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace zoo::testing {
namespace {

constexpr std::size_t stack_bytes = 32 << 10;

/// Lanes that take turns on one thread.
class Fibres {
 public:
  enum class Stop : std::uint8_t { Sum, Max, Sync, End };

  Fibres(int size, std::function<void(Fibres&, int lane)> body)
      : room(static_cast<std::size_t>(size) * teams::pack_size),
        _body(std::move(body)),
        _contexts(size),
        _stacks(new char[size * stack_bytes]),
        _stops(size),
        _values(size) {}

  void run() {
    running = this;
    for (std::size_t lane = 0; lane < _contexts.size(); ++lane) {
      getcontext(&_contexts[lane]);
      _contexts[lane].uc_stack = {.ss_sp = &_stacks[lane * stack_bytes], .ss_size = stack_bytes};
      makecontext(&_contexts[lane], start, 0);
    }
    do {
      // From the last, since it is most often the first that writes what the others read.
      for (_lane = static_cast<int>(_contexts.size()); _lane-- > 0;) swapcontext(&_host, &_contexts[_lane]);
      if (std::ranges::count(_stops, _stops[0]) != std::ssize(_stops)) {
        throw std::logic_error("the lanes of a team wait at different barriers");
      }
      const auto combine = [&](float a, float b) { return _stops[0] == Stop::Sum ? a + b : std::fmax(a, b); };
      _result = std::accumulate(_values.begin() + 1, _values.end(), _values[0], combine);
    } while (_stops[0] != Stop::End);
  }

  /// Returns once all lanes have come as far.
  float wait(Stop stop, float value = 0) {
    _stops[_lane] = stop;
    _values[_lane] = value;
    swapcontext(&_contexts[_lane], &_host);
    return _result;
  }

  std::vector<float> room;

 private:
  static void start() {
    running->_body(*running, running->_lane);
    running->wait(Stop::End);
  }

  static inline thread_local Fibres* running = nullptr;

  std::function<void(Fibres&, int)> _body;
  ucontext_t _host{};
  std::vector<ucontext_t> _contexts;
  std::unique_ptr<char[]> _stacks;  // NOLINT(*-avoid-c-arrays): a vector would fill them.
  std::vector<Stop> _stops;
  std::vector<float> _values;
  float _result = 0;
  int _lane = 0;
};

struct FibreTeam {
  Fibres& fibres;
  int lane;
  int size;

  float sum(float x) const { return fibres.wait(Fibres::Stop::Sum, x); }
  float max(float x) const { return fibres.wait(Fibres::Stop::Max, x); }
  void sync() const { fibres.wait(Fibres::Stop::Sync); }
  float* shared() const { return fibres.room.data(); }
};

}  // namespace

void run_in_lanes(const teams::Kernel& kernel, teams::Index tasks) {
  std::visit(
      [&]<typename Chosen>(const Chosen& chosen) {
        const int size = std::is_base_of_v<teams::WideKernel, Chosen> ? 256 : 32;
        Fibres(size, [&](Fibres& fibres, int lane) {
          for (teams::Index task = 0; task < tasks; ++task) {
            chosen(FibreTeam{fibres, lane, size}, task);
            fibres.wait(Fibres::Stop::Sync);
          }
        }).run();
      },
      kernel);
}

}  // namespace zoo::testing
