#include "core/recipe/recipe.h"

#include "core/io/files.h"
#include "core/metrics/built_in.h"
#include "core/text/tokenizer/pipeline.h"
#include "zoo/plugin.h"
#include "zoo/text.h"

namespace zoo {
namespace {

template <typename Item>
const Item& find_named(const std::vector<Item>& items, const std::string& name, const char* kind) {
  std::vector<std::string> names;
  for (const Item& item : items) {
    if (item.name == name) return item;
    names.push_back(item.name);
  }
  throw InputError(cat("no ", kind, " is named ", quote(name), '.', did_you_mean(name, names),
                       " Known: ", join(names), '.'));
}

}  // namespace

Registrar::~Registrar() = default;

const MetricSpec& Extensions::metric(const std::string& name) const {
  return find_named(metrics, name, "metric");
}

const Loss& Extensions::loss(const std::string& name) const {
  return find_named(losses, name, "loss");
}

const BackboneKind& Components::backbone(const std::string& name) const {
  return find_named(backbones, name, "backbone");
}

const TokenizerKind& Components::tokenizer(const std::string& name) const {
  return find_named(tokenizers, name, "tokenizer");
}

Extensions built_in_extensions() {
  Extensions extensions{classification_metrics(), built_in_losses()};
  for (const std::vector<MetricSpec>& more : {regression_metrics(), sequence_metrics()}) {
    extensions.metrics.insert(extensions.metrics.end(), more.begin(), more.end());
  }
  extensions.components.tokenizers.push_back(
      {"tokenizer.json", [](std::string_view file) { return std::make_shared<tokenizer::Pipeline>(file); }});
  return extensions;
}

Context Recipe::context() const {
  const bool names_loss = settings.declares("trainer.loss") && settings.has("trainer.loss");
  return {.settings = settings,
          .cache_dir = cache_dir_of(settings),
          .loss = names_loss ? with_parameter(&extensions->loss(settings.text("trainer.loss")), settings)
                             : nullptr,
          .components = &extensions->components};
}

}  // namespace zoo
