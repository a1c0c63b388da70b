#include "zoo/text_encoder.h"

#include <nlohmann/json.hpp>

#include "zoo/backbone.h"
#include "zoo/components.h"
#include "zoo/importer.h"
#include "zoo/log.h"
#include "zoo/tokenizer.h"
#include "zoo/unicode.h"

namespace zoo {
namespace {

constexpr const char* tiny_encoder_config = R"({"model_type": "bert", "vocab_size": 258, "type_vocab_size": 1,
"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 1,
"max_position_embeddings": 512})";

/// Byte-level BPE without merges. Its file spells a byte that does not print as a letter from U+0100 on.
std::string tokenizer_of_bytes() {
  nlohmann::json file = nlohmann::json::parse(R"({"added_tokens": [], "normalizer": null,
    "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true},
    "post_processor": {"type": "BertProcessing", "cls": ["<s>", 256], "sep": ["</s>", 257]},
    "decoder": {"type": "ByteLevel"},
    "model": {"type": "BPE", "vocab": {"<s>": 256, "</s>": 257}, "merges": []}})");
  for (char32_t byte = 0, stand_in = 0x100; byte < 0x100; ++byte) {
    const bool prints = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    file["model"]["vocab"][to_utf8(std::u32string(1, prints ? byte : stand_in++))] = static_cast<int>(byte);
  }
  return file.dump();
}

const BackboneKind& backbone_of(const Components& components, const std::string& config) {
  return components.backbone(nlohmann::json::parse(config).at("model_type"));
}

}  // namespace

void EncoderSettings::declare(const SettingBinder& bind) {
  bind(trains_embeddings,
       Setting::boolean(key, false,
                        "Also train the encoder's table of tokens, which may be most of its weights.")
           .in(Scope::Run));
}

Assets encoder_assets(const Assets* inherited) {
  if (inherited == nullptr) {
    warn("without trainer.init_from, the encoder is a tiny one that knows no language.");
    return {{TextEncoder::config_file, tiny_encoder_config},
            {TextEncoder::tokenizer_file, tokenizer_of_bytes()}};
  }
  if (!inherited->contains(TextEncoder::config_file)) {
    throw InputError(
        "trainer.init_from: that model has no pretrained encoder. Name one, such as "
        "hf:FacebookAI/xlm-roberta-base.");
  }
  return {*inherited->find(TextEncoder::config_file), *inherited->find(TextEncoder::tokenizer_file)};
}

TextEncoder add_encoder(torch::nn::Module& network, const Context& context, const Assets& assets) {
  const std::string& config = assets.at(TextEncoder::config_file);
  const TokenizerKind& reader = context.components->tokenizer(TextEncoder::tokenizer_file);
  TextEncoder encoder{
      network.register_module("encoder", backbone_of(*context.components, config).create(config)),
      reader.load(assets.at(TextEncoder::tokenizer_file))};
  if (read_settings<EncoderSettings>(context.settings).trains_embeddings) {
    for (const at::Tensor& weight : encoder.backbone->parameters()) weight.set_requires_grad(true);
  }
  return encoder;
}

Assets import_encoder(ForeignModel& model) {
  const std::string config = model.file("config.json");
  const BackboneKind& kind = backbone_of(model.components(), config);
  const std::optional<std::string> tokenizer = model.find_file(TextEncoder::tokenizer_file);
  if (!tokenizer) {
    throw InputError(
        "it has no tokenizer.json. In transformers, "
        "AutoTokenizer.from_pretrained(MODEL).save_pretrained(FOLDER) "
        "writes one.");
  }
  const std::int64_t tokens =
      model.components().tokenizer(TextEncoder::tokenizer_file).load(*tokenizer)->size();
  if (const std::int64_t rows = nlohmann::json::parse(config).value("vocab_size", tokens); rows < tokens) {
    throw InputError(cat("its tokenizer.json has ", count_of(tokens, "token"), ", and its network only ",
                         with_commas(rows), '.'));
  }
  kind.import_weights(model, "encoder.");
  return {{TextEncoder::config_file, config}, {TextEncoder::tokenizer_file, *tokenizer}};
}

}  // namespace zoo
