#include "plugins/tabular/onnx/layers.h"

#include <ATen/ATen.h>

#include <numbers>
#include <utility>

#include "models/tables/forest.h"
#include "models/tables/piecewise.h"
#include "models/tables/realmlp.h"
#include "models/tables/tabm.h"
#include "models/tabnet/tabnet.h"
#include "zoo/memory.h"

namespace zoo::tabular::onnx {
namespace {

/// `weight` is [outputs, inputs].
Value linear_map(const Value& inputs, const at::Tensor& weight) {
  return call("MatMul", {inputs, constant(*inputs.graph, weight.mT())});
}

Value affine_map(const Value& inputs, const at::Tensor& weight, const at::Tensor& bias) {
  const Value mapped = linear_map(inputs, weight);
  return mapped + constant(*inputs.graph, bias);
}

/// As tables::Lookup.
Value embed_categories(const Value& features, const std::vector<at::Tensor>& tables) {
  std::vector<Value> pieces;
  std::int64_t done = 0;
  for (std::int64_t feature = 0; feature < std::ssize(tables); ++feature) {
    if (!tables[feature].defined()) continue;
    if (done < feature) pieces.push_back(slice(features, 1, done, feature));
    const Value codes = column_at(features, feature);
    pieces.push_back(gather(constant(*features.graph, tables[feature]), codes));
    done = feature + 1;
  }
  if (done < std::ssize(tables)) pieces.push_back(slice(features, 1, done, std::ssize(tables)));
  return concat(pieces, 1);
}

Value normalise(const Value& x, const tabnet::BatchNorm& norm) {
  Graph& graph = *x.graph;
  return call("BatchNormalization",
              {x, constant(graph, norm.weight), constant(graph, norm.bias),
               constant(graph, norm.running_mean), constant(graph, norm.running_var)},
              {Attribute::real("epsilon", tabnet::norm_epsilon)});
}

Value transform_features(Value x, const std::vector<tabnet::LinearBatchNorm>& layers) {
  for (const tabnet::LinearBatchNorm& layer : layers) {
    const std::int64_t width = layer.weight.size(0) / 2;
    const Value both = normalise(linear_map(x, layer.weight), layer.norm);
    const Value gate = call("Sigmoid", {slice(both, 1, width, 2 * width)});
    const Value gated = slice(both, 1, 0, width) * gate;
    x = &layer == layers.data() ? gated : (x + gated) / std::numbers::sqrt2;
  }
  return x;
}

/// As tabnet::select_features, but in double, where the running sums lose nothing.
Value sparse_mask(const Value& logits, std::int64_t groups, tabnet::Mask mask) {
  Graph& graph = *logits.graph;
  const bool is_entmax = mask == tabnet::Mask::Entmax;
  const Value z =
      cast(logits - unsqueeze(reduce("ReduceMax", logits, 1), 1), Type::Double) * (is_entmax ? 0.5 : 1.0);
  const Value sorted =
      graph.add({"TopK", {z, constant(graph, Indices{groups})}}, {Type::Double, Type::Int64});
  const Value ranks = cast(constant(graph, at::arange(1, groups + 1)), Type::Double);
  const Value axis = constant(graph, Type::Int64, 1.0);
  const Value sums = call("CumSum", {sorted, axis});

  // The threshold if the first so many were the support.
  Value candidates;
  if (is_entmax) {
    const Value means = sums / ranks;
    const Value room = 1 - call("CumSum", {sorted * sorted, axis});
    candidates = means - square_root(at_least((room + (sums * means)) / ranks, 0.0));
  } else {
    candidates = (sums - 1.0) / ranks;
  }
  const Value support = reduce("ReduceSum", cast(is_less(candidates, sorted), Type::Int64), 1);
  const Value threshold =
      call("GatherElements", {candidates, unsqueeze(support - 1.0, 1)}, {Attribute::integer("axis", 1)});
  const Value excess = cast(at_least(z - threshold, 0.0), Type::Float);
  return is_entmax ? excess * excess : excess;
}

/// The lists that TreeEnsembleRegressor takes.
class TreeLists {
 public:
  static constexpr std::size_t bytes_per_node = 256;  // With their growth, and once more encoded.

