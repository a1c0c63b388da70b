#include <algorithm>

#include "plugins/asr/corpus/layouts.h"
#include "zoo/error.h"
#include "zoo/line_reader.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

TextsById read_if_there(const std::filesystem::path& file) {
  TextsById texts;
  if (std::filesystem::exists(file)) read_by_id(file, texts);
  return texts;
}

}  // namespace

void read_by_id(const std::filesystem::path& file, TextsById& texts) {
  LineReader lines({file, file});
  while (const auto line = lines.next()) {
    const std::string_view text = trim(*line);
    const std::size_t end = std::min({text.find_first_of(" \t"), text.find("\u00A0"), text.size()});
    if (text.empty() || texts.emplace(text.substr(0, end), trim(text.substr(end))).second) continue;
    throw InputError(cat(file.native(), ':', lines.line_number(), ": the id ", quote(text.substr(0, end)),
                         " is given twice."));
  }
}

Listing list_kaldi(const std::filesystem::path& folder, Transcripts transcripts) {
  const TextsById recordings = read_if_there(folder / "wav.scp");
  TextsById segments = read_if_there(folder / "segments");
  TextsById speakers = read_if_there(folder / "utt2spk");
  TextsById texts = transcripts == Transcripts::Wanted ? read_if_there(folder / "text") : TextsById();
  const bool has_segments = std::filesystem::exists(folder / "segments");
  for (const auto& [id, source] : recordings) {
    if (source.ends_with('|')) {
      throw InputError(cat((folder / "wav.scp").native(), ": ", quote(id),
                           " is a command, and a data file never runs one. Name the recording itself; any "
                           "common format and rate will do."));
    }
    if (!has_segments) segments[id] = id + " 0 -1";
  }
  Listing listing;
  for (const auto& [id, fields] : segments) {
    std::istringstream stream(fields);
    std::string recording;
    double begin = 0;
    double end = 0;
    if (!(stream >> recording >> begin >> end) || !recordings.contains(recording) || begin < 0 ||
        (end < begin && end != -1)) {
      throw InputError(cat((folder / "segments").native(), ": ", quote(id),
                           ": expected a recording of wav.scp, a start and an end; found ", quote(fields),
                           '.'));
    }
    const auto text = texts.extract(id);
    listing.add({id,
                 {find_recording(folder, recordings.at(recording)), begin,
                  end == -1 ? std::nullopt : std::optional(end - begin)},
                 text ? std::optional(text.mapped()) : std::nullopt,
                 speakers[id]});
  }
  for (const auto& [id, text] : texts) listing.add({.id = id, .text = text});
  return listing;
}

}  // namespace zoo::asr
