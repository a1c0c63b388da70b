#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace zoo {

class Backbone;  // See backbone.h. This header stays free of libtorch.
class ForeignModel;
class Tokenizer;

struct BackboneKind {
  std::string name;  ///< The `model_type` of Hugging Face's config.json.
  /// From the text of that file, with fresh weights.
  std::function<std::shared_ptr<Backbone>(std::string_view config)> create;
  /// Keeps the model's tensors as those of a backbone whose names start with `prefix`.
  std::function<void(ForeignModel& model, const std::string& prefix)> import_weights;
};

struct TokenizerKind {
  std::string name;  ///< The file that it reads. The host's own is "tokenizer.json".
  std::function<std::shared_ptr<const Tokenizer>(std::string_view bytes)> load;
};

/// The parts that plugins offer to every family.
struct Components {
  std::vector<BackboneKind> backbones;
  std::vector<TokenizerKind> tokenizers;

  /// These throw an InputError with suggestions.
  const BackboneKind& backbone(const std::string& name) const;
  const TokenizerKind& tokenizer(const std::string& name) const;
};

}  // namespace zoo
