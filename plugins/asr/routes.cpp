#include "plugins/asr/routes.h"

#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "plugins/asr/live/events.h"
#include "plugins/asr/whisper/languages.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

using nlohmann::json;

std::string text_of(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

json diarized_segments(const json& segments) {
  json diarized = json::array();
  for (const json& segment : segments) {
    diarized.push_back({{"type", "transcript.text.segment"},
                        {"id", cat("seg_", diarized.size())},
                        {"start", segment["start"]},
                        {"end", segment["end"]},
                        {"text", segment["text"]},
                        {"speaker", segment.value("speaker", "")}});
  }
  return diarized;
}

/// OpenAI lists the words beside the segments, and not in them.
json take_words(json& segments) {
  json words = json::array();
  for (json& segment : segments) {
    for (json& word : segment["words"]) {
      word["word"] = std::string(trim(word["word"].get<std::string>()));
      words.push_back(std::move(word));
    }
    segment.erase("words");
  }
  return words;
}

Response answer_in_json(const std::string& format, const std::string& task, bool has_words,
                        const records::Batch& results) {
  json transcript = results[0].to<json>();
  json answer{{"text", transcript["text"]}};
  if (task == "transcribe") {
    answer["usage"] = {{"type", "duration"},
                       {"seconds", std::llround(std::ceil(transcript["duration"].get<double>()))}};
  }
  if (format == "json") return {text_of(answer)};
  json& segments = transcript["segments"];
  answer.update({{"task", task}, {"duration", transcript["duration"]}});
  if (format == "diarized_json") {
    answer["segments"] = diarized_segments(segments);
    return {text_of(answer)};
  }
  answer["language"] = language_name(task == "translate" ? "en" : transcript["language"].get<std::string>());
  if (has_words) answer["words"] = take_words(segments);
  for (int id = 0; json& segment : segments) segment["id"] = id++;
  answer["segments"] = std::move(segments);
  return {text_of(answer)};
}

/// Whether the field asks for the times of words, with or without those of segments.
bool asks_for_words(const std::string& name, const std::string& value) {
  return (name == "timestamp_granularities[]" || name == "timestamp_granularities") &&
         (value == "word" || value == "word,segment" || value == "segment,word");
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
      {"timestamp_granularities", "expected segment, or word with the response_format verbose_json"},
      {"chunking_strategy", "recordings are cut at their pauses, so give auto or leave it out"},
      {"decode.task", "the route says whether to transcribe or to translate"},
      {"include", "for log-probabilities, ask for verbose_json"},
      {"languages", "give one language, or none to detect it"},
      {"known_speaker_names", "speakers are told apart, but not named"},
      {"known_speaker_references", "speakers are told apart, but not named"},
      {"stream", "expected false, or true with the response_format json, text or diarized_json"}};
  if (const auto found = missing.find(name.substr(0, name.find('['))); found != missing.end()) {
    throw InputError(cat(found->first, " cannot be ", quote(value), ": ", found->second, '.'));
  }
}

void ask_for_speakers(Fields& options) {
  std::string& method = options["speakers.by"];
  if (method == "none") throw InputError("diarized_json needs speakers.by to be voice or channel.");
  if (method.empty() || method == "auto") method = "voice";
}

Query read_audio_form(const Request& request, const std::string& task) {
  static const Fields extensions{{"json", ".jsonl"},
                                 {"verbose_json", ".jsonl"},
                                 {"diarized_json", ".jsonl"},
                                 {"text", ".txt"},
                                 {"srt", ".srt"},
                                 {"vtt", ".vtt"}};
  if (!request.form.contains("file")) {
    throw InputError("expected a multipart form with the recording as 'file'.");
  }
  const std::string format =
      request.form.contains("response_format") ? request.form.at("response_format") : "json";
  if (!extensions.contains(format)) {
    throw InputError(
        cat("response_format: expected json, text, srt, vtt, verbose_json or diarized_json; found ",
            quote(format), '.'));
  }

  Query query{.inputs = {{"audio", request.form.at("file")}}, .extension = extensions.at(format)};
  const bool may_stream = format == "json" || format == "text" || format == "diarized_json";
  for (const auto& [name, value] : request.form) {
    if (name == "file" || name == "model" || name == "response_format" || is_as_usual(name, value)) continue;
    if (name == "stream" && fold(value) == "true" && may_stream) {
      query.extension = events_extension;
    } else if (asks_for_words(name, value) && format == "verbose_json") {
      query.options["word_times"] = "true";
    } else if (name == "keywords[]" || name == "keywords" || name == "hot_words") {
      std::string& words = query.options["hot_words"];
      words += words.empty() ? value : ',' + value;
    } else if (name == "languages[]" && value.find(',') == std::string::npos) {
      query.options["language"] = value;
    } else {
      refuse_if_missing_here(name, value);
      query.options[name] = value;
    }
  }
  if (format == "verbose_json") query.options.insert({{"timestamps", "true"}, {"verbose", "true"}});
  if (format == "diarized_json") ask_for_speakers(query.options);
  if (task == "translate") query.options["task"] = task;

  if (query.extension == events_extension) return query;  // What is written is sent as it comes.
  if (format.ends_with("json")) {
    query.answer = std::bind_front(answer_in_json, format, task, query.options.contains("word_times"));
  } else {
    query.respond = [](const std::string& written) { return Response{written, "text/plain; charset=utf-8"}; };
  }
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
