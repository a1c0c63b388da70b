#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plugins/nmt/alignment.h"
#include "plugins/nmt/glossary/glossary.h"
#include "plugins/nmt/passage.h"

namespace zoo::nmt {

/// Takes numbered tags, as <1>, </1> and <2/>, out of a sentence, and puts them around the words of its
/// translation. Pairs may change their order but stay nested; the others keep their order.
class Tags {
 public:
  static bool are_in(const Passage& passage);

  explicit Tags(const Passage& passage);

  /// What the model translates.
  const Passage& bare() const { return _bare; }
  std::vector<Anchor> anchors(const Glossary& glossary) const;

  /// The sources that an Alignment needs: for each tag whose place is not plain, its stretch and the rest.
  std::vector<std::string> probes() const;
  /// Takes the log-probabilities of the translation's tokens under each probe.
  std::string put_into(const Alignment& translation, std::span<const std::vector<float>> probed) const;

 private:
  struct Tag {
    std::string text;
    Stretch source;  // What it encloses, or all that follows one that is not the first of a pair.
    std::optional<std::size_t> closing;
    bool has_blank_before;
    bool has_blank_after;
    bool is_probed = false;
  };
  class Placer;

  void pair_up();
  bool has_words(std::size_t begin, std::size_t end) const;

  Passage _bare;
  std::vector<Tag> _tags;
};

}  // namespace zoo::nmt
