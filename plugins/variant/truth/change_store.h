#pragma once

#include "plugins/variant/truth/haplotypes.h"
#include "zoo/spool.h"

namespace zoo::variant {

/// A genome's changes, in pages that go to disk when they are many. Once it is filled, threads may share it.
class ChangeStore {
 public:
  /// In any order, though a sorted one is far quicker to look up.
  void add(const std::string& contig, const Change& change);
  /// Call it after the last `add`.
  void close_page();

  bool has_any_on(const std::string& contig) const { return _pages.contains(contig); }
  /// Those whose anchor lies in the locus, by anchor.
  std::vector<Change> find(const Locus& locus) const;

 private:
  struct Page {
    Interval anchors;
    std::uint64_t offset;
    std::size_t bytes;
  };

  Spool _spool;
  std::map<std::string, std::vector<Page>> _pages;
  // The open page.
  std::string _contig;
  Interval _anchors;
  std::string _bytes;
};

}  // namespace zoo::variant
