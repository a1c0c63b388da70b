#include <algorithm>
#include <fstream>
#include <set>

#include "plugins/asr/audio/parts.h"
#include "plugins/asr/corpus/layouts.h"
#include "plugins/asr/timed/segments.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

namespace fs = std::filesystem;

bool has_ending(const fs::path& file, std::string_view endings) {
  return place_of_ending(file, endings) != std::string_view::npos;
}

/// Recorders and downloads give all sorts of endings, or none.
bool starts_like_recording(const fs::path& file) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return false;
  std::string start(transport_mark_bytes, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  const auto is_at = [&](std::size_t at, std::initializer_list<std::string_view> marks) {
    return std::ranges::any_of(
        marks, [&](std::string_view mark) { return start.compare(at, mark.size(), mark) == 0; });
  };
  const bool is_picture = is_at(8, {"heic", "heix", "mif1", "msf1", "avif", "avis", "crx "});
  return is_at(0, {"OggS", "fLaC", "ID3\2", "ID3\3", "ID3\4", "#!AMR", "NIST_1A", "caff", "FLV\1",
                   "\x1A\x45\xDF\xA3", "\x30\x26\xB2\x75", "\xFF\xFB", "\xFF\xF3", "\xFF\xE3", "\xFF\xF1",
                   "\xFF\xF9"}) ||
         is_at(8, {"WAVE", "AVI ", "AIFF", "AIFC"}) || (is_at(4, {"ftyp"}) && !is_picture) ||
         is_transport_stream(start);
}

bool is_recording(const fs::path& file) {
  return has_ending(
             file,
             ".3g2 .3ga .3gp .aac .ac3 .aif .aifc .aiff .amr .ape .asf .au .avi .awb .bwf .caf .ds2 .dsf "
             ".dss "
             ".dts .eac3 .f4v .flac .flv .gsm .m2ts .m4a .m4b .m4v .mka .mkv .mov .mp2 .mp3 .mp4 .mpc .mpeg "
             ".mpg .mpga .mts .mxf .oga .ogg .ogv .opus .ra .rf64 .rm .shn .snd .sph .spx .tak .tta .vob "
             ".voc "
             ".w64 .wav .wave .weba .webm .wma .wmv .wv ") ||
         starts_like_recording(file);
}

class FolderWalker {
 public:
  explicit FolderWalker(Transcripts transcripts) : _transcripts(transcripts) {}

  void walk(const fs::path& folder) {
    std::error_code error;
    const auto is_same = [&](const fs::path& above) { return fs::equivalent(above, folder, error); };
    if (std::ranges::any_of(_above, is_same)) return;  // A link that leads back.
    const fs::directory_iterator entries(folder, error);
    // As a recording, it is one that cannot be read.
    if (error && folder.filename() != "lost+found") _found.add({folder.filename(), {folder}});
    _above.push_back(folder);
    for (const fs::directory_entry& entry : entries) {
      if (entry.is_directory(error)) {
        walk(entry);
      } else if (!entry.path().filename().native().starts_with('.')) {
        take(entry);
      }
    }
    _above.pop_back();
  }

  Listing listing() && {
    const auto file_of = [](const Utterance& utterance) -> const fs::path& { return utterance.clip.file; };
    std::erase_if(_found.utterances, [&](const Utterance& utterance) {
      return _listed_files.contains(file_of(utterance).lexically_normal());
    });
    for (Utterance& utterance : _listed.utterances) _found.add(std::move(utterance));
    std::ranges::stable_sort(_found.utterances, {}, file_of);
    std::ranges::sort(_found.other_files);
    for (Utterance& utterance : _found.utterances) {
      if (auto entry = _texts[file_of(utterance).parent_path()].extract(utterance.id)) {
        utterance.text = std::move(entry.mapped());
        utterance.speaker = split(utterance.id, '-')[0];
      }
    }
    for (const auto& [folder, left_over] : _texts) {
      for (const auto& [id, text] : left_over) _found.add({.id = id, .text = text});
    }
    return std::move(_found);
  }

 private:
  void take(const fs::path& file) {
    if (file.filename().native().ends_with(".trans.txt")) {
      if (_transcripts == Transcripts::Wanted) read_by_id(file, _texts[file.parent_path()]);
    } else if (file.stem() == "metadata" && has_ending(file, ".csv .tsv .jsonl ") &&
               names_recordings({file, file})) {
      Listing rows = list_rows({file, file});
      std::ranges::move(rows.tables, std::back_inserter(_found.tables));
      for (Utterance& utterance : rows.utterances) {
        _listed_files.insert(utterance.clip.file.lexically_normal());
        _listed.add(std::move(utterance));
      }
    } else if (!has_ending(file, ".txt .lab ") && !has_ending(file, timed_endings)) {
      if (is_recording(file)) {
        _found.add({file.stem(), {file}});
      } else {
        _found.other_files.push_back(quote(file.filename().native()));
      }
    }
  }

  Transcripts _transcripts;
  std::vector<fs::path> _above;
  Listing _found;
  Listing _listed;  // By Hugging Face's metadata files.
  std::set<fs::path> _listed_files;
  std::map<fs::path, TextsById> _texts;  // By folder, since two folders may use the same ids.
};

}  // namespace

Listing list_folder(const InputFile& folder, Transcripts transcripts) {
  FolderWalker walker(transcripts);
  walker.walk(folder.path);
  return std::move(walker).listing();
}

}  // namespace zoo::asr
