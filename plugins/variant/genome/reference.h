#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "plugins/variant/genome/regions.h"

namespace zoo::variant {

/// Some of a contig's bases, in upper case, addressed by their positions.
class Bases {
 public:
  Bases() = default;
  Bases(Position begin, std::string text) : _begin(begin), _text(std::move(text)) {}

  Interval span() const { return {_begin, _begin + std::ssize(_text)}; }
  /// N outside the span.
  char operator[](Position position) const {
    return span().contains(position) ? _text[position - _begin] : 'N';
  }
  std::string slice(Interval interval) const;

 private:
  Position _begin = 0;
  std::string _text;
};

inline bool is_plain_base(char base) {
  return base == 'A' || base == 'C' || base == 'G' || base == 'T';
}

/// An indexed FASTA file, plain or bgzipped. Threads may share one.
class Reference {
 public:
  explicit Reference(const InputFile& file);
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;
  ~Reference();

  const InputFile& file() const;
  const Contigs& contigs() const;

  /// The part of the locus that the contig has.
  Bases fetch(const Locus& locus) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> _impl;
};

}  // namespace zoo::variant
