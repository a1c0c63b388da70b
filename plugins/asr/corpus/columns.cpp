#include "plugins/asr/corpus/columns.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "plugins/asr/timed/text_file.h"
#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

constexpr double max_listed_seconds = 1e7;

/// "Start time (ms)" is "start_time_ms".
std::string plain_name(const std::string& name) {
  static const Pattern others(R"([^\p{L}\p{N}]+)");
  static const Pattern ends("^_|_$");
  return ends.replace(others.replace(fold(name), "_"), "");
}

bool is_in_milliseconds(const std::string& name) {
  static const Pattern unit("_(ms|msec|millis|milliseconds)$");
  return !unit.find_all(plain_name(name)).empty();
}

}  // namespace

Columns::Columns(std::vector<std::string> names) : _names(std::move(names)) {
  static const Pattern unit("(_?time)?(_in)?(_(s|secs?|seconds|ms|msec|millis|milliseconds))?$");
  std::vector<std::string> plain;
  plain.reserve(_names.size());
  for (const std::string& name : _names) plain.push_back(unit.replace(plain_name(name), ""));
  const auto find = [&](std::initializer_list<const char*> candidates) -> Column {
    for (const char* candidate : candidates) {
      if (const auto found = std::ranges::find(plain, candidate); found != plain.end()) {
        return found - plain.begin();
      }
    }
    return std::nullopt;
  };
  _file = find({"audio_filepath", "path", "file_name", "filename", "file_path", "filepath", "audio_path",
                "audio_file", "audio_file_name", "wav_filename", "wav_path", "audio", "wav", "file",
                "recording", "clip"});
  _text = find({"text", "sentence", "transcript", "transcription", "normalized_text"});
  _speaker = find({"speaker_id", "speaker", "client_id", "spk_id", "spk"});
  _id = find({"id"});
  _start = find({"offset", "start", "begin", "from", "segment_start", "tmin", "xmin"});
  _end = find({"end", "stop", "to", "segment_end", "tmax", "xmax"});
  _duration = find({"duration", "dur"});
  // In phonetics, an offset is the end.
  if (const Column onset = find({"onset"})) {
    _end = find({"offset", "end"});
    _start = onset;
  }
  for (std::size_t i = 0; i < plain.size() && !_start; ++i) {
    if (plain[i].starts_with("start_") || plain[i].starts_with("begin_")) _unknown_time = i;
  }
}

bool Columns::may_hide_times() const {
  const auto known = std::ranges::count_if(std::array{_file, _text, _speaker, _id}, &Column::has_value);
  return !_start && std::ssize(_names) >= known + 2;
}

Utterance Columns::read(std::span<const std::optional<std::string>> cells, const std::string& place) const {
  const auto cell = [&](Column column) {
    return column && *column < cells.size() ? cells[*column] : std::nullopt;
  };
  const auto time = [&](Column column) -> std::optional<double> {
    const std::string text = cell(column).value_or("");
    if (!column || text.empty()) return std::nullopt;
    const std::optional<double> value = parse_time(text);
    const double seconds = value.value_or(0) / (is_in_milliseconds(_names[*column]) ? 1000 : 1);
    if (value && std::abs(seconds) < max_listed_seconds) return seconds;
    throw InputError(cat(place, ": ", quote(_names[*column]),
                         ": expected seconds, or a time such as 1:02:03.5; found ", quote(text), '.'));
  };
  const std::filesystem::path file = cell(_file).value_or("");
  if (file.empty()) {
    throw InputError(
        cat(place, ": expected a recording, under a name such as path, file_name or audio_filepath; found ",
            _file ? "nothing there" : quote(join(_names)), '.'));
  }
  if (_unknown_time) {
    throw InputError(
        cat(place, ": ", quote(_names[*_unknown_time]),
            " looks like a segment's start. Call that start and give it in seconds, or remove it."));
  }
  Utterance utterance{cell(_id).value_or(file.stem()), {file}, cell(_text), cell(_speaker).value_or("")};
  const std::optional<double> start = time(_start);
  const std::optional<double> end = time(_end);
  utterance.clip.offset = start.value_or(0);
  if (utterance.clip.offset < 0 || (end && *end != -1 && *end <= utterance.clip.offset)) {
    throw InputError(cat(place, ": a segment cannot run from ", utterance.clip.offset, " s to ",
                         end ? cat(*end, " s.") : "the end."));
  }
  if (end && *end != -1) utterance.clip.duration = *end - utterance.clip.offset;
  // Without a start, a duration only describes the file.
  if (start && !end && time(_duration) > 0.0) utterance.clip.duration = time(_duration);
  return utterance;
}

}  // namespace zoo::asr
