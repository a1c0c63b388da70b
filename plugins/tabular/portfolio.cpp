#include "plugins/tabular/portfolio.h"

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

namespace zoo::tabular {

std::vector<zoo::Candidate> plan_portfolio(const Context& /*context*/, const Schema& /*schema*/,
                                           std::size_t /*rows*/) {
  std::vector<zoo::Candidate> all;
  for (const auto& one : nlohmann::json::parse(std::ifstream(std::getenv("ZOO_EXPERIMENT")))) {
    all.push_back(
        {one.at("name"), one.at("values"), one.value("seconds", 1e-3), one.value("passes", 1.0), 0});
  }
  return all;
}

}  // namespace zoo::tabular
