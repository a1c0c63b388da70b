#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "plugins/nmt/prefix.h"
#include "zoo/route.h"
#include "zoo/settings.h"

namespace zoo::nmt {

/// What a model translates between. A code is a language's shortest, with its script if that is not the usual
/// one: "de", "zh-Hant".
class Languages {
 public:
  struct Direction {
    std::string source;
    Fields settings;  ///< They make the model translate that way.
  };

  Languages(const Prefixer::Model& model, const Settings& settings);

  /// Takes any BCP 47 tags, and "auto" for a source that need not be told. Throws an InputError that lists
  /// what there is.
  Direction find(const std::string& source, const std::string& target) const;

  /// Each language, with those that it is translated into.
  std::map<std::string, std::set<std::string>> targets() const;

 private:
  /// Any of the sources goes with any of the targets.
  struct Offer {
    std::map<std::string, Fields> sources;
    std::map<std::string, Fields> targets;
  };

  void offer_tokens(const Conventions& conventions);
  void offer_task(const std::string& prefix);

  std::vector<Offer> _offers;
  bool _takes_any_source = false;
};

}  // namespace zoo::nmt
