#pragma once

// How any family builds on a pretrained text encoder. It declares EncoderSettings, returns `encoder_assets`
// from Family::prepare, and calls `add_encoder` in its task. `trainer.init_from` may then name an encoder of
// Hugging Face's, or a model of any family that has one.

#include <memory>

#include "zoo/family.h"
#include "zoo/setting_group.h"

namespace torch::nn {
class Module;
}

namespace zoo {

class Backbone;  // See backbone.h. This header stays free of libtorch.
class ForeignModel;
class Tokenizer;

struct EncoderSettings {
  static constexpr const char* key = "encoder.train_embeddings";

  bool trains_embeddings = false;

  void declare(const SettingBinder& bind);
};

struct TextEncoder {
  static constexpr const char* config_file = "encoder.json";  ///< These two are its assets.
  static constexpr const char* tokenizer_file = "tokenizer.json";
  /// The Importer with this `model_type` gets the checkpoints that only a backbone claims.
  static constexpr const char* model_type = "encoder";

  std::shared_ptr<Backbone> backbone;
  std::shared_ptr<const Tokenizer> tokenizer;
};

/// Those of the encoder in `inherited`; an InputError if that has none. Without `trainer.init_from` they are
/// of a tiny untrained one that reads bytes, as `zoo check` needs it.
Assets encoder_assets(const Assets* inherited);

/// Registers the backbone in `network`, as "encoder".
TextEncoder add_encoder(torch::nn::Module& network, const Context& context, const Assets& assets);

/// For an Importer: keeps the weights for `add_encoder`, and returns the assets.
Assets import_encoder(ForeignModel& model);

}  // namespace zoo
