#include <iomanip>
#include <map>
#include <utility>

#include "plugins/asr/corpus/layouts.h"
#include "plugins/asr/timed/segments.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

namespace fs = std::filesystem;

/// Finds the file that holds a recording's transcript. A plain one comes first, since `zoo predict` may have
/// written subtitles beside it.
class TranscriptFinder {
 public:
  std::optional<fs::path> beside(const fs::path& recording) {
    const Index& index = index_of(recording.parent_path());
    for (const char* ending : {".txt", ".TXT", ".lab", ".normalized.txt"}) {
      for (const fs::path& file :
           {fs::path(recording).replace_extension(ending), fs::path(recording) += ending}) {
        if (std::error_code ignored; !fs::is_regular_file(file, ignored)) continue;
        if (const auto timed = index.by_name.find(recording.stem()); timed != index.by_name.end()) {
          _passed_over.add([&] { return timed->second.native(); });
        }
        return file;
      }
    }
    for (const std::string name : {recording.stem(), recording.filename()}) {
      if (const auto found = index.by_name.find(name); found != index.by_name.end()) return found->second;
    }
    const auto tagged = index.with_language.find(recording.stem());
    if (tagged == index.with_language.end()) return std::nullopt;
    const std::vector<std::string>& names = tagged->second;
    if (names.size() == 1) return index.by_name.at(names[0]);
    throw InputError(cat(recording.native(), " has transcripts in several languages: ", join(names, ", ", 5),
                         ". Leave only the one that is spoken."));
  }

  void report() {
    _passed_over.report("timed transcripts", "passed over for a plain one of the same name", "file");
  }

 private:
  /// A folder's timed transcripts.
  struct Index {
    std::map<std::string, fs::path> by_name;                        // Without the ending.
    std::map<std::string, std::vector<std::string>> with_language;  // For "talk", "talk.en".
  };

  const Index& index_of(const fs::path& folder) {
    static const Pattern language(R"(\.[a-z]{2,3}(-\w+)?$)");
    const auto [entry, is_new] = _folders.try_emplace(folder);
    Index& index = entry->second;
    if (!is_new) return index;
    const auto rank = [](const fs::path& file) { return place_of_ending(file, timed_endings); };
    std::error_code ignored;
    for (const fs::path& file : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
      if (rank(file) == std::string_view::npos) continue;
      fs::path& best = index.by_name[file.stem()];
      if (rank(file) < rank(best)) best = folder / file.filename();
    }
    for (const auto& [name, file] : index.by_name) {
      for (const std::string_view tag : language.find_all(name)) {
        index.with_language[name.substr(0, name.size() - tag.size())].push_back(name);
      }
    }
    return index;
  }

  std::map<fs::path, Index> _folders;
  Tally _passed_over;
};

void add_transcribed(Listing& listing, Utterance whole, const TextFile& transcript) {
  const std::optional<std::vector<TimedText>> segments = read_segments(transcript, whole.clip.file);
  if (!segments || segments->empty()) {
    if (!segments) whole.text = trim(join(transcript.lines, " "));
    listing.add(std::move(whole));
    return;
  }
  for (std::size_t i = 0; i < segments->size(); ++i) {
    const auto& [begin, end, text, speaker, channel] = (*segments)[i];
    listing.add({cat(whole.id, '-', std::setfill('0'), std::setw(4), i + 1),
                 {.file = whole.clip.file, .offset = begin, .duration = end - begin, .channel = channel},
                 text,
                 speaker.empty() ? whole.speaker : speaker});
  }
}

}  // namespace

std::size_t place_of_ending(const fs::path& file, std::string_view endings) {
  return file.has_extension() ? endings.find(fold(file.extension().native()) + ' ') : std::string_view::npos;
}

void add_transcripts_beside(Listing& listing) {
  TranscriptFinder finder;
  for (Utterance& utterance : std::exchange(listing.utterances, {})) {
    const Clip& clip = utterance.clip;
    const bool is_open = !utterance.text && !clip.file.empty() && clip.offset == 0 && !clip.duration;
    if (const std::optional<fs::path> file = is_open ? finder.beside(clip.file) : std::nullopt) {
      add_transcribed(listing, std::move(utterance), TextFile({*file, *file}));
    } else {
      listing.add(std::move(utterance));
    }
  }
  finder.report();
}

Listing list_transcribed(const Corpus& corpus) {
  const InputFile& audio = corpus.at("audio");
  const auto given = corpus.find("transcript");
  if (given == corpus.end()) return list_utterances(audio, Transcripts::Wanted);
  Listing listing = list_utterances(audio, Transcripts::Ignored);
  require_one_recording(listing, audio, given->second);
  add_transcribed(listing, std::exchange(listing.utterances, {}).front(), TextFile(given->second));
  return listing;
}

void require_one_recording(const Listing& listing, const InputFile& audio, const InputFile& transcript) {
  if (listing.is_single_file) return;
  throw InputError(cat("the transcript ", transcript.name, " must go with one recording, and ", audio.name,
                       " is a folder or a listing. The recording comes first."));
}

}  // namespace zoo::asr
