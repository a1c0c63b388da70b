#include "plugins/asr/whisper/english.h"

#include <vector>

#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

/// Replacements, made one after the other.
class Rewriter {
 public:
  /// `table` is "from=to;from=to". `before` and `after` go around each pattern.
  Rewriter& add(std::string_view table, std::string_view before = "", std::string_view after = "") {
    for (const std::string& rule : split(table, ';')) {
      const std::size_t equals = rule.rfind('=');
      _rules.emplace_back(Pattern(cat(before, rule.substr(0, equals), after)), rule.substr(equals + 1));
    }
    return *this;
  }

  std::string operator()(std::string text) const {
    for (const auto& [pattern, replacement] : _rules) text = pattern.replace(text, replacement);
    return text;
  }

 private:
  std::vector<std::pair<Pattern, std::string>> _rules;
};

Rewriter word_rules() {
  const char* edge = R"(\b)";
  return Rewriter()
      .add(R"([<\[][^>\]]*[>\]]=;\([^)]+\)=;\b(hmm|mm|mhm|mmm|uh|um)\b=;\s+'=')")
      .add(
          "won't=will not;can't=can not;let's=let us;ain't=aint;y'all=you all;wanna=want to;gotta=got "
          "to;gonna=going to;"
          "i'ma=i am going to;imma=i am going to;woulda=would have;coulda=could have;shoulda=should "
          "have;ma'am=madam",
          edge, edge)
      .add(
          "mr=mister ;mrs=missus ;st=saint ;dr=doctor ;prof=professor ;capt=captain ;gov=governor "
          ";ald=alderman ;gen=general ;"
          "sen=senator ;rep=representative ;pres=president ;rev=reverend ;hon=honorable ;asst=assistant "
          ";assoc=associate ;"
          "lt=lieutenant ;col=colonel ;jr=junior ;sr=senior ;esq=esquire ",
          edge, edge)
      .add(
          "'d (been|gone|done)= had ${1};'s (been|gone|got)= has ${1};n't= not;'re= are;'s= is;'d= "
          "would;'ll= will;'t= not;'ve= have;'m= am",
          "", edge)
      .add(R"((\d),(\d)=${1}${2};\.([^0-9]|$)= ${1})");
}

/// Over decomposed text. It keeps what numbers need.
Rewriter symbol_rules() {
  return Rewriter()
      .add("\u0153=oe;\u00F8=o;\u00E6=ae;\u00DF=ss;\u0111=d;\u00F0=d;\u00FE=th;\u0142=l")
      .add("\\p{Mn}=;(?![.%$\u00A2\u20AC\u00A3])[\\p{M}\\p{S}\\p{P}]= ");
}

}  // namespace

std::string normalise_english(const std::string& text,
                              const std::map<std::string, std::string, std::less<>>& spellings) {
  static const Rewriter words = word_rules();
  static const Rewriter symbols = symbol_rules();
  static const Rewriter leftovers = Rewriter().add("[.$\u00A2\u20AC\u00A3]([^0-9])= ${1};([^0-9])%=${1} ");
  const std::string plain = symbols(decomposed(words(to_utf8(lower_case(to_code_points(tidy(text)))))));
  std::vector<std::string> american = split(write_numbers(plain), ' ');
  for (std::string& word : american) {
    if (const auto found = spellings.find(word); found != spellings.end()) word = found->second;
  }
  return tidy(leftovers(join(american, " ")));
}

}  // namespace zoo::asr
