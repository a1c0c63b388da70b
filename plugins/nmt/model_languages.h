#pragma once

#include <string>

#include "plugins/nmt/documents/stored_pair.h"
#include "plugins/nmt/prefix.h"

namespace zoo::nmt {

/// From T5's "translate English to German:". Empty for another prefix.
LanguagePair languages_of_task(const std::string& prefix);

/// The BCP 47 tags of what a model reads and writes with these settings, as far as either says. Throws an
/// InputError if they disagree.
LanguagePair locales_of(const Prefixer::Model& model, const Settings& settings);

}  // namespace zoo::nmt
