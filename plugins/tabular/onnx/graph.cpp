#include "plugins/tabular/onnx/graph.h"

#include <array>
#include <bit>
#include <protozero/pbf_writer.hpp>
#include <utility>

#include "zoo/atomic_file.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::tabular::onnx {
namespace {

using protozero::pbf_writer;

static_assert(std::endian::native == std::endian::little, "a tensor's bytes are written as they lie");

// The fields of onnx.proto's messages.
namespace of_model {
constexpr std::uint32_t ir_version = 1, producer = 2, graph = 7, operator_set = 8, metadata = 14;
}
namespace of_operator_set {
constexpr std::uint32_t domain = 1, version = 2;
}
namespace of_entry {
constexpr std::uint32_t key = 1, value = 2;
}
namespace of_graph {
constexpr std::uint32_t node = 1, name = 2, initializer = 5, input = 11, output = 12;
}
namespace of_node {
constexpr std::uint32_t input = 1, output = 2, name = 3, operation = 4, attribute = 5, domain = 7;
}
namespace of_attribute {
constexpr std::uint32_t name = 1, real = 2, integer = 3, text = 4, tensor = 5, reals = 7, integers = 8,
                        texts = 9, kind = 20;
}
namespace of_tensor {
constexpr std::uint32_t shape = 1, type = 2, strings = 6, name = 8, bytes = 9;
}
namespace of_value {
constexpr std::uint32_t name = 1, type = 2, description = 3;
}
namespace of_type {
constexpr std::uint32_t tensor = 1, element = 1, shape = 2, dimension = 1, symbol = 2;
}

enum class AttributeKind : std::uint8_t {
  Real = 1,
  Integer = 2,
  Text = 3,
  Tensor = 4,
  Reals = 6,
  Integers = 7,
  Texts = 8
};

constexpr int format_version = 9;
constexpr auto operator_sets = std::to_array<std::pair<const char*, int>>({{"", 20}, {ml_domain, 4}});
/// Protobuf's limit, less room for the model's own few fields.
constexpr std::size_t most_model_bytes = (std::size_t{1} << 31U) - 1024;
constexpr std::size_t most_shared_bytes = std::size_t{64} << 10U;

void require_fit(std::size_t bytes) {
  if (bytes <= most_model_bytes) return;
  throw InputError(
      "the model would take over 2 GB, which is the most that an ONNX file holds. Train a smaller one, or "
      "make one file of this one with 'zoo pack'.");
}

/// What stands before a nested message, so that a large one need not be copied behind it.
std::string field_start(std::uint32_t tag, std::size_t length) {
  std::string start;
  protozero::add_varint_to_buffer(&start,
                                  protozero::tag_and_type(tag, protozero::pbf_wire_type::length_delimited));
  protozero::add_varint_to_buffer(&start, length);
  return start;
}

Attribute named_attribute(const char* name, AttributeKind kind) {
  Attribute attribute;
  pbf_writer writer(attribute.bytes);
  writer.add_string(of_attribute::name, name);
  writer.add_enum(of_attribute::kind, static_cast<std::int32_t>(kind));
  return attribute;
}

std::string tensor_start(Type type, std::span<const std::int64_t> shape) {
  std::string tensor;
  pbf_writer writer(tensor);
  for (const std::int64_t size : shape) writer.add_int64(of_tensor::shape, size);
  writer.add_enum(of_tensor::type, static_cast<std::int32_t>(type));
  return tensor;
}

std::string encode_tensor(Type type, std::span<const std::int64_t> shape,
                          std::span<const std::byte> elements) {
  constexpr std::size_t room_for_name = 64;
  std::string tensor = tensor_start(type, shape);
  tensor.reserve(tensor.size() + elements.size() + room_for_name);
  pbf_writer(tensor).add_bytes(of_tensor::bytes, reinterpret_cast<const char*>(elements.data()),
                               elements.size());
  return tensor;
}

std::string encode_column(const Value& column, const std::string& description) {
  std::string bytes;
  {
    pbf_writer writer(bytes);
    writer.add_string(of_value::name, column.name);
    if (!description.empty()) writer.add_string(of_value::description, description);
    pbf_writer type(writer, of_value::type);
    pbf_writer tensor(type, of_type::tensor);
    tensor.add_enum(of_type::element, static_cast<std::int32_t>(column.type));
    pbf_writer shape(tensor, of_type::shape);
    pbf_writer(shape, of_type::dimension).add_string(of_type::symbol, "rows");
  }
  return bytes;
}

}  // namespace

Attribute Attribute::integer(const char* name, std::int64_t value) {
  Attribute attribute = named_attribute(name, AttributeKind::Integer);
  pbf_writer(attribute.bytes).add_int64(of_attribute::integer, value);
  return attribute;
}

Attribute Attribute::real(const char* name, float value) {
  Attribute attribute = named_attribute(name, AttributeKind::Real);
  pbf_writer(attribute.bytes).add_float(of_attribute::real, value);
  return attribute;
}

Attribute Attribute::text(const char* name, std::string_view value) {
  Attribute attribute = named_attribute(name, AttributeKind::Text);
  pbf_writer(attribute.bytes).add_bytes(of_attribute::text, value.data(), value.size());
  return attribute;
}

Attribute Attribute::integers(const char* name, const std::vector<std::int64_t>& values) {
  Attribute attribute = named_attribute(name, AttributeKind::Integers);
  pbf_writer(attribute.bytes).add_packed_int64(of_attribute::integers, values.begin(), values.end());
  return attribute;
}

