#include <array>
#include <fstream>

#include "core/io/byte_source.h"
#include "core/io/json_objects.h"
#include "zoo/file_name.h"
#include "zoo/table_files.h"

namespace zoo {
namespace {

using namespace std::string_view_literals;

std::string first_bytes(const std::filesystem::path& path) {
  std::string start(8, '\0');
  std::ifstream in(path);
  start.resize(in.read(start.data(), std::ssize(start)).gcount());
  return start;
}

std::string first_text(const InputFile& file) {
  const TextSource source = open_users_text(file);
  std::array<char, 256> buffer{};
  std::string text;
  while (text.size() < buffer.size()) {
    const std::size_t count = source.bytes->read(buffer);
    if (count == 0) break;
    text.append(buffer.data(), count);
  }
  return text;
}

/// Such a file that starts with a comment is better refused as JSON than as CSV.
bool is_named_json_lines(const std::filesystem::path& path) {
  const std::filesystem::path ending = name_without_gz(path).extension();
  return ending == ".jsonl" || ending == ".ndjson";
}

}  // namespace

TableKind kind_of_table(const InputFile& file) {
  std::error_code ignored;
  if (file.path == "/dev/stdin" || !std::filesystem::is_regular_file(file.path, ignored)) {
    return TableKind::Text;
  }
  const std::string start = file.is_upload ? "" : first_bytes(file.path);
  // The next byte tells it from a header that starts with PAR1.
  if (start.size() > 4 && start.starts_with("PAR1") && static_cast<unsigned char>(start[4]) < ' ' &&
      "\t\n\r"sv.find(start[4]) == std::string_view::npos) {
    return TableKind::Parquet;
  }
  if (start == "ARROW1\0\0"sv || start.starts_with("\xFF\xFF\xFF\xFF")) return TableKind::Arrow;
  if (start.starts_with("PK\x03\x04")) return TableKind::Workbook;
  return starts_as_json(first_text(file)) || is_named_json_lines(file.path) ? TableKind::Json
                                                                            : TableKind::Text;
}

}  // namespace zoo
