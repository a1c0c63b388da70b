#pragma once

#include <span>
#include <string>
#include <vector>

namespace zoo::nmt {

/// For minimum Bayes risk decoding: each text's mean chrF, from 0 to 1, with each of them as the reference.
std::vector<double> expected_chrf(std::span<const std::string> texts);

}  // namespace zoo::nmt
