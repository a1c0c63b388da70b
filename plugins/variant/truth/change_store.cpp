#include "plugins/variant/truth/change_store.h"

#include "zoo/memory.h"
#include "zoo/record_cache.h"

namespace zoo::variant {
namespace {

constexpr std::size_t page_bytes = std::size_t{16} << 10U;

/// Its bases follow it.
struct StoredChange {
  Interval span;
  Position anchor;
  double quality;
  int copies;
  std::uint32_t bases;
};

}  // namespace

void ChangeStore::add(const std::string& contig, const Change& change) {
  if (contig != _contig || _bytes.size() >= page_bytes) close_page();
  const Interval anchor{change.anchor, change.anchor + 1};
  _contig = contig;
  _anchors = _bytes.empty() ? anchor : _anchors.hull(anchor);
  const StoredChange stored{change.span, change.anchor, change.quality, change.copies,
                            static_cast<std::uint32_t>(change.bases.size())};
  put_values(_bytes, &stored, 1);
  _bytes += change.bases;
}

void ChangeStore::close_page() {
  if (_bytes.empty()) return;
  std::vector<Page>& pages = _pages[_contig];
  if (pages.size() % 256 == 255) require_memory(pages.size() * sizeof(Page));
  pages.push_back({_anchors, _spool.bytes(), _bytes.size()});
  _spool.append(std::span(_bytes));
  _bytes.clear();
}

std::vector<Change> ChangeStore::find(const Locus& locus) const {
  std::vector<Change> changes;
  if (!has_any_on(locus.contig)) return changes;
  for (const Page& page : _pages.at(locus.contig)) {
    if (!page.anchors.overlaps(locus.span)) continue;
    std::string bytes(page.bytes, '\0');
    _spool.read(page.offset, std::span(bytes));
    for (std::string_view rest = bytes; !rest.empty();) {
      StoredChange stored{};
      take_values(rest, &stored, 1);
      if (locus.span.contains(stored.anchor)) {
        changes.push_back({stored.span, std::string(rest.substr(0, stored.bases)), stored.copies,
                           stored.anchor, stored.quality});
      }
      rest.remove_prefix(stored.bases);
    }
  }
  std::ranges::stable_sort(changes, {}, &Change::anchor);
  return changes;
}

}  // namespace zoo::variant
