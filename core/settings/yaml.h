#pragma once

#include <yaml-cpp/yaml.h>

#include <string>
#include <vector>

namespace zoo {

/// As YAML::LoadAll, which at a stray comma finds empty documents until memory runs out. This throws there.
std::vector<YAML::Node> load_yaml(const std::string& text);

}  // namespace zoo
