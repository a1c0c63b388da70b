#include "plugins/asr/routes.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "plugins/asr/whisper/languages.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

using nlohmann::json;

std::string text_of(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

Response answer_in_json(const std::string& format, const std::string& task, const records::Batch& results) {
  json transcript = results[0].to<json>();
  const json usage{{"type", "duration"},
                   {"seconds", std::llround(std::ceil(transcript["duration"].get<double>()))}};
  if (format == "json") transcript = {{"text", transcript["text"]}};
  if (task == "transcribe") transcript["usage"] = usage;
  if (format == "json") return {text_of(transcript)};
  transcript.erase("id");
  transcript["task"] = task;
  transcript["language"] =
      language_name(task == "translate" ? "en" : transcript["language"].get<std::string>());
  for (int id = 0; json& segment : transcript["segments"]) segment["id"] = id++;
  return {text_of(transcript)};
}

/// The events of a stream, all at once.
Response answer_in_events(const records::Batch& results) {
  const std::string_view text = results[0]["text"].text();
  return {cat("data: ", text_of(json{{"type", "transcript.text.delta"}, {"delta", text}}), "\n\ndata: ",
              text_of(json{{"type", "transcript.text.done"}, {"text", text}}), "\n\ndata: [DONE]\n\n"),
          "text/event-stream"};
}

/// Whether the field asks for what happens anyway.
bool is_as_usual(const std::string& name, const std::string& value) {
  static const Fields usual{{"stream", "false"},
                            {"timestamp_granularities[]", "segment"},
                            {"timestamp_granularities", "segment"},
                            {"chunking_strategy", "auto"},
                            {"chunking_strategy[type]", "server_vad"}};
  if (name == "temperature") return value.find_first_not_of("0.") == std::string::npos;
  return value.empty() || (usual.contains(name) && usual.at(name) == fold(value));
}

void refuse_if_missing_here(const std::string& name, const std::string& value) {
  static const Fields missing{
      {"timestamp_granularities", "only segments are timed, and not words"},
      {"chunking_strategy", "recordings are cut at their pauses, so give auto or leave it out"},
      {"decode.task", "the route says whether to transcribe or to translate"},
      {"include", "for log-probabilities, ask for verbose_json"},
      {"keywords", "give names and jargon in the prompt"},
      {"languages", "give one language, or none to detect it"},
      {"known_speaker_names", "speakers are not told apart"},
      {"known_speaker_references", "speakers are not told apart"},
      {"stream", "expected false, or true with the response_format json or text"}};
  if (const auto found = missing.find(name.substr(0, name.find('['))); found != missing.end()) {
    throw InputError(cat(found->first, " cannot be ", quote(value), ": ", found->second, '.'));
  }
}

Query read_audio_form(const Request& request, const std::string& task) {
  static const Fields extensions{
      {"json", ".jsonl"}, {"verbose_json", ".jsonl"}, {"text", ".txt"}, {"srt", ".srt"}, {"vtt", ".vtt"}};
  if (!request.form.contains("file")) {
    throw InputError("expected a multipart form with the recording as 'file'.");
  }
  const std::string format =
      request.form.contains("response_format") ? request.form.at("response_format") : "json";
  if (!extensions.contains(format)) {
    throw InputError(
        cat("response_format: expected json, text, srt, vtt or verbose_json; found ", quote(format), '.'));
  }

  Query query{
      .inputs = {{"audio", request.form.at("file")}},
      .extension = extensions.at(format),
      .respond = [](const std::string& written) { return Response{written, "text/plain; charset=utf-8"}; }};
  if (format.ends_with("json")) query.answer = std::bind_front(answer_in_json, format, task);
  for (const auto& [name, value] : request.form) {
    if (name == "file" || name == "model" || name == "response_format" || is_as_usual(name, value)) continue;
    if (name == "stream" && fold(value) == "true" && (format == "json" || format == "text")) {
      query.answer = answer_in_events;
    } else if (name == "languages[]" && value.find(',') == std::string::npos) {
      query.options["language"] = value;
    } else {
      refuse_if_missing_here(name, value);
      query.options[name] = value;
    }
  }
  if (format == "verbose_json") query.options.insert({{"timestamps", "true"}, {"verbose", "true"}});
  if (task == "translate") query.options["task"] = task;
  return query;
}

}  // namespace

std::vector<Route> openai_routes() {
  using records::Field;
  using records::Type;
  records::Schema form{{"file", Type::Bytes}, Field::optional("temperature", Type::Real)};
  for (const char* name : {"model", "response_format", "language", "prompt"}) {
    form.push_back(Field::optional(name, Type::Text));
  }
  const auto route = [&](const char* path, const char* task, const char* summary) {
    return Route{"POST",  path, [task](const Request& request) { return read_audio_form(request, task); },
                 summary, form, {{"text"}}};
  };
  return {route("/v1/audio/transcriptions", "transcribe", "Transcribes, as OpenAI's route does."),
          route("/v1/audio/translations", "translate",
                "Translates speech into English, as OpenAI's route does.")};
}

}  // namespace zoo::asr
