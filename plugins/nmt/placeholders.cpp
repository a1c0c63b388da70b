#include "plugins/nmt/placeholders.h"

#include <algorithm>
#include <map>

#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// Repeats are bounded or start at an edge, so that the time grows only with the length of the line.
constexpr std::string_view placeholder_forms = R"re((?x)
  (?(DEFINE)
    (?<w> [\p{Latin}\p{Cyrillic}\p{Greek}0-9_] )
    (?<edge> (?<! [\p{Latin}\p{Cyrillic}\p{Greek}0-9_.@/\\-] ) )
    (?<name> (?&w) (?: [.+~-]{0,3}+ (?&w) ){0,255}+ )
    (?<size> [0-9]++ | \* (?: [0-9]++ \$ )? )
    (?<plain> [^\s<>"`()\[\]{}\x{2018}-\x{201F}\x{AB}\x{BB}\x{2E80}-\x{9FFF}\x{FF00}-\x{FFEF}] )
    (?<rest> (?: [.,;:!?']*+ (?: (?&plain) | \( (?&plain)*+ \) | \{ \w*+ \} ) )*+ ) )
  # Code
    (?<ticks> `{1,3} ) (?! [\s`] ) [^`]{1,1000}+ (?<! \s ) \k<ticks>
  | < (?<element> code | kbd | samp | script | style ) \b [^<>]*+ > (?: (?! < \k<element> ) . )*? </ \k<element> >
  | <!-- (?: (?! <!-- ) . )*? -->
  # A document's pair that hangs on a word, as a footnote's number and those of m2 and H2O do.
  | (?: (?&edge) (?: [A-Z]{1,2} | [a-z] | [cdkm]m ) | (?<= [\w.,;:)] ) )
    (?<raised> < (?<number> [0-9]++ ) >
      (?: \[? [0-9,*+\x{2020}\x{2021}\x{2212}-]{1,8}+ \]? | (?&raised) ) </ \k<number> > )
    (?: [A-Z] [a-z]? (?! [a-z] ) (?&raised)? )*+
  # Tags and entities. Tokenised corpora write an apostrophe as one.
  | </? (?: [A-Za-z] [A-Za-z0-9_:.-]*+ | [0-9]++ )
    (?: \s [\w:.-]++ (?: = (?: "[^"]*+" | '[^']*+' | [^\s<>]++ ) )? ){0,50} \s? /? >
  | & (?! apos; \p{Ll} ) (?: [A-Za-z] [A-Za-z0-9]{1,30} | \# [0-9]{1,7} | \# [xX] [0-9A-Fa-f]{1,6} ) ;
  # Addresses
  | (?&edge) (?: [A-Za-z] [A-Za-z0-9+]{1,15} :// | www\. | mailto: ) (?= (?&plain) ) (?&rest)
  | (?&edge) (?&name) @ (?&name)
  | (?&edge) (?: [A-Za-z]: \\ | \\\\ (?= (?&w) ) )
    (?: (?: [A-Z] [a-z]++ \s ){1,2} (?= [A-Z(] (?&w)++ \)? \\ ) | (?&name) | [\\$()] (?= [\\\w] ) )*+
  | (?&edge) (?<! [<>%)] ) (?: ~ | \.{1,2} )? (?: / \.? (?&name) )++ /?
  | (?&edge) (?: (?&name) / ){0,20} (?: (?&w) (?: -? (?&w) ){0,63}+ \. ){1,8}
    (?: com | org | net | edu | gov | info | dev | de | fr | uk | eu | io | cn | jp | ru | html? | php | txt | pdf
      | docx? | xlsx? | [ct]sv | json | ya?ml | xml | toml | ini | cfg | conf | log | png | jpe?g | gif | svg
      | zip | gz | exe | dll | cpp | css | mp[34] | md | py | js | sh ) (?! (?&w) ) (?: / (?&rest) )?
  # printf and its relatives
  | %% | % [A-Z_]{2,40} % | % \{ \w++ \}
  | (?: (?<! [0-9] ) | (?= % (?: [0-9] | l*+ [cdfiopsuxX] \b ) ) )
    % (?: [0-9]++ \$ | \( \w++ \) )? [-+\#0']*+ (?&size)? (?: \. (?&size) )?
    (?: (?: hh | ll | [hlLjqzZt] )? [A-Za-z@] | < PRI \w++ > )
  | (?<! [0-9] ) % [0-9] (?! [0-9] )
  | \\ [nrt]
  # Braces and variables
  | \$? \{\{ [^{}]{1,200}+ \}\} | \{% .{1,200}? %\}
  | [$\#]? \{ (?: [^{}\s]{0,80}+ | \s? [\w.]++ \s? (?: , [^{}]{1,80}+ )? ) \}
  | (?&edge) (?: \$ [A-Za-z_] | @ [A-Za-z_] | -- [a-z] ) (?: -? [A-Za-z0-9_] )*+
  | (?&edge) [A-Za-z] [A-Za-z0-9]*+ (?: _++ [A-Za-z0-9]++ )++
)re";

Span::Kind kind_of(std::string_view text, bool has_markup) {
  static const Pattern ordered(R"(^(?:%(?![0-9]+\$|[0-9]$|[({%])|\{(?::[^{}]*)?\}$|<))");
  const bool is_tag = text.starts_with('<') && text.find('<', 1) == std::string_view::npos;
  if ((is_tag && has_markup) || (text.size() == 2 && text[0] == '\\')) return Span::Kind::Markup;
  return ordered.find_all(text).empty() ? Span::Kind::Value : Span::Kind::Ordered;
}

void add_placeholders(std::string_view text, Passage& passage) {
  // Most sentences have none of these, and are spared the long pattern.
  static const Pattern hint(R"([%{<&`@/\\$_]|\.[a-z0-9]|--[a-z])");
  static const Pattern markup(R"(</|/>|<br>)");
  std::size_t done = 0;
  if (!hint.find_all(text).empty()) {
    static const Pattern forms(placeholder_forms);
    const bool has_markup = !markup.find_all(text).empty();
    for (const std::string_view found : forms.find_all(text)) {
      const std::size_t at = found.data() - text.data();
      passage.add(to_code_points(text.substr(done, at - done)));
      passage.add({std::string(found), kind_of(found, has_markup)});
      done = at + found.size();
    }
  }
  passage.add(to_code_points(text.substr(done)));
}

/// Reads "{n, plural, one {# file} other {# files}}" and its kind, in which only the branches are text.
class IcuReader {
 public:
  explicit IcuReader(std::string_view line) : _line(line) {}

  Passage read() && {
    static const Pattern signs(
        R"(\{ ?\w+ ?, ?(?:plural|select|selectordinal) ?,(?: ?offset: ?[0-9]+)? ?=?\w+ ?\{|[{}#])");
    static const Pattern after_branch(R"(^\} ?(?:\}|=?[\w-]+ ?\{))");
    for (const std::string_view sign : signs.find_all(_line)) {
      const std::size_t at = sign.data() - _line.data();
      if (at < _done) continue;
      if (sign.starts_with('{')) {
        _is_branch.push_back(sign.size() > 1);
        if (sign.size() > 1) take(sign, Span::Kind::Frame);
      } else if (_is_branch.empty() || !_is_branch.back()) {
        if (sign == "}" && !_is_branch.empty()) _is_branch.pop_back();
      } else if (sign == "#") {
        take(sign, Span::Kind::Word);
      } else {
        const std::vector<std::string_view> frame = after_branch.find_all(to_next_brace(_line.substr(at)));
        take(frame.empty() ? sign : frame[0], Span::Kind::Frame);
        if (frame.empty() || frame[0].ends_with('}')) _is_branch.pop_back();
      }
    }
    add_placeholders(_line.substr(_done), _passage);
    return std::move(_passage);
  }

 private:
  static std::string_view to_next_brace(std::string_view rest) {
    return rest.substr(0, std::min(rest.find_first_of("{}", 1), rest.size() - 1) + 1);
  }

  void take(std::string_view sign, Span::Kind kind) {
    const std::size_t at = sign.data() - _line.data();
    add_placeholders(_line.substr(_done, at - _done), _passage);
    _passage.add({std::string(sign), kind});
    _done = at + sign.size();
  }

  std::string_view _line;
  std::size_t _done = 0;
  std::vector<bool> _is_branch;  // For each brace that is open.
  Passage _passage;
};

std::size_t occurrences(std::string_view part, std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos;
       at = text.find(part, at + part.size())) {
    ++count;
  }
  return count;
}

/// The placeholders that may move, sorted, after those that may not.
std::vector<std::string> placeholders_in(std::string_view text) {
  Passage passage;
  add_placeholders(text, passage);
  std::vector<Span> spans = passage.spans();
  const auto free =
      std::ranges::stable_partition(spans, [](const Span& span) { return span.kind != Span::Kind::Value; });
  std::ranges::sort(free, {}, &Span::text);
  std::vector<std::string> texts(spans.size());
  std::ranges::transform(spans, texts.begin(), &Span::text);
  return texts;
}

}  // namespace

Passage find_placeholders(std::string_view line) {
  // The word around it is translated, and may then have none.
  static const Pattern apostrophe(R"((?<=\p{L})&(?:apos|rsquo|#0?39|#x27|#8217);(?=\p{L}))");
  if (line.find_first_of("{&") != std::string_view::npos) {
    return IcuReader(apostrophe.replace(line, "'")).read();
  }
  Passage passage;
  add_placeholders(line, passage);
  return passage;
}

Passage with_matches(const Passage& passage, const Pattern& pattern) {
  const std::string written = passage.written();
  const std::vector<std::string_view> matches = pattern.find_all(written);
  if (matches.empty()) return passage;
  const std::u32string_view text = passage.text();
  std::vector<std::size_t> bytes(text.size() + 1);  // Where each character starts in `written`.
  for (std::size_t at = 0; at < text.size(); ++at) {
    bytes[at + 1] = bytes[at] + passage.written(text.substr(at, 1)).size();
  }
  Passage result;
  std::size_t done = 0;
  for (const std::string_view match : matches) {
    const std::size_t at = match.data() - written.data();
    const auto begin = std::max<std::size_t>(std::ranges::upper_bound(bytes, at) - bytes.begin() - 1, done);
    const std::size_t end = std::ranges::lower_bound(bytes, at + match.size()) - bytes.begin();
    if (begin >= end || (end == begin + 1 && passage.span(text[begin]) != nullptr)) continue;
    result.add(passage, text.substr(done, begin - done));
    result.add({passage.written(text.substr(begin, end - begin)), Span::Kind::Fixed});
    done = end;
  }
  result.add(passage, text.substr(done));
  return result;
}

bool is_intact(std::string_view translation, const Passage& source) {
  if (source.spans().empty()) return true;
  std::map<std::string_view, std::size_t> counts;
  for (const Span& span : source.spans()) {
    // Its stand-in has been counted. The same letters may well be in another word.
    if (span.kind != Span::Kind::Fixed) ++counts[span.text];
  }
  const std::string written = source.written();
  // gettext insists on these.
  if (written.starts_with("\\n") != translation.starts_with("\\n") ||
      written.ends_with("\\n") != translation.ends_with("\\n")) {
    return false;
  }
  return std::ranges::all_of(counts,
                             [&](const auto& wanted) {
                               const std::size_t found = occurrences(wanted.first, translation);
                               const bool is_sign = !is_word_character(to_code_points(wanted.first)[0]);
                               return found >= wanted.second &&
                                      (!is_sign || found <= occurrences(wanted.first, written));
                             }) &&
         placeholders_in(translation) == placeholders_in(written);
}

}  // namespace zoo::nmt
