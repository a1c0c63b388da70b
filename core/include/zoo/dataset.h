#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace zoo {

struct Batch;  // See task.h. This header stays free of libtorch.

using ExampleId = std::uint32_t;

/// All that augmentation may depend on, together with the example: Random({seed, epoch, example}).
struct Augmentation {
  std::uint64_t seed = 0;
  std::uint64_t epoch = 0;
};

/// Labelled examples. The host shuffles, buckets, splits and prefetches, so every method must give the same
/// answer each time, from any thread.
class Dataset {
 public:
  virtual ~Dataset();

  virtual std::size_t size() const = 0;

  /// `augmentation` is absent in evaluation.
  virtual Batch batch(std::span<const ExampleId> examples,
                      const std::optional<Augmentation>& augmentation) const = 0;

  /// The example's length in the family's cost unit. Examples of like cost are batched together.
  virtual double cost(ExampleId example) const;

  /// How many of `unit` (see LossTerm::per) the examples hold. The default knows only "examples".
  virtual double count(std::string_view unit, std::span<const ExampleId> examples) const;

  /// Which of the inputs' corpora it comes from. See FamilySpec::weighs_corpora.
  virtual std::size_t corpus(ExampleId example) const;

  /// Examples that would give each other away, such as one speaker's, share a group and are held out
  /// together, those with the lowest Random({group}).uniform() first.
  virtual std::uint64_t group(ExampleId example) const;

  /// A hash of the example's inputs, without its labels. Copies are held out together. By default all differ.
  virtual std::uint64_t content(ExampleId example) const;

  /// Its class, if it has one. Each is held out in the same share.
  virtual std::uint32_t stratum(ExampleId example) const;

  /// When it happened, in any unit, for all examples or none. Only later ones then validate a model.
  virtual std::optional<double> time(ExampleId example) const;

  /// Where the user finds the example: "train.en:1207".
  virtual std::string locate(ExampleId example) const;
};

}  // namespace zoo
