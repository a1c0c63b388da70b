#include "plugins/nmt/judge/scorer.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iomanip>
#include <iterator>
#include <numeric>
#include <optional>
#include <utility>

#include "plugins/nmt/writers.h"
#include "zoo/aligned_lines.h"
#include "zoo/device.h"
#include "zoo/log.h"
#include "zoo/packing.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// The time that attention takes grows with the square of this.
constexpr std::int64_t most_given_tokens = 32768;

struct GivenPair {
  std::string place;
  std::string text;
  std::vector<Token> source;  // These two have their leads and ends, and are empty if either is too long.
  std::vector<Token> target;
  std::vector<double> token_scores;  // Without the lead, which a search is given too.
  std::optional<double> score;
  std::optional<double> log_probability;
};

class GivenPairReader : public ItemReader {
 public:
  GivenPairReader(const Corpus& corpus, const Vocabularies& vocabularies)
      : _name(corpus.at("translation").name),
        _lines({corpus.at("source"), corpus.at("translation")}),
        _accounts(corpus),
        _vocabularies(vocabularies) {}

  bool is_ready() override { return _lines.is_ready(); }
  bool skip() override { return _lines.next(); }

  std::optional<Item> next() override {
    if (!_lines.next()) return std::nullopt;
    const std::string line = tidy(_lines[0]);
    const auto [prompt, source] = _vocabularies.prefixer(line);
    GivenPair pair{cat(_name, ':', _lines.line_number()), tidy(_lines[1])};
    pair.source = encode(prompt.lead, source, _vocabularies.source);
    pair.target = encode(_vocabularies.prefixer.target_lead(), pair.text, _vocabularies.target);
    std::size_t tokens = std::max(pair.source.size(), pair.target.size());
    if (std::cmp_greater(tokens, std::min(most_given_tokens, _vocabularies.positions))) {
      _accounts.leave_out("too long");
      pair.source = pair.target = {};
      tokens = 1;
    } else {
      _accounts.use();
    }
    const std::size_t bytes = (2 * pair.text.size()) + (48 * tokens);
    return Item{std::move(pair), static_cast<double>(tokens), bytes};
  }

 private:
  static std::vector<Token> encode(const std::vector<Token>& lead, std::string_view text,
                                   const Vocabulary& vocabulary) {
    std::vector<Token> tokens = vocabulary.encode(text);
    tokens.insert(tokens.begin(), lead.begin(), lead.end());
    tokens.push_back(vocabulary.end());
    return tokens;
  }

  std::string _name;
  AlignedLines _lines;
  LineAccounts _accounts;
  const Vocabularies& _vocabularies;
};

class GivenPairWriter : public ResultWriter {
 public:
  GivenPairWriter(const Vocabularies& vocabularies, std::function<void(const GivenPair&)> emit)
      : _vocabularies(vocabularies), _emit(std::move(emit)) {}

  void write(const std::any& result) override {
    const auto& pair = std::any_cast<const GivenPair&>(result);
    if (!pair.score && _unscored++ == 0) _first_unscored = pair.place;
    if (std::ranges::count(pair.source, _vocabularies.source.unknown()) > 0 ||
        std::ranges::count(pair.target, _vocabularies.target.unknown()) > 0) {
      _unknown.add([&] { return pair.place; });
    }
    _emit(pair);
  }

  void finish() override {
    _unknown.report("the vocabulary", "what it lacks was scored as the unknown token", "line");
    if (_unscored == 0) return;
    throw PartialResult(cat("too long for the model, and so without a score: ", count_of(_unscored, "line"),
                            ", the first ", _first_unscored, ". Split them into sentences."));
  }

  std::string describe(std::int64_t items) const override { return count_of(items - _unscored, "score"); }

 private:
  const Vocabularies& _vocabularies;
  std::function<void(const GivenPair&)> _emit;
  Tally _unknown;
  std::int64_t _unscored = 0;
  std::string _first_unscored;
};

