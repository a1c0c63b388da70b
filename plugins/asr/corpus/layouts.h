#pragma once

#include <map>

#include "plugins/asr/corpus.h"

namespace zoo::asr {

Listing list_folder(const InputFile& folder, Transcripts transcripts);
Listing list_kaldi(const std::filesystem::path& folder, Transcripts transcripts);

/// JSON Lines or a table, with a row for each utterance.
Listing list_rows(const InputFile& file);
/// Whether its first line names a column of recordings.
bool names_recordings(const InputFile& file);

using TextsById = std::map<std::string, std::string>;

/// Adds the lines of a file, which are each an id and the rest.
void read_by_id(const std::filesystem::path& file, TextsById& texts);

/// From NAME.txt, NAME.wav.txt or NAME.lab.
std::optional<std::string> transcript_beside(const std::filesystem::path& recording);

/// Tools write paths from where they ran, which is the listing's folder or the working one.
std::filesystem::path find_recording(const std::filesystem::path& folder,
                                     const std::filesystem::path& written);

}  // namespace zoo::asr
