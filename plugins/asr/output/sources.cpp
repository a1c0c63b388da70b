#include "plugins/asr/output/sources.h"

#include <utility>

#include "plugins/asr/output/recording.h"
#include "zoo/text.h"

namespace zoo::asr {

Sources sources_of(const Listing& listing, std::unique_ptr<ItemReader> reader) {
  Sources sources{.noun = "recording", .reader = std::move(reader)};
  sources.list.reserve(listing.utterances.size());
  for (const Utterance& utterance : listing.utterances) {
    const Clip& clip = utterance.clip;
    const std::string start = spell_seconds(to_milliseconds(clip.offset));
    std::string part;
    if (clip.offset > 0 || clip.duration) {
      part = utterance.id == clip.file.stem().native() ? cat(utterance.id, '_', start) : utterance.id;
    }
    const std::string length = clip.duration ? spell_seconds(to_milliseconds(*clip.duration)) : "";
    sources.list.push_back(
        {clip.file, part, join({utterance.id, start, length, utterance.text.value_or("")}, "\n")});
  }
  return sources;
}

SourcePredictor::Outcome outcome_of_transcript(const std::any& result) {
  using enum SourcePredictor::Outcome;
  const auto& transcript = std::any_cast<const Transcript&>(result);
  if (transcript.is_unreadable) return Unreadable;
  return transcript.failure.empty() ? Whole : Partial;
}

}  // namespace zoo::asr
