#pragma once

#include <string>
#include <vector>

#include "core/store/name.h"
#include "core/store/parcel.h"

namespace zoo {

struct StoredModel {
  ModelName name;  ///< With its whole digest. It has no tag if that has moved on.
  Blob artifact;
};

/// The user's named models, as an OCI image layout: blobs by their hash, and an index of names. A blob
/// appears whole or not at all, and a name only after its blobs, so a kill at any moment leaves the store
/// sound.
class Store {
 public:
  /// $XDG_DATA_HOME/zoo/models
  static fs::path default_folder();

  /// It makes nothing until something is added.
  explicit Store(fs::path folder = default_folder()) : _folder(std::move(folder)) {}

  /// By name.
  std::vector<StoredModel> list() const;
  /// A digest counts before a tag, and finds each of the tags that it has.
  std::vector<StoredModel> find(const ModelName& name) const;
  /// Throws an InputError that says which names there are.
  StoredModel at(const ModelName& name) const;
  /// Whether some model has this name, under any tag.
  bool has_repository(const ModelName& name) const;

  /// Its files stay readable even if it is removed.
  Checkpoint open(const StoredModel& model) const;
  /// The text whose digest is the model's.
  std::string read_artifact(const StoredModel& model) const;

  /// Removes the names, and then every blob that no name needs. Returns the bytes that it freed.
  std::uint64_t remove(const std::vector<StoredModel>& models) const;

  /// Whether it is there, and sound.
  bool has(const Blob& blob) const;
  fs::path path_of(const Blob& blob) const;

 private:
  friend class StoreWriter;

  void write_index(std::vector<StoredModel> models) const;
  fs::path blobs_folder() const { return _folder / "blobs" / "sha256"; }
  fs::path incoming_folder() const { return _folder / "incoming"; }

  fs::path _folder;
};

/// Adds to a store. Several may at once, and `Store::remove` waits for them, since their blobs have no name
/// yet.
class StoreWriter {
 public:
  explicit StoreWriter(Store store);

  /// `artifact` describes the parcel.
  void add(const Parcel& parcel, const Artifact& artifact) const;

  /// Where a download gathers, so that a later one can go on from there.
  fs::path partial_path_of(const Blob& blob) const;

  /// Throws an InputError if the tag is another artefact's.
  void require_free(const ModelName& name, const Blob& artifact) const;
  /// From the artefact's text, once its files are there. A model that loses its only tag stays, under its
  /// digest.
  StoredModel name(ModelName name, std::string_view artifact, bool may_move) const;

  const Store& store() const { return _store; }

 private:
  Blob add(std::string_view bytes) const;

  Store _store;
  File _lock;
};

}  // namespace zoo
