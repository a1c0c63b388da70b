#pragma once

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

#include "zoo/dataset.h"
#include "zoo/memory.h"
#include "zoo/random.h"

namespace zoo {

/// Examples that must stay together have the same lot.
struct Ticket {
  std::uint64_t lot;
  ExampleId example;
  std::uint32_t stratum = 0;
};

/// Sorted by lot.
template <typename Key>
std::vector<Ticket> issue_tickets(const Dataset& dataset, std::span<const ExampleId> examples,
                                  const Key& key) {
  require_memory(examples.size() * sizeof(Ticket));
  std::vector<Ticket> tickets;
  tickets.reserve(examples.size());
  for (const ExampleId example : examples) {
    tickets.push_back({Random({key(example)}).next(), example, dataset.stratum(example)});
  }
  std::ranges::sort(tickets, {}, [](const Ticket& ticket) { return std::tie(ticket.lot, ticket.example); });
  return tickets;
}

/// Calls `visit` with the tickets of each lot in turn.
template <typename Visit>
void for_each_lot(std::span<const Ticket> tickets, const Visit& visit) {
  while (!tickets.empty()) {
    std::size_t size = 1;
    while (size < tickets.size() && tickets[size].lot == tickets[0].lot) ++size;
    visit(tickets.first(size));
    tickets = tickets.subspan(size);
  }
}

inline std::size_t count_lots(std::span<const Ticket> tickets) {
  std::size_t lots = 0;
  for_each_lot(tickets, [&](std::span<const Ticket> /*lot*/) { ++lots; });
  return lots;
}

/// Copies share a lot.
inline std::vector<Ticket> tickets_by_content(const Dataset& dataset, std::span<const ExampleId> examples) {
  // With fewer different inputs, equal ones are the nature of the data and not copies.
  constexpr std::size_t least_distinct_inputs = 10;
  std::vector<Ticket> tickets =
      issue_tickets(dataset, examples, [&](ExampleId one) { return dataset.content(one); });
  if (const std::size_t lots = count_lots(tickets); lots < tickets.size() && lots < least_distinct_inputs) {
    return issue_tickets(dataset, examples, [](ExampleId one) { return one; });
  }
  return tickets;
}

}  // namespace zoo
