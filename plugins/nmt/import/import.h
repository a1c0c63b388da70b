#pragma once

#include <optional>
#include <string>

#include "zoo/foreign_settings.h"

namespace zoo::nmt {

/// Each does nothing, and returns false, unless it finds that tool's keys.
bool import_opennmt(ForeignSettings& settings);
bool import_wizard(ForeignSettings& settings);
/// For running a model: only `model_dir` and the keys of decoding count.
bool import_opennmt_inference(ForeignSettings& settings);

/// An OpenNMT-tf configuration, which nmt-wizard nests inside its own.
struct OpenNmtConfig {
  ForeignSettings& settings;
  std::string blocks;  ///< What stands before "params" and "train": nothing, or "options.config.".
  std::optional<Assignment> auto_config;  ///< If it is on.
};

/// Imports `model_type` and `auto_config`, which follow the prefix `options`, and the blocks params, train,
/// eval and infer, which follow `blocks`.
void import_model_and_blocks(ForeignSettings& settings, const std::string& options,
                             const std::string& blocks);

/// The optimiser, the schedule and the batches.
void import_training(const OpenNmtConfig& config);

/// One side's vocabulary, with the section that holds its OpenNMT Tokenizer options.
void import_vocabulary(ForeignSettings& settings, const std::string& side,
                       const std::optional<Assignment>& vocabulary, const std::string& tokenization);

/// For a key without a counterpart, of which only one value changes nothing.
void refuse_unless(ForeignSettings& settings, const std::string& key, const std::string& neutral,
                   const std::string& reason);

}  // namespace zoo::nmt
