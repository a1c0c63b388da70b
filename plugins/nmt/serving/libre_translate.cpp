#include "plugins/nmt/serving/libre_translate.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "plugins/nmt/documents/formats.h"
#include "plugins/nmt/documents/html.h"
#include "plugins/nmt/documents/locales.h"
#include "plugins/nmt/serving/plain_texts.h"
#include "plugins/nmt/serving/wizard.h"
#include "zoo/error.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

using nlohmann::json;
using Texts = std::vector<std::string>;

/// Makes the answer from each text's translation and its alternatives.
using Answerer = std::function<Response(const Texts& best, const std::vector<Texts>& alternatives)>;

constexpr std::size_t most_alternatives = 20;
/// Several pieces of HTML are translated as one page, with this between them.
constexpr std::string_view page_break = R"(<hr id="zoo-next-text">)";

bool has_field(const json& body, const char* name) {
  return body.contains(name) && !body[name].is_null();
}

std::string text_field(const json& body, const char* name) {
  if (!has_field(body, name)) throw InputError(cat(quote(name), " is missing."));
  if (!body[name].is_string()) throw InputError(cat(name, ": expected a string."));
  return body[name].get<std::string>();
}

Texts texts_in(const json& body) {
  if (!has_field(body, "q") || !body["q"].is_array()) return {text_field(body, "q")};
  if (!std::ranges::all_of(body["q"], &json::is_string)) throw InputError("q: expected a list of strings.");
  return body["q"].get<Texts>();
}

std::size_t alternatives_in(const json& body) {
  if (!has_field(body, "alternatives")) return 0;
  const json& given = body["alternatives"];
  const std::string digits = given.is_number() ? given.dump() : text_field(body, "alternatives");
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
  if (error != std::errc() || end != digits.data() + digits.size() || count > most_alternatives) {
    throw InputError(cat("alternatives: expected a whole number up to ", most_alternatives, '.'));
  }
  return count;
}

void ask_for_lines(Query& query, const Texts& texts, std::size_t alternatives, const Answerer& answer) {
  PlainTexts plain;
  for (const std::string& text : texts) plain.add(text, "q");
  query.inputs["source"] = plain.lines();
  query.answer = [own = std::move(plain), alternatives, answer](const records::Batch& results) {
    const Texts best = own.translated(results);
    std::vector<Texts> others(best.size());
    for (std::size_t rank = 1; rank <= alternatives; ++rank) {
      const Texts ranked = own.translated(results, rank);
      for (std::size_t i = 0; i < best.size(); ++i) {
        if (ranked[i] != best[i] && std::ranges::count(others[i], ranked[i]) == 0) {
          others[i].push_back(ranked[i]);
        }
      }
    }
    return answer(best, others);
  };
}

void ask_for_document(Query& query, const std::string& format, std::string content) {
  query.options.insert({{"decode.n_best", "1"}, {"decode.scores", "false"}});
  query.options["decode.document"] = format;
  query.inputs["source"] = std::move(content);
  query.extension = "";
}

/// Else it would hide the pieces that follow it.
void require_closed(const std::string& html, std::size_t number) {
  const std::string page = cat(html, page_break, "end");
  if (page.find(page_break) == html.size() && to_utf8(to_code_points(page)) == page) {
    const std::unique_ptr<Document> parsed = parse_html(page, cat("q ", number));
    if (!parsed->units().empty() && parsed->units().back().source == RichText{{.text = "end"}}) return;
  }
  throw InputError(
      cat("q: text ", number, " leaves a tag, an element or a comment open. Send it by itself."));
}

void ask_for_html(Query& query, const Texts& texts, const Answerer& answer) {
  for (std::size_t number = 1; texts.size() > 1 && number <= texts.size(); ++number) {
    require_closed(texts[number - 1], number);
  }
  ask_for_document(query, "html", join(texts, page_break));
  query.respond = [count = texts.size(), answer](std::string_view page) {
    Texts pieces;
    while (pieces.size() < count) {
      const std::size_t end = pieces.size() + 1 < count ? page.find(page_break) : page.size();
      pieces.emplace_back(page.substr(0, end));
      page.remove_prefix(std::min(pieces.back().size() + page_break.size(), page.size()));
    }
    return answer(pieces, std::vector<Texts>(count));
  };
}

}  // namespace

