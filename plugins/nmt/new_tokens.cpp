#include "plugins/nmt/new_tokens.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "plugins/nmt/parallel_text.h"
#include "plugins/nmt/vocabularies.h"
#include "zoo/log.h"
#include "zoo/unicode.h"
#include "zoo/vocabulary_extender.h"

namespace zoo::nmt {
namespace {

/// A vocabulary that grows: the source's, the target's or the joint one.
struct GrowingSide {
  std::string asset;
  std::string description;
  VocabularyExtender extender;
  bool has_list = false;  ///< Then the training data adds nothing.
};

void extend(const GrowingSide& side, std::size_t most, Assets& assets) {
  std::vector<std::string> tokens = side.extender.missing();
  if (tokens.size() > most) {
    warn("vocab.add leaves ", count_of(static_cast<std::int64_t>(tokens.size() - most), "token"),
         " out of the ", side.description, " vocabulary, the first ", quote(tokens[most]), '.');
    tokens.resize(most);
  }
  assets[side.asset] = side.extender.extended(tokens);
  if (tokens.empty()) {
    warn("vocab.add: the ", side.description, " vocabulary lacks nothing, so it stays as it is.");
  } else {
    inform("Added ", count_of(std::ssize(tokens), "token"), " to the ", side.description,
           " vocabulary, the first ", quote(tokens[0]));
  }
}

}  // namespace

void add_tokens(const Settings& settings, const Inputs& train, Assets& assets) {
  const auto wanted = read_settings<VocabularySettings>(settings);
  const bool is_joint = !assets.contains(target_asset);
  std::vector<GrowingSide> sides;
  try {
    sides.push_back(
        {source_asset, is_joint ? "joint" : "source", VocabularyExtender(assets.at(source_asset))});
    if (!is_joint) sides.push_back({target_asset, "target", VocabularyExtender(assets.at(target_asset))});
    const auto add_list = [](GrowingSide& side, const std::optional<std::string>& file) {
      if (!file) return;
      side.extender.add_list({*file, *file});
      side.has_list = true;
    };
    add_list(sides.front(), wanted.source_file);
    add_list(sides.back(), wanted.target_file);
  } catch (const InputError& error) {
    throw InputError(cat(settings.locate(VocabularyExtender::key), ": ", error.what()));
  }
  for (const Corpus& corpus : std::ranges::all_of(sides, &GrowingSide::has_list) ? Inputs() : train) {
    read_pairs(corpus, read_settings<CorpusSettings>(settings), [&](const std::vector<LinePair>& pairs) {
      for (const LinePair& pair : pairs) {
        if (!sides.front().has_list) sides.front().extender.add(tidy(pair.source));
        if (!sides.back().has_list) sides.back().extender.add(tidy(pair.target));
      }
    });
  }
  for (const GrowingSide& side : sides) {
    extend(side, static_cast<std::size_t>(wanted.added.value_or(0)), assets);
  }
}

}  // namespace zoo::nmt