Attribute Attribute::reals(const char* name, const std::vector<float>& values) {
  Attribute attribute = named_attribute(name, AttributeKind::Reals);
  pbf_writer(attribute.bytes).add_packed_float(of_attribute::reals, values.begin(), values.end());
  return attribute;
}

Attribute Attribute::texts(const char* name, const std::vector<std::string_view>& values) {
  Attribute attribute = named_attribute(name, AttributeKind::Texts);
  for (const std::string_view value : values) {
    pbf_writer(attribute.bytes).add_bytes(of_attribute::texts, value.data(), value.size());
  }
  return attribute;
}

Attribute Attribute::doubles(const char* name, const std::vector<double>& values) {
  Attribute attribute = named_attribute(name, AttributeKind::Tensor);
  const std::array<std::int64_t, 1> shape{std::ssize(values)};
  pbf_writer(attribute.bytes)
      .add_message(of_attribute::tensor,
                   encode_tensor(Type::Double, shape, std::as_bytes(std::span(values))));
  return attribute;
}

Value Graph::add_input(const std::string& name, Type type, const std::string& description) {
  Value input{this, claim(name), type};
  add_field(of_graph::input, encode_column(input, description));
  return input;
}

void Graph::add_output(const std::string& name, const Value& value) {
  const Value output{this, claim(name), value.type};
  add_node({"Identity", {value}}, {output.name});
  add_field(of_graph::output, encode_column(output, ""));
}

void Graph::add_metadata(const std::string& key, const std::string& text) {
  make_room(key.size() + text.size());
  pbf_writer model(_metadata);
  pbf_writer entry(model, of_model::metadata);
  entry.add_string(of_entry::key, key);
  entry.add_string(of_entry::value, text);
}

Value Graph::add_constant(Type type, std::span<const std::int64_t> shape,
                          std::span<const std::byte> elements) {
  make_room(elements.size());
  return add_initializer(type, encode_tensor(type, shape, elements));
}

Value Graph::add_strings(const std::vector<std::string>& strings) {
  std::string tensor = tensor_start(Type::String, std::array<std::int64_t, 1>{std::ssize(strings)});
  for (const std::string& text : strings) pbf_writer(tensor).add_bytes(of_tensor::strings, text);
  return add_initializer(Type::String, std::move(tensor));
}

Value Graph::add(const Node& node, const std::vector<Type>& output_types) {
  std::vector<std::string> outputs(output_types.size());
  for (std::string& name : outputs) name = next_name();
  add_node(node, outputs);
  return {this, outputs.at(0), output_types.at(0)};
}

void Graph::save(const std::filesystem::path& path) const {
  require_fit(_size + _metadata.size());
  std::string start;
  pbf_writer model(start);
  model.add_int64(of_model::ir_version, format_version);
  model.add_string(of_model::producer, "zoo");
  for (const auto& [domain, version] : operator_sets) {
    pbf_writer set(model, of_model::operator_set);
    set.add_string(of_operator_set::domain, domain);
    set.add_int64(of_operator_set::version, version);
  }
  std::string name;
  pbf_writer(name).add_string(of_graph::name, "tabular");

  AtomicFile file(path);
  file.stream() << start << field_start(of_model::graph, name.size() + _size) << name;
  for (const std::string& piece : _pieces) file.stream() << piece;
  file.stream() << _metadata;
  file.commit();
}

std::string Graph::claim(std::string name) {
  while (!_names.insert(name).second) name += '_';
  return name;
}

std::string Graph::next_name() {
  return claim(cat('t', _names.size()));
}

void Graph::make_room(std::size_t bytes) const {
  require_fit(_size + bytes);
  if (bytes > most_shared_bytes) require_memory(bytes);
}

void Graph::add_field(std::uint32_t tag, std::string message) {
  _size += _pieces.emplace_back(field_start(tag, message.size())).size();
  _size += _pieces.emplace_back(std::move(message)).size();
}

void Graph::add_node(const Node& node, const std::vector<std::string>& outputs) {
  std::size_t attribute_bytes = 0;
  for (const Attribute& attribute : node.attributes) attribute_bytes += attribute.bytes.size();
  make_room(attribute_bytes);
  std::string message;
  pbf_writer writer(message);
  for (const Value& input : node.inputs) writer.add_string(of_node::input, input.name);
  for (const std::string& output : outputs) writer.add_string(of_node::output, output);
  if (!node.name.empty()) writer.add_string(of_node::name, node.name);
  writer.add_string(of_node::operation, node.operation);
  for (const Attribute& attribute : node.attributes) writer.add_message(of_node::attribute, attribute.bytes);
  if (!node.domain.empty()) writer.add_string(of_node::domain, node.domain);
  add_field(of_graph::node, std::move(message));
}

Value Graph::add_initializer(Type type, std::string tensor) {
  const bool is_small = tensor.size() <= most_shared_bytes;
  if (is_small && _small_constants.contains(tensor)) return _small_constants.at(tensor);
  Value value{this, next_name(), type};
  if (is_small) _small_constants.emplace(tensor, value);
  pbf_writer(tensor).add_string(of_tensor::name, value.name);
  add_field(of_graph::initializer, std::move(tensor));
  return value;
}

}  // namespace zoo::tabular::onnx