LibreTranslate::LibreTranslate(const Prefixer::Model& model, const Settings& settings)
    : _languages(model, settings), _beam_size(settings.integer("decode.beam_size")) {
  if (settings.text("decode.document") != "auto") _for_lines["decode.document"] = "lines";
}

Languages::Direction LibreTranslate::direction_of(const json& body, std::vector<std::string> own) const {
  own.insert(own.end(), {"source", "target", "api_key", "model"});
  Fields settings = settings_in(body);
  for (const auto& field : body.items()) {
    const std::string& name = field.key();
    if (name.find('.') != std::string::npos && field.value().is_string()) {
      settings[name] = field.value().get<std::string>();
    } else if (std::ranges::count(own, name) == 0) {
      throw InputError(cat("there is no field ", quote(name), '.', did_you_mean(name, own),
                           " These are: ", join(own), '.'));
    }
  }
  Languages::Direction direction = _languages.find(text_field(body, "source"), text_field(body, "target"));
  for (const auto& [key, value] : settings) {
    if (key == "decode.document" || !direction.settings.emplace(key, value).second) {
      throw InputError(cat(key, ": follows from the request's other fields. Remove it."));
    }
  }
  direction.settings.insert(_for_lines.begin(), _for_lines.end());
  return direction;
}

Query LibreTranslate::read_text(const json& body) const {
  if (!body.is_object()) {
    throw InputError(R"(expected JSON such as {"q": "Hello.", "source": "en", "target": "de"}, )"
                     R"(or {"src": [{"text": "Hello."}]}.)");
  }
  Languages::Direction direction = direction_of(body, {"q", "format", "alternatives", "options"});
  const Texts texts = texts_in(body);
  const std::size_t alternatives = alternatives_in(body);
  // Nothing is detected, so there is no confidence.
  const json assumed =
      body["source"] == "auto" ? json{{"language", direction.source}, {"confidence", 0}} : json();
  const auto answer = [is_list = body["q"].is_array(), alternatives, assumed](
                          const Texts& best, const std::vector<Texts>& others) {
    json all{{"translatedText", best}};
    if (alternatives > 0) all["alternatives"] = others;
    if (!assumed.is_null()) all["detectedLanguage"] = std::vector<json>(best.size(), assumed);
    for (json& field : all) field = is_list ? json(field) : json(field.at(0));
    return Response{all.dump(-1, ' ', false, json::error_handler_t::replace)};
  };

  Query query{.options = std::move(direction.settings)};
  const std::string format = has_field(body, "format") ? text_field(body, "format") : "";
  if (format == "html") {
    ask_for_html(query, texts, answer);
    return query;
  }
  if (!format.empty() && format != "text") throw InputError("format: expected text or html.");
  if (alternatives > 0) {
    const auto wanted = static_cast<std::int64_t>(alternatives + 1);
    query.options["decode.n_best"] = cat(wanted);
    if (wanted > _beam_size) query.options.emplace("decode.beam_size", cat(wanted));
  }
  ask_for_lines(query, texts, alternatives, answer);
  return query;
}

Query LibreTranslate::read_file(const Fields& form) const {
  if (!form.contains("file")) throw InputError("'file' is missing. Send a multipart form, as curl -F does.");
  json fields;
  for (const auto& [name, value] : form) fields[name] = name == "file" ? "" : value;
  Query query{.options = direction_of(fields, {"file", "filename"}).settings};
  const std::string name = text_field(fields, "filename");
  const std::string ending = fold(std::filesystem::path(name).extension().native());
  if (const std::optional<std::string> format = document_format_of(name); format && ending != ".gz") {
    ask_for_document(query, *format, form.at("file"));
    query.respond = [](const std::string& written) { return Response{written}; };
  } else if (ending == ".txt") {
    PlainTexts plain;
    plain.add(form.at("file"), quote(name));
    query.inputs["source"] = plain.lines();
    query.answer = [own = std::move(plain)](const records::Batch& results) {
      return Response{own.translated(results)[0]};
    };
  } else {
    throw InputError(
        cat("the file ", quote(name), " has none of these endings: .txt, ", join(document_endings()), '.'));
  }
  return query;
}

Response LibreTranslate::languages() const {
  json list = json::array();
  for (const auto& [code, targets] : _languages.targets()) {
    list.push_back({{"code", code}, {"name", language_name(code)}, {"targets", targets}});
  }
  return {list.dump()};
}

}  // namespace zoo::nmt
