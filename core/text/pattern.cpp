#include "zoo/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <cstdint>
#include <stdexcept>

#include "zoo/text.h"

namespace zoo {
namespace {

PCRE2_SPTR units_of(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());  // NOLINT(*-stringview-data-usage)
}

}  // namespace

Pattern::Pattern(std::string_view expression) {
  int error = 0;
  PCRE2_SIZE place = 0;
  pcre2_code* code =
      pcre2_compile(units_of(expression), expression.size(), PCRE2_UTF | PCRE2_UCP, &error, &place, nullptr);
  if (code == nullptr) throw std::logic_error(cat("the pattern ", expression, " is wrong at ", place));
  _code = std::shared_ptr<pcre2_code>(code, pcre2_code_free);
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);  // Where that fails, the pattern is interpreted.
}

std::string Pattern::replace(std::string_view text, std::string_view replacement) const {
  std::string result(text.size() + 64, '\0');
  while (true) {
    PCRE2_SIZE length = result.size();
    const int outcome =
        pcre2_substitute(static_cast<pcre2_code*>(_code.get()), units_of(text), text.size(), 0,
                         PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH |
                             PCRE2_SUBSTITUTE_UNSET_EMPTY | PCRE2_NO_JIT,
                         nullptr, nullptr, units_of(replacement), replacement.size(),
                         reinterpret_cast<PCRE2_UCHAR*>(result.data()), &length);
    if (outcome < 0 && outcome != PCRE2_ERROR_NOMEMORY) {
      throw std::runtime_error(cat("PCRE2 failed with ", outcome, " on ", quote(text)));
    }
    result.resize(length);
    if (outcome >= 0) return result;
  }
}

std::vector<std::string_view> Pattern::find_all(std::string_view text) const {
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(match.get());
  std::vector<std::string_view> found;
  for (std::uint32_t options = PCRE2_NOTEMPTY;;) {
    const std::size_t from = found.empty() ? 0 : found.back().data() + found.back().size() - text.data();
    const int outcome = pcre2_match(static_cast<pcre2_code*>(_code.get()), units_of(text), text.size(), from,
                                    options, match.get(), nullptr);
    options |= PCRE2_NO_UTF_CHECK;  // Or the time would grow with the square of the length.
    if (outcome >= 0) {
      found.push_back(text.substr(bounds[0], bounds[1] - bounds[0]));
    } else if (outcome == PCRE2_ERROR_JIT_STACKLIMIT) {
      options |= PCRE2_NO_JIT;
    } else if (outcome == PCRE2_ERROR_NOMATCH ||
               (outcome <= PCRE2_ERROR_UTF8_ERR1 && outcome >= PCRE2_ERROR_UTF8_ERR21)) {
      break;
    } else {
      throw std::runtime_error(cat("PCRE2 failed with ", outcome, " on ", quote(text)));
    }
  }
  return found;
}

}  // namespace zoo