  void add(const tables::Forest::Tree& tree) {
    for (std::int64_t place = 0; place < std::ssize(tree.nodes); ++place) {
      const tables::Forest::Node& node = tree.nodes[place];
      const bool is_leaf = node.left == place;
      _trees.push_back(_count);
      _places.push_back(place);
      _modes.emplace_back(is_leaf ? "LEAF" : "BRANCH_LEQ");
      _features.push_back(node.feature);
      _thresholds.push_back(is_leaf ? 0 : node.threshold);
      _lefts.push_back(is_leaf ? 0 : node.left);
      _rights.push_back(is_leaf ? 0 : node.left + 1);
      if (!is_leaf) continue;
      _leaf_trees.push_back(_count);
      _leaf_places.push_back(place);
      _leaf_outputs.push_back(tree.output);
      _leaf_values.push_back(node.value);
    }
    ++_count;
  }

  std::vector<Attribute> attributes(std::int64_t outputs) const {
    return {Attribute::integer("n_targets", outputs),
            Attribute::integers("nodes_treeids", _trees),
            Attribute::integers("nodes_nodeids", _places),
            Attribute::texts("nodes_modes", _modes),
            Attribute::integers("nodes_featureids", _features),
            Attribute::reals("nodes_values", _thresholds),
            Attribute::integers("nodes_truenodeids", _lefts),
            Attribute::integers("nodes_falsenodeids", _rights),
            Attribute::integers("target_treeids", _leaf_trees),
            Attribute::integers("target_nodeids", _leaf_places),
            Attribute::integers("target_ids", _leaf_outputs),
            Attribute::reals("target_weights", _leaf_values)};
  }

