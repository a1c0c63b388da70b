#pragma once

#include <string>
#include <vector>

#include "core/train/data.h"

namespace zoo {

/// A division of the examples for cross-validation. Groups and copies stay whole, and each fold has its share
/// of each class. If the examples have times, each fold is trained on those before it. No seed changes it.
class Folds {
 public:
  /// Throws an InputError if the examples cannot be divided so. It refers to `data`.
  Folds(const Subset& data, std::size_t count);

  std::size_t count() const { return _held_out.size(); }
  bool goes_forward() const { return _goes_forward; }
  /// "5 folds, by group"
  std::string describe() const;

  /// Both are in order.
  std::vector<ExampleId> training(std::size_t fold) const;
  const std::vector<ExampleId>& held_out(std::size_t fold) const { return _held_out[fold]; }

 private:
  void divide_by_time();
  void divide_by_lot();

  const Subset& _data;
  bool _goes_forward;
  bool _has_groups = false;
  bool _has_classes = false;
  std::vector<std::uint16_t> _parts;  // Of each example of the dataset, from 1. The earliest in time are 0.
  std::vector<std::vector<ExampleId>> _held_out;
};

}  // namespace zoo
