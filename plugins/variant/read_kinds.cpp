#include "plugins/variant/read_kinds.h"

#include "plugins/variant/weights/shipped.h"
#include "zoo/log.h"

namespace zoo::variant {
namespace {

constexpr const char* unknown_kind = "unknown";
constexpr const char* nanopore_kind = "nanopore";
constexpr const char* new_kind_asset = "new_read_kind.txt";

}  // namespace

ReadKinds::ReadKinds(const Assets& assets) : _has_new_kind(assets.contains(new_kind_asset)) {
  if (!assets.contains(kinds_asset)) return;
  for (const std::string& line : split(assets.at(kinds_asset), '\n')) {
    if (!line.empty()) _kinds.insert(line);
  }
}

void ReadKinds::learn(const Inputs& train, const Settings& settings, Assets& assets) {
  const ReadKinds inherited(assets);
  std::set<std::string> kinds = inherited._kinds;
  assets.erase(kinds_asset);
  assets.erase(new_kind_asset);
  if (read_settings<SampleSettings>(settings).read_type == ReadType::Nanopore) kinds.insert(nanopore_kind);
  for (const Corpus& corpus : train) {
    if (examples_of(corpus, true)) {
      kinds.insert(unknown_kind);
    } else {
      Corpus unlabelled = corpus;
      unlabelled.erase("truth");
      const Sample sample(unlabelled, settings);
      kinds.insert(sample.survey().kind());
    }
  }
  for (const std::string& kind : kinds) {
    assets[kinds_asset] += kind + '\n';
    if (inherited.are_stored() && !inherited.includes(kind) && kind != unknown_kind) {
      assets[new_kind_asset] += kind + '\n';
    }
  }
}

bool ReadKinds::includes(const std::string& kind) const {
  return _kinds.contains(kind) || (kind == nanopore_kind && _kinds.contains("noisy long"));
}

void ReadKinds::check(const Sample& sample, const Settings& settings) const {
  const Survey& survey = sample.survey();
  const std::optional<ReadType> type = read_settings<SampleSettings>(settings).read_type;
  const bool is_vouched_for = type && settings.entry("reads.type").origin.is_users();
  if (is_vouched_for && type != ReadType::Nanopore) return;
  if (!is_vouched_for && !survey.is_noisy()) {
    if (_kinds.size() == 1 && _kinds.contains(nanopore_kind)) {
      throw InputError(cat(sample.file_name(), " seems to have ", survey.is_long() ? "HiFi" : "short",
                           " reads, and the model is for Nanopore reads alone. Use variant.cnn. ",
                           "If they are misjudged, give --reads.type nanopore."));
    }
    if (!type && survey.is_long()) {
      inform(sample.file_name(), " has long reads, so they are taken for PacBio HiFi (reads.type).");
    }
    return;
  }
  const std::string kind = is_vouched_for ? nanopore_kind : survey.kind();
  if (includes(kind)) return;
  const std::string finding = cat(sample.file_name(), " has neither Illumina nor HiFi reads: ",
                                  is_vouched_for ? "reads.type is nanopore" : survey.sign_of_noise);
  if (!are_stored() || _kinds.contains(unknown_kind)) {
    warn(finding, ". The model does not record whether it was trained on such reads.");
    return;
  }
  const char* own_type = survey.is_long() ? "hifi" : "short";
  throw InputError(cat(
      finding, ". The model is not for such reads, and would take their errors for variants. ",
      kind == nanopore_kind ? "Use variant.nanopore." : "Train one on them with zoo train.",
      " If they are misjudged, give --reads.type ", includes(nanopore_kind) ? nanopore_kind : own_type, '.'));
}

}  // namespace zoo::variant
