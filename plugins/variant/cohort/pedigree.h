#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/settings.h"

namespace zoo::variant {

enum class Sex : std::uint8_t { Unknown, Male, Female };

/// Indices of samples.
struct Trio {
  std::size_t child;
  std::size_t father;
  std::size_t mother;
};

bool is_y_chromosome(std::string_view contig);

/// What the PED file of `call.pedigree` says of some samples. Without one it knows nothing.
class Pedigree {
 public:
  /// It refers to the settings. Throws an InputError if the file lacks a sample, or has no effect.
  Pedigree(const Settings& settings, std::span<const std::string> samples);

  /// Those whose three members are all among the samples.
  const std::vector<Trio>& trios() const { return _trios; }

  /// With X among `call.haploid_contigs` only for a male.
  Settings settings_for(std::size_t sample) const;
  /// True for a female's Y.
  bool lacks(std::size_t sample, const std::string& contig) const;

 private:
  const Settings& _settings;
  std::vector<Sex> _sexes;
  std::vector<Trio> _trios;
};

}  // namespace zoo::variant
