#include "registry/stamp_reader.h"

#include <elf.h>

#include <cstring>
#include <stdexcept>
#include <vector>

#include "core/base/format.h"
#include "core/base/installation.h"
#include "core/io/files.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::uint64_t max_section_names_bytes = std::uint64_t{1} << 20U;

/// Boost.DLL lists a library's sections but cannot return their bytes.
class ElfFile {
 public:
  explicit ElfFile(const fs::path& path) : _file(File::open_for_reading(path)), _size(_file.size()) {
    if (_size < SELFMAG || std::memcmp(read<char>(0, SELFMAG).data(), ELFMAG, SELFMAG) != 0) {
      throw std::runtime_error("not a plugin: the file is not a shared library");
    }
    header = read<Elf64_Ehdr>(0, 1)[0];
  }

  void require_within(std::uint64_t offset, std::uint64_t bytes) const {
    if (offset <= _size && bytes <= _size - offset) return;
    throw std::runtime_error(cat("the file is truncated: it ends after ",
                                 with_commas(static_cast<std::int64_t>(_size)), " bytes. Copy it again"));
  }

  template <typename T>
  std::vector<T> read(std::uint64_t offset, std::size_t count) const {
    require_within(offset, count * sizeof(T));
    std::vector<T> values(count);
    _file.read_at(offset, std::as_writable_bytes(std::span(values)));
    return values;
  }

  Elf64_Ehdr header{};

 private:
  File _file;
  std::uint64_t _size;
};

std::uint64_t find_stamp(const ElfFile& elf) {
  const auto sections = elf.read<Elf64_Shdr>(elf.header.e_shoff, elf.header.e_shnum);
  if (elf.header.e_shstrndx < sections.size()) {
    const Elf64_Shdr& table = sections[elf.header.e_shstrndx];
    std::vector<char> names =
        elf.read<char>(table.sh_offset, std::min(table.sh_size, max_section_names_bytes));
    names.push_back('\0');
    for (const Elf64_Shdr& section : sections) {
      const bool is_stamp =
          section.sh_name < names.size() && std::strcmp(&names[section.sh_name], ZOO_STAMP_SECTION) == 0;
      if (is_stamp && section.sh_size >= sizeof(PluginStamp)) return section.sh_offset;
    }
  }
  throw std::runtime_error("not a plugin: the library has no stamp. A plugin declares one with ZOO_PLUGIN");
}

}  // namespace

PluginStamp read_stamp(const fs::path& file) {
  if (!fs::is_regular_file(file)) {
    throw std::runtime_error("not a plugin: not a file, or a link that leads nowhere");
  }
  const ElfFile elf(file);
  static const Elf64_Half own_machine = ElfFile(base_library()).header.e_machine;
  if (elf.header.e_ident[EI_CLASS] != ELFCLASS64 || elf.header.e_machine != own_machine) {
    throw std::runtime_error(cat("built for another processor (ELF machine ", elf.header.e_machine,
                                 "; this is ", own_machine, "). Rebuild it here"));
  }
  // The loader maps these without looking, and touching a page beyond the end is a bus error.
  for (const Elf64_Phdr& segment : elf.read<Elf64_Phdr>(elf.header.e_phoff, elf.header.e_phnum)) {
    elf.require_within(segment.p_offset, segment.p_filesz);
  }

  PluginStamp stamp = elf.read<PluginStamp>(find_stamp(elf), 1)[0];
  if (std::memcmp(stamp.magic, PluginStamp().magic, sizeof stamp.magic) != 0) {
    throw std::runtime_error("not a plugin: its stamp is damaged");
  }
  for (const std::span<char> text : std::initializer_list<std::span<char>>{
           stamp.torch_version, stamp.abi, stamp.compiler, stamp.name, stamp.version}) {
    text.back() = '\0';
  }
  return stamp;
}

void require_compatible(const PluginStamp& plugin) {
  const PluginStamp host;
  std::vector<std::string> differences;
  if (plugin.sdk_major != host.sdk_major || plugin.sdk_minor > host.sdk_minor) {
    differences.push_back(cat("SDK ", plugin.sdk_major, '.', plugin.sdk_minor, " (this zoo has ",
                              host.sdk_major, '.', host.sdk_minor, ')'));
  }
  const auto compare = [&](const char* what, std::string_view theirs, std::string_view ours) {
    if (theirs != ours) {
      differences.push_back(cat(what, ' ', printable(theirs), " (this zoo has ", ours, ')'));
    }
  };
  compare("libtorch", plugin.torch_version, host.torch_version);
  compare("the C++ ABI", plugin.abi, host.abi);
  if (differences.empty()) return;
  throw std::runtime_error(cat("built for ", join(differences, " and "), ", by the compiler ",
                               quote(plugin.compiler), ". Rebuild it against this zoo"));
}

}  // namespace zoo
