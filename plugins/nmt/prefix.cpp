#include "plugins/nmt/prefix.h"

#include <algorithm>

#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {

Prefixer::Prefixer(Vocabulary vocabulary, const DecodeSettings& settings, Model model)
    : _vocabulary(std::move(vocabulary)),
      _model(std::move(model)),
      _prefix(settings.prefix == "none" ? ""
                                        : tidy(settings.prefix.value_or(_model.usual_task.value_or("")))),
      _source_lead(_model.conventions.side_opening) {
  if (_prefix.starts_with(">>") && !_vocabulary.find(_prefix)) {
    throw InputError(cat("decode.prefix: the model knows no language ", quote(_prefix), '.'));
  }
  if (!_prefix.empty() && _model.conventions.takes_lines_whole) {
    throw InputError("decode.prefix: this model takes none. Write it at the start of each line.");
  }
  take_languages(settings);
  _usual = prompt_for(_prefix);
}

void Prefixer::take_languages(const DecodeSettings& settings) {
  const Conventions& conventions = _model.conventions;
  const auto token_of = [&](const char* key, const std::string& code) {
    if (!conventions.languages.empty()) return conventions.language_token(code, key);
    throw InputError(cat(key, ": this model has no tokens for languages. T5 and Marian take decode.prefix."));
  };
  if (settings.source_language) {
    if (conventions.names_target_in_source) {
      throw InputError(
          "decode.source_language: has no effect on this model, which is told only the target's.");
    }
    _source_lead = {token_of("decode.source_language", *settings.source_language)};
  }
  if (!settings.target_language) return;
  const Token target = token_of("decode.target_language", *settings.target_language);
  if (!conventions.names_target_in_source) {
    _target_language = {target};
  } else if (_prefix.empty()) {
    _prefix = cat("<2", *settings.target_language, '>');
  } else {
    throw InputError(
        "decode.prefix: this model's prefix is its target's language, which is given too. Remove one.");
  }
}

const std::vector<Token>& Prefixer::target_lead() const {
  return _target_language.empty() ? _model.conventions.side_opening : _target_language;
}

std::string Prefixer::cache_key() const {
  std::string key = _prefix;
  for (const Token token : _source_lead) key += cat(" from ", token);
  for (const Token token : target_lead()) key += cat(" to ", token);
  return key;
}

Prompt Prefixer::prompt_for(std::string_view prefix) const {
  const std::optional<Token> tag =
      prefix.starts_with(">>") ? _vocabulary.find(std::string(prefix)) : std::nullopt;
  const auto task = std::ranges::find(_model.tasks, fold(prefix), fold);
  if (task != _model.tasks.end() && !_model.is_trained_here) prefix = *task;
  Prompt prompt{.lead = tag ? std::vector{*tag} : _vocabulary.encode(prefix)};
  prompt.lead.insert(prompt.lead.begin(), _source_lead.begin(), _source_lead.end());
  if (task != _model.tasks.end()) prompt.task = task - _model.tasks.begin();
  prompt.is_unlisted = !prompt.task && !_model.tasks.empty() && !_model.is_trained_here &&
                       !_model.conventions.follows_instructions && fold(prefix).starts_with("translate");
  prompt.is_translation = fold(prefix).starts_with("translate") || _model.tasks.empty() ||
                          (!prompt.task && _model.is_trained_here);
  if (_model.conventions.takes_lines_whole) prompt.is_translation = false;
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
  if (_model.conventions.names_target_in_source) {
    static const Pattern tag(R"(^<2\K[A-Za-z][\w-]{1,30}(?=>))");
    if (const std::vector<std::string_view> codes = tag.find_all(line); !codes.empty()) {
      _model.conventions.language_token(std::string(codes[0]), "the tag at the start of a line");
      return codes[0].size() + 3;
    }
  }
  for (const std::string& task : _model.tasks) {
    if (line.starts_with(task)) return task.size();
  }
  return _model.usual_task && !translation.find_all(line).empty() ? line.find(':') + 1 : 0;
}

Prefixer::Prefixed Prefixer::operator()(std::string_view line) const {
  const std::size_t length = prefix_length(line);
  if (const Conventions& conventions = _model.conventions; conventions.names_target_in_source) {
    if (length == 0 && _prefix.empty()) {
      throw InputError(
          "this model must be told a language to write. Give decode.target_language, such as de.");
    }
  } else if (!conventions.languages.empty() && (_source_lead.empty() || _target_language.empty())) {
    const auto english = conventions.languages.lower_bound("en");
    throw InputError(
        cat("this model must be told both languages. Give decode.source_language and "
            "decode.target_language, by codes such as ",
            (english == conventions.languages.end() ? conventions.languages.begin() : english)->first, '.'));
  }
  Prefixed result{length == 0 ? _usual : prompt_for(line.substr(0, length)), trim(line.substr(length))};
  // Without a task, T5 fills in the gaps that these mark.
  if (_model.usual_task && result.prompt.lead.empty() && line.find("<extra_id_") != std::string_view::npos) {
    result.prompt.is_translation = false;
  }
  return result;
}

}  // namespace zoo::nmt
