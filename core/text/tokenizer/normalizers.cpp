#include "core/text/tokenizer/normalizers.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/text/tokenizer/character_map.h"
#include "core/text/tokenizer/finder.h"
#include "zoo/text.h"

namespace zoo::tokenizer {
namespace {

using Code = utf8proc_int32_t;

bool is_all_ascii(const AlignedText& text) {
  return std::ranges::all_of(text.bytes(), is_ascii);
}

int combining_class(Code code) {
  return code < 0x300 ? 0 : utf8proc_get_property(code)->combining_class;
}

/// A text on its way to a normal form. Marks change places, but the origins stay in order.
class Decomposed {
 public:
  Decomposed(const AlignedText& text, bool is_compatible) {
    const auto options =
        static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | (is_compatible ? UTF8PROC_COMPAT : 0));
    std::array<Code, 32> codes{};  // The longest has 18.
    text.for_each([&](char32_t c, Origin origin) {
      codes[0] = static_cast<Code>(c);
      const auto count =
          c < 0x80 ? 1 : utf8proc_decompose_char(codes[0], codes.data(), codes.size(), options, nullptr);
      for (int i = 0; i < count; ++i) _parts.push_back({codes[i], combining_class(codes[i]), i == 0 ? 1 : 0});
      _origins.push_back(origin);
    });
    const auto is_starter = [](const Part& part) { return part.mark_class == 0; };
    for (auto marks = _parts.begin();
         (marks = std::find_if_not(marks, _parts.end(), is_starter)) != _parts.end();) {
      const auto end = std::find_if(marks, _parts.end(), is_starter);
      if (end - marks > 1) std::ranges::stable_sort(marks, end, {}, &Part::mark_class);
      marks = end;
    }
  }

  void compose() {
    constexpr auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    std::size_t kept = 0;
    std::size_t starter = 0;
    for (const Part part : _parts) {
      const bool reaches_starter =
          kept > 0 && (starter + 1 == kept || _parts[kept - 1].mark_class < part.mark_class);
      std::array pair{_parts[starter].code, part.code};
      if (reaches_starter && part.code >= 0x300 && utf8proc_normalize_utf32(pair.data(), 2, options) == 1) {
        _parts[starter].code = pair[0];
        _parts[starter].characters += part.characters;
        continue;
      }
      if (part.mark_class == 0) starter = kept;
      _parts[kept++] = part;
    }
    _parts.resize(kept);
  }

  AlignedText joined() const {
    AlignedText text(2 * _parts.size());
    std::size_t next = 0;
    for (const Part& part : _parts) {
      text.append(static_cast<char32_t>(part.code),
                  _origins[part.characters == 0 && next > 0 ? next - 1 : next]);
      next += part.characters;
    }
    return text;
  }

 private:
  struct Part {
    Code code = 0;
    int mark_class = 0;
    int characters = 0;  // How many of the text's it stands for. With none, it shares the last one's origin.
  };

