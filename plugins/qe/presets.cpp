#include "plugins/qe/presets.h"

#include <utility>

#include "plugins/qe/settings.h"
#include "zoo/text.h"

namespace zoo::qe {
namespace {

struct HubEncoder {
  const char* source;
  const char* languages;
  const char* licence;
  std::uint64_t bytes;
};

constexpr HubEncoder mini_lm{
    "hf:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb "
    "nl pl pt ro ru sk sl sq sr sv th tr uk ur vi zh",
    "apache-2.0", 479'724'235};

constexpr HubEncoder xlm_r{
    "hf:FacebookAI/xlm-roberta-base@e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "af am ar as az be bg bn br bs ca cs cy da de el en eo es et eu fa fi fr fy ga gd gl gu ha he hi hr hu "
    "hy id is it ja jv ka kk km kn ko ku ky la lo lt lv mg mk ml mn mr ms my ne nl no om or pa pl ps pt ro "
    "ru sa sd si sk sl so sq sr su sv sw ta te th tl tr ug uk ur uz vi xh yi zh",
    "mit", 1'124'664'985};

SettingValues expert_values() {
  return {{"model.role", "expert"},           {"data.holdout", "0.03"},     {"trainer.batch_tokens", "1200"},
          {"trainer.max_epochs", "30"},       {"optimizer.lr", "0.003"},    {"optimizer.beta2", "0.98"},
          {"optimizer.weight_decay", "0.05"}, {"optimizer.clip_norm", "1"}, {"optimizer.warmup_steps", "100"},
          {"optimizer.schedule", "linear"},   {"optimizer.hold", "0.4"}};
}

Preset on_encoder(const char* name, const char* summary, const HubEncoder& encoder, SettingValues values) {
  values.insert({{"trainer.init_from", encoder.source},
                 {"data.holdout", "0.05"},
                 {"trainer.batch_tokens", "600"},
                 {"optimizer.weight_decay", "0.1"},
                 {"optimizer.clip_norm", "1"},
                 {"optimizer.schedule", "linear"},
                 {"optimizer.warmup_steps", "50"}});
  return {.name = name,
          .summary = summary,
          .values = std::move(values),
          .reduced = {{"trainer.init_from", "none"},
                      {"encoder.train_embeddings", "true"},
                      {"data.spoil", "0"},
                      {"model.width", "24"},
                      {"trainer.batch_tokens", "100"},
                      {"optimizer.lr", "0.002"}},
          .search = {{"optimizer.lr.log", "0.00001,0.0002"}},
          .languages = split(encoder.languages, ' '),
          .licence = encoder.licence,
          .download_bytes = encoder.bytes};
}

Preset similarity() {
  return on_encoder("qe.similarity",
                    "Pretrained: scores, flags and filters translations by their meaning, without labels",
                    mini_lm,
                    {{"model.role", "similarity"},
                     {"data.spoil", "0.25"},
                     {"trainer.max_epochs", "1"},
                     {"optimizer.lr", "0.00002"}});
}

/// `rate` is the encoder's.
Preset pretrained(const char* name, const char* summary, const HubEncoder& encoder, const char* rate) {
  Preset recipe = on_encoder(name, summary, encoder,
                             {{"model.role", "pretrained"},
                              {"model.expert", "none"},
                              {"text.spans", "true"},
                              {"trainer.max_epochs", "4"},
                              {"trainer.ema", "0.995"},
                              {"optimizer.lr", rate},
                              {"optimizer.lr_groups", "estimator=0.002"},
                              {"optimizer.hold", "0.3"}});
  recipe.download_bytes = 0;  // No download makes it predict.
  return recipe;
}

}  // namespace

std::vector<Preset> presets() {
  const SettingValues small{{"expert.width", "32"},
                            {"expert.feed_forward", "32"},
                            {"expert.layers", "1"},
                            {"model.width", "24"},
                            {"trainer.batch_tokens", "200"}};
  return {{.name = "qe.estimator",
           .summary = "Quality estimation: scores translations and tags their errors, without a reference",
           .values = {{"data.holdout", "0.05"},
                      {"text.spans", "true"},
                      {"trainer.batch_tokens", "1000"},
                      {"trainer.max_epochs", "5"},
                      {"trainer.ema", "0.995"},
                      {"optimizer.lr", "0.002"},
                      {"optimizer.weight_decay", "0.1"},
                      {"optimizer.clip_norm", "1"},
                      {"optimizer.schedule", "linear"},
                      {"optimizer.hold", "0.3"}},
           .reduced = small,
           .search = {{"optimizer.lr.log", "0.0005,0.005"},
                      {"optimizer.weight_decay.log", "0.01,0.3"},
                      {"model.dropout.uniform", "0.1,0.5"}}},
          {.name = "qe.expert",
           .summary = "QEBrain's bilingual expert, which learns from parallel text for qe.estimator",
           .values = expert_values(),
           .reduced = small,
           .search = {{"optimizer.lr.log", "0.001,0.008"}, {"expert.dropout.uniform", "0,0.3"}}},
          similarity(),
          pretrained("qe.pretrained",
                     "Fine-tunes a small multilingual encoder to score translations and tag their errors",
                     mini_lm, "0.0001"),
          pretrained("qe.pretrained_xlmr", "The same on XLM-R base, which is for a GPU", xlm_r, "0.00003")};
}

std::optional<FirstStage> expert_stage(const Settings& settings) {
  const auto model = read_settings<ModelSettings>(settings);
  if (model.is_expert() || model.expert_use == ExpertUse::None) return std::nullopt;
  FirstStage stage{"qe.expert", expert_values(), model.expert.time_share};
  stage.values["trainer.max_epochs"] = std::to_string(model.expert.epochs);
  return stage;
}

}  // namespace zoo::qe
