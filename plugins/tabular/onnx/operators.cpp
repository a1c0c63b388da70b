#include "plugins/tabular/onnx/operators.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace zoo::tabular::onnx {
namespace {

template <typename Element>
Value converted(Graph& graph, Type type, const Indices& shape, const std::vector<double>& numbers) {
  const std::vector<Element> elements(numbers.begin(), numbers.end());
  return graph.add_constant(type, shape, std::as_bytes(std::span(elements)));
}

Value binary(const char* operation, const Value& left, const Operand& right, Type result) {
  return left.graph->add({operation, {left, constant(*left.graph, left.type, right)}}, {result});
}

}  // namespace

Value constant(Graph& graph, Type type, const Operand& numbers) {
  if (const auto* value = std::get_if<Value>(&numbers)) {
    if (value->type != type) throw std::logic_error("an ONNX operator's operands differ in type");
    return *value;
  }
  const auto* list = std::get_if<std::vector<double>>(&numbers);
  const std::vector<double> all = list != nullptr ? *list : std::vector{std::get<double>(numbers)};
  const Indices shape(list != nullptr ? 1 : 0, std::ssize(all));
  switch (type) {
    case Type::Float:
      return converted<float>(graph, type, shape, all);
    case Type::Double:
      return converted<double>(graph, type, shape, all);
    case Type::Int64:
      return converted<std::int64_t>(graph, type, shape, all);
    default:
      throw std::logic_error("an ONNX constant of numbers needs a numeric type");
  }
}

Value constant(Graph& graph, const Indices& indices) {
  return graph.add_constant(Type::Int64, Indices{std::ssize(indices)}, std::as_bytes(std::span(indices)));
}

Value call(const char* operation, const std::vector<Value>& inputs, std::vector<Attribute> attributes) {
  return inputs.at(0).graph->add({operation, inputs, std::move(attributes)}, {inputs[0].type});
}

Value operator+(const Value& left, const Operand& right) {
  return binary("Add", left, right, left.type);
}

Value operator-(const Value& left, const Operand& right) {
  return binary("Sub", left, right, left.type);
}

Value operator-(double left, const Value& right) {
  return constant(*right.graph, right.type, left) - right;
}

Value operator*(const Value& left, const Operand& right) {
  return binary("Mul", left, right, left.type);
}

Value operator/(const Value& left, const Operand& right) {
  return binary("Div", left, right, left.type);
}

Value at_least(const Value& value, const Operand& least) {
  return binary("Max", value, least, value.type);
}

Value at_most(const Value& value, const Operand& most) {
  return binary("Min", value, most, value.type);
}

Value square_root(const Value& value) {
  return cast(call("Sqrt", {cast(value, Type::Double)}), value.type);
}

Value is_less(const Value& left, const Operand& right) {
  return binary("Less", left, right, Type::Bool);
}

Value is_at_least(const Value& left, const Operand& right) {
  return binary("GreaterOrEqual", left, right, Type::Bool);
}

Value is_equal(const Value& left, const Operand& right) {
  return binary("Equal", left, right, Type::Bool);
}

Value is_nan(const Value& value) {
  return value.graph->add({"IsNaN", {value}}, {Type::Bool});
}

Value where(const Value& condition, const Operand& chosen, const Value& otherwise) {
  Graph& graph = *condition.graph;
  return graph.add({"Where", {condition, constant(graph, otherwise.type, chosen), otherwise}},
                   {otherwise.type});
}

Value cast(const Value& value, Type type) {
  if (value.type == type) return value;
  return value.graph->add({"Cast", {value}, {Attribute::integer("to", static_cast<std::int64_t>(type))}},
                          {type});
}

Value unsqueeze(const Value& value, std::int64_t axis) {
  return call("Unsqueeze", {value, constant(*value.graph, {axis})});
}

Value slice(const Value& value, std::int64_t axis, std::int64_t begin, std::int64_t end) {
  Graph& graph = *value.graph;
  return call("Slice", {value, constant(graph, {begin}), constant(graph, {end}), constant(graph, {axis})});
}

Value concat(const std::vector<Value>& values, std::int64_t axis) {
  return values.size() == 1 ? values[0] : call("Concat", values, {Attribute::integer("axis", axis)});
}

Value reduce(const char* operation, const Value& value, std::int64_t axis) {
  return call(operation, {value, constant(*value.graph, {axis})}, {Attribute::integer("keepdims", 0)});
}

Value gather(const Value& table, const Value& indices) {
  return call("Gather", {table, cast(indices, Type::Int64)});
}

Value column_at(const Value& matrix, std::int64_t index) {
  return call("Gather", {matrix, constant(*matrix.graph, Type::Int64, static_cast<double>(index))},
              {Attribute::integer("axis", 1)});
}

Value columns_at(const Value& matrix, const Indices& indices) {
  return call("Gather", {matrix, constant(*matrix.graph, indices)}, {Attribute::integer("axis", 1)});
}

Value side_by_side(const std::vector<Value>& columns) {
  std::vector<Value> matrices;
  matrices.reserve(columns.size());
  for (const Value& column : columns) matrices.push_back(unsqueeze(column, 1));
  return concat(matrices, 1);
}

/// A binary search in all the columns at once: comparing with every cut would take as many times the memory.
Value find_bins(const Value& values, const std::vector<std::vector<double>>& cuts, Tie tie) {
  std::size_t width = 2;
  for (const std::vector<double>& own : cuts) width = std::max(width, std::bit_ceil(own.size() + 1));
  std::vector<double> padded(cuts.size() * width, INFINITY);
  Indices starts(cuts.size());
  for (std::size_t column = 0; column < cuts.size(); ++column) {
    starts[column] = static_cast<std::int64_t>(column * width);
    std::ranges::copy(cuts[column], padded.begin() + starts[column] + 1);
  }
  const Value table = constant(*values.graph, Type::Double, padded);
  const Value first = constant(*values.graph, starts);
  Value place = first;
  for (std::size_t step = width / 2; step > 0; step /= 2) {
    const Value further = place + static_cast<double>(step);
    const Value cut = gather(table, further);
    place = where(tie == Tie::Above ? is_at_least(values, cut) : is_less(cut, values), further, place);
  }
  return place - first;
}

Value look_up(const Value& keys, const std::map<double, std::int64_t>& table, std::int64_t otherwise) {
  std::vector<double> known{NAN};  // The operator takes no empty table.
  Indices answers{otherwise};
  for (const auto& [key, answer] : table) {
    known.push_back(key);
    answers.push_back(answer);
  }
  return keys.graph->add(
      {"LabelEncoder",
       {keys},
       {Attribute::doubles("keys_tensor", known), Attribute::integers("values_int64s", answers),
        Attribute::integer("default_int64", otherwise)},
       ml_domain},
      {Type::Int64});
}

/// ONNX has no assertion, but an index beyond a table's end is an error.
Value checked(const Value& values, const Value& is_wrong, const std::string& message) {
  Graph& graph = *values.graph;
  const Value zero = constant(graph, values.type, std::vector{0.0});
  return values +
         graph.add({.operation = "Gather", .inputs = {zero, cast(is_wrong, Type::Int64)}, .name = message},
                   {values.type});
}

}  // namespace zoo::tabular::onnx
