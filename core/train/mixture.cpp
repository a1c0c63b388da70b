#include "core/train/mixture.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/random.h"

namespace zoo {

Mixture::Mixture(const Dataset& dataset, std::span<const ExampleId> examples, const Options& options,
                 std::uint64_t seed)
    : _by_corpus(options.weights.size()), _seed(seed) {
  const std::size_t wanted = options.epoch_size.value_or(examples.size());
  if (options.epoch_size || !options.weights.empty()) {
    require_memory(2 * (wanted + examples.size()) * sizeof(ExampleId));
  }
  if (options.weights.empty()) {
    _sources = {{examples, _epoch_size = wanted}};
    return;
  }
  for (const ExampleId example : examples) _by_corpus.at(dataset.corpus(example)).push_back(example);
  const double total = std::reduce(options.weights.begin(), options.weights.end());
  for (std::size_t corpus = 0; corpus < _by_corpus.size(); ++corpus) {
    if (_by_corpus[corpus].empty()) {
      throw InputError(cat("data.weights: corpus ", corpus + 1, " has no training example left to draw."));
    }
    const std::int64_t share = std::max<std::int64_t>(
        std::llround(static_cast<double>(wanted) * options.weights[corpus] / total), 1);
    _sources.push_back({_by_corpus[corpus], static_cast<std::size_t>(share)});
    _epoch_size += share;
    inform("Each epoch draws ", with_commas(share), " from the ",
           count_of(std::ssize(_by_corpus[corpus]), "example"), " of corpus ", corpus + 1,
           " (data.weights).");
  }
}

std::vector<ExampleId> Mixture::epoch(std::uint64_t number) const {
  std::vector<ExampleId> drawn;
  drawn.reserve(_epoch_size);
  for (std::size_t corpus = 0; corpus < _sources.size(); ++corpus) {
    const auto [examples, per_epoch] = _sources[corpus];
    const std::uint64_t end = (number + 1) * per_epoch;
    for (std::uint64_t position = number * per_epoch; position < end;) {
      const std::size_t first = position % examples.size();
      const std::size_t count = std::min(examples.size() - first, end - position);
      std::span<const ExampleId> pass = examples;
      std::vector<ExampleId> shuffled;
      if (count < examples.size()) {
        shuffled.assign(examples.begin(), examples.end());
        Random({_seed, corpus, position / examples.size(), 2}).shuffle(std::span(shuffled));
        pass = shuffled;
      }
      std::ranges::copy(pass.subspan(first, count), std::back_inserter(drawn));
      position += count;
    }
  }
  return drawn;
}

}  // namespace zoo
