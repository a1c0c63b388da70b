#include "plugins/asr/speakers/scorer.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "plugins/asr/corpus.h"
#include "plugins/asr/speakers/error_rate.h"
#include "plugins/asr/speakers/labeller.h"
#include "plugins/asr/speakers/rttm.h"
#include "zoo/account.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

constexpr double nist_collar = 0.25;

/// As RTTM can hold it.
std::string rttm_id(const std::string& id) {
  std::string spelt = tidy(id);
  std::ranges::replace(spelt, ' ', '_');
  return spelt;
}

/// Finds the turns of each of the input's recordings: under its id, or under its file's name with or without
/// the ending. Another id is reported.
RecordingTurns turns_for(const std::vector<Utterance>& recordings, const InputFile& file) {
  RecordingTurns listed = read_rttm(file);
  RecordingTurns found;
  const Account account(file.name, "recordings");
  for (const Utterance& recording : recordings) {
    const std::filesystem::path& path = recording.clip.file;
    std::vector<std::string> names{recording.id};
    const bool is_whole_file = recording.clip.offset == 0 && !recording.clip.duration;
    if (is_whole_file) names.insert(names.end(), {path.stem().native(), path.filename().native()});
    for (const std::string& name : names) {
      if (auto own = listed.extract(rttm_id(name))) {
        found[recording.id] = std::move(own.mapped());
        account.use();
        break;
      }
    }
  }
  if (found.empty() && !listed.empty()) {
    throw InputError(cat(file.name, " has none of the input's ids. Its first is ",
                         quote(listed.begin()->first), ", and the input's ",
                         quote(rttm_id(recordings.at(0).id)), '.'));
  }
  Tally others;
  for (const auto& entry : listed) {
    account.leave_out("not in the input");
    others.add([&] { return quote(entry.first); });
  }
  others.report(file.name, "left out, not in the input", "recording");
  return found;
}

/// The input's recordings, and who really spoke in them.
struct TurnReference {
  explicit TurnReference(const Inputs& inputs) {
    std::map<std::string, std::pair<InputFile, std::vector<Utterance>>> by_file;
    std::set<std::string> ids;
    for (const Corpus& corpus : inputs) {
      auto& [file, own] = by_file[corpus.at("turns").path];
      file = corpus.at("turns");
      for (const Utterance& recording :
           list_utterances(corpus.at("audio"), Transcripts::Ignored).utterances) {
        if (!ids.insert(recording.id).second) {
          throw InputError(
              cat("two recordings have the id ", quote(recording.id), ", which RTTM cannot tell apart."));
        }
        own.push_back(recording);
        recordings.push_back(recording);
      }
    }
    for (const auto& [path, listed] : by_file) {
      const auto& [file, own] = listed;
      turns.merge(turns_for(own, file));
      for (const Utterance& recording : own) {
        if (turns.contains(recording.id)) continue;
        throw InputError(cat(file.name, " has no turn of ", quote(rttm_id(recording.id)),
                             ". Add its turns, or leave it out of the input."));
      }
    }
  }

  std::vector<Utterance> recordings;
  RecordingTurns turns;
};

DiarizationErrors start_counting(const SpeakerSettings& settings) {
  const double collar = settings.collar.value_or(nist_collar);
  inform("der does not score ", collar, " s on each side of a turn's start and end (speakers.collar).");
  return DiarizationErrors(collar);
}

class TurnScorer : public Scorer {
 public:
  TurnScorer(const SpeakerSettings& settings, const Inputs& inputs)
      : _reference(inputs),
        _errors(start_counting(settings)),
        _labeller(make_labeller(std::make_unique<Counter>(*this), settings.count)) {}

  void write(const std::any& result) override { _labeller->write(result); }
  void finish() override { _labeller->finish(); }
  std::vector<std::pair<std::string, double>> figures() const override { return _errors.figures(); }

 private:
  class Counter : public ResultWriter {
   public:
    explicit Counter(TurnScorer& scorer) : _scorer(scorer) {}

    void write(const std::any& result) override {
      const auto& whole = std::any_cast<const Transcript&>(result);
      if (!whole.is_last) return;
      if (!whole.failure.empty()) _failures.add([&] { return quote(whole.id); });
      std::vector<Turn> turns = whole.turns;
      for (Turn& turn : turns) turn.time = {whole.begin + turn.time.begin, whole.begin + turn.time.end};
      _scorer._errors.add(_scorer._reference.turns.at(whole.id), turns);
    }

    void finish() override {
      _failures.report("der", "speech that could not be read counts as missed", "recording");
    }

   private:
    TurnScorer& _scorer;
    Tally _failures;
  };

  TurnReference _reference;
  DiarizationErrors _errors;
  std::unique_ptr<ResultWriter> _labeller;
};

}  // namespace

bool has_turns(const SpeakerSettings& settings, const Inputs& inputs) {
  const bool has_them = !inputs.empty() && inputs.front().contains("turns");
  if (!has_them) settings.refuse_collar();
  return has_them;
}

std::unique_ptr<Scorer> make_turn_scorer(const SpeakerSettings& settings, const Inputs& inputs) {
  return std::make_unique<TurnScorer>(settings, inputs);
}

GivenPredictions open_turns(const SpeakerSettings& settings, const Inputs& inputs, const InputFile& file) {
  const TurnReference reference(inputs);
  RecordingTurns given = turns_for(reference.recordings, file);
  DiarizationErrors errors = start_counting(settings);
  Tally silent;
  for (const auto& entry : reference.turns) {
    if (!given.contains(entry.first)) silent.add([&] { return quote(entry.first); });
    errors.add(entry.second, given[entry.first]);
  }
  silent.report(file.name, "has no turn, so all speech counts as missed", "recording");
  return {.read = [count = reference.turns.size()](const auto& /*observe*/) { return count; },
          .figures = errors.figures()};
}

}  // namespace zoo::asr
