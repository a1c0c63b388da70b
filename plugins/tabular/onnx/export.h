#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "plugins/tabular/onnx/value.h"
#include "plugins/tabular/setup.h"

namespace zoo::tabular::onnx {

/// Where the user gave a setting that an ONNX file cannot follow; empty if there is none.
std::string find_idle_setting(const Settings& settings);

/// Writes the model from a table's columns to those of `zoo predict`. `estimate` adds what
/// TableTask::estimate computes.
void write_model(const Setup& setup, const std::function<Value(const Value& features)>& estimate,
                 const std::filesystem::path& output);

}  // namespace zoo::tabular::onnx
