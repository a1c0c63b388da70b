#include "plugins/nmt/prefix.h"

#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {

Prefixer::Prefixer(Vocabulary vocabulary, std::string_view usual, bool takes_tasks)
    : _vocabulary(std::move(vocabulary)), _takes_tasks(takes_tasks), _usual(encode(tidy(usual))) {
  if (usual.starts_with(">>") && !_vocabulary.find(tidy(usual))) {
    throw InputError(cat("decode.prefix: the model knows no language ", quote(usual), '.'));
  }
}

std::vector<Token> Prefixer::encode(std::string_view prefix) const {
  const std::optional<Token> tag =
      prefix.starts_with(">>") ? _vocabulary.find(std::string(prefix)) : std::nullopt;
  return tag ? std::vector{*tag} : _vocabulary.encode(prefix);
}

Prefixer::Prefixed Prefixer::operator()(std::string_view line) const {
  static const Pattern task(R"(^translate \w{1,30} to \w{1,30}:(?= |$))");
  std::size_t length = 0;
  if (const std::size_t end = line.starts_with(">>") ? line.find("<<") : std::string_view::npos;
      end != std::string_view::npos) {
    if (_vocabulary.find(std::string(line.substr(0, end + 2)))) length = end + 2;
  } else if (_takes_tasks && !task.find_all(line).empty()) {
    length = line.find(':') + 1;
  }
  return {length == 0 ? _usual : encode(line.substr(0, length)), trim(line.substr(length))};
}

}  // namespace zoo::nmt
