#include "plugins/nmt/corpora/duplicates.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <queue>
#include <span>
#include <utility>

#include "zoo/memory.h"

namespace zoo::nmt {
namespace {

constexpr std::uint64_t entries_per_run = std::uint64_t{1} << 16U;
constexpr std::uint64_t entries_per_read = 128;

}  // namespace

class DuplicateFinder::RunReader {
 public:
  RunReader(const Spool& spool, std::uint64_t begin, std::uint64_t end)
      : _spool(&spool), _next(begin), _end(end) {}

  std::optional<Entry> next() {
    if (_next == _end) return std::nullopt;
    const std::uint64_t within = _next % entries_per_read;
    if (within == 0) {
      _buffer.resize(std::min(entries_per_read, _end - _next));
      _spool->read(_next, std::span(_buffer));
    }
    ++_next;
    return _buffer[within];
  }

 private:
  const Spool* _spool;
  std::uint64_t _next;
  std::uint64_t _end;
  std::vector<Entry> _buffer;
};

void DuplicateFinder::add(std::uint64_t hash) {
  _run.push_back({hash, _count++});
  if (_run.size() == entries_per_run) store_run();
}

void DuplicateFinder::store_run() {
  std::ranges::sort(_run);
  _sorted_runs.append(std::span(_run));
  _run.clear();
}

std::vector<bool> DuplicateFinder::finish() {
  store_run();
  require_memory((_count / 8) + (_count / entries_per_run * entries_per_read * sizeof(Entry)));
  std::vector<RunReader> runs;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> heads;
  const auto advance = [&](RunReader& run) {
    if (const std::optional<Entry> entry = run.next()) heads.push(*entry);
  };
  for (std::uint64_t begin = 0; begin < _count; begin += entries_per_run) {
    advance(runs.emplace_back(_sorted_runs, begin, std::min(begin + entries_per_run, _count)));
  }
  std::vector<bool> is_repeat(_count);
  for (std::optional<std::uint64_t> last; !heads.empty();) {
    const auto [hash, place] = heads.top();
    heads.pop();
    is_repeat[place] = std::exchange(last, hash) == hash;
    advance(runs[place / entries_per_run]);
  }
  return is_repeat;
}

}  // namespace zoo::nmt
