#include "plugins/nmt/serving/plain_texts.h"

#include <algorithm>

#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {

void PlainTexts::add(std::string_view text, std::string_view place) {
  constexpr std::size_t memory_per_byte = 20;  // For lines of one letter.
  if (text.size() > (1U << 16U)) require_memory(memory_per_byte * text.size());
  if (text.find('\0') != std::string_view::npos || to_utf8(to_code_points(text)) != text) {
    throw InputError(cat(place, " is not text in UTF-8. Save it as that."));
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::vector<std::string>& gaps = _gaps.emplace_back(1);
  if (text.starts_with(byte_order_mark)) {
    gaps.back() = byte_order_mark;
    text.remove_prefix(byte_order_mark.size());
  }
  while (true) {
    const std::size_t start = std::min(text.find_first_not_of(" \t\r\n"), text.size());
    gaps.back() += text.substr(0, start);
    text.remove_prefix(start);
    if (text.empty()) return;
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    _lines += tidy(line) + '\n';
    text.remove_prefix(line.size());
    gaps.emplace_back();
  }
}

std::vector<std::string> PlainTexts::translated(const records::Batch& results, std::size_t rank) const {
  std::vector<std::string> texts;
  texts.reserve(_gaps.size());
  std::size_t row = 0;
  for (const std::vector<std::string>& gaps : _gaps) {
    std::string& text = texts.emplace_back(gaps[0]);
    for (std::size_t line = 1; line < gaps.size(); ++line) {
      const std::vector<records::Cell> candidates = results[row++]["n_best"].items();
      text.append(candidates.at(std::min(rank, candidates.size() - 1))["text"].text()).append(gaps[line]);
    }
  }
  return texts;
}

}  // namespace zoo::nmt
