#include "plugins/nmt/vocabularies.h"

#include <algorithm>
#include <charconv>

#include "plugins/nmt/new_tokens.h"
#include "plugins/nmt/parallel_text.h"
#include "plugins/nmt/stand_ins.h"
#include "zoo/log.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// A model that has seen only words or phrases should still be given whole short sentences.
constexpr std::int64_t least_input = 24;
constexpr std::size_t max_sampled_bytes = 4096;

const std::string& asset(const Assets& assets, const std::string& name) {
  if (!assets.contains(name)) throw InputError(cat("the model has no ", name, ", so it is damaged."));
  return assets.at(name);
}

/// For a model that stores none. Without bytes to fall back on, the unknown token tells what it lacks.
Alphabet alphabet_of(const Vocabulary& vocabulary) {
  if (std::ranges::count(vocabulary.encode(unknown_text), vocabulary.unknown()) > 0) return {};
  Alphabet alphabet("");
  for (Token token = 0; token < vocabulary.size(); ++token) alphabet.add(vocabulary.spelling(token));
  return alphabet;
}

/// What one pass over the training text shows.
struct Survey {
  VocabularyLearner source;  // With the target's text too, for a joint vocabulary.
  VocabularyLearner target;
  std::map<std::size_t, std::string>
      sources_by_size;  // One of each size in bytes, up to `max_sampled_bytes`.
  Alphabet alphabet{""};
  double source_extent = 0;
  double target_extent = 0;
};

Survey survey(const Inputs& train, const CorpusSettings& settings, bool is_joint) {
  Survey found;
  for (const Corpus& corpus : train) {
    read_pairs(corpus, settings, [&](const std::vector<LinePair>& pairs) {
      for (const LinePair& pair : pairs) {
        const std::string source = tidy(pair.source);
        const std::string target = tidy(pair.target);
        if (source.empty() || target.empty()) continue;
        found.source.add(source);
        (is_joint ? found.source : found.target).add(target);
        found.alphabet.add(source);
        found.source_extent += extent_of(source);
        found.target_extent += extent_of(target);
        if (source.size() <= max_sampled_bytes) found.sources_by_size.try_emplace(source.size(), source);
      }
    });
  }
  return found;
}

std::string read_or_learn(const Settings& settings, const std::optional<std::string>& file,
                          const VocabularyLearner& learner, const std::string& description) {
  if (file) return Vocabulary::read({*file, *file});
  const auto wanted = read_settings<VocabularySettings>(settings);
  try {
    std::string learnt = learner.learn({wanted.method, wanted.size});
    inform("Learnt a ", description, " vocabulary of ", count_of(Vocabulary(learnt).size(), "token"));
    return learnt;
  } catch (const InputError& error) {
    throw InputError(
        cat(wanted.size ? settings.locate("vocab.size") : "the training data", ": ", error.what()));
  }
}

}  // namespace

Vocabularies::Vocabularies(const Assets& assets, const Settings& settings)
    : source(asset(assets, source_asset)),
      target(assets.contains(target_asset) ? Vocabulary(assets.at(target_asset)) : source),
      is_joint(source.numbers_like(target)),
      is_trained_here(assets.contains(ratio_asset)),
      generation(assets.contains(generation_asset) ? Generation::from_asset(assets.at(generation_asset))
                                                   : Generation()),
      prompting{
          .usual_task = assets.contains(task_asset) ? std::optional(assets.at(task_asset)) : std::nullopt,
          .tasks = generation.prefixes(),
          .is_trained_here = is_trained_here,
          .conventions = assets.contains(conventions_asset)
                             ? Conventions::from_asset(assets.at(conventions_asset))
                             : Conventions()},
      prefixer(source, read_settings<DecodeSettings>(settings), prompting) {
  alphabet = assets.contains(alphabet_asset) ? Alphabet(assets.at(alphabet_asset)) : alphabet_of(source);
  if (is_trained_here) {
    const std::string& ratio = assets.at(ratio_asset);
    std::from_chars(ratio.data(), ratio.data() + ratio.size(), length_ratio);
  }
  const std::string& longest = asset(assets, longest_asset);
  std::from_chars(longest.data(), longest.data() + longest.size(), longest_source);
  longest_source = std::max(longest_source, least_input);
  cache_key = {assets.at(source_asset), assets.contains(target_asset) ? assets.at(target_asset) : "",
               prefixer.cache_key(), join(generation.prefixes())};
  if (const auto model = read_settings<ModelSettings>(settings); model.learns_positions()) {
    positions = model.max_positions;
    cache_key.push_back(cat(positions));
  }
}

Assets prepare_vocabularies(const Settings& settings, const Inputs& train, const Assets* inherited) {
  const auto wanted = read_settings<VocabularySettings>(settings);
  const bool is_joint = wanted.is_joint && !wanted.target_file;
  Survey found = survey(train, read_settings<CorpusSettings>(settings), is_joint);
  Assets assets = inherited != nullptr ? *inherited : Assets{{longest_asset, "0"}};
  if (inherited == nullptr) {
    assets[source_asset] =
        read_or_learn(settings, wanted.source_file, found.source, is_joint ? "joint" : "source");
    if (!is_joint) assets[target_asset] = read_or_learn(settings, wanted.target_file, found.target, "target");
    if (!is_joint && assets[target_asset] == assets[source_asset]) assets.erase(target_asset);
  }
  if (inherited != nullptr && wanted.added) add_tokens(settings, train, assets);
  for (const auto& [key, file, name] : {std::tuple("vocab.source", wanted.source_file, source_asset),
                                        std::tuple("vocab.target", wanted.target_file, target_asset)}) {
    if (inherited == nullptr || wanted.added || !file) continue;
    if (Vocabulary::read({*file, *file}) == asset(assets, assets.contains(name) ? name : source_asset)) {
      continue;
    }
    throw InputError(
        settings.locate(key) +
        ": this is not the vocabulary of trainer.init_from, which a fine-tuned model keeps. Remove one, or "
        "add its new tokens with vocab.add.");
  }
  const Vocabularies vocabularies(assets, settings);
  const std::int64_t max_source = read_settings<LengthFilter>(settings).max_source;
  std::int64_t longest = vocabularies.longest_source;
  for (const auto& [size, source] : found.sources_by_size) {
    const std::int64_t tokens = std::ssize(vocabularies.source.encode(source));
    if (tokens <= max_source) longest = std::max(longest, tokens);
  }
  assets[longest_asset] = cat(longest, '\n');
  if (inherited == nullptr || inherited->contains(alphabet_asset)) {
    found.alphabet.add(assets[alphabet_asset]);
    assets[alphabet_asset] = found.alphabet.characters() + '\n';
  }
  assets[ratio_asset] = cat(found.target_extent / std::max(found.source_extent, 1.0), '\n');
  return assets;
}

}  // namespace zoo::nmt
