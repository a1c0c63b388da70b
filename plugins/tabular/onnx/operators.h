#pragma once

#include <variant>
#include <vector>

#include "plugins/tabular/onnx/graph.h"

namespace zoo::tabular::onnx {

using Indices = std::vector<std::int64_t>;

/// A value, or numbers that become a constant in the type of the value beside them. It broadcasts.
using Operand = std::variant<Value, double, std::vector<double>>;

Value constant(Graph& graph, Type type, const Operand& numbers);
Value constant(Graph& graph, const Indices& indices);

/// An operator whose one output has the type of its first input.
Value call(const char* operation, const std::vector<Value>& inputs, std::vector<Attribute> attributes = {});

Value operator+(const Value& left, const Operand& right);
Value operator-(const Value& left, const Operand& right);
Value operator-(double left, const Value& right);
Value operator*(const Value& left, const Operand& right);
Value operator/(const Value& left, const Operand& right);
Value at_least(const Value& value, const Operand& least);
Value at_most(const Value& value, const Operand& most);
/// Correctly rounded, which a runtime's own for float need not be.
Value square_root(const Value& value);

Value is_less(const Value& left, const Operand& right);
Value is_at_least(const Value& left, const Operand& right);
Value is_equal(const Value& left, const Operand& right);
Value is_nan(const Value& value);
Value where(const Value& condition, const Operand& chosen, const Value& otherwise);
Value cast(const Value& value, Type type);

Value unsqueeze(const Value& value, std::int64_t axis);
Value slice(const Value& value, std::int64_t axis, std::int64_t begin, std::int64_t end);
Value concat(const std::vector<Value>& values, std::int64_t axis);
/// With "ReduceSum" or the like. The axis is dropped.
Value reduce(const char* operation, const Value& value, std::int64_t axis);

/// The entries of `table` along its first axis.
Value gather(const Value& table, const Value& indices);
/// [rows, columns] to [rows], and to [rows, indices].
Value column_at(const Value& matrix, std::int64_t index);
Value columns_at(const Value& matrix, const Indices& indices);
/// Each [rows] to [rows, columns].
Value side_by_side(const std::vector<Value>& columns);

/// Which side of a cut a value that equals it is on.
enum class Tie : std::uint8_t { Below, Above };

/// For each of the doubles [rows, columns], how many of its column's rising cuts lie below it.
Value find_bins(const Value& values, const std::vector<std::vector<double>>& cuts, Tie tie);

/// What `table` gives for each double, or else `otherwise`.
Value look_up(const Value& keys, const std::map<double, std::int64_t>& table, std::int64_t otherwise);

/// The same values, but the run fails with `message` if any `is_wrong`.
Value checked(const Value& values, const Value& is_wrong, const std::string& message);

}  // namespace zoo::tabular::onnx
