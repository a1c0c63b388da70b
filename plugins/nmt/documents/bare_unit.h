#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "plugins/nmt/documents/document.h"

namespace zoo::nmt {

/// A unit as the translator and the memory see it: without the white space and the markup around it, and with
/// a number for each piece of markup within.
class BareUnit {
 public:
  explicit BareUnit(RichText source);

  const RichText& text() const { return _numbered; }

  struct Reading {
    RichText text;
    bool is_mended = false;  ///< Its tags were missing, repeated or crossed, and are now as in the source.
  };

  /// A translation of `tagged_line(text())`, with each piece of the markup once, and well nested.
  Reading read(std::string_view line) const;
  /// That with the source's own markup, and with what stood around it.
  RichText dressed(const RichText& numbered) const;

  /// A stored translation in these numbers. Nothing if it has other markup.
  std::optional<RichText> numbered(const BareUnit& translation) const;

 private:
  RichText _before;
  RichText _core;
  RichText _numbered;  // Piece by piece as the core.
  RichText _after;
};

/// "Click <1>here</1> for {2}.<3/>"
std::string tagged_line(const RichText& numbered);

}  // namespace zoo::nmt
