#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace zoo::nmt {

struct ArchiveEntry {
  std::string name;
  std::string bytes;
  std::uint32_t date = 0x210000;  ///< As DOS writes it: the first of January 1980.
  bool is_compressed = true;
};

using Archive = std::vector<ArchiveEntry>;

/// A zip file of up to 10,000 entries that unpack to 256 MB. Whatever is wrong with it is an InputError.
Archive unpack_zip(std::string bytes, const std::string& name);
std::string pack_zip(const Archive& archive);

/// Null if there is none.
ArchiveEntry* find_entry(Archive& archive, std::string_view name);

}  // namespace zoo::nmt
