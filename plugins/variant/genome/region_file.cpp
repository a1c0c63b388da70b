#include "plugins/variant/genome/region_file.h"

#include <charconv>
#include <cmath>

#include "zoo/account.h"
#include "zoo/error.h"
#include "zoo/file_name.h"
#include "zoo/line_reader.h"
#include "zoo/log.h"
#include "zoo/memory.h"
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

/// "chr20", "chr20:101" or "chr20:101-200". Nothing if what follows the colon is none of those.
std::optional<Locus> parse_locus(const std::string& text, const Contigs& contigs) {
  const std::size_t colon = text.rfind(':');
  // A contig's own name may hold a colon.
  if (colon == std::string::npos || contigs.lengths.contains(text)) return Locus{text, {0, INT64_MAX}};
  const std::vector<std::string> ends = split(text.substr(colon + 1), '-');
  const auto first = ends.empty() ? std::nullopt : parse_position(ends.front());
  const auto last = ends.empty() ? std::nullopt : parse_position(ends.back());
  if (ends.size() > 2 || !first || !last || *last < std::max<Position>(*first, 1)) return std::nullopt;
  return Locus{text.substr(0, colon), {std::max<Position>(*first - 1, 0), *last}};
}

void add_written(const std::string& text, const Contigs& contigs, IntervalsByContig& intervals) {
  const std::optional<Locus> locus = parse_locus(text, contigs);
  const std::string name = locus ? locus->contig : text.substr(0, text.rfind(':'));
  const auto contig = contigs.lengths.find(name);
  if (contig == contigs.lengths.end()) {
    throw InputError(cat("the regions ", quote(text), " are not a file, and ",
                         contigs.explain_missing(name, "as a region it")));
  }
  if (!locus || locus->span.begin >= contig->second) {
    throw InputError(cat("the region ", quote(text),
                         ": expected CONTIG, CONTIG:POSITION or CONTIG:FIRST-LAST, within the ",
                         count_of(contig->second, "base"), " of ", name, ". Separate regions with blanks."));
  }
  intervals[name].push_back(locus->span.within({0, contig->second}));
}

/// Columns count from 0 in a BED file, and from 1 in Picard's lists. GATK's have one written region to a
/// line.
class RegionFile {
 public:
  RegionFile(const InputFile& file, const Contigs& contigs)
      : _file(file), _contigs(contigs), _lines(file), _account(file.name, "lines") {
    const std::filesystem::path name = fold(file.name);
    _ending = name_without_gz(name).extension();
    _is_picards = _ending == ".interval_list";
  }

  IntervalsByContig read() && {
    while (const auto line = _lines.next()) {
      if (_lines.line_number() % 65536 == 0) require_memory(_lines.line_number() * sizeof(Interval));
      read_line(*line);
    }
    if (!_has_region && !_first_foreign.empty()) {
      throw InputError(_contigs.explain_missing(_first_foreign, _file.name));
    }
    if (!_has_region && _empty.count() > 0) {
      throw InputError(
          _file.name +
          ": every region ends where it starts, so it holds no base. In a BED file, position 100 is "
          "written as 99 and 100.");
    }
    if (!_has_region) {
      throw InputError(_file.name + " holds no region: expected lines of a contig, a start and an end.");
    }
    _titles.report(_file.name, "passed over above the regions", "line");
    _empty.report(_file.name, "left out, since they end where they start", "region");
    _foreign.report(_file.name, "on contigs that " + _contigs.file_name + " does not have", "region");
    return std::move(_intervals);
  }

 private:
  void read_line(std::string_view line) {
    const std::vector<std::string> fields = bed_fields(line);
    const std::string& first = fields[0];
    const bool is_header = first.size() == 3 && first.starts_with('@');
    if (is_header) read_header(fields);
    if (is_header || std::ranges::all_of(fields, &std::string::empty) || first.starts_with('#') ||
        first == "track" || first == "browser") {
      _account.leave_out("not a region");
    } else if (fields.size() >= 3 && parse_position(fields[1])) {
      read_columns(line, fields);
    } else if (_file.is_upload) {  // A request has no other way to write them.
      for (const std::string& region : fields) add_written(region, _contigs, _intervals);
      _has_region = true;
    } else if (const auto locus = fields.size() == 1 ? parse_locus(first, _contigs) : std::nullopt;
               locus && (is_gatks() || is_known(locus->contig) || locus->contig != first)) {
      _has_whole_contigs = _has_whole_contigs || locus->contig == first;
      add(line, *locus);
    } else if (_intervals.empty() && _lines.line_number() <= most_title_lines &&
               !is_known(first.substr(0, first.rfind(':')))) {
      if (fields.size() < 3 || !fold(fields[1]).ends_with("start")) _titles.add([&] { return quote(line); });
      _account.leave_out("not a region");  // A title, or the columns' names.
    } else {
      refuse(line);
    }
  }

