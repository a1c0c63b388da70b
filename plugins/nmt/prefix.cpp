#include "plugins/nmt/prefix.h"

#include <algorithm>

#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {

Prefixer::Prefixer(Vocabulary vocabulary, std::string_view usual, Model model)
    : _vocabulary(std::move(vocabulary)), _model(std::move(model)), _usual(prompt_for(tidy(usual))) {
  if (usual.starts_with(">>") && !_vocabulary.find(tidy(usual))) {
    throw InputError(cat("decode.prefix: the model knows no language ", quote(usual), '.'));
  }
}

Prompt Prefixer::prompt_for(std::string_view prefix) const {
  const std::optional<Token> tag =
      prefix.starts_with(">>") ? _vocabulary.find(std::string(prefix)) : std::nullopt;
  const auto task = std::ranges::find(_model.tasks, fold(prefix), fold);
  if (task != _model.tasks.end() && !_model.is_trained_here) prefix = *task;
  Prompt prompt{.lead = tag ? std::vector{*tag} : _vocabulary.encode(prefix)};
  if (task != _model.tasks.end()) prompt.task = task - _model.tasks.begin();
  prompt.is_unlisted = !prompt.task && !_model.tasks.empty() && !_model.is_trained_here &&
                       fold(prefix).starts_with("translate");
  prompt.is_translation = fold(prefix).starts_with("translate") || _model.tasks.empty() ||
                          (!prompt.task && _model.is_trained_here);
  return prompt;
}

std::size_t Prefixer::prefix_length(std::string_view line) const {
  static const Pattern translation(R"(^[Tt]ranslate \w{1,30} to \w{1,30}:(?= |$))");
  if (line.starts_with(">>")) {
    const std::size_t end = line.find("<<");
    if (end != std::string_view::npos && _vocabulary.find(std::string(line.substr(0, end + 2)))) {
      return end + 2;
    }
  }
  for (const std::string& task : _model.tasks) {
    if (line.starts_with(task)) return task.size();
  }
  return _model.takes_tasks && !translation.find_all(line).empty() ? line.find(':') + 1 : 0;
}

Prefixer::Prefixed Prefixer::operator()(std::string_view line) const {
  const std::size_t length = prefix_length(line);
  Prefixed result{length == 0 ? _usual : prompt_for(line.substr(0, length)), trim(line.substr(length))};
  // Without a task, T5 fills in the gaps that these mark.
  if (_model.takes_tasks && result.prompt.lead.empty() && line.find("<extra_id_") != std::string_view::npos) {
    result.prompt.is_translation = false;
  }
  return result;
}

}  // namespace zoo::nmt
