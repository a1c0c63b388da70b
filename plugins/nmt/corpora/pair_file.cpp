#include "plugins/nmt/corpora/pair_file.h"

#include <filesystem>
#include <utility>

#include "zoo/error.h"
#include "zoo/file_name.h"
#include "zoo/line_reader.h"
#include "zoo/table_files.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

constexpr std::int64_t lines_to_judge_by = 100;

}  // namespace

std::optional<PairFormat> format_named_by(const std::string& name) {
  using enum PairFormat;
  static const std::map<std::string, PairFormat> formats{
      {".tmx", Tmx},     {".xlf", Xliff},    {".xliff", Xliff}, {".sdlxliff", Xliff}, {".mqxliff", Xliff},
      {".po", Po},       {".tsv", Tsv},      {".csv", Table},   {".xlsx", Table},     {".json", Table},
      {".jsonl", Table}, {".ndjson", Table}, {".pq", Table},    {".parquet", Table},  {".arrow", Table}};
  const std::filesystem::path path = fold(name);
  const auto found = formats.find(name_without_gz(path).extension());
  return found == formats.end() ? std::nullopt : std::optional(found->second);
}

PairFormat format_of_pairs(const InputFile& file) {
  if (const std::optional<PairFormat> named = format_named_by(file.name)) return *named;
  if (kind_of_table(file) != TableKind::Text) return PairFormat::Table;
  LineReader lines(file);
  int lead_of_tabs = 0;
  while (const std::optional<std::string_view> line = lines.next()) {
    const std::string_view text = trim(*line);
    if (text.starts_with('<') && text.find("<tmx") != std::string_view::npos) return PairFormat::Tmx;
    if (text.starts_with('<') && text.find("<xliff") != std::string_view::npos) return PairFormat::Xliff;
    if (text.starts_with("msgid \"")) return PairFormat::Po;
    if (!text.empty()) lead_of_tabs += text.find('\t') == std::string_view::npos ? -1 : 1;
    if (lines.line_number() == lines_to_judge_by) break;
  }
  if (lead_of_tabs > 0) return PairFormat::Tsv;
  throw InputError(
      cat("the input 'target' is missing, and ", file.name,
          " does not hold both sides, as TMX, XLIFF, PO or a table does. Give its translation, line "
          "by line, as --target PATH, or in training as --data.train.target or --data.valid.target."));
}

PairFile::PairFile(const InputFile& input, const CorpusSettings& given, Take taker)
    : file(input), settings(given), account(input.name, pair_unit), _take(std::move(taker)) {}

std::string PairFile::read() {
  using enum PairFormat;
  static const std::map<PairFormat, void (*)(PairFile&)> readers{{Tmx, read_tmx_pairs},
                                                                 {Xliff, read_xliff_pairs},
                                                                 {Po, read_po_pairs},
                                                                 {Tsv, read_tsv_pairs},
                                                                 {Table, read_table_pairs}};
  readers.at(format_of_pairs(file))(*this);
  for (const auto& [reason, tally] : _passed_over) tally.report(file.name, cat("left out, ", reason), "pair");
  if (!_has_pairs) throw InputError(file.name + " has no text with a translation.");
  return _sides;
}

void PairFile::take(std::int64_t line, std::string_view source, std::string_view target) {
  _has_pairs = true;
  _take(line, source, target);
}

void PairFile::pass_over(std::int64_t line, std::string_view reason) {
  _passed_over[reason].add([&] { return cat("on line ", line); });
  account.leave_out(reason);
}

void PairFile::name_sides(std::string_view source, std::string_view target) {
  _sides = cat("from ", source, " to ", target);
}

}  // namespace zoo::nmt
