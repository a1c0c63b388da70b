#include <algorithm>
#include <fstream>
#include <set>

#include "plugins/asr/corpus/layouts.h"
#include "zoo/account.h"
#include "zoo/error.h"
#include "zoo/file_name.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/outputs.h"

namespace zoo::asr {
namespace {

namespace fs = std::filesystem;

Listing list_corpus(const InputFile& input, Transcripts transcripts) {
  if (input.path.filename() == "wav.scp") return list_kaldi(input.path.parent_path(), transcripts);
  if (!fs::is_directory(input.path)) return list_rows(input);
  if (fs::exists(input.path / "wav.scp")) return list_kaldi(input.path, transcripts);
  if (fs::exists(input.path / "train.tsv")) {
    throw InputError(cat(input.name, " holds Common Voice's splits. Name one, such as ",
                         (input.path / "train.tsv").native(), '.'));
  }
  return list_folder(input, transcripts);
}

bool is_listing(const InputFile& input) {
  static const std::set<std::string> endings{".json", ".jsonl", ".ndjson", ".manifest",
                                             ".tsv",  ".txt",   ".csv",    ".scp"};
  static const std::set<std::string> other_tables{".xlsx", ".xls", ".ods", ".parquet"};
  const fs::path& file = input.path;
  const std::string ending = fold(name_without_gz(file).extension().native());
  if (fs::is_directory(file) || endings.contains(ending)) return true;
  if (other_tables.contains(ending)) throw InputError(input.name + " cannot be read. Save it as CSV.");
  if (!fs::is_regular_file(file)) return false;  // A look into a pipe would take from it.
  std::string start(256, ' ');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start.starts_with('{') || start.find("path\t") != std::string::npos ||
         (start.find('\0') == std::string::npos && start.find("path,") != std::string::npos);
}

}  // namespace

fs::path find_recording(const fs::path& folder, const fs::path& written) {
  std::error_code ignored;
  if (fs::exists(folder / written, ignored)) return folder / written;
  if (fs::exists(written, ignored)) return written;
  std::string from_windows = written;
  std::ranges::replace(from_windows, '\\', '/');
  return from_windows == written.native() ? folder / written : find_recording(folder, from_windows);
}

void Listing::add(Utterance utterance) {
  if (utterances.size() == utterances.capacity() && utterances.size() > 4096) {
    require_memory(4 * utterances.size() * sizeof(Utterance));
  }
  utterances.push_back(std::move(utterance));
}

void Listing::report(const InputFile& input) const {
  for (const Table& table : tables) {
    const Account rows(input.name, "rows");
    rows.use(static_cast<double>(table.rows));
    table.reader->count_passed_over(rows);
  }
  if (other_files.empty()) return;
  inform(input.name, ": passed over, as neither audio nor video: ", join(other_files, ", ", 3));
  const Account files(input.name, "files");
  std::set<fs::path> recordings;
  for (const Utterance& utterance : utterances) recordings.insert(utterance.clip.file);
  files.use(static_cast<double>(recordings.size() - recordings.count({})));
  files.leave_out("not a recording", static_cast<double>(other_files.size()));
}

Listing list_utterances(const InputFile& input, Transcripts transcripts) {
  if (input.is_upload) return {{{input.name, {input.path}}}, /*is_single_file=*/true};
  Listing listing = is_listing(input) ? list_corpus(input, transcripts)
                                      : Listing{{{input.path.stem(), {input.path}}}, /*is_single_file=*/true};
  if (listing.utterances.empty()) throw InputError(input.name + " holds no recording.");
  for (const Utterance& utterance : listing.utterances) {
    if (!utterance.clip.file.empty()) note_reading(utterance.clip.file);
  }
  if (transcripts == Transcripts::Wanted) add_transcripts_beside(listing);
  return listing;
}

}  // namespace zoo::asr
