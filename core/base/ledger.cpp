#include "core/base/ledger.h"

#include <atomic>
#include <cmath>
#include <mutex>

#include <algorithm>
#include "core/base/session.h"
#include "zoo/account.h"

namespace zoo {

struct Account::Counts {
  std::string input;
  std::string unit;
  std::atomic<double> used{0};
  std::mutex mutex;  // For `left_out`.
  std::map<std::string, double, std::less<>> left_out;
};

namespace {

/// Every account of a session. They only grow, so a ledger is a difference of two readings.
struct Book {
  std::mutex mutex;
  std::vector<std::shared_ptr<Account::Counts>> accounts;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<Account::Counts>> by_name;
};

Book& book() {
  return Session::current().local<Book>();
}

Statements read_book() {
  const std::scoped_lock lock(book().mutex);
  Statements all;
  for (const auto& counts : book().accounts) {
    const std::scoped_lock own_lock(counts->mutex);
    all.push_back(
        {.input = counts->input, .unit = counts->unit, .used = counts->used, .left_out = counts->left_out});
  }
  return all;
}

/// Sums of seconds carry rounding errors.
double to_thousandths(double amount) {
  return std::round(amount * 1000) / 1000;
}

Json amount_json(double amount) {
  amount = to_thousandths(amount);
  return amount == std::floor(amount) ? Json(static_cast<std::int64_t>(amount)) : Json(amount);
}

}  // namespace

Account::Account(const std::string& input, const std::string& unit) {
  const std::scoped_lock lock(book().mutex);
  std::shared_ptr<Counts>& counts = book().by_name[{input, unit}];
  if (counts == nullptr) {
    counts = book().accounts.emplace_back(std::make_shared<Counts>());
    counts->input = input;
    counts->unit = unit;
  }
  _counts = counts;
}

void Account::use(double amount) const {
  _counts->used.fetch_add(amount, std::memory_order_relaxed);
}

void Account::leave_out(std::string_view reason, double amount) const {
  const std::scoped_lock lock(_counts->mutex);
  _counts->left_out[std::string(reason)] += amount;
}

double Statement::read() const {
  double sum = used;
  for (const auto& [reason, amount] : left_out) sum += amount;
  return sum;
}

void to_json(Json& json, const Statement& statement) {
  json = {{"input", statement.input},
          {"role", statement.role},
          {"unit", statement.unit},
          {"read", amount_json(statement.read())},
          {"used", amount_json(statement.used)},
          {"left_out", Json::object()}};
  for (const auto& [reason, amount] : statement.left_out) json["left_out"][reason] = amount_json(amount);
}

void from_json(const Json& json, Statement& statement) {
  statement = {json.at("input"), json.at("role"), json.at("unit"), json.at("used")};
  for (const auto& [reason, amount] : json.at("left_out").items()) statement.left_out[reason] = amount;
}

Ledger::Ledger() : _at_start(read_book()) {}

Statements Ledger::statements(const std::string& role) const {
  Statements all = read_book();
  for (std::size_t i = 0; i < _at_start.size(); ++i) {
    all[i].used -= _at_start[i].used;
    for (const auto& [reason, amount] : _at_start[i].left_out) all[i].left_out[reason] -= amount;
  }
  for (Statement& statement : all) {
    statement.role = role;
    statement.used = to_thousandths(statement.used);
    for (auto& [reason, amount] : statement.left_out) amount = to_thousandths(amount);
    std::erase_if(statement.left_out, [](const auto& entry) { return entry.second == 0; });
  }
  const auto is_idle = [](const Statement& statement) { return statement.read() == 0; };
  // If nothing at all was counted, the accounts that were opened say so.
  if (std::ranges::all_of(all, is_idle)) return {all.begin() + std::ssize(_at_start), all.end()};
  std::erase_if(all, is_idle);
  return all;
}

void count_again(const Statements& statements) {
  for (const Statement& statement : statements) {
    const Account account(statement.input, statement.unit);
    account.use(statement.used);
    for (const auto& [reason, amount] : statement.left_out) account.leave_out(reason, amount);
  }
}

}  // namespace zoo
