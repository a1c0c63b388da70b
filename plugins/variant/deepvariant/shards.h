#pragma once

#include "plugins/variant/deepvariant/messages.h"
#include "zoo/account.h"
#include "zoo/tfrecord.h"

namespace zoo::variant {

/// TFRecord files of DeepVariant's, named by a dataset_config.pbtxt, a file, a pattern, or NAME@COUNT.
struct Shards {
  explicit Shards(const InputFile& input);

  /// From the example_info.json beside them, or else from the first image. Nothing if there is neither.
  std::optional<ImageFormat> format() const;

  std::string name;
  std::vector<std::filesystem::path> files;
  std::optional<std::int64_t> stated_count;  ///< What a dataset_config.pbtxt says.
};

/// Reads every shard in turn. Images must have the model's format, and come as the example's pileup.
class ShardReader {
 public:
  ShardReader(Shards shards, ImageFormat format);

  std::optional<Record> next();
  std::string locate() const { return _reader->locate(); }

 private:
  Shards _shards;
  ImageFormat _format;
  Account _account;
  std::size_t _next_file = 0;
  std::unique_ptr<TfRecordReader> _reader;
  std::int64_t _count = 0;
};

/// Writes the samples' examples to a file or to NAME@COUNT, with the files that describe them.
void export_shards(const Settings& settings, const Inputs& inputs, const std::filesystem::path& output);

}  // namespace zoo::variant
