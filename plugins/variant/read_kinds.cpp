#include "plugins/variant/read_kinds.h"

#include "plugins/variant/weights/shipped.h"
#include "zoo/log.h"

namespace zoo::variant {
namespace {

constexpr const char* unknown_kind = "unknown";

}  // namespace

ReadKinds::ReadKinds(const Assets& assets) {
  if (!assets.contains(kinds_asset)) return;
  for (const std::string& line : split(assets.at(kinds_asset), '\n')) {
    if (!line.empty()) _kinds.insert(line);
  }
}

void ReadKinds::learn(const Inputs& train, const Settings& settings, Assets& assets) {
  std::set<std::string> kinds = ReadKinds(assets)._kinds;
  assets.erase(kinds_asset);
  for (const Corpus& corpus : train) {
    if (examples_of(corpus, true)) {
      kinds.insert(unknown_kind);
    } else {
      const Sample sample({{"reads", corpus.at("reads")}, {"reference", corpus.at("reference")}}, settings);
      kinds.insert(sample.survey().kind());
    }
  }
  for (const std::string& kind : kinds) assets[kinds_asset] += kind + '\n';
}

void ReadKinds::check(const Sample& sample, const Settings& settings) const {
  const Survey& survey = sample.survey();
  const bool is_guessed = !read_settings<SampleSettings>(settings).has_long_reads.has_value();
  if (is_guessed && survey.is_long() && !survey.is_noisy()) {
    inform(sample.file_name(), " has long reads, so they are taken for PacBio HiFi (reads.type).");
  }
  const bool is_vouched_for = !is_guessed && settings.entry("reads.type").origin.is_users();
  if (!survey.is_noisy() || is_vouched_for || _kinds.contains(survey.kind())) return;
  const std::string finding =
      cat(sample.file_name(), " has neither Illumina nor HiFi reads: ", survey.sign_of_noise);
  if (!are_stored() || _kinds.contains(unknown_kind)) {
    warn(finding, ". The model does not record whether it was trained on such reads.");
    return;
  }
  throw InputError(cat(finding,
                       ". The model is not for such reads, and would take their errors for variants. ",
                       "Train one on them with zoo train. If they are misjudged, give --reads.type ",
                       survey.is_long() ? "hifi." : "short."));
}

}  // namespace zoo::variant
