#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "plugins/variant/genome/regions.h"
#include "zoo/inputs.h"

namespace zoo::variant {

/// Some of a contig's bases, addressed by their positions. Each is A, C, G, T or N, as a VCF must have it.
class Bases {
 public:
  Bases() = default;
  /// `text` is in upper case.
  Bases(Position begin, std::string text);

  Interval span() const { return {_begin, _begin + std::ssize(_text)}; }
  /// N outside the span.
  char operator[](Position position) const {
    return span().contains(position) ? _text[position - _begin] : 'N';
  }
  std::string slice(Interval interval) const;
  /// Whether exactly these letters stand there.
  bool has(Position position, std::string_view letters) const {
    return span().contains(position) &&
           std::string_view(_text).substr(position - _begin).starts_with(letters);
  }
  /// Whether a read's base is the reference's, or one that an N or another IUPAC code stands for.
  bool matches(Position position, char base) const {
    const char own = (*this)[position];
    return own == base || (own == 'N' && stands_for(position, base));
  }

 private:
  bool stands_for(Position position, char base) const;

  Position _begin = 0;
  std::string _text;
  std::map<Position, char> _codes;  // What the file has where it became N.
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
  /// As the M5 of a SAM header. It reads the whole contig.
  std::string md5(const std::string& contig) const;

 private:
  std::string read_letters(const Locus& locus) const;

  struct Impl;
  std::unique_ptr<Impl> _impl;
};

}  // namespace zoo::variant