 private:
  std::int64_t _count = 0;
  Indices _trees;
  Indices _places;
  std::vector<std::string_view> _modes;
  Indices _features;
  std::vector<float> _thresholds;
  Indices _lefts;
  Indices _rights;
  Indices _leaf_trees;
  Indices _leaf_places;
  Indices _leaf_outputs;
  std::vector<float> _leaf_values;
};

}  // namespace

Value constant(Graph& graph, const at::Tensor& tensor) {
  const bool is_real = tensor.is_floating_point();
  const at::Tensor own = tensor.detach().to(at::kCPU, is_real ? at::kFloat : at::kLong).contiguous();
  return graph.add_constant(is_real ? Type::Float : Type::Int64, own.sizes().vec(),
                            {static_cast<const std::byte*>(own.const_data_ptr()), own.nbytes()});
}

Value columns_at(const Value& matrix, const at::Tensor& indices) {
  const at::Tensor own = indices.to(at::kCPU, at::kLong).contiguous();
  const auto* first = own.const_data_ptr<std::int64_t>();
  return columns_at(matrix, Indices(first, first + own.numel()));
}

Value interpolate(const Value& places, const at::Tensor& at_knots, const at::Tensor& first_knots,
                  const at::Tensor& last_bins) {
  Graph& graph = *places.graph;
  const Value table = constant(graph, at_knots);
  const Value last = constant(graph, last_bins);
  const Value first = constant(graph, first_knots);
  const Value bin = at_most(at_least(call("Floor", {places}), 0.0), last);
  const Value start = cast(bin, Type::Int64) + first;
  const Value left = gather(table, start);
  const Value rise = gather(table, start + 1.0) - left;
  return call("Flatten", {left + (rise * unsqueeze(places - bin, 2))});
}

Value trace(const tables::PiecewiseLinear& embedding, const Value& features) {
  const tables::PiecewiseLinear::Lines lines = embedding.lines();
  const Value embedded =
      interpolate(columns_at(features, lines.binned), lines.at_knots, lines.first_knots, lines.last_bins);
  return columns_at(concat({features, embedded}, 1), lines.order);
}

Value trace(const tables::TabM& network, const Value& features) {
  Graph& graph = *features.graph;
  const Value inputs = embed_categories(features, network.embeddings());
  Value hidden = inputs * constant(graph, network.scales());
  for (const auto& [weight, bias] : network.layers()) {
    hidden = call("Relu", {affine_map(hidden, weight, bias)});
  }
  return affine_map(hidden, network.heads().weight.mT(), network.heads().bias);
}

Value trace(const tabnet::TabNet& network, const Value& features) {
  Graph& graph = *features.graph;
  const tabnet::Encoder& encoder = network.encoder();
  const tabnet::Config& config = encoder.config;
  const auto n_d = static_cast<std::int64_t>(config.n_d);
  const Value inputs = normalise(embed_categories(features, network.embeddings()), encoder.input_norm);
  const Value shares = inputs * constant(graph, encoder.share_of.on(at::kCPU));

  Value hidden = transform_features(inputs, encoder.transformers[0]);
  Value prior = constant(graph, Type::Float, 1.0);
  std::vector<Value> decisions;
  for (std::size_t step = 0; step < config.n_steps; ++step) {
    const auto& [weight, norm] = encoder.attention[step];
    const Value logits = normalise(linear_map(slice(hidden, 1, n_d, n_d + weight.size(1)), weight), norm);
    const Value mask = sparse_mask(logits * prior, network.group_count(), config.mask);
    if (step + 1 < config.n_steps) prior = prior * (double{config.gamma} - mask);
    hidden = transform_features(shares * columns_at(mask, encoder.group_of.on(at::kCPU)),
                                encoder.transformers[step + 1]);
    decisions.push_back(call("Relu", {slice(hidden, 1, 0, n_d)}));
  }
  const Value decision = call("Sum", decisions);
  return network.final_mapping().defined() ? linear_map(decision, network.final_mapping()) : decision;
}

Value trace(const tables::RealMlp& network, const std::optional<Value>& numbers,
            const std::vector<Value>& others) {
  const tables::RealMlp::Weights weights = network.effective_weights();
  std::vector<Value> pieces;
  if (numbers) {
    Graph& graph = *numbers->graph;
    const Value rows_last = unsqueeze(call("Transpose", {*numbers}), 1);
    const Value turns = rows_last * constant(graph, weights.frequencies);
    const Value waves = call("Cos", {turns + constant(graph, weights.phases)});
    const Value mixed = call("MatMul", {constant(graph, weights.mixing), waves});
    pieces = {*numbers,
              call("Flatten", {call("Transpose", {mixed}, {Attribute::integers("perm", {2, 0, 1})})})};
  }
  pieces.insert(pieces.end(), others.begin(), others.end());
  Value hidden = concat(pieces, 1);
  hidden = hidden * constant(*hidden.graph, weights.scales);
  for (const tables::RealMlp::Layer& layer : weights.layers) {
    hidden = affine_map(hidden, layer.weight, layer.bias);
    if (&layer != &weights.layers.back()) hidden = hidden * call("Sigmoid", {hidden});
  }
  return hidden;
}

Value trace(const tables::Forest& forest, const Value& inputs, const std::vector<double>& first_sums) {
  require_memory(forest.node_count() * TreeLists::bytes_per_node);
  TreeLists lists;
  for (std::int32_t output = 0; const double sum : first_sums) {
    lists.add({{{.value = static_cast<float>(sum)}}, output++});
  }
  for (const tables::Forest::Tree& tree : forest.trees()) lists.add(tree);
  // Given doubles, onnxruntime adds the leaves up in double too.
  return inputs.graph->add({"TreeEnsembleRegressor",
                            {cast(inputs, Type::Double)},
                            lists.attributes(std::ssize(first_sums)),
                            ml_domain},
                           {Type::Float});
}

}  // namespace zoo::tabular::onnx
