#include "zoo/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <mutex>
#include <set>

#include "core/base/console.h"
#include "core/base/session.h"

namespace zoo {
namespace {

constexpr std::size_t max_early_lines = 1000;

/// A session's log.
struct Console {
  std::recursive_mutex mutex;  // A listener may log.
  std::string status;
  int quiet = 0;
  std::set<std::string> warnings;
  std::unique_ptr<spdlog::logger> file;
  std::vector<std::string> early_lines;
  std::vector<std::string>* recorded = nullptr;

  void show(const std::string& text) const {
    if (quiet == 0) std::cerr << text;
  }

  void record(const std::string& line) {
    if (file) {
      file->info(line);
    } else if (early_lines.size() < max_early_lines) {
      early_lines.push_back(line);
    }
  }
};

Console& console() {
  return Session::current().local<Console>();
}

thread_local std::vector<std::string>* captured = nullptr;

constexpr const char* erase_line = "\r\x1b[K";

std::string labelled(Severity severity, const std::string& message) {
  if (severity == Severity::Info) return message;
  return (severity == Severity::Warning ? "warning: " : "error: ") + message;
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void log(Severity severity, const std::string& message) {
  if (captured != nullptr) {
    if (severity != Severity::Info) captured->push_back(message);
    return;
  }
  Console& state = console();
  const std::scoped_lock lock(state.mutex);
  if (severity == Severity::Warning && state.recorded != nullptr) state.recorded->push_back(message);
  if (severity == Severity::Warning && !state.warnings.insert(message).second) return;
  const std::string line = labelled(severity, message);
  if (!Session::current().listener) {
    state.show(state.status.empty() ? line + '\n' : erase_line + line + '\n' + state.status);
  } else {
    constexpr std::array kinds{Event::Kind::Info, Event::Kind::Warning, Event::Kind::Error};
    emit({kinds.at(static_cast<std::size_t>(severity)), message});
  }
  state.record(line);
}

void emit(const Event& event) {
  const Listener& listener = Session::current().listener;
  if (!listener) return;
  const std::scoped_lock lock(console().mutex);
  if (console().quiet == 0) listener(event);
}

void log_to_file(Severity severity, const std::string& message) {
  Console& state = console();
  const std::scoped_lock lock(state.mutex);
  state.record(labelled(severity, message));
}

bool stderr_is_terminal() {
  const char* term = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (term == nullptr || std::string_view(term) != "dumb");
}

void set_status_line(const std::string& line) {
  Console& state = console();
  const std::scoped_lock lock(state.mutex);
  if (line.empty() && state.status.empty()) return;
  state.status = line.substr(0, terminal_width() - 1);
  state.show(erase_line + state.status);
}

LogFile::LogFile(const std::filesystem::path& path) {
  auto file =
      std::make_unique<spdlog::logger>("run", std::make_shared<spdlog::sinks::basic_file_sink_st>(path));
  file->set_pattern("%Y-%m-%d %H:%M:%S  %v");
  file->flush_on(spdlog::level::info);
  // On a full disk the next checkpoint reports the cause, once.
  file->set_error_handler([](const std::string&) {});

  Console& state = console();
  const std::scoped_lock lock(state.mutex);
  state.file = std::move(file);
  for (const std::string& line : std::exchange(state.early_lines, {})) state.record(line);
}

LogFile::~LogFile() {
  const std::scoped_lock lock(console().mutex);
  console().file.reset();
}

WarningRecorder::WarningRecorder(std::vector<std::string>& warnings) {
  const std::scoped_lock lock(console().mutex);
  _outer = std::exchange(console().recorded, &warnings);
}

WarningRecorder::~WarningRecorder() {
  const std::scoped_lock lock(console().mutex);
  console().recorded = _outer;
}

LogCapture::LogCapture(std::vector<std::string>& warnings) {
  captured = &warnings;
}

LogCapture::~LogCapture() {
  captured = nullptr;
}

QuietConsole::QuietConsole() {
  const std::scoped_lock lock(console().mutex);
  ++console().quiet;
}

QuietConsole::~QuietConsole() {
  const std::scoped_lock lock(console().mutex);
  --console().quiet;
}

void Tally::merge(const Tally& later) {
  if (_count == 0) _first = later._first;
  _count += later._count;
}

void Tally::report(std::string_view where, std::string_view what, std::string_view noun,
                   Severity severity) const {
  if (_count == 0) return;
  log(severity,
      cat(where, ": ", what, ": ", count_of(_count, noun), _count == 1 ? ", " : ", the first ", _first));
}

}  // namespace zoo
