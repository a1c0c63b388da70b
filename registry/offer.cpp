#include "registry/offer.h"

#include <algorithm>
#include <cctype>

#include "core/model/resolve.h"
#include "registry/library.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr const char* entry_point = "zoo_plugin_register";

}  // namespace

void require_name(const char* kind, const std::string& name) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-' || c == '+';
  };
  if (!name.empty() && std::ranges::all_of(name, is_allowed)) return;
  throw std::runtime_error(
      cat(quote(name), " cannot name a ", kind, ": use letters, digits, '_', '-', '+' and '.'"));
}

Offer::Offer(const std::filesystem::path& file, const PluginStamp& stamp) {
  auto* const enter = reinterpret_cast<void (*)(Registrar&)>(load_function(file, entry_point));
  if (enter == nullptr) {
    throw std::runtime_error(cat("it lacks the symbol ", entry_point, ". Use ZOO_PLUGIN"));
  }
  try {
    enter(*this);
  } catch (const std::exception& error) {
    throw std::runtime_error(cat("it threw while registering: ", error.what()));
  } catch (...) {
    throw std::runtime_error("it threw something that is not an exception while registering");
  }
  for (FamilyEntry& entry : families) {
    entry.plugin = stamp.name;
    entry.plugin_version = stamp.version;
  }
}

void Offer::add(std::unique_ptr<Family> family) {
  FamilySpec spec = family->spec();
  require_name("family", spec.name);
  if (spec.inputs.empty()) throw std::runtime_error(cat("the family ", spec.name, " declares no input"));
  resolve_preset(spec, {});  // Checks its declarations.
  families.push_back({std::move(family), std::move(spec)});
}

void Offer::add(Preset preset) {
  require_name("model", preset.name);
  presets.push_back(std::move(preset));
}

void Offer::add(MetricSpec metric) {
  require_name("metric", metric.name);
  if (!metric.create) throw std::runtime_error(cat("the metric ", metric.name, " has no create function"));
  extensions.metrics.push_back(std::move(metric));
}

void Offer::add(Loss loss) {
  require_name("loss", loss.name);
  if (loss.of_rows == nullptr) {
    throw std::runtime_error(cat("the loss ", loss.name, " has no of_rows function"));
  }
  extensions.losses.push_back(std::move(loss));
}

void Offer::add(Importer importer) {
  require_name("model_type", importer.model_type);
  if (!importer.convert) {
    throw std::runtime_error(cat("the importer of ", importer.model_type, " has no convert function"));
  }
  extensions.importers.push_back(std::move(importer));
}

void Offer::add(BackboneKind backbone) {
  require_name("backbone", backbone.name);
  if (!backbone.create || !backbone.import_weights) {
    throw std::runtime_error(cat("the backbone ", backbone.name, " lacks create or import_weights"));
  }
  extensions.components.backbones.push_back(std::move(backbone));
}

void Offer::add(TokenizerKind tokenizer) {
  require_name("tokenizer", tokenizer.name);
  if (!tokenizer.load) {
    throw std::runtime_error(cat("the tokenizer ", tokenizer.name, " has no load function"));
  }
  extensions.components.tokenizers.push_back(std::move(tokenizer));
}

std::vector<std::string> Offer::names() const {
  std::vector<std::string> names = names_of(extensions);
  for (const Preset& preset : presets) names.push_back("model " + preset.name);
  for (const FamilyEntry& entry : families) names.push_back("family " + entry.spec.name);
  return names;
}

std::vector<std::string> names_of(const Extensions& extensions) {
  std::vector<std::string> names;
  names.reserve(extensions.metrics.size() + extensions.losses.size());
  for (const MetricSpec& metric : extensions.metrics) names.push_back("metric " + metric.name);
  for (const Loss& loss : extensions.losses) names.push_back("loss " + loss.name);
  for (const Importer& importer : extensions.importers) names.push_back("importer " + importer.model_type);
  for (const BackboneKind& kind : extensions.components.backbones) names.push_back("backbone " + kind.name);
  for (const TokenizerKind& kind : extensions.components.tokenizers) {
    names.push_back("tokenizer " + kind.name);
  }
  return names;
}

std::string family_of(const std::string& model_name) {
  return model_name.substr(0, model_name.find('.'));
}

}  // namespace zoo
