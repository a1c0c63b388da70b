#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "zoo/family.h"
#include "zoo/setting_group.h"

namespace zoo::variant {

/// What a pixel's byte stands for. The numbers below 100 are DeepVariant's.
enum class Channel : std::uint8_t {
  Base = 1,
  BaseQuality = 2,
  MappingQuality = 3,
  Strand = 4,
  SupportsVariant = 5,
  DiffersFromReference = 6,
  Haplotype = 7,  ///< Of a long read: 0 if unknown, 127 for that of the alternatives, 254 for the other.
  InsertSize = 19,
  Evidence = 100,     ///< A Support. In the reference's rows, the length of the repeat at the site.
  IndelLength = 101,  ///< At an indel's anchor. In the reference's rows, of the alleles asked about.
  Divergence = 102,  ///< How much of the whole read is clipped or differs. In those rows, the alleles' bases.
};

/// What a read says of the alleles that an image asks about.
enum class Support : std::uint8_t { Reference, Undecided, Noise, OtherAlternative, Asked };

constexpr std::uint8_t support_step = 50;

constexpr std::uint8_t pixel_of(Support support) {
  return static_cast<std::uint8_t>(support_step * (static_cast<int>(support) + 1));
}

/// A model is trained on one format, and stores it.
struct ImageFormat {
  static constexpr std::int64_t reference_rows = 5;

  void declare(const SettingBinder& bind);
  static ImageFormat from_settings(const Settings& settings);
  /// As DeepVariant's example_info.json. `name` is for messages.
  static ImageFormat from_json(std::string_view text, const std::string& name);
  std::string to_json() const;
  /// "100 x 221 with the channels 1, 2, 3"
  std::string describe() const;

  std::vector<std::string> names() const;
  std::optional<std::size_t> find(Channel channel) const;
  std::size_t row_bytes() const { return width * channels.size(); }
  bool operator==(const ImageFormat&) const = default;

  std::int64_t height = 0;
  std::int64_t width = 0;
  std::vector<Channel> channels;
};

/// [1 + reads, width, channels]: the reference's row once, then the rows that hold a read.
using Pileup = std::string;

/// [height, width, channels], as DeepVariant stores it.
std::string to_full_image(const Pileup& pileup, const ImageFormat& format);
Pileup from_full_image(std::string_view image, const ImageFormat& format);

}  // namespace zoo::variant
