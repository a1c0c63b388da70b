#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "plugins/asr/output/recording.h"
#include "zoo/log.h"
#include "zoo/predictor.h"

namespace zoo::asr {

/// What all formats share: it gathers Transcripts into recordings, and reports those that fell short.
class TranscriptWriter : public ResultWriter {
 public:
  void write(const std::any& result) final;
  void finish() final;
  std::string describe(std::int64_t items) const final;

 protected:
  /// For a format whose file holds only one.
  void refuse_second_recording(const Destination& destination);

 private:
  /// The default keeps it for `end_recording`.
  virtual void add(PlacedPhrase phrase, const Transcript& part, WholeRecording& recording);
  virtual void end_recording(const WholeRecording& recording, const Transcript& last) = 0;
  /// After the last recording.
  virtual void end_output() {}

  WholeRecording _recording;
  std::string _why_no_second;
  std::int64_t _recordings = 0;
  std::int64_t _unreadable = 0;
  double _seconds = 0;
  std::set<std::string> _languages;
  std::vector<std::string> _failures;
  Tally _doubtful;
};

}  // namespace zoo::asr
