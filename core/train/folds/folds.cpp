#include "core/train/folds/folds.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/train/lots.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {

Folds::Folds(const Subset& data, std::size_t count)
    : _data(data),
      _goes_forward(data.dataset->time(data.examples[0]).has_value()),
      _parts(data.dataset->size()),
      _held_out(count) {
  if (data.examples.size() < count + 2) {
    throw InputError(cat("trainer.folds: ", count_of(std::ssize(data.examples), "example"),
                         " cannot be divided into ", count, " folds."));
  }
  _goes_forward ? divide_by_time() : divide_by_lot();
  for (const ExampleId example : data.examples) {
    if (_parts[example] > 0) _held_out[_parts[example] - 1].push_back(example);
  }
  if (!_has_groups) return;
  for (std::size_t fold = 0; fold < count; ++fold) {
    drop_copies_of(*data.dataset, training(fold), _held_out[fold]);
  }
}

void Folds::divide_by_time() {
  const std::vector<ExampleId> order = in_time_order(*_data.dataset, _data.examples);
  const std::vector<std::size_t> changes = time_changes(*_data.dataset, order);
  if (changes.size() < count()) {
    throw InputError(cat("trainer.folds: the examples have only ",
                         count_of(std::ssize(changes) + 1, "different time"), ", and ", count(),
                         " folds forward in time need ", count() + 1, '.'));
  }
  auto next = changes.begin();
  for (std::size_t part = 1; part <= count(); ++part) {
    // Each later fold must be left a time of its own.
    const auto latest = changes.end() - static_cast<std::ptrdiff_t>(count() - part + 1);
    next = std::lower_bound(next, latest, order.size() * part / (count() + 1));
    for (const ExampleId example : std::span(order).subspan(*next++)) _parts[example] = part;
  }
}

void Folds::divide_by_lot() {
  const Dataset& dataset = *_data.dataset;
  std::vector<Ticket> tickets;
  if (has_groups(dataset, _data.examples)) {
    tickets =
        issue_tickets(dataset, _data.examples, [&](ExampleId example) { return dataset.group(example); });
  }
  _has_groups = count_lots(tickets) > 1;
  if (!_has_groups) tickets = tickets_by_content(dataset, _data.examples);
  std::vector<std::span<const Ticket>> lots;
  for_each_lot(tickets, [&](std::span<const Ticket> lot) { lots.push_back(lot); });
  if (lots.size() < count()) {
    throw InputError(cat("trainer.folds: there are only ",
                         count_of(std::ssize(lots), _has_groups ? "group" : "different example"), " for ",
                         count(), " folds. Ask for fewer."));
  }

  // The largest first, each to the fold that has least of its classes.
  std::ranges::stable_sort(lots, std::greater(), &std::span<const Ticket>::size);
  std::map<std::uint32_t, std::vector<std::size_t>> by_class;
  std::vector<std::size_t> sizes(count());
  std::vector<std::tuple<bool, std::size_t, std::size_t>> loads(count());
  for (std::size_t left = lots.size(); const std::span<const Ticket> lot : lots) {
    const bool fills_empty = left-- <= count();
    for (std::size_t fold = 0; fold < count(); ++fold) {
      loads[fold] = {fills_empty && sizes[fold] > 0, 0, sizes[fold]};
    }
    for (const Ticket& ticket : lot) {
      const auto& counts = by_class.try_emplace(ticket.stratum, count()).first->second;
      for (std::size_t fold = 0; fold < count(); ++fold) std::get<1>(loads[fold]) += counts[fold];
    }
    const std::size_t fold = std::ranges::min_element(loads) - loads.begin();
    sizes[fold] += lot.size();
    for (const Ticket& ticket : lot) {
      ++by_class[ticket.stratum][fold];
      _parts[ticket.example] = fold + 1;
    }
  }
  _has_classes = by_class.size() > 1;
}

std::vector<ExampleId> Folds::training(std::size_t fold) const {
  require_memory(_data.examples.size() * sizeof(ExampleId));
  std::vector<ExampleId> examples = _data.examples;
  std::erase_if(examples, [&](ExampleId example) {
    return _goes_forward ? _parts[example] > fold : _parts[example] == fold + 1;
  });
  return examples;
}

std::string Folds::describe() const {
  if (_goes_forward) return cat(count(), " folds, forward in time");
  return cat(count(), _has_classes ? " stratified" : "", " folds", _has_groups ? ", by group" : "");
}

}  // namespace zoo
