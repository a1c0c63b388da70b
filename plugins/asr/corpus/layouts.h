#pragma once

#include <map>
#include <string_view>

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

/// Gives each whole recording that has no text that of NAME.txt, NAME.wav.txt or NAME.lab, or else replaces
/// it with the segments of a timed transcript, such as NAME.srt or NAME.en.vtt.
void add_transcripts_beside(Listing& listing);

/// Where the file's ending is in a list such as ".wav .flac ", in any letter case, or npos.
std::size_t place_of_ending(const std::filesystem::path& file, std::string_view endings);

/// Tools write paths from where they ran, which is the listing's folder or the working one.
std::filesystem::path find_recording(const std::filesystem::path& folder,
                                     const std::filesystem::path& written);

}  // namespace zoo::asr
