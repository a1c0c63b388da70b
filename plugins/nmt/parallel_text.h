#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/nmt/corpora/settings.h"
#include "zoo/account.h"
#include "zoo/inputs.h"

namespace zoo::nmt {

/// Neither side has a line break.
struct LinePair {
  std::int64_t line = 0;
  std::string source;
  std::string target;
};

/// Passes on the corpus's pairs as they stand, some thousands at a time. It is two files whose lines belong
/// together, or one that holds both sides; then the result says which those were: "from 'en' to 'de'".
/// Whatever is no pair, such as an untranslated message, is left out of the accounts here.
std::string read_pairs(const Corpus& corpus, const CorpusSettings& settings,
                       const std::function<void(const std::vector<LinePair>&)>& take);

/// "a.en and a.de", or "a.tmx".
std::string name_of(const Corpus& corpus);

/// Counts a pair in each of a corpus's files at once.
class PairAccounts {
 public:
  explicit PairAccounts(const Corpus& corpus);

  void use() const;
  void leave_out(std::string_view reason) const;

 private:
  std::vector<Account> _accounts;
};

}  // namespace zoo::nmt
