#pragma once

#include <cstdint>
#include <filesystem>

namespace zoo {

/// For `zoo train --profile`: traces a few steps, once the first have set things up. It then writes the
/// trace, and logs where the time went.
class Profiler {
 public:
  explicit Profiler(std::filesystem::path file) : _file(std::move(file)) {}
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  void before_step();
  /// For the end of the run, which may come sooner.
  void finish();

 private:
  void report();

  std::filesystem::path _file;
  std::int64_t _steps = 0;
  bool _is_tracing = false;
};

}  // namespace zoo
