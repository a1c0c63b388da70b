#pragma once

#include <span>

#include "plugins/variant/pileup/image.h"
#include "plugins/variant/pileup/site.h"

namespace zoo::variant {

/// Draws the images of one candidate.
class Painter {
 public:
  /// All arguments must outlive it. `reads` are sorted by start, and none spans more than `longest_read`.
  Painter(const Candidate& candidate, std::span<const Read> reads, Position longest_read,
          const Bases& reference, const ImageFormat& format, int min_base_quality);

  /// The reads that get a row, from the top.
  const std::vector<const Read*>& rows() const { return _rows; }

  Support support(const Read& read, const AlleleSet& asked) const;

  Pileup draw(const AlleleSet& asked) const;

 private:
  /// Every channel's value at one pixel.
  struct Pixel {
    std::uint8_t base, base_quality, mapping_quality, strand, supports, differs, insert_size, evidence,
        indel_length, divergence, haplotype;
  };

  /// Whether its mate or an unmarked duplicate has said the same. An error made in copying is in all of them.
  bool repeats_another(const Read& read, const AlleleSet& asked) const;
  /// Which haplotype a window calls the first is chance, so an image numbers them by what they show.
  int shown_haplotype(const Read& read) const;
  void paint(char* row, Position position, const Pixel& pixel) const;
  void draw_reference(char* row, const AlleleSet& asked) const;
  void draw_read(char* row, const Read& read, const AlleleSet& asked) const;

  const Candidate& _candidate;
  const Bases& _reference;
  const ImageFormat& _format;
  int _min_base_quality;
  Interval _shown;
  std::vector<std::uint8_t Pixel::*> _fields;  // By channel.
  std::vector<const Read*> _rows;
  int _leading_haplotype = 0;
};

}  // namespace zoo::variant
