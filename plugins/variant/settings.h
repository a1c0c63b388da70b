#pragma once

#include "plugins/variant/calls/call.h"
#include "plugins/variant/genome/alignments.h"
#include "plugins/variant/genome/read_type.h"
#include "plugins/variant/pileup/candidates.h"
#include "zoo/family.h"
#include "zoo/setting_group.h"

namespace zoo::variant {

struct ModelSettings {
  std::vector<double> depth_shares;
  std::vector<double> class_weights;
  std::size_t least_valid_examples = 0;
  bool is_inception = false;
  double scale = 1;
  double dropout = 0;
  double label_smoothing = 0;

  void declare(const SettingBinder& bind);
};

/// How reads become candidates. What has no value follows from the reads.
struct SampleSettings {
  std::optional<ReadType> read_type;
  std::optional<int> min_mapping_quality;
  std::int64_t max_starts = 0;
  bool realigns = false;
  CandidateOptions thresholds;  ///< But for `indel_fraction`.
  std::optional<double> indel_fraction;
  ReadOptions reads;
  std::vector<std::string> truth_samples;
  Position padding = 0;

  void declare(const SettingBinder& bind);
};

struct CallSettings {
  MergeRule merge_rule = MergeRule::AllImages;
  int ploidy = 2;
  std::vector<std::string> haploid_contigs;
  std::optional<std::string> par_regions;
  std::optional<std::string> sites;
  bool writes_gvcf = false;

  void declare(const SettingBinder& bind);
};

FamilySpec family_spec();
std::vector<Preset> presets();

}  // namespace zoo::variant
