#include "plugins/asr/speakers/diarizer.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>

#include "plugins/asr/speakers/turns.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

constexpr std::size_t most_sampled = 800;
constexpr int refinements = 2;

// In seconds.
constexpr double least_telling = 1;  // A lone sound that is shorter says more of itself than of a voice.
constexpr double most_told = 1.6;    // By one voiceprint.
constexpr double least_pause = 0.05;

// What a change of speaker costs, in squared distance times seconds.
constexpr double change_in_speech = 0.1;
constexpr double change_at_pause = 0.05;

double seconds_of(const Interval& time) {
  return time.end - time.begin;
}

}  // namespace

void Diarizer::add(const Voiceprint& print) {
  _times.push_back(print.time);
  std::vector<std::uint8_t> bytes(print.embedding.size());
  std::ranges::transform(print.embedding, bytes.begin(), [](float value) {
    return static_cast<std::uint8_t>(std::lround(UINT8_MAX * value));
  });
  _embeddings.append(std::span(bytes));
}

std::vector<float> Diarizer::embedding(std::size_t print) const {
  std::vector<std::uint8_t> bytes(_embeddings.bytes() / _times.size());
  _embeddings.read(print * bytes.size(), std::span(bytes));
  std::vector<float> values(bytes.begin(), bytes.end());
  for (float& value : values) value /= UINT8_MAX;
  return values;
}

double Diarizer::pause_before(std::size_t print) const {
  return print == 0 || print == _times.size() ? HUGE_VAL : _times[print].begin - _times[print - 1].end;
}

/// Voiceprints from all over the recording, each as a voice.
std::vector<Voice> Diarizer::sample() const {
  std::vector<std::size_t> telling;
  for (std::size_t i = 0; i < _times.size(); ++i) {
    const bool is_alone = std::min(pause_before(i), pause_before(i + 1)) > least_pause;
    if (!is_alone || seconds_of(_times[i]) >= least_telling) telling.push_back(i);
  }
  const bool takes_all = telling.size() < 2;
  const std::size_t size = takes_all ? _times.size() : telling.size();
  std::vector<Voice> voices(std::min(size, most_sampled));
  const double stride = static_cast<double>(size) / static_cast<double>(voices.size());
  for (std::size_t i = 0; i < voices.size(); ++i) {
    const std::size_t place = i * size / voices.size();
    const std::size_t print = takes_all ? place : telling[place];
    voices[i] = {embedding(print), std::min(stride * seconds_of(_times[print]), most_told)};
  }
  return voices;
}

/// The voice of each voiceprint, by Viterbi's search.
std::vector<std::size_t> Diarizer::assign(const std::vector<Voice>& voices) const {
  std::vector<double> costs(voices.size());
  const auto cheapest = [&]() -> std::size_t { return std::ranges::min_element(costs) - costs.begin(); };
  std::vector<std::size_t> labels(_times.size());  // At first, the best voice for the one before.
  std::vector<bool> has_changed(_times.size() * voices.size());
  for (std::size_t i = 0; i < _times.size(); ++i) {
    const std::vector<float> values = embedding(i);
    labels[i] = cheapest();
    const double changed =
        costs[labels[i]] + (pause_before(i) > least_pause ? change_at_pause : change_in_speech);
    for (std::size_t voice = 0; voice < voices.size(); ++voice) {
      has_changed[(i * voices.size()) + voice] = changed < costs[voice];
      costs[voice] =
          std::min(costs[voice], changed) + (seconds_of(_times[i]) * voices[voice].squared_distance(values));
    }
  }
  std::size_t voice = cheapest();
  for (std::size_t i = _times.size(); i-- > 0;) {
    const std::size_t before = has_changed[(i * voices.size()) + voice] ? labels[i] : voice;
    labels[i] = voice;
    voice = before;
  }
  return labels;
}

std::vector<Voice> Diarizer::gather(const std::vector<std::size_t>& labels) const {
  std::vector<Voice> voices(std::ranges::max(labels) + 1);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    voices[labels[i]].absorb({embedding(i), seconds_of(_times[i])});
  }
  std::erase_if(voices, [](const Voice& voice) { return voice.mean.empty(); });
  return voices;
}

std::vector<Turn> Diarizer::turns(std::optional<int> count) const {
  if (_times.empty()) return {};
  std::vector<std::size_t> labels = assign(join_alike(sample(), count));
  for (int round = 0; round < refinements; ++round) labels = assign(join_alike(gather(labels), count));

  std::vector<std::string> names(std::ranges::max(labels) + 1);
  int named = 0;
  std::vector<Turn> turns;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    std::string& name = names[labels[i]];
    if (name.empty()) name = cat("speaker_", ++named);
    add_turn(turns, {_times[i], name});
  }
  return turns;
}

}  // namespace zoo::asr
