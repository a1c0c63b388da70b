#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "zoo/log.h"

namespace zoo {

bool stderr_is_terminal();

/// Shows a line that stays below the log on a terminal, until it is replaced; "" removes it.
void set_status_line(const std::string& line);

/// Appends the log to a file while it lives, starting with what was said before the file could be opened.
class LogFile {
 public:
  explicit LogFile(const std::filesystem::path& path);
  LogFile(const LogFile&) = delete;
  LogFile& operator=(const LogFile&) = delete;
  ~LogFile();
};

/// Writes to the log file alone, for text that the user sees in another way.
void log_to_file(Severity severity, const std::string& message);

/// Adds the warnings that are given while it lives to a list.
class WarningRecorder {
 public:
  explicit WarningRecorder(std::vector<std::string>& warnings);
  WarningRecorder(const WarningRecorder&) = delete;
  WarningRecorder& operator=(const WarningRecorder&) = delete;
  ~WarningRecorder();

 private:
  std::vector<std::string>* _outer;
};

/// While it lives, this thread's warnings go to a list and nowhere else, and its other lines are dropped.
class LogCapture {
 public:
  explicit LogCapture(std::vector<std::string>& warnings);
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;
  ~LogCapture();
};

/// Keeps the log off standard error while it lives.
class QuietConsole {
 public:
  QuietConsole();
  QuietConsole(const QuietConsole&) = delete;
  QuietConsole& operator=(const QuietConsole&) = delete;
  ~QuietConsole();
};

}  // namespace zoo
