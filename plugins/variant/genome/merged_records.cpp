#include "plugins/variant/genome/merged_records.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

std::pair<hts_pos_t, bool> merge_key(const bam1_t& record) {
  return {record.core.pos, bam_is_rev(&record)};
}

/// Simulated lanes share names, so those alone do not tell.
bool is_same_read(const bam1_t& one, const bam1_t& other) {
  const auto bases_and_qualities = [](const bam1_t& record) {
    return std::span(bam_get_seq(&record), bam_get_aux(&record));
  };
  return one.core.mpos == other.core.mpos && std::string_view(bam_get_qname(&one)) == bam_get_qname(&other) &&
         std::ranges::equal(bases_and_qualities(one), bases_and_qualities(other));
}

}  // namespace

MergedRecords::MergedRecords(std::span<const AlignmentFile> files, const Locus& locus)
    : _files(files), _iterators(files.size()), _lane(files.size()) {
  for (std::size_t lane = 0; lane < files.size(); ++lane) {
    _iterators[lane] = files[lane].query(locus);
    advance(lane);
  }
}

void MergedRecords::advance(std::size_t lane) {
  if (_iterators[lane] && !_files[lane].next(_iterators[lane].get())) _iterators[lane].reset();
}

bool MergedRecords::next() {
  if (_lane < _files.size()) advance(_lane);
  _lane = _files.size();
  for (std::size_t lane = 0; lane < _files.size(); ++lane) {
    if (!_iterators[lane]) continue;
    const bam1_t& waiting = *_files[lane].record;
    if (_lane == _files.size() || merge_key(waiting) < merge_key(record())) {
      _lane = lane;
    } else if (merge_key(waiting) == merge_key(record()) && is_same_read(waiting, record())) {
      throw InputError(cat(_files[_lane].name, " and ", _files[lane].name, " both hold the read ",
                           quote(bam_get_qname(&waiting)),
                           ", which would count twice. Give each lane once."));
    }
  }
  return _lane < _files.size();
}

}  // namespace zoo::variant
