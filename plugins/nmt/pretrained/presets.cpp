#include <algorithm>
#include <utility>

#include "plugins/nmt/pretrained/importers.h"
#include "plugins/nmt/pretrained/languages.h"
#include "plugins/nmt/settings.h"

namespace zoo::nmt {
namespace {

/// `own` with the recipe for fine-tuning of the preset named `relative`, where it has no value of its own.
Preset with_recipe_of(const char* relative, Preset own) {
  const std::vector<Preset> all = presets();
  const Preset& recipe = *std::ranges::find(all, relative, &Preset::name);
  own.values.insert(recipe.values.begin(), recipe.values.end());
  own.reduced = recipe.reduced;
  own.search = recipe.search;
  return own;
}

Preset like_t5(const char* source, Preset own) {
  own.values = {{"trainer.init_from", source}, {"model.gated", "true"}, {"model.activation", "tanh_gelu"}};
  own.licence = "apache-2.0";
  return with_recipe_of("nmt.t5_small", std::move(own));
}

Preset like_m2m100(const char* source, Preset own) {
  own.values = {{"trainer.init_from", source},
                {"model.norm", "pre"},
                {"model.activation", "relu"},
                {"model.positions", "fairseq"}};
  return with_recipe_of("nmt.opus_mt_en_de", std::move(own));
}

}  // namespace

std::vector<Preset> further_presets() {
  return {
      like_t5("hf:google/flan-t5-small@0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
              {.name = "nmt.flan_t5_small",
               .summary = "Pretrained: FLAN-T5 small, which follows instructions and translates a little",
               .languages = {"en", "de", "fr", "ro"},
               .download_bytes = 311'086'855}),
      like_t5("hf:google/flan-t5-base@7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
              {.name = "nmt.flan_t5_base",
               .summary = "Pretrained: FLAN-T5 base, which follows instructions and translates a little",
               .languages = {"en", "de", "fr", "ro"},
               .download_bytes = 994'000'000}),
      like_t5("hf:google/madlad400-3b-mt@fa184c675da0b5c9e1c8694fccd4e12e2d422094",
              {.name = "nmt.madlad_3b",
               .summary = "Pretrained: MADLAD-400, into over 400 languages (experimental)",
               .languages =
                   split("ar bg bn ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv ms nl no "
                         "pl pt ro ru sk sl sr sv sw ta te th tr uk ur vi zh",
                         ' '),
               .download_bytes = 11'800'000'000}),
      like_m2m100("hf:facebook/m2m100_418M@55c2e61bbf05dfb8d7abccdc3fae6fc8512fd636",
                  {.name = "nmt.m2m100_418m",
                   .summary = "Pretrained: M2M100, between any two of 100 languages (experimental)",
                   .languages = m2m100_languages(),
                   .licence = "mit",
                   .download_bytes = 1'940'000'000}),
      like_m2m100("hf:facebook/nllb-200-distilled-600M@f8d333a098d19b4fd9a8b18f94170487ad3f821d",
                  {.name = "nmt.nllb_600m",
                   .summary = "Pretrained: NLLB-200, between any two of 200 languages (experimental)",
                   .languages = nllb_languages(),
                   .licence = "cc-by-nc-4.0",
                   .download_bytes = 2'480'000'000}),
      with_recipe_of("nmt.opus_mt_en_de",
                     {.name = "nmt.bart_large_cnn",
                      .summary = "Pretrained: BART large, which summarises English news",
                      .values = {{"trainer.init_from",
                                  "hf:facebook/bart-large-cnn@37f520fa929c961707657b28798b30c003dd100b"},
                                 {"model.activation", "gelu"},
                                 {"model.positions", "learnt"},
                                 {"model.embedding_norm", "true"},
                                 {"data.max_source_length", "none"}},
                      .languages = {"en"},
                      .licence = "mit",
                      .download_bytes = 1'626'579'931}),
  };
}

}  // namespace zoo::nmt
