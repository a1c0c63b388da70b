#include "plugins/nmt/parallel_text.h"

#include <algorithm>
#include <set>

#include "plugins/nmt/corpora/pair_file.h"
#include "zoo/aligned_lines.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 20U;

/// Among corpora of two files, such a file is named as its own target.
bool is_one_file(const Corpus& corpus) {
  const std::string& name = corpus.at("source").name;
  return !corpus.contains("target") || (corpus.at("target").name == name && format_named_by(name));
}

std::string on_one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return std::string(trim(line));
}

InputFile file_of_lines(const InputFile& file) {
  const PairFormat format = format_named_by(file.name).value_or(PairFormat::Table);
  if (format == PairFormat::Table || format == PairFormat::Tsv) return file;
  throw InputError(cat(file.name,
                       " holds both sides, and is paired with another file. Give it alone, or among other ",
                       "corpora as both their source and their target."));
}

}  // namespace

std::string read_pairs(const Corpus& corpus, const CorpusSettings& settings,
                       const std::function<void(const std::vector<LinePair>&)>& take) {
  std::vector<LinePair> block;
  std::size_t bytes = 0;
  const auto add = [&](LinePair pair) {
    bytes += sizeof pair + pair.source.size() + pair.target.size();
    block.push_back(std::move(pair));
    if (bytes < block_bytes) return;
    take(block);
    block.clear();
    bytes = 0;
  };
  std::string sides;
  if (is_one_file(corpus)) {
    sides = PairFile(corpus.at("source"), settings,
                     [&](std::int64_t line, std::string_view source, std::string_view target) {
                       add({line, on_one_line(source), on_one_line(target)});
                     })
                .read();
  } else {
    for (AlignedLines lines({file_of_lines(corpus.at("source")), file_of_lines(corpus.at("target"))});
         lines.next();) {
      add({lines.line_number(), std::string(lines[0]), std::string(lines[1])});
    }
  }
  take(block);
  return sides;
}

std::string name_of(const Corpus& corpus) {
  const std::string& source = corpus.at("source").name;
  return is_one_file(corpus) ? source : cat(source, " and ", corpus.at("target").name);
}

PairAccounts::PairAccounts(const Corpus& corpus) {
  std::set<std::string> counted;  // One file may serve as two inputs.
  for (const auto& [input, file] : corpus) {
    const bool has_pairs = input == "source" && is_one_file(corpus);
    if (counted.insert(file.name).second) _accounts.emplace_back(file.name, has_pairs ? pair_unit : "lines");
  }
}

void PairAccounts::use() const {
  for (const Account& account : _accounts) account.use();
}

void PairAccounts::leave_out(std::string_view reason) const {
  for (const Account& account : _accounts) account.leave_out(reason);
}

}  // namespace zoo::nmt
