#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/nmt/documents/document.h"

namespace zoo::nmt {

/// Words join those before them.
void add_inline(RichText& text, Inline piece);

bool has_letter(std::string_view text);
/// In its words.
bool has_letter(std::span<const Inline> text);
bool starts_in_lower_case(std::string_view text);

/// "a" for <A href="x"> and for </a>. Empty for anything but a tag.
std::string name_of_tag(std::string_view tag);

/// Makes an Opening and a Closing of each two Marks that are a start tag and its end tag, and nest.
void pair_tags(RichText& text);

/// Cuts between words, and after punctuation if there is some nearby, into parts that are about as long as
/// their shares; into fewer if there are too few words. A pair that spans a cut is closed and opened again.
std::vector<RichText> share_out(const RichText& text, std::span<const double> shares);

}  // namespace zoo::nmt
