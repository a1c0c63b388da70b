#pragma once

#include <vector>

#include "zoo/dataset.h"

namespace zoo {

/// A run keeps the rule that it began with, or it would be validated on what it has been trained on.
enum class HoldoutRule : std::uint8_t {
  Format1 = 1,  ///< Blind to copies and classes, and groups that are few are split.
  Format2 = 2,
};

/// Whether any of them has a group other than its own.
bool has_groups(const Dataset& dataset, std::span<const ExampleId> examples);

std::vector<ExampleId> in_time_order(const Dataset& dataset, std::vector<ExampleId> examples);
/// The places at which a later time begins.
std::vector<std::size_t> time_changes(const Dataset& dataset, std::span<const ExampleId> in_order);

/// Copies may lie in different groups. Such an example is trained on anyway, by way of its copy.
void drop_copies_of(const Dataset& dataset, std::span<const ExampleId> train, std::vector<ExampleId>& valid);

/// Moves `count` examples, picked at random, out of `examples`. Both parts end up in order.
std::vector<ExampleId> draw_examples(std::vector<ExampleId>& examples, std::size_t count);

/// The same for about `count`, so that none of them gives away one that stays: groups and copies move whole,
/// and each class in its share. Of examples with times, the latest move.
std::vector<ExampleId> hold_out(const Dataset& dataset, std::vector<ExampleId>& examples, std::size_t count,
                                HoldoutRule rule);

}  // namespace zoo
