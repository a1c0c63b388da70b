#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "plugins/nmt/corpora/settings.h"
#include "zoo/account.h"
#include "zoo/inputs.h"
#include "zoo/log.h"

namespace zoo::nmt {

/// Of a file that holds both sides of a corpus.
enum class PairFormat : std::uint8_t { Tmx, Xliff, Po, Tsv, Table };

/// By its ending, before any .gz.
std::optional<PairFormat> format_named_by(const std::string& name);
/// By that, or else by its first lines. Throws an InputError if they show only one side.
PairFormat format_of_pairs(const InputFile& file);

/// One reading of such a file: what its format's reader works from, and reports to.
class PairFile {
 public:
  using Take = std::function<void(std::int64_t line, std::string_view source, std::string_view target)>;

  PairFile(const InputFile& input, const CorpusSettings& given, Take taker);

  /// Returns which sides were taken: "from 'en' to 'de'".
  std::string read();

  void take(std::int64_t line, std::string_view source, std::string_view target);
  /// For what is no pair. `reason` is a literal.
  void pass_over(std::int64_t line, std::string_view reason);
  void name_sides(std::string_view source, std::string_view target);

  const InputFile& file;
  const CorpusSettings& settings;
  const Account account;

 private:
  Take _take;
  bool _has_pairs = false;
  std::map<std::string_view, Tally> _passed_over;
  std::string _sides;
};

/// What such a file is counted in.
inline const std::string pair_unit = "pairs";

void read_tmx_pairs(PairFile& pairs);
void read_xliff_pairs(PairFile& pairs);
void read_po_pairs(PairFile& pairs);
void read_tsv_pairs(PairFile& pairs);
/// CSV, .xlsx, JSON, Parquet or Arrow.
void read_table_pairs(PairFile& pairs);

}  // namespace zoo::nmt
