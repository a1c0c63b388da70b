// write_transcripts ENDING [KEY VALUE]...: gives the writers transcripts that no small model would make.
// Each line of standard input is one, in JSON.

#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "plugins/asr/output/settings.h"
#include "plugins/asr/writer.h"

namespace zoo::asr {
namespace {

Transcript transcript_from(const nlohmann::json& line) {
  using nlohmann::json;
  Transcript part{.id = line.value("id", "talk"),
                  .begin = line.value("begin", 0.0),
                  .end = line.at("end"),
                  .is_last = line.value("is_last", true),
                  .heard = {.language = line.value("language", "")},
                  .path = line.value("path", ""),
                  .channel = line.value("channel", 0)};
  for (const json& given : line.at("phrases")) {
    Phrase phrase{.begin = given.at("start"),
                  .end = given.at("end"),
                  .text = given.at("text"),
                  .speaker = given.value("speaker", "")};
    for (const json& word : given.value("words", json::array())) {
      phrase.words.push_back({word.at(0), word.at(1), word.at(2), 0.5});
    }
    part.heard.phrases.push_back(phrase);
  }
  for (const json& turn : line.value("turns", json::array())) {
    part.turns.push_back({{turn.at(0), turn.at(1)}, turn.at(2)});
  }
  return part;
}

Settings settings_from(const std::vector<std::string>& words) {
  std::map<std::string, std::string> given;
  for (std::size_t i = 1; i + 1 < words.size(); i += 2) given[words[i]] = words[i + 1];
  std::vector<Settings::Entry> entries;
  for (const Setting& setting : declarations_of<SubtitleSettings>()) {
    entries.push_back({setting, {given.try_emplace(setting.key, setting.default_value).first->second}});
  }
  return Settings(entries);
}

void write_all(const std::vector<std::string>& words) {
  const std::string& ending = words.at(0);
  const auto sink = records::open_sink(std::cout, ".jsonl", result_fields());
  const auto writer =
      ending == ".jsonl" ? make_recorder(*sink) : make_writer({std::cout, "", ending}, settings_from(words));
  for (std::string line; std::getline(std::cin, line);) {
    writer->write(transcript_from(nlohmann::json::parse(line)));
  }
  writer->finish();
  sink->finish();
}

}  // namespace
}  // namespace zoo::asr

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): it fails the test.
  zoo::asr::write_all({argv + 1, argv + argc});
}
