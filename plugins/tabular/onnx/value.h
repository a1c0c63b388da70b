#pragma once

#include <cstdint>
#include <string>

namespace zoo::tabular::onnx {

class Graph;

/// With the numbers that ONNX gives them.
enum class Type : std::uint8_t { Float = 1, Int64 = 7, String = 8, Bool = 9, Double = 11 };

/// A tensor in a graph that is being built.
struct Value {
  Graph* graph = nullptr;
  std::string name;
  Type type = Type::Float;
};

}  // namespace zoo::tabular::onnx
