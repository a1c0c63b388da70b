#include "core/train/history.h"

#include <fcntl.h>

#include <cmath>
#include <fstream>

namespace zoo {
namespace {

File open_at_checkpoint(const fs::path& path, const Progress& progress) {
  std::uintmax_t kept_bytes = 0;
  std::ifstream old(path);
  for (std::string line; std::getline(old, line) && !old.eof(); kept_bytes += line.size() + 1) {
    const Json record = Json::parse(line, nullptr, false);
    if (!record.is_object()) break;
    const bool is_validation = record.value("split", "") == "valid";
    if (record.value("step", INT64_MAX) > (is_validation ? progress.latest.step : progress.step)) break;
  }
  File file = File::open(path, O_WRONLY | O_CREAT | O_APPEND);
  fs::resize_file(path, kept_bytes);
  return file;
}

}  // namespace

History::History(const fs::path& run, const Progress& progress)
    : _lines(open_at_checkpoint(run / file_name, progress)),
      _events(run, progress.is_validation_due ? progress.step : progress.step + 1) {}

void History::record(std::int64_t step, double epoch, const std::string& split, const Scores& figures) const {
  Json line{{"step", step}, {"epoch", std::round(epoch * 1e4) / 1e4}, {"split", split}};
  line.update(figures);
  _lines.write(to_text(line));
  _events.write(step, split, figures);
}

}  // namespace zoo
