#include "plugins/asr/speakers/rttm.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "zoo/account.h"
#include "zoo/error.h"
#include "zoo/line_reader.h"
#include "zoo/memory.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

struct Rttm {
  enum Field : std::uint8_t {
    Type,
    Id,
    Channel,
    Onset,
    Length,
    Spelt,
    Subtype,
    Name,
    Confidence,
    Lookahead,
    Fields
  };
};

constexpr std::size_t most_speakers_read = 1000;
constexpr double most_rttm_seconds = 1e9;
constexpr std::size_t rttm_bytes_between_checks = 1 << 20;

bool is_other_type(const std::string& type) {
  static const std::set<std::string> others{"spkr-info", "segment",    "noscore", "no_rt_metadata", "lexeme",
                                            "non-lex",   "non-speech", "filler",  "edit",           "ip",
                                            "su",        "cb",         "a/p"};
  return others.contains(type);
}

std::optional<double> rttm_number(std::string_view field) {
  std::string text(field);
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_valid = error == std::errc() && end == text.data() + text.size();
  return is_valid && value >= 0 && value < most_rttm_seconds ? std::optional(value) : std::nullopt;
}

/// A blank in an id or a name shifts the fields after it, which the empty ones give away.
bool is_in_shape(const std::vector<std::string_view>& fields) {
  const auto is_empty = [&](Rttm::Field field) { return fold(fields[field]) == "<na>"; };
  return fields.size() > Rttm::Name && fields.size() <= Rttm::Fields &&
         fold(fields[Rttm::Type]) == "speaker" && !rttm_number(fields[Rttm::Spelt]) &&
         !is_empty(Rttm::Name) &&
         (fields.size() == Rttm::Confidence || is_empty(Rttm::Confidence) ||
          rttm_number(fields[Rttm::Confidence]));
}

}  // namespace

RecordingTurns read_rttm(const InputFile& file) {
  static const Pattern field(R"([^\s\x{A0}]+)");
  const Account account(file.name, "lines");
  RecordingTurns recordings;
  std::map<std::string, std::set<std::string>> speakers;
  std::size_t unchecked_bytes = 0;
  for (LineReader reader(file); const std::optional<std::string_view> line = reader.next();) {
    const std::vector<std::string_view> fields = field.find_all(*line);
    if (fields.empty() || fields[Rttm::Type].starts_with(";;") || fields[Rttm::Type].starts_with('#')) {
      continue;
    }
    if (is_other_type(fold(fields[Rttm::Type]))) {
      account.leave_out("not a speaker's turn");
      continue;
    }
    const auto mistake = [&](const auto&... parts) {
      return InputError(cat(file.name, ':', reader.line_number(), ": ", parts...));
    };
    if (!is_in_shape(fields)) {
      throw mistake(
          "expected RTTM's 'SPEAKER ID 1 START DURATION <NA> <NA> NAME <NA> <NA>', with no blank in the id "
          "or "
          "the name; found ",
          quote(*line), '.');
    }
    const std::optional<double> onset = rttm_number(fields[Rttm::Onset]);
    const std::optional<double> length = rttm_number(fields[Rttm::Length]);
    if (!onset || !length) {
      throw mistake("expected seconds, from 0 up; found ", quote(fields[onset ? Rttm::Length : Rttm::Onset]),
                    '.');
    }
    const std::string id(fields[Rttm::Id]);
    const Turn turn{{*onset, *onset + *length}, std::string(fields[Rttm::Name])};
    speakers[id].insert(turn.speaker);
    if (speakers[id].size() > most_speakers_read) {
      throw mistake(quote(id), " has more than ", with_commas(most_speakers_read), " speakers.");
    }
    unchecked_bytes += sizeof(Turn) + line->size();
    if (unchecked_bytes > rttm_bytes_between_checks) require_memory(std::exchange(unchecked_bytes, 0));
    recordings[id].push_back(turn);
    account.use();
  }
  return recordings;
}

}  // namespace zoo::asr