  std::vector<Part> _parts;
  std::vector<Origin> _origins;  // Of each character.
};

auto normal_form(bool is_compatible, bool is_composed) {
  return [=](AlignedText text) {
    if (is_all_ascii(text)) return text;
    Decomposed parts(text, is_compatible);
    if (is_composed) parts.compose();
    return parts.joined();
  };
}

/// Drops the marks of the categories from Mn to `last`.
auto without_marks(utf8proc_category_t last) {
  return [last](AlignedText text) {
    if (is_all_ascii(text)) return text;
    AlignedText result(text.size());
    text.for_each([&](char32_t c, Origin origin) {
      const utf8proc_category_t category = utf8proc_category(static_cast<Code>(c));
      if (category < UTF8PROC_CATEGORY_MN || category > last) result.append(c, origin);
    });
    return result;
  };
}

AlignedText lowered(const AlignedText& text) {
  AlignedText result(text.size());
  text.for_each([&](char32_t c, Origin origin) {
    result.append(static_cast<char32_t>(utf8proc_tolower(static_cast<Code>(c))), origin);
    if (c == U'\u0130') result.append(U'\u0307', origin);
  });
  return result;
}

bool is_dropped_by_bert(char32_t c) {
  if (c < 0x7F) return c < ' ' && c != '\t' && c != '\n' && c != '\r';
  const utf8proc_category_t category = utf8proc_category(static_cast<Code>(c));
  return c == U'\uFFFD' || (category >= UTF8PROC_CATEGORY_CC && category <= UTF8PROC_CATEGORY_CO);
}

bool is_ideograph(char32_t c) {
  return (c >= 0x3400 && c <= 0x4DBF) || (c >= 0x4E00 && c <= 0x9FFF) || (c >= 0xF900 && c <= 0xFAFF) ||
         (c >= 0x20000 && c <= 0x2A6DF) || (c >= 0x2A700 && c <= 0x2B81F) || (c >= 0x2B920 && c <= 0x2CEAF) ||
         (c >= 0x2F800 && c <= 0x2FA1F);
}

auto bert_cleaning(bool cleans, bool parts_ideographs) {
  return [=](const AlignedText& text) {
    AlignedText result(text.size());
    text.for_each([&](char32_t c, Origin origin) {
      if (parts_ideographs && is_ideograph(c)) {
        for (const char32_t part : {U' ', c, U' '}) result.append(part, origin);
      } else if (!cleans || !is_dropped_by_bert(c)) {
        result.append(cleans && is_white_space(c) ? U' ' : c, origin);
      }
    });
    return result;
  };
}

AlignedText nmt_cleaned(const AlignedText& text) {
  constexpr std::u32string_view blanks =
      U"\t\n\f\r\u1680\u200B\u200C\u200D\u200E\u200F\u2028\u2029\u2581\uFEFF\uFFFD";
  AlignedText result(text.size());
  text.for_each([&](char32_t c, Origin origin) {
    if (blanks.find(c) != std::u32string_view::npos) {
      result.append(U' ', origin);
    } else if ((c == 0 || c >= ' ') && c != 0x7F && c != 0x8F && c != 0x9F) {
      result.append(c, origin);
    }
  });
  return result;
}

auto replacing(Finder find, std::string content) {
  return [find = std::move(find), content = std::move(content)](AlignedText text) {
    std::vector<Range> matches;
    find(text.bytes(), matches);
    if (matches.empty()) return text;
    AlignedText result(text.size());
    std::size_t copied = 0;
    for (const Range match : matches) {
      result.append(text, {copied, match.begin});
      result.append(content, text.origin(match.end - 1));
      copied = match.end;
    }
    result.append(text, {copied, text.size()});
    return result;
  };
}

auto prepending(std::string prefix) {
  return [prefix = std::move(prefix)](const AlignedText& text) {
    AlignedText result(prefix.size() + text.size());
    if (text.size() > 0) result.append(prefix, text.origin(0));
    result.append(text, {0, text.size()});
    return result;
  };
}

auto stripping(bool left, bool right) {
  return [=](const AlignedText& text) {
    return text.part(stripped(text.bytes(), {0, text.size()}, left, right));
  };
}

}  // namespace

void Normalizer::read(const Field& field) {
  if (!field) return;
  const std::string type = field["type"].text();
  if (type == "Sequence") {
    for (const Field& step : field["normalizers"].items()) read(step);
  } else if (type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD") {
    _steps.emplace_back(normal_form(type[2] == 'K', type.ends_with('C')));
  } else if (type == "BertNormalizer") {
    const bool lowers = field["lowercase"].flag(true);
    _steps.emplace_back(
        bert_cleaning(field["clean_text"].flag(true), field["handle_chinese_chars"].flag(true)));
    if (field["strip_accents"].flag(lowers)) {
      _steps.emplace_back(normal_form(/*is_compatible=*/false, /*is_composed=*/false));
      _steps.emplace_back(without_marks(UTF8PROC_CATEGORY_MN));
    }
    if (lowers) _steps.emplace_back(lowered);
  } else if (type == "Precompiled") {
    const std::optional<std::string> rules = decode_base64(field["precompiled_charsmap"].text(""));
    if (!rules) field["precompiled_charsmap"].fail("is not base64");
    if (!rules->empty()) _steps.emplace_back(CharacterMap(*rules));
  } else if (type == "Lowercase") {
    _steps.emplace_back(lowered);
  } else if (type == "StripAccents") {
    _steps.emplace_back(without_marks(UTF8PROC_CATEGORY_ME));
  } else if (type == "Nmt") {
    _steps.emplace_back(nmt_cleaned);
  } else if (type == "Replace") {
    _steps.emplace_back(replacing(read_finder(field["pattern"]), field["content"].text()));
  } else if (type == "Prepend") {
    _steps.emplace_back(prepending(field["prepend"].text()));
  } else if (type == "Strip") {
    _steps.emplace_back(stripping(field["strip_left"].flag(true), field["strip_right"].flag(true)));
  } else {
    field.refuse(type);
  }
}

AlignedText Normalizer::operator()(AlignedText text) const {
  for (const auto& step : _steps) text = step(std::move(text));
  return text;
}

}  // namespace zoo::tokenizer