class GivenPairScorer : public Predictor {
 public:
  GivenPairScorer(const Networks& networks, const Vocabularies& vocabularies, search::Options options)
      : _networks(networks), _vocabularies(vocabularies), _options(std::move(options)) {}

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    return std::make_unique<GivenPairReader>(corpus, _vocabularies);
  }

  std::vector<std::any> predict(std::span<const Item> items) override {
    const at::Tensor losses = token_losses(items);
    const double* next = losses.const_data_ptr<double>();
    const std::size_t lead = _vocabularies.prefixer.target_lead().size();
    std::vector<std::any> results;
    results.reserve(items.size());
    for (const Item& item : items) {
      GivenPair pair = pair_of(item);
      if (const std::size_t length = pair.target.size(); length > 0) {
        std::transform(next + lead, next + length, std::back_inserter(pair.token_scores), std::negate());
        next += length;
        const double sum = std::accumulate(pair.token_scores.begin(), pair.token_scores.end(), 0.0);
        const double offset = _options.length_offset;
        pair.log_probability = sum;
        pair.score =
            sum / std::pow((offset + static_cast<double>(length)) / (offset + 1), _options.length_penalty);
      }
      results.emplace_back(std::move(pair));
    }
    return results;
  }

  void complete(Schemas& schemas) const override {
    using records::Field;
    using records::Type;
    schemas.results = {{"text"},
                       {"score", Type::Real},
                       {"log_probability", Type::Real},
                       Field::list("tokens", Type::Integer),
                       Field::list("token_scores", Type::Real)};
  }

  std::unique_ptr<ResultWriter> recorder(records::Sink& sink) override {
    return std::make_unique<GivenPairWriter>(_vocabularies, [&sink](const GivenPair& pair) {
      sink.add({pair.text, pair.score, pair.log_probability,
                std::span(pair.target).last(pair.token_scores.size()), pair.token_scores});
    });
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    if (destination.extension == ".json") return nullptr;  // The host's list of records.
    const bool is_table = destination.extension == ".tsv";
    if (!is_table && std::ranges::count(output_formats(), destination.extension) > 0) {
      throw InputError(cat("-o ", destination.name, ": scores go into text, a table or JSON Lines."));
    }
    const char* separator = is_table ? "\t" : " ||| ";
    return std::make_unique<GivenPairWriter>(
        _vocabularies, [separator, &out = destination.stream](const GivenPair& pair) {
          out << cat(std::fixed, std::setprecision(6), pair.score.value_or(NAN), separator, pair.text, '\n');
        });
  }

  std::string locate(const Item& item) const override { return pair_of(item).place; }

 private:
  static const GivenPair& pair_of(const Item& item) { return std::any_cast<const GivenPair&>(item.value); }

  /// Of all targets, end to end.
  at::Tensor token_losses(std::span<const Item> items) const {
    PackedTokens sources;
    PackedTargets targets;
    for (const Item& item : items) {
      const GivenPair& pair = pair_of(item);
      if (pair.target.empty()) continue;
      sources.add(pair.source);
      sources.end_sequence();
      targets.add(std::array{_vocabularies.target.start()}, pair.target);
    }
    Batch batch;
    sources.store("source", batch);
    targets.store(batch);
    for (auto& [name, tensor] : batch.tensors) tensor = to_device(tensor);
    return _networks.loss(batch, 0).token_loss.to(at::kCPU, at::kDouble).contiguous();
  }

  const Networks& _networks;
  const Vocabularies& _vocabularies;
  search::Options _options;
};

}  // namespace

std::unique_ptr<Predictor> make_scorer(const Networks& networks, const Vocabularies& vocabularies,
                                       const Settings& settings) {
  Problems problems;
  for (const auto& [setting, values, origin] : settings.entries()) {
    const std::string& key = setting.key;
    const bool counts = setting.role == Setting::Role::Examples || key.starts_with("decode.length_");
    if (key.starts_with("decode.") && !counts && origin.kind == Origin::Kind::Flag) {
      problems.add(settings.locate(key) + ": has no effect on the scores of given translations.");
    }
  }
  problems.raise();
  return std::make_unique<GivenPairScorer>(networks, vocabularies,
                                           read_settings<DecodeSettings>(settings).options);
}

}  // namespace zoo::nmt
