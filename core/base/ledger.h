#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/base/json.h"

namespace zoo {

/// What an Account has counted.
struct Statement {
  std::string input;
  std::string role;  ///< "train", "valid" or "input"
  std::string unit;
  double used = 0;
  std::map<std::string, double, std::less<>> left_out;

  double read() const;
};

using Statements = std::vector<Statement>;

void to_json(Json& json, const Statement& statement);
void from_json(const Json& json, Statement& statement);

/// Collects what accounts count from its construction on.
class Ledger {
 public:
  Ledger();

  /// Of the accounts that have counted anything, in the order in which they were first opened.
  Statements statements(const std::string& role) const;

 private:
  Statements _at_start;
};

/// Counts once more what was counted when a cache was filled.
void count_again(const Statements& statements);

}  // namespace zoo
