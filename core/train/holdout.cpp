#include "core/train/holdout.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "core/train/lots.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/random.h"

namespace zoo {
namespace {

void take(std::span<const Ticket> lot, std::vector<ExampleId>& drawn) {
  for (const Ticket& ticket : lot) drawn.push_back(ticket.example);
}

std::vector<ExampleId> move_out(std::vector<ExampleId>& examples, std::vector<ExampleId> drawn) {
  std::ranges::sort(drawn);
  std::erase_if(examples, [&](ExampleId example) { return std::ranges::binary_search(drawn, example); });
  return drawn;
}

/// The first groups by lot, or nothing if the last of them is so large that it would be far too many.
std::vector<ExampleId> first_groups(std::span<const Ticket> tickets, std::size_t count) {
  const std::size_t size =
      std::ranges::upper_bound(tickets, tickets[count - 1].lot, {}, &Ticket::lot) - tickets.begin();
  std::vector<ExampleId> drawn;
  if (size <= std::max(2 * count, tickets.size() / 3) && size + 2 <= tickets.size()) {
    take(tickets.first(size), drawn);
  }
  return drawn;
}

/// Of two groups or more, those that come nearest to `count`: small ones, or else the smallest.
std::vector<ExampleId> small_groups(std::span<const Ticket> tickets, std::size_t count) {
  const std::size_t most = std::min(2 * count, tickets.size() / 2);
  std::vector<ExampleId> drawn;
  std::span<const Ticket> smallest = tickets;
  for_each_lot(tickets, [&](std::span<const Ticket> group) {
    if (drawn.size() < count && drawn.size() + group.size() <= most) take(group, drawn);
    if (group.size() < smallest.size()) smallest = group;
  });
  if (drawn.empty()) take(smallest, drawn);
  return drawn;
}

/// Adds a group for each class that the drawn ones lack, if training can spare it.
void cover_classes(std::span<const Ticket> tickets, std::vector<ExampleId>& drawn) {
  std::ranges::sort(drawn);
  const std::vector<ExampleId> first = drawn;
  const auto is_drawn = [&](const Ticket& ticket) {
    return std::ranges::binary_search(first, ticket.example);
  };
  std::set<std::uint32_t> covered;
  std::map<std::uint32_t, std::size_t> trained;
  for (const Ticket& ticket : tickets) {
    if (is_drawn(ticket)) {
      covered.insert(ticket.stratum);
    } else {
      ++trained[ticket.stratum];
    }
  }
  const std::size_t most = std::min(3 * first.size(), tickets.size() / 3);
  for_each_lot(tickets, [&](std::span<const Ticket> group) {
    const auto is_new = [&](const Ticket& ticket) { return !covered.contains(ticket.stratum); };
    if (drawn.size() + group.size() > most || std::ranges::none_of(group, is_new)) return;
    std::map<std::uint32_t, std::size_t> own;
    for (const Ticket& ticket : group) ++own[ticket.stratum];
    if (std::ranges::any_of(own, [&](const auto& one) { return 2 * one.second > trained[one.first]; })) {
      return;
    }
    for (const auto& [stratum, size] : own) {
      covered.insert(stratum);
      trained[stratum] -= size;
    }
    take(group, drawn);
  });
  if (covered.size() == 1 && trained.size() > 1) {
    throw InputError(
        "the groups that can be held out have only one class, so no score would mean anything. "
        "Raise data.holdout, or give --data.valid.");
  }
}

struct Stratum {
  std::size_t size = 0;
  std::size_t wanted = 0;
  std::size_t drawn = 0;
};

/// Copies with different labels count for the class of the first.
std::map<std::uint32_t, Stratum> share_out(std::span<const Ticket> tickets, std::size_t count) {
  std::map<std::uint32_t, Stratum> strata;
  for_each_lot(tickets, [&](std::span<const Ticket> lot) { strata[lot[0].stratum].size += lot.size(); });
  const double share = static_cast<double>(count) / static_cast<double>(tickets.size());
  const auto rounded = [&](std::size_t size) { return std::llround(share * static_cast<double>(size)); };
  std::size_t before = 0;
  for (auto& [id, stratum] : strata) {
    stratum.wanted = rounded(before + stratum.size) - rounded(before);
    if (2 * strata.size() <= count) stratum.wanted = std::max<std::size_t>(stratum.wanted, 1);
    before += stratum.size;
  }
  return strata;
}

std::vector<ExampleId> hold_out_by_class(const Dataset& dataset, std::vector<ExampleId>& examples,
                                         std::size_t count) {
  const std::vector<Ticket> tickets = tickets_by_content(dataset, examples);
  const std::size_t copies = tickets.size() - count_lots(tickets);
  std::map<std::uint32_t, Stratum> strata = share_out(tickets, count);
  if (copies == 0 && strata.size() == 1) return draw_examples(examples, count);
  if (copies > 0) {
    inform(count_of(static_cast<std::int64_t>(copies), "example repeats", "examples repeat"),
           " the inputs of another. Copies stay on one side of the holdout.");
  }

  std::vector<ExampleId> drawn;
  for_each_lot(tickets, [&](std::span<const Ticket> lot) {
    Stratum& stratum = strata[lot[0].stratum];
    // Training keeps at least half of a class, unless more is asked for.
    const std::size_t most =
        stratum.drawn == 0 ? std::max(stratum.size / 2, stratum.wanted) : stratum.wanted + (lot.size() / 2);
    const std::size_t after = stratum.drawn + lot.size();
    if (stratum.drawn >= stratum.wanted || after > most || after == stratum.size) return;
    stratum.drawn = after;
    take(lot, drawn);
  });
  return move_out(examples, drawn.empty() ? small_groups(tickets, count) : std::move(drawn));
}

std::vector<ExampleId> hold_out_latest(const Dataset& dataset, std::vector<ExampleId>& examples,
                                       std::size_t count) {
  const std::vector<ExampleId> order = in_time_order(dataset, examples);
  const std::vector<std::size_t> changes = time_changes(dataset, order);
  if (changes.empty()) {
    throw InputError("all the examples are of one time, so no later ones can be held out.");
  }
  const std::size_t first = *std::lower_bound(changes.begin(), changes.end() - 1, order.size() - count);
  inform("The latest examples are held out.");
  return move_out(examples, {order.begin() + static_cast<std::ptrdiff_t>(first), order.end()});
}

}  // namespace

void drop_copies_of(const Dataset& dataset, std::span<const ExampleId> train, std::vector<ExampleId>& valid) {
  require_memory(train.size() * sizeof(std::uint64_t));
  std::vector<std::uint64_t> known;
  known.reserve(train.size());
  for (const ExampleId example : train) known.push_back(dataset.content(example));
  std::ranges::sort(known);
  std::vector<ExampleId> unseen = valid;
  const std::size_t copies = std::erase_if(
      unseen, [&](ExampleId example) { return std::ranges::binary_search(known, dataset.content(example)); });
  if (copies == 0) return;
  if (unseen.empty()) {
    throw InputError(
        "every example of the held-out groups has a copy in another group, so nothing is left to "
        "validate on. Remove the copies, or give --data.valid.");
  }
  inform("Not scored, for having a copy in training: ",
         count_of(static_cast<std::int64_t>(copies), "held-out example"), '.');
  valid = std::move(unseen);
}

std::vector<ExampleId> in_time_order(const Dataset& dataset, std::vector<ExampleId> examples) {
  std::ranges::stable_sort(examples, {}, [&](ExampleId example) { return dataset.time(example); });
  return examples;
}

std::vector<std::size_t> time_changes(const Dataset& dataset, std::span<const ExampleId> in_order) {
  std::vector<std::size_t> changes;
  for (std::size_t place = 1; place < in_order.size(); ++place) {
    if (dataset.time(in_order[place]) != dataset.time(in_order[place - 1])) changes.push_back(place);
  }
  return changes;
}

bool has_groups(const Dataset& dataset, std::span<const ExampleId> examples) {
  return std::ranges::any_of(examples, [&](ExampleId example) { return dataset.group(example) != example; });
}

std::vector<ExampleId> draw_examples(std::vector<ExampleId>& examples, std::size_t count) {
  Random({examples.size()}).shuffle(std::span(examples));
  std::vector<ExampleId> drawn(examples.end() - static_cast<std::ptrdiff_t>(count), examples.end());
  examples.resize(examples.size() - count);
  std::ranges::sort(examples);
  std::ranges::sort(drawn);
  return drawn;
}

std::vector<ExampleId> hold_out(const Dataset& dataset, std::vector<ExampleId>& examples, std::size_t count,
                                HoldoutRule rule) {
  if (dataset.time(examples[0])) return hold_out_latest(dataset, examples, count);
  std::vector<Ticket> groups;
  if (has_groups(dataset, examples)) {
    groups = issue_tickets(dataset, examples, [&](ExampleId example) { return dataset.group(example); });
  }
  std::vector<ExampleId> drawn = groups.empty() ? std::vector<ExampleId>() : first_groups(groups, count);
  if (rule == HoldoutRule::Format1) {
    return drawn.empty() ? draw_examples(examples, count) : move_out(examples, std::move(drawn));
  }

  if (count_lots(groups) < 2) {
    if (!groups.empty()) {
      inform("All the examples are of one group, so the scores say nothing of other groups.");
    }
    return hold_out_by_class(dataset, examples, count);
  }
  if (drawn.empty()) drawn = small_groups(groups, count);
  cover_classes(groups, drawn);
  drawn = move_out(examples, std::move(drawn));
  drop_copies_of(dataset, examples, drawn);
  return drawn;
}

}  // namespace zoo
