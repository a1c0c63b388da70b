#pragma once

#include <map>
#include <string>

#include "core/checkpoint/checkpoint.h"
#include "core/store/artifact.h"

namespace zoo {

/// The files that make a model whole elsewhere: a checkpoint's, without the state of its trainer.
struct Parcel {
  static constexpr std::size_t max_files = 500;

  struct Item {
    static Item of(const std::string& name, std::string_view text);

    /// Throws an InputError after the last piece if the file is damaged.
    void stream(const ByteSink& sink) const;
    Blob hash() const;

    FilePart file;
    Checksum checksum;
  };

  /// `more` joins the checkpoint's own files, or takes their place.
  explicit Parcel(const Checkpoint& model, std::map<std::string, Item> more = {});

  /// It reads every file.
  Artifact describe() const;

  std::map<std::string, Item> items;  ///< The manifest is among them.
};

}  // namespace zoo
