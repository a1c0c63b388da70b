#include "plugins/asr/listening.h"

#include "zoo/memory.h"
#include "zoo/parallel.h"

namespace zoo::asr {
namespace {

constexpr std::size_t excerpts_at_once = 16;

}  // namespace

PauseSplitter Listener::open(const Clip& clip, const std::string& name) const {
  return {clip, name, cutting.max_seconds, cutting.fills_windows};
}

Excerpt Listener::next(PauseSplitter& splitter, TranscriptionOptions options) const {
  Stretch stretch = splitter.next();
  if (cutting.fills_windows) even_out_turns(stretch.samples);
  const bool is_cut = stretch.begin > 0 || !stretch.is_last;
  options.has_timestamps = options.has_timestamps || (is_cut && cutting.times_when_needed);
  options.is_excerpt = is_cut && cutting.marks_excerpts;
  Excerpt excerpt{.transcript = {.begin = stretch.begin, .end = stretch.end(), .is_last = stretch.is_last},
                  .options = std::move(options)};
  if (!stretch.is_pause) excerpt.samples = std::move(stretch.samples);
  return excerpt;
}

std::vector<Transcript> Listener::transcribe(std::span<const Excerpt* const> excerpts) const {
  struct Group {
    std::vector<std::size_t> places;
    std::vector<at::Tensor> frames;
  };
  std::vector<at::Tensor> frames(excerpts.size());  // Undefined for silence.
  parallel_parts(frames.size(), part_count(frames.size(), 1),
                 [&](std::size_t, std::size_t begin, std::size_t end) {
                   for (std::size_t i = begin; i < end; ++i) {
                     if (!is_silent(excerpts[i]->samples)) frames[i] = frontend(excerpts[i]->samples);
                   }
                 });
  std::map<TranscriptionOptions, Group> groups;
  std::vector<Transcript> transcripts;
  for (const Excerpt* excerpt : excerpts) {
    if (const std::size_t place = transcripts.size(); frames[place].defined()) {
      groups[excerpt->options].places.push_back(place);
      groups[excerpt->options].frames.push_back(frames[place]);
    }
    transcripts.push_back(excerpt->transcript);
  }
  for (const auto& [options, group] : groups) {
    std::vector<Recognition> heard = (*transcriber)(frontend.pack(group.frames), options);
    for (std::size_t i = 0; i < heard.size(); ++i) transcripts[group.places[i]].heard = std::move(heard[i]);
  }
  return transcripts;
}

std::string Listener::text_of(const Clip& clip) const {
  PauseSplitter splitter = open(clip, clip.file);
  std::string text;
  for (bool has_ended = false; !has_ended;) {
    std::vector<Excerpt> excerpts;
    excerpts.reserve(excerpts_at_once);
    std::vector<const Excerpt*> batch;
    while (batch.size() < excerpts_at_once && !has_ended) {
      batch.push_back(&excerpts.emplace_back(next(splitter, transcriber->options_for({}))));
      has_ended = batch.back()->transcript.is_last;
    }
    run_in_pieces(batch.size(), batch.size(), [&](std::size_t begin, std::size_t end) {
      for (const Transcript& part : transcribe(std::span(batch).subspan(begin, end - begin))) {
        part.heard.append_to(text);
      }
    });
  }
  return text;
}

}  // namespace zoo::asr
