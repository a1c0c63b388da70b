#include "core/memory/splitter.h"

#include <algorithm>

#include "zoo/device.h"
#include "zoo/error.h"
#include "zoo/graphs.h"
#include "zoo/log.h"

namespace zoo {
namespace {

/// What earlier calls have left on a GPU may be all that stands in the way.
std::optional<Shortfall> shortfall_of(const std::function<void()>& work) {
  std::optional<Shortfall> shortfall = memory_shortfall(work);
  if (!shortfall || !IdleStates::drop_all()) return shortfall;
  shortfall = memory_shortfall(work);
  if (shortfall) IdleStates::drop_all();
  return shortfall;
}

/// The last resort for a piece that cannot be cut: a GPU's graphs trade memory for speed.
void run_without_graphs(const std::function<void()>& work) {
  const WithoutGraphs slower_but_smaller;
  work();
}

}  // namespace

void run_in_pieces(std::size_t size, std::size_t piece,
                   const std::function<void(std::size_t, std::size_t)>& work) {
  for (std::size_t begin = 0; begin < size;) {
    const std::size_t end = std::min(begin + piece, size);
    const auto run_piece = [&] { work(begin, end); };
    if (shortfall_of(run_piece)) {
      if (end - begin > 1) {
        piece = (end - begin) / 2;
        continue;
      }
      run_without_graphs(run_piece);
    }
    begin = end;
  }
}

Splitter::Splitter(std::string activity, std::size_t granule)
    : _activity(std::move(activity)), _granule(granule), _last_needed(compute_device().is_cpu() ? 1 : 0) {}

std::size_t Splitter::piece_end(const BatchShape& batch, std::size_t begin, std::size_t least_pieces) const {
  std::size_t count = std::min(batch.size - begin, (batch.size + least_pieces - 1) / least_pieces);
  if (_limit != unlimited) {
    double longest = 0;
    for (std::size_t taken = 0; taken < count; ++taken) {
      longest = std::max(longest, batch.cost(begin + taken));
      if (longest * static_cast<double>(taken + 1) > _limit) count = taken;
    }
  }
  if (begin + count == batch.size) return batch.size;
  const std::size_t end = begin + std::max(count / _granule * _granule, _granule);
  // A few examples left over would give batch norm nothing to go on, so they stay with this piece.
  return (2 * end) + _granule > 2 * batch.size ? batch.size : end;
}

void Splitter::shrink(const BatchShape& batch, std::size_t begin, std::size_t end,
                      const Shortfall& shortfall) {
  _last_needed = shortfall.needed;
  std::size_t costliest = begin;
  for (std::size_t i = begin; i < end; ++i) {
    if (batch.cost(i) > batch.cost(costliest)) costliest = i;
  }
  const std::size_t count = end - begin;
  if (!can_cut(count)) {
    const std::string piece =
        count == 1 ? batch.locate(costliest)
                   : cat("the smallest piece of a batch (", with_commas(static_cast<std::int64_t>(count)),
                         " examples, one of them ", batch.locate(costliest), ')');
    throw InputError(cat(piece, " does not fit in memory for ", _activity, ": ", shortfall.explain(),
                         ". Allow more memory, or use a smaller model or search."));
  }
  _limit = std::min<double>(_limit, batch.cost(costliest) * static_cast<double>(count)) / 2;
}

void Splitter::announce(const BatchShape& batch, const std::string& remark) {
  if (_has_announced || _limit == unlimited) return;
  const std::size_t piece = piece_end(batch, 0);
  if (piece == batch.size || _has_announced.exchange(true)) return;
  inform("A batch of ", with_commas(static_cast<std::int64_t>(batch.size)), " does not fit in ",
         Shortfall{_last_needed}.bound(), " for ", _activity, ", so it is split into pieces of ",
         with_commas(static_cast<std::int64_t>(piece)), ". Nothing is dropped.", remark);
}

void Splitter::for_each_piece(const BatchShape& batch,
                              const std::function<void(std::size_t, std::size_t)>& work) {
  for (std::size_t begin = 0; begin < batch.size;) {
    const std::size_t end = piece_end(batch, begin);
    const auto run_piece = [&] { work(begin, end); };
    std::optional<Shortfall> shortfall = shortfall_of(run_piece);
    if (shortfall && shortfall->needed == 0 && !can_cut(end - begin)) {
      shortfall = shortfall_of([&] { run_without_graphs(run_piece); });
    }
    if (shortfall) {
      shrink(batch, begin, end, *shortfall);
    } else {
      begin = end;
    }
  }
  announce(batch);
}

}  // namespace zoo
