#include "plugins/nmt/routes.h"

#include <memory>

#include "plugins/nmt/serving/libre_translate.h"
#include "plugins/nmt/serving/wizard.h"

namespace zoo::nmt {
namespace {

using records::Field;
using records::Schema;
using records::Type;

Query read_status(const Request& /*request*/) {
  return {.respond = [](const std::string& /*written*/) { return Response{R"({"status":"ready"})"}; }};
}

/// With the fields that all of LibreTranslate's requests have.
Schema libre_request(Schema own) {
  own.insert(
      own.end(),
      {{"source"}, {"target"}, Field::optional("api_key", Type::Text), Field::optional("model", Type::Text)});
  return own;
}

}  // namespace

std::vector<Route> translation_routes(const Prefixer::Model& model, const Settings& settings) {
  const auto libre = std::make_shared<const LibreTranslate>(model, settings);
  const auto read_translation = [libre](const Request& request) {
    const nlohmann::json body = request.form.empty()
                                    ? nlohmann::json::parse(request.body, nullptr, /*allow_exceptions=*/false)
                                    : nlohmann::json(request.form);
    return body.contains("src") ? read_wizard_request(body) : libre->read_text(body);
  };
  const Field options = Field::optional("options", Type::Struct);
  const Field format = Field::optional("format", Type::Text);
  const Field alternatives = Field::optional("alternatives", Type::Integer);
  const Field candidates = Field::list("item", {{"text"}, {"score", Type::Real}});
  return {{"POST",
           "/translate",
           read_translation,
           "Translates, by nmt-wizard's protocol,",
           {Field::list("src", {{"text"}}), Field::optional("model", Type::Text), options},
           {{"tgt", Type::List, {candidates}}}},
          {"POST",
           "/translate",
           read_translation,
           "or by LibreTranslate's: a text,",
           libre_request({{"q"}, format, alternatives, options}),
           {{"translatedText"}}},
          {"POST",
           "/translate",
           read_translation,
           "or a list of them.",
           libre_request({Field::list("q", Type::Text), format, alternatives, options}),
           {Field::list("translatedText", Type::Text)}},
          {"POST",
           "/translate_file",
           [libre](const Request& request) { return libre->read_file(request.form); },
           "Translates a document, and says where to download it.",
           libre_request({{"file", Type::Bytes}, Field::optional("filename", Type::Text)}),
           {{"translatedFileUrl"}}},
          {"GET",
           "/languages",
           [libre](const Request& /*request*/) {
             return Query{.respond = [libre](const std::string& /*written*/) { return libre->languages(); }};
           },
           "Lists the languages, each with those that it is translated into.",
           {},
           {Field::list("", {{"code"}, {"name"}, Field::list("targets", Type::Text)})}},
          {"GET", "/status", read_status, "Says that the translator is ready.", {}, {{"status"}}}};
}

}  // namespace zoo::nmt
