#include "plugins/nmt/pairs.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "plugins/nmt/parallel_text.h"
#include "zoo/log.h"
#include "zoo/parallel.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// The time that attention takes grows with the square of this.
constexpr std::int64_t max_scored_tokens = 32768;

using Header = std::array<std::uint32_t, 4>;  // The line, the two sides' tokens, and the source's bytes.

class PairEncoder {
 public:
  PairEncoder(const Corpus& corpus, const Vocabularies& vocabularies,
              const std::optional<LengthFilter>& filter)
      : _corpus(corpus),
        _vocabularies(vocabularies),
        _filter(filter),
        _most_tokens(std::min(max_scored_tokens, vocabularies.positions - 1)),
        _accounts(corpus) {}

  void run(const CorpusSettings& settings, const RecordCache::Add& add) {
    const std::string sides = read_pairs(_corpus, settings, [&](const std::vector<LinePair>& lines) {
      std::vector<EncodedPair> pairs(lines.size());
      parallel_parts(lines.size(), part_count(lines.size(), 256),
                     [&](std::size_t, std::size_t begin, std::size_t end) {
                       for (std::size_t i = begin; i < end; ++i) pairs[i] = encode(lines[i]);
                     });
      for (std::size_t i = 0; i < pairs.size(); ++i) {
        EncodedPair& pair = pairs[i];
        const auto cost = static_cast<float>(std::max(pair.source.size(), pair.target.size()));
        if (admit(pair, lines[i])) {
          add(pair.to_record(), {cost, static_cast<std::uint32_t>(pair.target.size())});
        }
      }
    });
    if (!sides.empty()) inform("Read ", name_of(_corpus), ' ', sides);
    report();
  }

 private:
  struct Unknowns {
    std::int64_t unknown = 0;
    std::int64_t all = 0;
  };

  EncodedPair encode(const LinePair& lines) const {
    const auto encode_side = [](const Vocabulary& vocabulary, const Prefixer::Prefixed& side,
                                const std::string& line, std::string& text) {
      std::vector<Token> tokens = vocabulary.encode(side.text);
      if (!tokens.empty()) tokens.insert(tokens.begin(), side.prompt.lead.begin(), side.prompt.lead.end());
      if (vocabulary.decode(tokens) != line) text = line;
      tokens.push_back(vocabulary.end());
      return tokens;
    };
    EncodedPair pair{.line = lines.line};
    pair.source = encode_side(_vocabularies.source, _vocabularies.prefixer(tidy(lines.source)), lines.source,
                              pair.source_text);
    pair.target = encode_side(_vocabularies.target,
                              {{.lead = _vocabularies.prefixer.target_lead()}, tidy(lines.target)},
                              lines.target, pair.target_text);
    return pair;
  }

  bool admit(EncodedPair& pair, const LinePair& lines) {
    const std::int64_t source = std::ssize(pair.source) - 1;
    const std::int64_t target = std::ssize(pair.target) - 1;
    const auto where = [&] { return cat("on line ", pair.line, " (", source, " and ", target, " tokens)"); };
    const auto [shorter, longer] = std::minmax(source, target);
    const auto leave_out = [&](Tally& tally, std::string_view reason) {
      tally.add(where);
      _accounts.leave_out(reason);
      return false;
    };
    if (_filter) {
      if (shorter == 0) return leave_out(_blank, "a blank side");
      if (source > _filter->max_source || target > _filter->max_target) return leave_out(_long, "too long");
      if (longer >= _vocabularies.positions) return leave_out(_beyond_positions, "too long");
      if (static_cast<double>(longer) > _filter->max_ratio * static_cast<double>(shorter)) {
        return leave_out(_uneven, "uneven lengths");
      }
    } else if (shorter == 0) {
      _blank.add(where);
    }
    _accounts.use();

    _unknowns[0] = {_unknowns[0].unknown + std::ranges::count(pair.source, _vocabularies.source.unknown()),
                    _unknowns[0].all + source};
    _unknowns[1] = {_unknowns[1].unknown + std::ranges::count(pair.target, _vocabularies.target.unknown()),
                    _unknowns[1].all + target};
    if (!_filter && longer > _most_tokens) {
      _long.add(where);
      pair = {.line = pair.line, .source_text = lines.source, .target_text = lines.target};
    }
    return true;
  }

  void report() const {
    const std::string files = name_of(_corpus);
    if (_filter) {
      _blank.report(files, "left out, with a blank side", "pair");
      _long.report(files, "left out, over data.max_source_length or data.max_target_length", "pair");
      _beyond_positions.report(files, "left out, over model.max_positions", "pair");
      _uneven.report(files, "left out, over data.max_ratio", "pair");
    } else {
      _blank.report(files, "scored with a blank side", "pair");
      _long.report(files,
                   cat("translated, but left out of the loss as over ", with_commas(_most_tokens), " tokens"),
                   "pair");
    }
    for (std::size_t side = 0; side < 2; ++side) {
      const auto [unknown, all] = _unknowns[side];
      if (unknown == 0) continue;
      const std::string found =
          cat(_corpus.at(side == 1 && _corpus.contains("target") ? "target" : "source").name, ": ",
              with_commas(unknown), " of ", count_of(all, "token"), " are not in the vocabulary");
      if (_filter && 2 * unknown > all) {
        throw InputError(
            found +
            ", so there is little to learn. A token list needs text that is already split the same "
            "way; without vocab.source and vocab.target, a vocabulary is learnt from raw text.");
      }
      warn(found, ", and count as unknown in the loss.");
    }
  }

  const Corpus& _corpus;
  const Vocabularies& _vocabularies;
  std::optional<LengthFilter> _filter;
  std::int64_t _most_tokens;  // That the loss can take.
  PairAccounts _accounts;
  Tally _blank;
  Tally _long;
  Tally _beyond_positions;
  Tally _uneven;
  std::array<Unknowns, 2> _unknowns;
};

}  // namespace

std::string EncodedPair::to_record() const {
  const auto narrow = [](auto count) { return static_cast<std::uint32_t>(count); };
  const Header header{narrow(line), narrow(source.size()), narrow(target.size()), narrow(source_text.size())};
  std::vector<std::uint32_t> words(header.begin(), header.end());
  words.insert(words.end(), source.begin(), source.end());
  words.insert(words.end(), target.begin(), target.end());
  std::string record;
  put_values(record, words.data(), words.size());
  return record + source_text + target_text;
}

EncodedPair EncodedPair::from_record(std::string_view record) {
  Header header{};
  take_values(record, header.data(), header.size());
  const auto [line, sources, targets, source_bytes] = header;
  std::vector<std::uint32_t> tokens(sources + targets);
  take_values(record, tokens.data(), tokens.size());
  return {line,
          {tokens.begin(), tokens.begin() + sources},
          {tokens.begin() + sources, tokens.end()},
          std::string(record.substr(0, source_bytes)),
          std::string(record.substr(source_bytes))};
}

RecordCache encode_pairs(const Corpus& corpus, const CorpusSettings& settings,
                         const Vocabularies& vocabularies, const std::optional<LengthFilter>& filter,
                         const std::filesystem::path& cache_dir) {
  std::vector<std::string> key = vocabularies.cache_key;
  key.push_back(
      cat("nmt pairs 2 ",
          filter ? cat(filter->max_source, ' ', filter->max_target, ' ', filter->max_ratio) : "all"));
  key.push_back(settings.cache_key());
  add_to_key(key, corpus);
  return {cache_dir, key,
          [&](const RecordCache::Add& add) { PairEncoder(corpus, vocabularies, filter).run(settings, add); }};
}

}  // namespace zoo::nmt
