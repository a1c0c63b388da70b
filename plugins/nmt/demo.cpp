#include "plugins/nmt/demo.h"

#include <array>
#include <cctype>

#include "zoo/atomic_file.h"
#include "zoo/random.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

struct Words {
  std::string english;
  std::string spanish;
};

template <std::size_t size>
const Words& pick(Random& random, const std::array<Words, size>& choices) {
  return choices[random.below(size)];
}

Words noun_phrase(Random& random) {
  static const std::array<Words, 10> nouns{{{"dog", "perro"},
                                            {"cat", "gato"},
                                            {"horse", "caballo"},
                                            {"boy", "ni\u00F1o"},
                                            {"bird", "p\u00E1jaro"},
                                            {"cow", "vaca"},
                                            {"girl", "ni\u00F1a"},
                                            {"sheep", "oveja"},
                                            {"goat", "cabra"},
                                            {"turtle", "tortuga"}}};
  static const std::array<Words, 6> adjectives{{{"black", "negr"},
                                                {"white", "blanc"},
                                                {"small", "peque\u00F1"},
                                                {"tall", "alt"},
                                                {"quick", "r\u00E1pid"},
                                                {"tired", "cansad"}}};
  const Words& noun = pick(random, nouns);
  const char ending = noun.spanish.back();
  const char* article = ending == 'a' ? "la " : "el ";
  if (random.below(3) == 0) return {"the " + noun.english, article + noun.spanish};
  const Words& adjective = pick(random, adjectives);
  return {cat("the ", adjective.english, ' ', noun.english),
          cat(article, noun.spanish, ' ', adjective.spanish, ending)};
}

std::string sentence(std::string words) {
  words[0] = static_cast<char>(std::toupper(words[0]));
  return words + ".\n";
}

Corpus write_split(const std::filesystem::path& stem, std::size_t lines, Random random) {
  static const std::array<Words, 5> verbs{{{"runs with", "corre con"},
                                           {"plays with", "juega con"},
                                           {"eats without", "come sin"},
                                           {"sleeps with", "duerme con"},
                                           {"walks without", "camina sin"}}};
  const std::string source = stem.native() + ".en";
  const std::string target = stem.native() + ".es";
  std::string english;
  std::string spanish;
  for (std::size_t line = 0; line < lines; ++line) {
    const Words subject = noun_phrase(random);
    const Words& verb = pick(random, verbs);
    const Words object = noun_phrase(random);
    english += sentence(cat(subject.english, ' ', verb.english, ' ', object.english));
    spanish += sentence(cat(subject.spanish, ' ', verb.spanish, ' ', object.spanish));
  }
  replace_file(source, english);
  replace_file(target, spanish);
  return {{"source", {source, source}}, {"target", {target, target}}};
}

}  // namespace

Demo write_demo_corpus(const std::filesystem::path& folder, std::uint64_t seed) {
  return {.train = write_split(folder / "train", 3000, Random({seed, 0})),
          .valid = write_split(folder / "valid", 100, Random({seed, 1})),
          .values = {{"trainer.batch_tokens", "400"},
                     {"trainer.max_steps", "400"},
                     {"trainer.valid_every", "100"},
                     {"trainer.average", "none"},
                     {"optimizer.warmup_steps", "40"}}};
}

}  // namespace zoo::nmt
