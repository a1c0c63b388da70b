#pragma once

#include <memory>
#include <ostream>
#include <string>

#include "plugins/nmt/documents/stored_pair.h"
#include "zoo/inputs.h"

namespace zoo::nmt {

/// Without a source language it takes the header's, or else the first. Without a target it takes the other
/// one, and a third is an InputError. So is a file that lacks a language. `settings` are those that name the
/// languages, for these messages: "data.languages".
std::unique_ptr<StoredPairs> read_tmx(const InputFile& file, LanguagePair languages, std::string settings);

/// Writes TMX 1.4. The text of the pairs' markup must be numbers.
class TmxWriter {
 public:
  TmxWriter(std::ostream& out, LanguagePair languages);

  void add(const StoredPair& pair);
  void finish();

 private:
  std::ostream& _out;
  LanguagePair _languages;
};

}  // namespace zoo::nmt
