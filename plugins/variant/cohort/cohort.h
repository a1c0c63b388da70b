#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plugins/variant/calls/window.h"
#include "plugins/variant/cohort/pedigree.h"
#include "plugins/variant/cohort/track.h"
#include "plugins/variant/read_kinds.h"

namespace zoo::variant {

class GvcfFile;

/// What one member has in one window.
struct MemberWindow {
  std::size_t member = 0;
  Locus window;
  Track track;
  ReadCounts counts;
  std::int64_t records = 0;  ///< Of a gVCF. Of all windows, one counts each.
};

/// The samples that are called together, opened and checked. Threads may share it.
class Cohort {
 public:
  struct Member {
    std::string name;
    std::shared_ptr<const Sample> sample;  ///< It has this or the next.
    std::shared_ptr<const GvcfFile> gvcf;
    std::shared_ptr<const Caller> caller;
  };

  /// It refers to the settings.
  Cohort(const Corpus& corpus, const Settings& settings, const ReadKinds& kinds);

  const Reference& reference() const { return _reference; }
  /// In the order of their files.
  const std::vector<Member>& members() const { return _members; }
  std::vector<std::string> names() const;
  const std::vector<Trio>& trios() const { return _pedigree.trios(); }
  const std::vector<Locus>& windows() const { return _windows; }
  bool is_whole() const { return !_regions; }

  /// The first position of `span` in the regions, if that lies in the window.
  std::optional<Position> first_wanted(const Locus& window, Interval span) const;

  MemberWindow look_at(std::size_t index, const Locus& window, const ImageJudge& judge) const;

 private:
  static void check_ploidy_of(const Member& member, const MemberWindow& seen);

  Reference _reference;
  std::optional<Regions> _regions;
  std::vector<Member> _members;
  Pedigree _pedigree;
  bool _states_ploidy;  // If not, a gVCF's is taken as it is.
  std::vector<Locus> _windows;
};

}  // namespace zoo::variant
