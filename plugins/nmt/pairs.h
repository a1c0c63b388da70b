#pragma once

#include <optional>

#include "plugins/nmt/corpora/settings.h"
#include "plugins/nmt/settings.h"
#include "plugins/nmt/vocabularies.h"
#include "zoo/record_cache.h"

namespace zoo::nmt {

/// A pair as the cache holds it.
struct EncodedPair {
  std::int64_t line = 0;
  std::vector<Token> source;  ///< With the end token, or empty on both sides if the loss leaves the pair out.
  std::vector<Token> target;
  std::string source_text;  ///< Empty if the tokens spell it.
  std::string target_text;

  std::string to_record() const;
  static EncodedPair from_record(std::string_view record);
};

/// Encodes a corpus, or finds it encoded. Without a filter every pair is kept, as evaluation needs. A
/// record's tag is the number of its target's tokens.
RecordCache encode_pairs(const Corpus& corpus, const CorpusSettings& settings,
                         const Vocabularies& vocabularies, const std::optional<LengthFilter>& filter,
                         const std::filesystem::path& cache_dir);

}  // namespace zoo::nmt
