#pragma once

#include <functional>
#include <string>

#include "zoo/family.h"
#include "zoo/metric.h"
#include "zoo/records.h"

namespace zoo {

/// Takes the lines of each input by its name, and gives rows of the family's results. Any thread may call it.
/// It logs nothing, and counts in no account.
using OtherModel = std::function<records::Batch(const NamedTexts& lines)>;

/// For a model that works with another while it predicts: loads any MODEL of `family`, frozen, on the device
/// and in the precision that `own` has. `values` are its settings of Scope::Inference.
OtherModel open_other_model(const std::string& model, const std::string& family, const Settings& own,
                            const SettingValues& values);

}  // namespace zoo
