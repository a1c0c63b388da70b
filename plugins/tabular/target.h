#pragma once

#include <optional>

#include "plugins/tabular/profile.h"
#include "plugins/tabular/schema.h"

namespace zoo::tabular {

/// What `data.task` and `trainer.loss` ask for, if they do. Throws an InputError if they disagree.
std::optional<bool> asked_for_classification(const Context& context);

/// As asked, or as inherited, or else: text and a few whole numbers are classes.
bool is_classification(const Context& context, const Profile& target, const Target* inherited);

/// Whether a label that is none of the `classes` stands for no label at all. Among words, None is a word, and
/// among codes such as EU, so is NA.
bool is_missing_label(std::string_view label, const std::vector<std::string>& classes,
                      const TableFormat& table);

/// These two also log the task. An inherited target is kept if it still fits, so that the output layer means
/// what it did.
Target fit_classes(const Settings& settings, const std::string& name, const Profile& profile,
                   const Counts& labels, const TableFormat& table, const Target* inherited);
Target fit_regression(const Column& column, const Profile& profile, const Target* inherited,
                      const Loss* loss);

}  // namespace zoo::tabular
