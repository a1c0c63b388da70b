#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace zoo {

/// A mistake in the user's settings or input. The command exits with 2; any other exception gives 1.
/// The message names the file, line or column, what was found, and what to do.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message);
  ~InputError() override;
};

/// For ResultWriter::finish, once all is written: some of the input gave no result, or only part of one. The
/// host keeps the output, so that the rest is not lost, and then ends as for any InputError.
class PartialResult : public InputError {
 public:
  explicit PartialResult(const std::string& message);
  ~PartialResult() override;
};

/// Ends work that its caller no longer wants. Let it pass.
class Cancelled : public std::runtime_error {
 public:
  Cancelled();
  ~Cancelled() override;
};

/// Collects mistakes, so that the user hears of all of them at once.
class Problems {
 public:
  void add(std::string message);

  /// Runs `step`, and records the InputError it may throw.
  template <typename Step>
  void attempt(const Step& step) {
    try {
      step();
    } catch (const InputError& error) {
      add(error.what());
    }
  }

  bool empty() const { return _messages.empty(); }

  /// Throws one InputError that lists everything added, if anything was.
  void raise() const;

 private:
  std::vector<std::string> _messages;
};

}  // namespace zoo
