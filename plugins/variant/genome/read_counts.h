#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace zoo::variant {

/// Why a read is left out. The first that applies is the one that counts.
enum class Omission : std::uint8_t {
  NoSample,
  OtherSample,
  Unmapped,
  NotPrimary,
  Failed,
  Duplicate,
  DistantMate,
  PoorlyMapped,
  NoQualities,
  PoorBases,
  BeyondDepth,
  UnknownReference,
};

/// What became of some reads. Predicting a window may be repeated, so they reach the Account only in
/// `report`.
struct ReadCounts {
  static constexpr std::size_t omissions = static_cast<std::size_t>(Omission::UnknownReference) + 1;

  std::int64_t& operator[](Omission omission) { return left_out.at(static_cast<std::size_t>(omission)); }
  std::int64_t operator[](Omission omission) const { return left_out.at(static_cast<std::size_t>(omission)); }
  /// For a read that was counted as used.
  void take_back(Omission omission) {
    --used;
    ++(*this)[omission];
  }
  std::int64_t flagged() const;
  void merge(const ReadCounts& other);

  /// `is_whole_file` says that all of its reads were counted. It is then an InputError if all were left out.
  void report(const std::string& file_name, bool is_whole_file) const;

  std::int64_t used = 0;
  std::array<std::int64_t, omissions> left_out{};
};

}  // namespace zoo::variant
