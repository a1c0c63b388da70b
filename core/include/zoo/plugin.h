#pragma once

#include <memory>

#include "zoo/components.h"
#include "zoo/family.h"
#include "zoo/importer.h"
#include "zoo/loss.h"
#include "zoo/metric.h"
#include "zoo/stamp.h"

namespace zoo {

/// Receives what a plugin offers. If the plugin throws or repeats a name, none of it is kept.
class Registrar {
 public:
  virtual ~Registrar();

  virtual void add(std::unique_ptr<Family> family) = 0;
  virtual void add(Preset preset) = 0;
  virtual void add(MetricSpec metric) = 0;
  virtual void add(Loss loss) = 0;
  virtual void add(Importer importer) = 0;
  virtual void add(BackboneKind backbone) = 0;
  virtual void add(TokenizerKind tokenizer) = 0;
};

}  // namespace zoo

/// Stamps the library and opens its entry point:
///   ZOO_PLUGIN("tabular", "1.0", registrar) { registrar.add(...); }
// NOLINTBEGIN(bugprone-macro-parentheses): a character array cannot be initialised from ("text").
#define ZOO_PLUGIN(plugin_name, plugin_version, registrar)   \
  ZOO_STAMP(.name = plugin_name, .version = plugin_version); \
  extern "C" [[gnu::visibility("default")]] void zoo_plugin_register(zoo::Registrar&(registrar))
// NOLINTEND(bugprone-macro-parentheses)
