#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace zoo {

/// Says what became of an input: each of its rows, reads or seconds is either used or left out for a reason.
/// The host collects what is counted while it loads examples or predicts, for `--json` and the manifest.
/// Copies, and accounts of the same input and unit, share their counts. Any thread may count.
class Account {
 public:
  /// `unit` is a plural: "rows".
  Account(const std::string& input, const std::string& unit);

  void use(double amount = 1) const;
  /// `reason` is a short phrase without users' text: "missing label". It logs nothing; see Tally.
  void leave_out(std::string_view reason, double amount = 1) const;

  struct Counts;

 private:
  std::shared_ptr<Counts> _counts;
};

}  // namespace zoo
