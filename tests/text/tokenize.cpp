// tokenize TOKENIZER.JSON [--measure] < LINES
//
// Each line is a JSON list of one text or two. Writes a line of JSON for each, or one with times and memory.
// A model's asset, NAME.vocabulary, serves too.

#include <chrono>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "core/io/files.h"
#include "core/text/tokenizer/pipeline.h"
#include "zoo/error.h"
#include "zoo/vocabulary.h"

namespace {

using nlohmann::json;
using Texts = std::vector<std::string>;

json encoded(const zoo::Tokenizer& tokenizer, const Texts& texts) {
  const zoo::Encoding second = tokenizer.encode(texts.back());
  const zoo::Encoding all = tokenizer.frame(tokenizer.encode(texts[0]), texts.size() > 1 ? &second : nullptr);
  json spans = json::array();
  for (const auto [begin, end] : all.spans) spans.push_back(json::array({begin, end}));
  return {{"ids", all.tokens},
          {"spans", spans},
          {"texts", all.texts},
          {"types", all.types},
          {"decoded", tokenizer.decode(all.tokens)}};
}

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

json measured(const char* path, const std::vector<Texts>& lines) {
  const double memory = peak_megabytes();
  const double start = now();
  const zoo::tokenizer::Pipeline tokenizer(zoo::read_file(path));
  const double loaded = now();
  const double load_memory = peak_megabytes() - memory;
  std::size_t tokens = 0;
  for (const Texts& texts : lines) {
    tokens += tokenizer.frame(tokenizer.encode(texts[0]), nullptr).tokens.size();
  }
  return {{"load_seconds", loaded - start},
          {"load_mb", load_memory},
          {"seconds", now() - loaded},
          {"tokens", tokens}};
}

}  // namespace

int main(int count, char** words) try {
  if (count < 2) throw zoo::InputError("name a tokenizer.json.");
  std::vector<Texts> lines;
  for (std::string line; std::getline(std::cin, line);) lines.push_back(json::parse(line).get<Texts>());
  if (count > 2) {
    std::cout << measured(words[1], lines) << '\n';
    return 0;
  }
  if (std::string_view(words[1]).ends_with(".vocabulary")) {
    const zoo::Vocabulary vocabulary(zoo::read_file(words[1]));
    for (const Texts& texts : lines) {
      const std::vector<zoo::Token> ids = vocabulary.encode(texts[0]);
      std::cout << json{{"ids", ids}, {"decoded", vocabulary.decode(ids)}} << '\n';
    }
    return 0;
  }
  const zoo::tokenizer::Pipeline tokenizer(zoo::read_file(words[1]));
  for (const Texts& texts : lines) std::cout << encoded(tokenizer, texts) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return dynamic_cast<const zoo::InputError*>(&error) != nullptr ? 2 : 1;
}