  void read_header(const std::vector<std::string>& fields) {
    _is_picards = true;
    const auto value = [&](const char* tag) {
      const auto field =
          std::ranges::find_if(fields, [&](const std::string& text) { return text.starts_with(tag); });
      return field == fields.end() ? "" : field->substr(3);
    };
    const auto contig = _contigs.lengths.find(value("SN:"));
    const std::optional<Position> length = parse_position(value("LN:"));
    if (contig != _contigs.lengths.end() && length && *length != contig->second) {
      throw InputError(cat(place(), ": the contig ", quote(contig->first), " has ", count_of(*length, "base"),
                           " here and ", with_commas(contig->second), " in ", _contigs.file_name,
                           ". Give intervals that were made for this reference."));
    }
  }

  void read_columns(std::string_view line, const std::vector<std::string>& fields) {
    // BED has its strand in the sixth column.
    const bool has_strand = fields.size() > 3 && (fields[3] == "+" || fields[3] == "-");
    const bool counts_from_one = _is_picards || (has_strand && _ending != ".bed");
    if (is_gatks() && !counts_from_one) {
      throw InputError(
          cat(place(), ": ", quote(line),
              " may count from 0 or from 1. Name the file .bed or .interval_list, to say which."));
    }
    const Position begin = parse_position(fields[1]).value_or(0) - (counts_from_one ? 1 : 0);
    const std::optional<Position> end = parse_position(fields[2]);
    if (begin < 0) {
      throw InputError(cat(place(), ": an interval list counts from 1; found ", quote(line), '.'));
    }
    if (!end || *end < begin) refuse(line);
    _has_columns = true;
    add(line, {fields[0], {begin, *end}});
  }

  void add(std::string_view line, const Locus& locus) {
    // Among columns, a contig alone is a line that was cut short.
    if (locus.contig.empty() || (_has_columns && _has_whole_contigs)) refuse(line);
    const auto where = [&] { return cat(quote(locus.contig), " on line ", _lines.line_number()); };
    const auto contig = _contigs.lengths.find(locus.contig);
    if (contig == _contigs.lengths.end()) {
      if (_contigs.twin_of(locus.contig)) {
        throw InputError(_contigs.explain_missing(locus.contig, _file.name));
      }
      if (_first_foreign.empty()) _first_foreign = locus.contig;
      _foreign.add(where);
      _account.leave_out("contig not in the reference");
      _intervals[locus.contig].push_back(locus.span);
    } else if (locus.span.length() == 0) {
      _empty.add(where);
      _account.leave_out("no base");
    } else if (locus.span.begin >= contig->second) {
      throw InputError(cat(place(), ": ", locus.contig, " has only ", count_of(contig->second, "base"),
                           " in ", _contigs.file_name, ". Give regions that were made for this reference."));
    } else {
      _has_region = true;
      _account.use();
      _intervals[locus.contig].push_back(locus.span.within({0, contig->second}));
    }
  }

  [[noreturn]] void refuse(std::string_view line) const {
    const bool is_rounded =
        line.find("E+") != std::string_view::npos || line.find("e+") != std::string_view::npos;
    throw InputError(cat(place(), ": expected a contig, a start and an end that is not before it; found ",
                         quote(line), '.',
                         is_rounded ? " They may have been rounded; save them with all their digits." : ""));
  }

  std::string place() const { return cat(_file.name, ':', _lines.line_number()); }
  bool is_gatks() const { return _ending == ".list" || _ending == ".intervals"; }
  bool is_known(const std::string& contig) const {
    return _contigs.lengths.contains(contig) || _contigs.twin_of(contig);
  }

  const InputFile& _file;
  const Contigs& _contigs;
  LineReader _lines;
  Account _account;
  std::string _ending;
  bool _is_picards = false;
  bool _has_columns = false;
  bool _has_whole_contigs = false;
  bool _has_region = false;  // That the reference has.
  std::string _first_foreign;
  Tally _titles;
  Tally _empty;
  Tally _foreign;
  IntervalsByContig _intervals;
};

}  // namespace

Regions read_regions(const InputFile& file, const Contigs& contigs) {
  if (std::error_code ignored;
      std::filesystem::exists(file.path, ignored) && !std::filesystem::is_directory(file.path)) {
    return Regions(RegionFile(file, contigs).read());
  }
  IntervalsByContig intervals;
  for (const std::string& region : split(tidy(file.path.native()), ' ')) {
    add_written(region, contigs, intervals);
  }
  if (intervals.empty()) throw InputError("the regions are empty. Name some, or leave them out.");
  return Regions(std::move(intervals));
}

std::optional<Regions> regions_of(const Corpus& corpus, const Contigs& contigs, Position padding) {
  if (!corpus.contains("regions")) {
    if (padding > 0) {
      throw InputError("regions.padding: has no effect without regions. Give some, or remove it.");
    }
    return std::nullopt;
  }
  Regions regions = read_regions(corpus.at("regions"), contigs);
  if (padding == 0) return regions;
  IntervalsByContig padded = regions.all();
  for (auto& [contig, intervals] : padded) {
    const auto length = contigs.lengths.find(contig);
    if (length == contigs.lengths.end()) continue;
    for (Interval& interval : intervals) interval = interval.widened(padding).within({0, length->second});
  }
  return Regions(std::move(padded));
}

}  // namespace zoo::variant
