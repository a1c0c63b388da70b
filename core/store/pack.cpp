#include "core/store/pack.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <iomanip>
#include <numeric>

#include "zoo/atomic_file.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::string_view label_name = ".zoo-pack";
constexpr std::string_view label_start = "zoo pack 1\n";

constexpr std::size_t block_bytes = 512;
constexpr std::size_t end_bytes = 2 * block_bytes;
constexpr std::size_t name_bytes = 100;
constexpr std::size_t size_offset = 124;
constexpr std::size_t size_bytes = 12;
constexpr std::uint64_t first_binary_size = std::uint64_t{1} << 33U;  // Eleven octal digits end here.

std::string octal(std::uint64_t number, int digits) {
  return cat(std::oct, std::setw(digits), std::setfill('0'), number, '\0');
}

std::string spell_size(std::uint64_t bytes) {
  if (bytes < first_binary_size) return octal(bytes, size_bytes - 1);
  std::string field("\x80\0\0\0", 4);  // GNU's mark for a big-endian number.
  for (unsigned shift = 64; shift > 0; shift -= 8) field += static_cast<char>(bytes >> (shift - 8));
  return field;
}

std::uint64_t read_size(std::string_view field) {
  std::uint64_t bytes = 0;
  if (field[0] == '\x80') {
    for (const unsigned char byte : field.substr(4)) bytes = (bytes << 8U) | byte;
  } else {
    std::from_chars(field.begin(), field.end(), bytes, 8);
  }
  return bytes;
}

/// POSIX's ustar header of a regular file.
std::string header_for(std::string name, std::uint64_t bytes) {
  constexpr std::size_t sum_offset = 148;
  name.resize(name_bytes);
  std::string header = cat(name, octal(0644, 7), octal(0, 7), octal(0, 7), spell_size(bytes), octal(0, 11),
                           std::string(8, ' '), '0', std::string(name_bytes, '\0'), "ustar", '\0', "00");
  header.resize(block_bytes);
  const auto sum = std::accumulate(header.begin(), header.end(), std::uint64_t{0},
                                   [](std::uint64_t total, unsigned char byte) { return total + byte; });
  return header.replace(sum_offset, 7, octal(sum, 6));
}

std::string padding_after(std::uint64_t bytes) {
  std::string zeros((block_bytes - (bytes % block_bytes)) % block_bytes, '\0');
  return zeros;
}

std::string label_for(const Checksum& manifest) {
  return cat(label_start, manifest.xxh3, '\n');
}

InputError damaged_pack(const FilePart& pack, std::string_view why) {
  return InputError(cat(pack.name, " is damaged, or zoo pack did not write it: ", why, '.'));
}

CheckpointFiles read_entries(const FilePart& pack) {
  std::uint64_t place = 0;
  const auto take = [&](std::uint64_t bytes) {
    if (bytes > pack.bytes - place) throw damaged_pack(pack, "it ends too early");
    return FilePart{pack.file, std::exchange(place, place + bytes), bytes, pack.name};
  };
  CheckpointFiles files;
  while (pack.bytes - place != end_bytes) {
    const std::string header = take(block_bytes).read();
    const std::string name = header.substr(0, std::min(header.find('\0'), name_bytes));
    const std::uint64_t bytes = read_size(std::string_view(header).substr(size_offset, size_bytes));
    if (!name.empty() && name != label_name && !is_plain_name(name) &&
        header.find("ustar") != std::string::npos) {
      throw damaged_pack(pack, cat("the name ", quote(name), " leads out of it"));
    }
    if (header != header_for(name, bytes)) throw damaged_pack(pack, "an entry's header is wrong");
    FilePart file = take(bytes);
    file.name += '/' + name;
    if (!files.emplace(name, file).second) throw damaged_pack(pack, cat("it holds ", quote(name), " twice"));
    if (files.size() > Parcel::max_files + 1) throw damaged_pack(pack, "it holds too many files");
    const std::string padding = padding_after(bytes);
    if (take(padding.size()).read() != padding) throw damaged_pack(pack, "there are bytes between its files");
  }
  if (take(end_bytes).read() != std::string(end_bytes, '\0')) throw damaged_pack(pack, "its end is wrong");
  return files;
}

void check_label(const FilePart& pack, const CheckpointFiles& files) {
  const auto label = files.find(std::string(label_name));
  const auto manifest = files.find(Checkpoint::manifest_file);
  if (label == files.end() || manifest == files.end() || label->second.bytes > block_bytes) {
    throw damaged_pack(pack, "its label or its manifest is missing");
  }
  const std::string text = label->second.read();
  if (!text.starts_with(label_start)) {
    throw InputError(pack.name + " is damaged, or in a later format that needs a newer zoo.");
  }
  if (text != label_for(checksum_of(manifest->second))) throw damaged_pack(pack, "its manifest has changed");
}

}  // namespace

bool is_pack(const fs::path& path) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return false;
  std::string start(label_name.size(), '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == label_name || fold(path.extension().native()) == ".zoo";
}

void write_pack(const Parcel& parcel, const fs::path& output) {
  AtomicFile file(output, /*is_compressed=*/false);
  if (!fs::exists(output)) file.skip_sync();
  std::ostream& out = file.stream();
  const std::string label = label_for(parcel.items.at(Checkpoint::manifest_file).checksum);
  out << header_for(std::string(label_name), label.size()) << label << padding_after(label.size());
  for (const auto& [name, item] : parcel.items) {
    if (name.size() > name_bytes) {
      throw InputError(cat("the name of the model's file ", quote(name), " is over ", name_bytes, " bytes."));
    }
    out << header_for(name, item.file.bytes);
    item.stream([&](std::string_view bytes) { out << bytes; });
    out << padding_after(item.file.bytes);
  }
  out << std::string(end_bytes, '\0');
  file.commit();
}

Checkpoint open_pack(const fs::path& path) {
  const FilePart pack = FilePart::whole(path);
  const CheckpointFiles files = read_entries(pack);
  check_label(pack, files);
  Checkpoint model(fs::absolute(path).lexically_normal(), files);
  if (files.size() > model.manifest().files.size() + 2) {
    throw damaged_pack(pack, "it holds a file that its manifest does not list");
  }
  for (const auto& [name, checksum] : model.manifest().files) {
    const bool is_large = name == Checkpoint::weights_file || name == Checkpoint::parent_file;
    is_large ? model.unverified(name) : model.verified(name);
  }
  return model;
}

}  // namespace zoo
