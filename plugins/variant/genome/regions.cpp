#include "plugins/variant/genome/regions.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "zoo/error.h"
#include "zoo/line_reader.h"
#include "zoo/log.h"
#include "zoo/unicode.h"

namespace zoo::variant {
namespace {

/// Also as pandas and R write a whole number: "100.0", "1e+05". R does so only if that is the shorter. A
/// spreadsheet's "1.23E+08" and printf's "1.23457e+08" have lost digits.
std::optional<Position> parse_position(std::string text) {
  std::erase(text, ',');
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  const bool has_exponent = text.find("e+") != std::string::npos;
  if (!has_exponent && text.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  double position = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), position);
  const bool is_whole = position >= 0 && position < 1e15 && position == std::floor(position);
  if (error != std::errc() || end != text.data() + text.size() || !is_whole) return std::nullopt;
  const auto whole = static_cast<Position>(position);
  return has_exponent && text.size() > std::max<std::size_t>(cat(whole).size(), 5) ? std::nullopt
                                                                                   : std::optional(whole);
}

constexpr std::int64_t most_title_lines = 10;

/// Between blanks or tabs; or, as a spreadsheet saves them, between commas or semicolons and in quotes.
std::vector<std::string> bed_fields(std::string_view line) {
  const std::size_t first = line.find_first_of(" \t,;:");
  const bool is_csv = first != std::string_view::npos && (line[first] == ',' || line[first] == ';');
  const std::string text = tidy(line);
  std::vector<std::string> fields(1);
  for (bool is_quoted = false; const char c : text) {
    if (c == '"') {
      is_quoted = !is_quoted;
    } else if (c == (is_csv ? line[first] : ' ') && !is_quoted) {
      fields.emplace_back();
    } else if (c != ' ') {
      fields.back() += c;
    }
  }
  return fields;
}

}  // namespace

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

std::string Contigs::explain_missing(const std::string& name, const std::string& other_file) const {
  const std::string twin = name.starts_with("chr") ? name.substr(3) : "chr" + name;
  if (lengths.contains(twin)) {
    return cat(other_file, " names a contig ", quote(name), ", and ", file_name, " names it ", quote(twin),
               ". The \"chr\" prefix differs, so they are for different references or one needs renaming.");
  }
  return cat(other_file, " names the contig ", quote(name), ", which ", file_name, " does not have",
             list.empty() ? "" : "; its first is " + quote(list[0].name),
             ". Are they for the same reference?");
}

Regions::Regions(const InputFile& file, const Contigs& contigs) {
  if (std::error_code ignored;
      std::filesystem::exists(file.path, ignored) && !std::filesystem::is_directory(file.path)) {
    read_bed(file, contigs);
  } else {
    for (const std::string& region : split(tidy(file.path.native()), ' ')) add_written(region, contigs);
  }
  for (auto& [contig, intervals] : _intervals) intervals = merge_intervals(std::move(intervals));
}

void Regions::read_bed(const InputFile& file, const Contigs& contigs) {
  LineReader lines(file);
  Tally titles;
  Tally foreign;
  std::vector<std::string> foreign_names;
  while (const auto line = lines.next()) {
    const std::vector<std::string> fields = bed_fields(*line);
    if (fields.empty() || fields[0].empty() || fields[0].starts_with('#') || fields[0] == "track" ||
        fields[0] == "browser") {
      continue;
    }
    if (file.is_upload &&
        (fields.size() < 3 || !parse_position(fields[1]))) {  // A request has no other way to write them.
      for (const std::string& region : fields) add_written(region, contigs);
      continue;
    }
    const std::string place = cat(file.name, ':', lines.line_number());
    const auto begin = fields.size() < 3 ? std::nullopt : parse_position(fields[1]);
    const auto end = fields.size() < 3 ? std::nullopt : parse_position(fields[2]);
    if (!begin && _intervals.empty() && foreign.count() == 0 &&
        !contigs.lengths.contains(fields[0].substr(0, fields[0].rfind(':'))) &&
        lines.line_number() <= most_title_lines) {
      if (fields.size() < 3 || !fold(fields[1]).ends_with("start")) titles.add([&] { return quote(*line); });
      continue;  // A title, or the columns' names.
    }
    if (!begin || !end || *end < *begin) {
      const bool is_rounded =
          line->find("E+") != std::string_view::npos || line->find("e+") != std::string_view::npos;
      throw InputError(
          cat(place, ": expected a contig, a start and an end that is not before it; found ", quote(*line),
              '.', is_rounded ? " They may have been rounded; save them with all their digits." : ""));
    }
    if (const auto contig = contigs.lengths.find(fields[0]); contig != contigs.lengths.end()) {
      if (*begin > contig->second) {
        throw InputError(cat(place, ": ", fields[0], " has only ", count_of(contig->second, "base"), " in ",
                             contigs.file_name, '.'));
      }
      _intervals[fields[0]].push_back({*begin, std::min(*end, contig->second)});
    } else {
      foreign.add([&] { return cat(quote(fields[0]), " on line ", lines.line_number()); });
      if (foreign_names.empty() || contigs.lengths.contains("chr" + fields[0]) ||
          contigs.lengths.contains(fields[0].substr(fields[0].starts_with("chr") ? 3 : 0))) {
        foreign_names = {fields[0]};
      }
    }
  }
  if (_intervals.empty() && !foreign_names.empty()) {
    throw InputError(contigs.explain_missing(foreign_names[0], file.name));
  }
  if (_intervals.empty() && titles.count() > 0) {
    throw InputError(file.name + " holds no region: expected lines of a contig, a start and an end.");
  }
  if (_intervals.empty()) warn(file.name, " holds no region.");
  titles.report(file.name, "passed over above the regions", "line");
  foreign.report(file.name, "left out, on contigs that " + contigs.file_name + " does not have", "region");
}

void Regions::add_written(std::string_view text, const Contigs& contigs) {
  // A contig's own name may hold a colon.
  const std::size_t colon =
      contigs.lengths.contains(text) ? text.size() : std::min(text.rfind(':'), text.size());
  const std::string name(text.substr(0, colon));
  const auto contig = contigs.lengths.find(name);
  if (contig == contigs.lengths.end()) {
    throw InputError(cat("the regions ", quote(text), " are not a file, and ",
                         contigs.explain_missing(name, "as a region it")));
  }
  if (colon == text.size()) {
    _intervals[name].push_back({0, contig->second});
    return;
  }
  const std::vector<std::string> ends = split(text.substr(colon + 1), '-');
  const auto first = ends.empty() ? std::nullopt : parse_position(ends.front());
  const auto last = ends.empty() ? std::nullopt : parse_position(ends.back());
  if (ends.size() > 2 || !first || !last || *last < *first || *first > contig->second) {
    throw InputError(cat("the region ", quote(text),
                         ": expected CONTIG, CONTIG:POSITION or CONTIG:FIRST-LAST, within the ",
                         count_of(contig->second, "base"), " of ", name, ". Separate regions with blanks."));
  }
  _intervals[name].push_back({std::max<Position>(*first - 1, 0), std::min(*last, contig->second)});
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

bool Regions::contain(const std::string& contig, Interval span) const {
  const std::vector<Interval>& intervals = on(contig);
  const auto found = std::ranges::upper_bound(intervals, span.begin, {}, &Interval::end);
  return found != intervals.end() && found->begin <= span.begin && span.end <= found->end;
}

}  // namespace zoo::variant
