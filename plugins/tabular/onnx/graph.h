#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/tabular/onnx/value.h"

namespace zoo::tabular::onnx {

inline constexpr const char* ml_domain = "ai.onnx.ml";

/// An operator's option, already encoded.
struct Attribute {
  static Attribute integer(const char* name, std::int64_t value);
  static Attribute real(const char* name, float value);
  static Attribute text(const char* name, std::string_view value);
  static Attribute integers(const char* name, const std::vector<std::int64_t>& values);
  static Attribute reals(const char* name, const std::vector<float>& values);
  static Attribute texts(const char* name, const std::vector<std::string_view>& values);
  static Attribute doubles(const char* name, const std::vector<double>& values);  ///< As a tensor.

  std::string bytes;
};

struct Node {
  std::string operation;
  std::vector<Value> inputs;
  std::vector<Attribute> attributes;
  std::string domain;
  std::string name;  ///< A runtime shows it if the node fails. No two may share one.
};

/// Builds a model of ONNX's operator set 20. Its inputs and outputs are columns, of shape [rows]. It throws
/// an InputError as soon as it outgrows what one file can hold.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;  // Values point to it.
  Graph& operator=(const Graph&) = delete;

  /// All come before anything else is added, so that their names are free.
  Value add_input(const std::string& name, Type type, const std::string& description);
  /// A name that is taken gets a _ behind it.
  void add_output(const std::string& name, const Value& value);
  void add_metadata(const std::string& key, const std::string& text);

  Value add_constant(Type type, std::span<const std::int64_t> shape, std::span<const std::byte> elements);
  Value add_strings(const std::vector<std::string>& strings);

  /// Returns the node's first output.
  Value add(const Node& node, const std::vector<Type>& output_types);

  /// The file appears whole, or not at all.
  void save(const std::filesystem::path& path) const;

 private:
  std::string claim(std::string name);
  std::string next_name();
  void make_room(std::size_t bytes) const;
  void add_field(std::uint32_t tag, std::string message);
  void add_node(const Node& node, const std::vector<std::string>& outputs);
  Value add_initializer(Type type, std::string tensor);

  std::set<std::string> _names;
  std::map<std::string, Value> _small_constants;  // By their bytes, so that each is stored once.
  std::vector<std::string> _pieces;               // Of the graph's message.
  std::string _metadata;
  std::size_t _size = 0;
};

}  // namespace zoo::tabular::onnx
