#include "plugins/nmt/documents/inlines.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "plugins/nmt/passage.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// Markup is spelt as this plus its index, which is beyond Unicode.
constexpr char32_t first_markup = 0x110000;

double pause_after(char32_t c) {
  if (std::u32string_view(U".!?\u2026\u3002\uFF01\uFF1F").find(c) != std::u32string_view::npos) return 1;
  return std::u32string_view(U",;:\uFF0C\uFF1B\u3001").find(c) != std::u32string_view::npos ? 0.6 : 0;
}

/// Where each part ends.
std::vector<std::size_t> ends_of_shares(std::u32string_view text, std::span<const double> shares) {
  std::vector<std::size_t> gaps;
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    const bool may_part =
        text[at] == U' ' ? text[at - 1] != U' '
                         : is_unspaced(text[at - 1]) && is_unspaced(text[at]) && is_word_character(text[at]);
    if (may_part) gaps.push_back(at);
  }
  const double scale = static_cast<double>(text.size()) / std::accumulate(shares.begin(), shares.end(), 0.0);
  const std::size_t cuts = std::min(shares.size() - 1, gaps.size());
  std::vector<std::size_t> ends(cuts + 1, text.size());
  double wanted = 0;
  for (std::size_t cut = 0, first = 0; cut < cuts; ++cut) {
    wanted += scale * shares[cut];
    const double slack = 0.3 * scale * std::min(shares[cut], shares[cut + 1]);
    const auto distance = [&](std::size_t gap) { return static_cast<double>(gaps[gap]) - wanted; };
    const auto cost = [&](std::size_t gap) {
      return std::abs(distance(gap)) - (slack * pause_after(text[gaps[gap] - 1]));
    };
    std::size_t best = first;
    for (std::size_t gap = first + 1; gap + cuts - cut <= gaps.size() && distance(gap) - slack < cost(best);
         ++gap) {
      if (cost(gap) < cost(best)) best = gap;
    }
    ends[cut] = gaps[best];
    first = best + 1;
  }
  return ends;
}

}  // namespace

void add_inline(RichText& text, Inline piece) {
  if (piece.kind == Inline::Kind::Text && !text.empty() && text.back().kind == Inline::Kind::Text) {
    text.back().text += piece.text;
  } else if (piece.kind != Inline::Kind::Text || !piece.text.empty()) {
    text.push_back(std::move(piece));
  }
}

bool has_letter(std::string_view text) {
  static const Pattern letter(R"(^\P{L}*+\p{L})");
  return !letter.find_all(text).empty();
}

bool has_letter(std::span<const Inline> text) {
  return std::ranges::any_of(
      text, [](const Inline& piece) { return piece.kind == Inline::Kind::Text && has_letter(piece.text); });
}

bool starts_in_lower_case(std::string_view text) {
  static const Pattern lower(R"(^\P{L}*+\p{Ll})");
  return !lower.find_all(text).empty();
}

std::string name_of_tag(std::string_view tag) {
  static const Pattern name(R"(^</?\K[A-Za-z][\w:-]*)");
  const std::vector<std::string_view> found = name.find_all(tag);
  return found.empty() ? "" : fold(found[0]);
}

void pair_tags(RichText& text) {
  using enum Inline::Kind;
  static const Pattern closes_itself(R"(=[^\s"']*+(*SKIP)(*F)|/>$)");  // As <a href=/> does not.
  std::vector<Inline*> open;
  for (Inline& piece : text) {
    const std::string name = piece.kind == Mark ? name_of_tag(piece.text) : "";
    if (piece.kind == Closing) {
      while (open.back()->kind != Opening) open.pop_back();
      open.pop_back();
    } else if (name.empty() || name == "br" || name == "wbr" || !closes_itself.find_all(piece.text).empty()) {
      if (piece.kind == Opening) open.push_back(&piece);
    } else if (!piece.text.starts_with("</")) {
      open.push_back(&piece);
    } else if (!open.empty() && name_of_tag(open.back()->text) == name) {
      open.back()->kind = Opening;
      piece.kind = Closing;
      open.pop_back();
    }
  }
}

std::vector<RichText> share_out(const RichText& text, std::span<const double> shares) {
  using enum Inline::Kind;
  std::u32string spelt;
  std::vector<std::size_t> closing_of(text.size());
  std::vector<std::size_t> open;
  const auto follow = [&](std::size_t i) {
    if (text[i].kind == Opening) open.push_back(i);
    if (text[i].kind != Closing) return;
    closing_of[open.back()] = i;
    open.pop_back();
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    spelt += text[i].kind == Text ? to_code_points(text[i].text)
                                  : std::u32string(1, static_cast<char32_t>(first_markup + i));
    follow(i);
  }

  std::vector<RichText> parts;
  for (std::size_t at = 0; const std::size_t end : ends_of_shares(spelt, shares)) {
    RichText& part = parts.emplace_back();
    for (const std::size_t i : open) part.push_back(text[i]);
    while (at < end && spelt[at] == U' ') ++at;
    for (; at < end; ++at) {
      if (spelt[at] < first_markup) {
        add_inline(part, {Text, to_utf8(spelt.substr(at, 1))});
      } else {
        part.push_back(text[spelt[at] - first_markup]);
        follow(spelt[at] - first_markup);
      }
    }
    for (const std::size_t i : std::views::reverse(open)) part.push_back(text[closing_of[i]]);
  }
  return parts;
}

}  // namespace zoo::nmt
