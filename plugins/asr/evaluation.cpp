#include "plugins/asr/evaluation.h"

#include "plugins/asr/dataset.h"
#include "zoo/error.h"

namespace zoo::asr {

void require_loss(const Dataset& dataset) {
  for (ExampleId example = 0; example < dataset.size(); ++example) {
    if (dataset.count("tokens", std::span(&example, 1)) > 0) return;
  }
  throw InputError(
      "data.valid: all its recordings are too long to have a loss, which training watches. Add some of "
      "under 30 s.");
}

std::vector<std::string> transcribe_batch(const Batch& batch, const Listener& listener,
                                          std::span<const Recognition> heard) {
  const std::vector<BatchedRecording> recordings = recordings_in(batch);
  std::vector<std::string> texts(recordings.size());
  // What `predict` would hear as it is needs only its cached frames.
  std::vector<std::size_t> places;
  std::vector<at::Tensor> frames;
  for (std::size_t i = 0; i < recordings.size(); ++i) {
    const BatchedRecording& recording = recordings[i];
    if (recording.seconds == 0) continue;
    if (!recording.frames.defined() || recording.seconds > listener.cutting.max_seconds ||
        listener.alters_short(recording.clip)) {
      texts[i] = listener.text_of(recording.clip);
    } else if (!heard.empty()) {
      heard[recording.sequence].append_to(texts[i]);
    } else {
      places.push_back(i);
      frames.push_back(recording.frames);
    }
  }
  if (frames.empty()) return texts;
  const std::vector<Recognition> rest =
      (*listener.transcriber)(listener.frontend.pack(frames), listener.transcriber->options_for({}));
  for (std::size_t i = 0; i < rest.size(); ++i) rest[i].append_to(texts[places[i]]);
  return texts;
}

}  // namespace zoo::asr
