#include "plugins/variant/genome/regions.h"

#include "zoo/text.h"

namespace zoo::variant {

std::vector<Interval> merge_intervals(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::begin);
  std::vector<Interval> result;
  for (const Interval& interval : intervals) {
    if (!result.empty() && interval.begin <= result.back().end) {
      result.back().end = std::max(result.back().end, interval.end);
    } else if (interval.begin < interval.end) {
      result.push_back(interval);
    }
  }
  return result;
}

std::string Locus::text() const {
  return cat(contig, ':', span.begin + 1, '-', span.end);
}

void Contigs::add(const std::string& name, Position length) {
  list.push_back({name, length});
  lengths[name] = length;
}

std::optional<std::string> Contigs::twin_of(const std::string& name) const {
  const std::string folded = fold(name);
  const std::string bare = name.substr(folded.starts_with("chr") ? 3 : 0);
  const bool is_mitochondrial = bare == "M" || bare == "MT";
  for (const std::string& stem : is_mitochondrial ? std::vector<std::string>{"M", "MT"} : std::vector{bare}) {
    for (const char* prefix : {"", "chr", "Chr"}) {
      if (lengths.contains(prefix + stem)) return prefix + stem;
    }
  }
  return std::nullopt;
}

std::string Contigs::explain_missing(const std::string& name, const std::string& other_file) const {
  if (const std::optional<std::string> twin = twin_of(name)) {
    return cat(other_file, " names a contig ", quote(name), ", and ", file_name, " names it ", quote(*twin),
               ". They are for different references, or one needs renaming.");
  }
  return cat(other_file, " names the contig ", quote(name), ", which ", file_name, " does not have",
             list.empty() ? "" : "; its first is " + quote(list[0].name),
             ". Are they for the same reference?");
}

Regions::Regions(IntervalsByContig intervals) : _intervals(std::move(intervals)) {
  for (auto& [contig, parts] : _intervals) parts = merge_intervals(std::move(parts));
}

Position Regions::bases_on(const std::string& contig) const {
  Position bases = 0;
  for (const Interval& interval : on(contig)) bases += interval.length();
  return bases;
}

const std::vector<Interval>& Regions::on(const std::string& contig) const {
  static const std::vector<Interval> none;
  const auto found = _intervals.find(contig);
  return found == _intervals.end() ? none : found->second;
}

std::optional<Position> Regions::first_in(const std::string& contig, Interval span) const {
  const std::vector<Interval>& intervals = on(contig);
  const auto found = std::ranges::upper_bound(intervals, span.begin, {}, &Interval::end);
  return found != intervals.end() && found->overlaps(span) ? std::optional(std::max(found->begin, span.begin))
                                                           : std::nullopt;
}

void Regions::remove(const std::string& contig, Interval span) {
  std::vector<Interval>& intervals = _intervals[contig];
  const auto first = std::ranges::upper_bound(intervals, span.begin, {}, &Interval::end);
  const auto last = std::ranges::lower_bound(intervals, span.end, {}, &Interval::begin);
  if (first >= last) return;
  std::vector<Interval> rest{{first->begin, span.begin}, {span.end, std::prev(last)->end}};
  std::erase_if(rest, [](const Interval& part) { return part.begin >= part.end; });
  intervals.insert(intervals.erase(first, last), rest.begin(), rest.end());
}

Regions Regions::shared_with(const Regions& other) const {
  IntervalsByContig shared;
  for (const auto& [contig, intervals] : _intervals) {
    const std::vector<Interval>& others = other.on(contig);
    for (const Interval& interval : intervals) {
      for (auto part = std::ranges::upper_bound(others, interval.begin, {}, &Interval::end);
           part != others.end() && part->overlaps(interval); ++part) {
        shared[contig].push_back(part->within(interval));
      }
    }
  }
  return Regions(std::move(shared));
}

bool Regions::contain(const std::string& contig, Interval span) const {
  const std::vector<Interval>& intervals = on(contig);
  const auto found = std::ranges::upper_bound(intervals, span.begin, {}, &Interval::end);
  return found != intervals.end() && found->begin <= span.begin && span.end <= found->end;
}

}  // namespace zoo::variant
