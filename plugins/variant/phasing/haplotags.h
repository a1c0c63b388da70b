#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "plugins/variant/phasing/fragment.h"
#include "zoo/spool.h"

namespace zoo::variant {

class Sample;

/// Collects which haplotype each fragment is of, and then copies the reads to a BAM file with HP and PS tags.
class Haplotags {
 public:
  /// Throws an InputError, which starts with `place`, if the file cannot be written.
  Haplotags(std::filesystem::path path, std::string place);

  /// Throws an InputError if they are in several files, or in the one to be written.
  void take_reads_of(std::shared_ptr<const Sample> sample);
  /// One contig after another.
  void add(const std::string& contig, const Fragments& fragments);
  /// The file appears whole, with an index, or not at all.
  void write() const;

 private:
  struct Tag {
    std::uint64_t key;
    std::int32_t phase_set;
    std::int32_t haplotype;
  };

  /// By key.
  std::vector<Tag> tags_on(const std::string& contig) const;
  void copy_reads(const std::string& bam, const std::string& index, bool is_csi) const;

  std::filesystem::path _path;
  std::string _place;
  std::shared_ptr<const Sample> _sample;
  Spool _tags;
  std::map<std::string, Interval> _ranges;  // Of each contig's tags.
};

}  // namespace zoo::variant
