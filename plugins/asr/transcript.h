#pragma once

#include <optional>
#include <string>
#include <vector>

#include "zoo/vocabulary.h"

namespace zoo::asr {

/// How the search went in the window that a phrase is from, in the terms of OpenAI's reference.
struct Decoding {
  double begin = 0;  ///< Of the window.
  double temperature = 0;
  double mean_log_probability = 0;
  double compression_ratio = 0;
  double no_speech_probability = 0;
};

/// In seconds, as are all times here.
struct Interval {
  double begin = 0;
  double end = 0;
};

struct Word {
  double begin = 0;
  double end = 0;
  std::string text;  ///< With its punctuation, and with the blank before it if there is one.
  double probability = 0;
};

struct Phrase {
  double begin = 0;
  double end = 0;
  std::string text;
  std::vector<Token> tokens;
  Decoding decoding;
  std::vector<Word> words;  ///< If they were asked for. Joined and trimmed, they are `text`.
  std::string speaker;      ///< Empty unless speakers are told apart.
};

/// What a moment of speech says about whose voice it is.
struct Voiceprint {
  Interval time;
  std::vector<float> embedding;
};

struct Turn {
  Interval time;
  std::string speaker;
};

/// What a model made of one stretch of audio.
struct Recognition {
  std::vector<Phrase> phrases;  ///< None is empty.
  std::string language;         ///< Empty if the model does not tell.
  bool is_doubtful = false;     ///< It repeats itself, or was cut off at the limit of its length.

  void append_to(std::string& text) const;
};

/// One stretch of a recording.
struct Transcript {
  std::string id;
  double begin = 0;
  double end = 0;
  bool is_last = true;
  Recognition heard;    ///< Its times count from `begin`.
  std::string failure;  ///< In the last: what of the recording could not be read, if anything.
  bool is_unreadable = false;
  /// Set if the search's figures are to be written: the language to name should nothing be heard.
  std::optional<std::string> verbose_language;
  std::string path;              ///< The recording's file.
  std::optional<int> channel;    ///< From 0, if each channel is heard by itself.
  std::vector<Interval> speech;  ///< Where someone speaks. These three count from `begin` too.
  std::vector<Voiceprint> voiceprints;
  std::vector<Turn> turns;
};

}  // namespace zoo::asr
