#include "plugins/variant/genome/read_counts.h"

#include <vector>

#include "zoo/account.h"
#include "zoo/error.h"
#include "zoo/log.h"

namespace zoo::variant {
namespace {

constexpr std::int64_t telling_count = 10;

constexpr std::array<const char*, ReadCounts::omissions> omission_names{"of no known sample",
                                                                        "of another sample",
                                                                        "unmapped",
                                                                        "secondary or supplementary",
                                                                        "failing quality checks",
                                                                        "marked as duplicate",
                                                                        "with a mate on another contig",
                                                                        "below reads.min_mapping_quality",
                                                                        "without bases or qualities",
                                                                        "all below reads.min_base_quality",
                                                                        "beyond reads.max_starts",
                                                                        "where the reference is N"};

}  // namespace

std::int64_t ReadCounts::flagged() const {
  using enum Omission;
  return (*this)[Unmapped] + (*this)[NotPrimary] + (*this)[Failed] + (*this)[Duplicate] +
         (*this)[DistantMate];
}

void ReadCounts::merge(const ReadCounts& other) {
  used += other.used;
  for (std::size_t i = 0; i < omissions; ++i) left_out[i] += other.left_out[i];
}

void ReadCounts::report(const std::string& file_name, bool is_whole_file) const {
  const Account account(file_name, "reads");
  account.use(static_cast<double>(used));
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < omissions; ++i) {
    if (left_out[i] == 0) continue;
    account.leave_out(omission_names[i], static_cast<double>(left_out[i]));
    parts.push_back(cat(with_commas(left_out[i]), ' ', omission_names[i]));
  }
  const std::int64_t without_qualities = (*this)[Omission::NoQualities];
  const std::int64_t without_sample = (*this)[Omission::NoSample];
  if (used == 0 && without_qualities > 0) {
    throw InputError(
        cat(file_name, ": no read has base qualities. To assume one, give --reads.default_quality 30."));
  }
  if (used == 0 && without_sample > 0) {
    throw InputError(cat(file_name,
                         " holds several samples, and its reads have no read group to tell whose they ",
                         "are. Give them one with: samtools addreplacerg"));
  }
  if (used == 0 && ((is_whole_file && !parts.empty()) || (*this)[Omission::PoorBases] >= telling_count)) {
    throw InputError(cat(file_name, " has no usable read, so nothing can be called: ", join(parts),
                         ". Check how it was aligned and marked."));
  }
  inform(file_name, ": used ", count_of(used, "read"), parts.empty() ? "" : "; left out ", join(parts), '.');
  if (used == 0) warn(file_name, " has no usable read in these regions.");
  if (without_qualities > 0) {
    warn(file_name, ": left out, without bases or qualities (see reads.default_quality): ",
         count_of(without_qualities, "read"), '.');
  }
  if (without_sample > 0) {
    warn(file_name,
         ": left out, without a read group to tell their sample: ", count_of(without_sample, "read"), '.');
  }
}

}  // namespace zoo::variant
