#include "plugins/qe/demo.h"

#include <array>

#include "zoo/atomic_file.h"
#include "zoo/random.h"
#include "zoo/text.h"

namespace zoo::qe {
namespace {

using Entry = std::pair<const char*, const char*>;

const std::array<std::vector<Entry>, 6>& slots() {
  static const std::array<std::vector<Entry>, 6> all{{
      {{"we", "wir"}, {"they", "sie"}, {"customers", "Kunden"}, {"children", "Kinder"}},
      {{"buy", "kaufen"}, {"need", "brauchen"}, {"paint", "malen"}, {"seek", "suchen"}, {"find", "finden"}},
      {{"two", "zwei"}, {"three", "drei"}, {"four", "vier"}, {"five", "fünf"}, {"ten", "zehn"}},
      {{"red", "rote"}, {"blue", "blaue"}, {"small", "kleine"}, {"old", "alte"}, {"new", "neue"}},
      {{"chairs", "Stühle"}, {"books", "Bücher"}, {"lamps", "Lampen"}, {"cars", "Autos"}, {"boats", "Boote"}},
      {{"today", "heute"}, {"tomorrow", "morgen"}, {"here", "hier"}, {"often", "oft"}},
  }};
  return all;
}

Corpus write_split(const std::filesystem::path& folder, const std::string& split, int lines, Random& random) {
  std::map<std::string, std::string> texts;
  for (int line = 0; line < lines; ++line) {
    std::map<std::string, std::vector<std::string>> words{{"translation", {}}};
    const double carelessness = 0.5 * random.uniform();
    for (const std::vector<Entry>& slot : slots()) {
      if (&slot > &slots()[1] && &slot != &slots()[4] && random.below(4) == 0) continue;
      const auto [english, german] = slot[random.below(slot.size())];
      words["source"].emplace_back(english);
      words["post_edit"].emplace_back(german);
      const bool is_mistaken = random.uniform() < carelessness;
      if (!is_mistaken || random.below(4) > 0) {
        words["translation"].emplace_back(is_mistaken ? slot[random.below(slot.size())].second : german);
      }
    }
    for (const auto& [input, own] : words) texts[input] += join(own, " ") + " .\n";
  }
  Corpus corpus;
  for (const auto& [input, text] : texts) {
    const std::filesystem::path path = folder / cat(split, '.', input);
    replace_file(path, text);
    corpus[input] = {path, path};
  }
  return corpus;
}

}  // namespace

Demo write_demo_corpus(const std::filesystem::path& folder, std::uint64_t seed) {
  Random random({seed});
  return {.train = write_split(folder, "train", 2000, random),
          .valid = write_split(folder, "valid", 200, random),
          .values = {{"expert.width", "32"},
                     {"expert.feed_forward", "64"},
                     {"expert.layers", "1"},
                     {"model.width", "32"},
                     {"trainer.batch_tokens", "300"}}};
}

}  // namespace zoo::qe
