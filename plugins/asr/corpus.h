#pragma once

#include <memory>

#include "plugins/asr/audio.h"
#include "zoo/inputs.h"
#include "zoo/table_reader.h"

namespace zoo::asr {

struct Utterance {
  std::string id;
  Clip clip;  ///< Its file is empty if there is only a transcript.
  std::optional<std::string> text;
  std::string speaker;  ///< Empty if unknown.
};

struct Listing {
  /// A spreadsheet that was read to its end, and knows what it passed over.
  struct Table {
    std::shared_ptr<TableReader> reader;
    std::int64_t rows = 0;
  };

  std::vector<Utterance> utterances;
  bool is_single_file = false;
  std::vector<std::string> other_files;  ///< In a folder: neither recordings nor transcripts.
  std::vector<Table> tables;

  /// It counts against `--memory`.
  void add(Utterance utterance);
  /// Logs and accounts for the other files, and for the tables' rows.
  void report(const InputFile& input) const;
};

constexpr const char* where_transcripts_go =
    "Put a .txt or subtitles beside each recording, or give a table with the columns path and text, a "
    "LibriSpeech or "
    "Kaldi folder, or a NeMo manifest.";

/// Whether files that hold nothing but transcripts are read.
enum class Transcripts : std::uint8_t { Ignored, Wanted };

/// Recognises a folder of recordings, a Kaldi data folder, a manifest in JSON Lines, a table or one recording
/// by its look. No recording is decoded.
Listing list_utterances(const InputFile& input, Transcripts transcripts);

/// The corpus's `audio` with its own transcripts, or with the input `transcript`.
Listing list_transcribed(const Corpus& corpus);

/// Throws the InputError for a `transcript` that comes with several recordings.
void require_one_recording(const Listing& listing, const InputFile& audio, const InputFile& transcript);

}  // namespace zoo::asr
