#include "plugins/asr/routes.h"

#include <nlohmann/json.hpp>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

Response answer_in(const std::string& format, const std::string& task, const std::string& written) {
  if (!format.ends_with("json")) return {written, "text/plain; charset=utf-8"};
  nlohmann::json transcript = nlohmann::json::parse(written);
  if (format == "json") return {nlohmann::json{{"text", transcript["text"]}}.dump()};
  transcript.erase("id");
  transcript["task"] = task;
  for (int id = 0; nlohmann::json& segment : transcript["segments"]) segment["id"] = id++;
  return {transcript.dump()};
}

Query read_audio_form(const Request& request, const std::string& task) {
  static const Fields extensions{
      {"json", ".jsonl"}, {"verbose_json", ".jsonl"}, {"text", ".txt"}, {"srt", ".srt"}, {"vtt", ".vtt"}};
  // What these say is what happens anyway.
  static const Fields as_usual{
      {"temperature", "0"}, {"stream", "false"}, {"timestamp_granularities[]", "segment"}};
  if (!request.form.contains("file")) {
    throw InputError("expected a multipart form with the recording as 'file'.");
  }
  const std::string format =
      request.form.contains("response_format") ? request.form.at("response_format") : "json";
  if (!extensions.contains(format)) {
    throw InputError(
        cat("response_format: expected json, text, srt, vtt or verbose_json; found ", quote(format), '.'));
  }

  Query query{.inputs = {{"audio", request.form.at("file")}},
              .extension = extensions.at(format),
              .respond = std::bind_front(answer_in, format, task)};
  for (const auto& [name, value] : request.form) {
    const bool is_usual =
        as_usual.contains(name) && (as_usual.at(name) == value || (name == "temperature" && value == "0.0"));
    if (name != "file" && name != "model" && name != "response_format" && !is_usual) {
      query.options[name] = value;
    }
  }
  if (format == "verbose_json") query.options["timestamps"] = "true";
  if (task == "translate") query.options["task"] = task;
  return query;
}

}  // namespace

std::vector<Route> openai_routes() {
  return {{"POST", "/v1/audio/transcriptions",
           [](const Request& request) { return read_audio_form(request, "transcribe"); }},
          {"POST", "/v1/audio/translations",
           [](const Request& request) { return read_audio_form(request, "translate"); }}};
}

}  // namespace zoo::asr
