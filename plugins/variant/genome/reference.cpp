#include "plugins/variant/genome/reference.h"

#include <htslib/bgzf.h>
#include <htslib/faidx.h>
#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <sstream>
#include <utility>

#include "plugins/variant/genome/hts.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

constexpr Position bases_at_once = Position{1} << 20U;

/// Any change in the file moves its last contig, whose bases must lie between two line ends.
bool index_fits(const std::string& path) {
  std::string entry;
  std::ifstream index(path + ".fai");
  for (std::string line; std::getline(index, line) && !line.empty();) entry = line;
  std::int64_t length = 0;
  std::int64_t offset = 0;
  std::int64_t line_bases = 0;
  std::int64_t line_bytes = 0;
  std::istringstream(entry.substr(entry.find('\t') + 1)) >> length >> offset >> line_bases >> line_bytes;
  const Owned<BGZF, bgzf_close> file(bgzf_open(path.c_str(), "r"));
  if (!file || (bgzf_compression(file.get()) != no_compression &&
                bgzf_index_load(file.get(), path.c_str(), ".gzi") != 0)) {
    return false;
  }
  if (length == 0 || line_bases == 0) return true;
  const auto byte_at = [&](std::int64_t at) {
    return bgzf_useek(file.get(), at, SEEK_SET) == 0 ? bgzf_getc(file.get()) : -1;
  };
  const std::int64_t last = offset + ((length - 1) / line_bases * line_bytes) + ((length - 1) % line_bases);
  return byte_at(offset - 1) == '\n' && byte_at(last) > ' ' && bgzf_getc(file.get()) <= ' ';
}

}  // namespace

Bases::Bases(Position begin, std::string text) : _begin(begin), _text(std::move(text)) {
  for (Position position = begin; char& base : _text) {
    if (!is_plain_base(base) && base != 'N') _codes[position] = std::exchange(base, 'N');
    ++position;
  }
}

bool Bases::stands_for(Position position, char base) const {
  const auto bits = [](char letter) { return seq_nt16_table[static_cast<unsigned char>(letter)]; };
  const auto code = _codes.find(position);
  return (bits(code == _codes.end() ? 'N' : code->second) & bits(base)) != 0;
}

std::string Bases::slice(Interval interval) const {
  std::string bases;
  for (Position position = interval.begin; position < interval.end; ++position) bases += (*this)[position];
  return bases;
}

struct Reference::Impl {
  InputFile file;
  Owned<faidx_t, fai_destroy> index;
  Contigs contigs;
  std::mutex mutex;
};

Reference::Reference(const InputFile& file) : _impl(std::make_unique<Impl>()) {
  prepare_htslib();
  note_indexed(file.path);
  _impl->file = {std::filesystem::absolute(file.path), file.name};
  _impl->contigs.file_name = file.name;
  _impl->index.reset(fai_load3(_impl->file.path.c_str(), nullptr, nullptr, /*flags=*/0));
  if (!_impl->index) {
    throw InputError(
        cat(file.name, " has no usable index. Make one with: samtools faidx ", file.name,
            file.path.extension() == ".gz" ? " (the file must be compressed with bgzip, not gzip)" : ""));
  }
  for (int i = 0; i < faidx_nseq(_impl->index.get()); ++i) {
    const char* name = faidx_iseq(_impl->index.get(), i);
    _impl->contigs.add(name, faidx_seq_len(_impl->index.get(), name));
  }
  if (_impl->contigs.list.empty()) throw InputError(cat(file.name, " holds no sequence."));
  if (!index_fits(_impl->file.path)) {
    throw InputError(cat(file.name,
                         " is cut short or does not match its index. If it has changed, run: samtools faidx ",
                         file.name));
  }
}

Reference::~Reference() = default;

const InputFile& Reference::file() const {
  return _impl->file;
}

const Contigs& Reference::contigs() const {
  return _impl->contigs;
}

Bases Reference::fetch(const Locus& locus) const {
  const Position begin = std::max<Position>(locus.span.begin, 0);
  const Position end = std::min(locus.span.end, contigs().lengths.at(locus.contig));
  if (begin >= end) return {};
  if (end - begin > bases_at_once) require_memory(2 * (end - begin));
  return {begin, read_letters({locus.contig, {begin, end}})};
}

std::string Reference::md5(const std::string& contig) const {
  const Owned<hts_md5_context, hts_md5_destroy> context(hts_md5_init());
  const Position length = contigs().lengths.at(contig);
  for (Position begin = 0; begin < length; begin += bases_at_once) {
    const std::string letters = read_letters({contig, {begin, std::min(begin + bases_at_once, length)}});
    hts_md5_update(context.get(), letters.data(), letters.size());
  }
  std::array<unsigned char, 16> digest{};
  std::array<char, 33> hex{};
  hts_md5_final(digest.data(), context.get());
  hts_md5_hex(hex.data(), digest.data());
  return hex.data();
}

std::string Reference::read_letters(const Locus& locus) const {
  const auto [begin, end] = locus.span;
  const std::scoped_lock lock(_impl->mutex);
  hts_pos_t length = 0;
  const Owned<char, std::free> bytes(
      faidx_fetch_seq64(_impl->index.get(), locus.contig.c_str(), begin, end - 1, &length));
  std::string text = bytes ? std::string(bytes.get(), length) : "";
  if (std::ssize(text) != end - begin || text.find('>') != std::string::npos) {
    throw InputError(cat(file().name, " is cut short or does not match its index, at ", locus.contig, ':',
                         begin + 1, ". If it has changed, run: samtools faidx ", file().name));
  }
  for (char& letter : text) letter = static_cast<char>(letter >= 'a' ? letter & ~0x20 : letter);
  return text;
}

}  // namespace zoo::variant
