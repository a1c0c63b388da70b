#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/memory.h"

namespace zoo {

/// For a metric that keeps something of every row: growing a vector needs its old and its new block at once.
template <typename T>
void push_within_budget(std::vector<T>& values, const T& value) {
  if (values.size() == values.capacity() && values.size() >= 4096) require_memory(values.size() * sizeof(T));
  values.push_back(value);
}

/// Counts what such a metric keeps. It asks for room beyond that, since the next batch would otherwise be
/// blamed for the memory that is held here.
class KeptBytes {
 public:
  void require(std::size_t more) {
    _bytes += more;
    require_memory(more + std::min(_bytes / 2, most_room));
  }

 private:
  static constexpr std::size_t most_room = std::size_t{16} << 20U;

  std::size_t _bytes = 0;
};

/// Appends plain values to a metric's state, behind their count.
template <typename T>
void pack(std::string& state, std::span<const T> values) {
  const std::size_t count = values.size();
  state.append(reinterpret_cast<const char*>(&count), sizeof count);
  state.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

template <typename T>
std::string packed(std::span<const T> values) {
  std::string state;
  pack(state, values);
  return state;
}

/// Takes what one `pack` wrote off the front of `state`, and appends it to `values`.
template <typename T>
void unpack(std::string_view& state, std::vector<T>& values) {
  std::size_t count = 0;
  state.remove_prefix(state.copy(reinterpret_cast<char*>(&count), sizeof count));
  if (count > state.size() / sizeof(T)) throw std::runtime_error("a metric's state is cut short");
  values.resize(values.size() + count);
  state.remove_prefix(
      state.copy(reinterpret_cast<char*>(values.data() + values.size() - count), count * sizeof(T)));
}

template <typename T>
std::vector<T> unpacked(std::string_view state) {
  std::vector<T> values;
  unpack(state, values);
  return values;
}

}  // namespace zoo
