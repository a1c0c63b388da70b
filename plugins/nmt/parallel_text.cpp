#include "plugins/nmt/parallel_text.h"

#include "zoo/error.h"
#include "zoo/line_reader.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 20U;

/// Reads to the end. False if any of that, or `line`, is more than white space.
bool skip_blank_rest(LineReader& lines, std::optional<std::string_view> line) {
  bool is_blank = true;
  for (; line; line = lines.next()) is_blank = is_blank && trim(*line).empty();
  return is_blank;
}

}  // namespace

void read_pairs(const Corpus& corpus, const std::function<void(const std::vector<LinePair>&)>& take) {
  LineReader sources(corpus.at("source"));
  LineReader targets(corpus.at("target"));
  std::vector<LinePair> block;
  for (std::size_t bytes = 0;;) {
    const auto source = sources.next();
    const auto target = targets.next();
    if (!source || !target) {
      // Blank lines at the end of one file put nothing out of step.
      if (skip_blank_rest(sources, source) && skip_blank_rest(targets, target)) break;
      throw InputError(cat(corpus.at("source").name, " has ", count_of(sources.line_number(), "line"),
                           " and ", corpus.at("target").name, " has ", with_commas(targets.line_number()),
                           ". Each line must stand beside its translation, so the counts must be equal."));
    }
    block.push_back({sources.line_number(), std::string(*source), std::string(*target)});
    bytes += sizeof(LinePair) + source->size() + target->size();
    if (bytes < block_bytes) continue;
    take(block);
    block.clear();
    bytes = 0;
  }
  take(block);
}

}  // namespace zoo::nmt
