#include "core/predict/journal.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

#include "core/io/checksum.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

/// Empty unless it is a regular file.
std::string status_of_source(const fs::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  return cat(status.st_ino, ' ', status.st_size, ' ', status.st_mtim.tv_sec, '.', status.st_mtim.tv_nsec, ' ',
             status.st_ctim.tv_sec, '.', status.st_ctim.tv_nsec);
}

std::string hash_with_detail(const std::string& of_file, const Source& source) {
  return short_hash(cat(of_file, '\n', source.file.filename().native(), '\n', source.detail));
}

std::string hash_of_path(const Source& source) {
  return short_hash(fs::absolute(source.file).lexically_normal().native());
}

}  // namespace

std::string short_hash(std::string_view bytes) {
  Checksummer checksum;
  checksum.add(bytes);
  return checksum.result().xxh3;
}

Journal::Journal(const fs::path& path, std::string recipe, Texts texts)
    : _file(File::open(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW)),
      _recipe(std::move(recipe)),
      _texts(texts) {
  read_entries();
}

void Journal::read_entries() {
  const std::uint64_t size = _file.size();
  std::ifstream in(_file.reopening_path(), std::ios::binary);
  for (std::string line; std::getline(in, line) && !in.eof();) {
    std::istringstream fields(line);
    std::string name;
    Entry entry;
    fields >> name >> entry.recipe >> entry.source.stamp >> entry.source.content >> entry.source.path >>
        entry.is_whole >> entry.text >> entry.kept_bytes;
    if (fields.fail()) continue;
    entry.offset = in.tellg();
    if (_texts == Texts::Kept) {
      const bool is_there = entry.offset <= size && entry.kept_bytes <= size - entry.offset;
      if (!is_there || short_hash(text_of(entry)) != entry.text) continue;
      in.ignore(static_cast<std::streamsize>(entry.kept_bytes));
    }
    _earlier[name].push_back(std::move(entry));
  }
}

Journal::Fingerprint Journal::fingerprint(const Source& source) {
  const std::string status = status_of_source(source.file);
  const auto [content, is_new] = _contents.try_emplace(status);
  try {
    if (is_new && !status.empty()) content->second = checksum_of(source.file).xxh3;
  } catch (const InputError&) {         // NOLINT(bugprone-empty-catch): its reader will say what is wrong.
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
  }
  return {hash_with_detail(status, source), hash_with_detail(content->second, source), hash_of_path(source)};
}

SourceState Journal::state_of(const Entry& entry, const Source& source) {
  const std::string status = status_of_source(source.file);
  const bool is_same = !status.empty() && (entry.source.stamp == hash_with_detail(status, source) ||
                                           entry.source.content == fingerprint(source).content);
  // Such as the REC001.wav of another card, whose result has the same name.
  if (!is_same && _texts == Texts::Hashed && entry.source.path != hash_of_path(source)) {
    return SourceState::InTheWay;
  }
  if (entry.recipe != _recipe) return SourceState::OtherRecipe;
  if (!entry.is_whole) return SourceState::Failed;
  return is_same ? SourceState::Finished : SourceState::Changed;
}

Journal::Entry Journal::add(const std::string& name, const Fingerprint& source, bool is_whole,
                            std::string_view text) {
  const std::string_view kept = _texts == Texts::Kept ? text : std::string_view();
  Entry entry{_recipe, source, is_whole, short_hash(text), kept.size()};
  // In one write, and on a line of its own whatever came before.
  _file.write(cat('\n', short_hash(name), ' ', _recipe, ' ', source.stamp, ' ', source.content, ' ',
                  source.path, ' ', is_whole, ' ', entry.text, ' ', kept.size(), '\n', kept));
  entry.offset = lseek(_file.descriptor(), 0, SEEK_CUR) - kept.size();
  return entry;
}

std::string Journal::text_of(const Entry& entry) const {
  std::string text(entry.kept_bytes, '\0');
  _file.read_at(entry.offset, std::as_writable_bytes(std::span(text)));
  return text;
}

}  // namespace zoo
