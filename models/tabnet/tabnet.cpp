#include "models/tabnet/tabnet.h"

#include <ATen/ATen.h>

#include <cmath>
#include <numbers>
#include <span>

#include "models/ops/fused.h"
#include "models/ops/linear.h"
#include "models/tables/embedder.h"
#include "zoo/text.h"

namespace zoo::tabnet {
namespace {

at::Tensor random_weight(std::int64_t outputs, std::int64_t inputs, double gain) {
  return at::randn({outputs, inputs}) * (gain * std::pow(static_cast<double>(inputs), -0.25));
}

at::Tensor glu_weight(std::int64_t hidden, std::int64_t inputs) {
  return random_weight(2 * hidden, inputs, std::numbers::sqrt2);
}

std::vector<at::Tensor> shared_weights(std::size_t count, std::int64_t inputs, std::int64_t hidden) {
  std::vector<at::Tensor> weights;
  weights.reserve(count);
  for (std::size_t i = 0; i < count; ++i) weights.push_back(glu_weight(hidden, i == 0 ? inputs : hidden));
  return weights;
}

/// The listed groups first, then every other feature alone.
Groups make_groups(const std::vector<Feature>& features, std::vector<std::vector<std::size_t>> grouped) {
  std::vector<bool> is_grouped(features.size());
  for (const auto& group : grouped) {
    for (const std::size_t feature : group) {
      TORCH_CHECK(!is_grouped.at(feature), "feature ", feature, " is in two groups");
      is_grouped[feature] = true;
    }
  }
  std::vector<std::int64_t> first_column{0};
  for (std::size_t feature = 0; feature < features.size(); ++feature) {
    if (!is_grouped[feature]) grouped.push_back({feature});
    first_column.push_back(first_column.back() + features[feature].width);
  }

  Groups groups;
  for (const auto& group : grouped) {
    for (const std::size_t feature : group) {
      for (std::int64_t column = first_column[feature]; column < first_column[feature + 1]; ++column) {
        groups.columns.push_back(static_cast<std::int32_t>(column));
        groups.shares.push_back(1 / static_cast<float>(std::ssize(group) * features[feature].width));
      }
    }
    groups.starts.push_back(static_cast<std::int32_t>(groups.columns.size()));
  }
  return groups;
}

Encoder start_encoder(const Config& config, const Groups& groups) {
  std::vector<std::int64_t> group_of(groups.columns.size());
  std::vector<float> share_of(groups.columns.size());
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (std::int32_t i = groups.starts[group]; i < groups.starts[group + 1]; ++i) {
      group_of[groups.columns[i]] = static_cast<std::int64_t>(group);
      share_of[groups.columns[i]] = groups.shares[i];
    }
  }
  return {config, groups, ops::Constant(at::tensor(group_of)), ops::Constant(at::tensor(share_of))};
}

}  // namespace

std::vector<std::size_t> ghost_bounds(std::size_t rows, std::size_t virtual_batch_size) {
  const std::size_t count = std::max<std::size_t>((rows + virtual_batch_size - 1) / virtual_batch_size, 1);
  const std::size_t size = (rows + count - 1) / count;
  std::vector<std::size_t> bounds{0};
  while (bounds.back() + size + 1 < rows) bounds.push_back(bounds.back() + size);
  bounds.push_back(rows);
  return bounds;
}

TabNet::TabNet(const Config& config, const std::vector<Feature>& features,
               const std::vector<std::vector<std::size_t>>& grouped, std::int64_t outputs)
    : _encoder(start_encoder(config, make_groups(features, grouped))) {
  TORCH_CHECK(config.layers() > 0, "TabNet needs a shared or an independent layer");
  int table_count = 0;
  for (const Feature& feature : features) {
    _embeddings.push_back(feature.categories == 0 ? at::Tensor()
                                                  : add(cat("embedder.embeddings.", table_count++, ".weight"),
                                                        at::randn({feature.categories, feature.width})));
  }

  _lookup = tables::Lookup(_embeddings);

  const auto columns = std::ssize(_encoder.groups.columns);
  const auto groups = static_cast<std::int64_t>(_encoder.groups.size());
  add_norm("tabnet.initial_bn", columns);  // Never used, but pytorch-tabnet stores it.
  _encoder.input_norm = add_norm("tabnet.encoder.initial_bn", columns);
  const auto hidden = static_cast<std::int64_t>(config.hidden());
  const std::vector<at::Tensor> shared = shared_weights(config.n_shared, columns, hidden);
  _encoder.transformers.push_back(
      add_transformer("tabnet.encoder.initial_splitter", shared, config.layers(), columns, hidden));
  for (std::size_t step = 0; step < config.n_steps; ++step) {
    _encoder.transformers.push_back(add_transformer(cat("tabnet.encoder.feat_transformers.", step), shared,
                                                    config.layers(), columns, hidden));
    const std::string name = cat("tabnet.encoder.att_transformers.", step);
    _encoder.attention.push_back(
        {add(name + ".fc.weight", random_weight(groups, static_cast<std::int64_t>(config.n_a), 1)),
         add_norm(name + ".bn.bn", groups)});
  }
  if (outputs == 0) return;
  _final_mapping =
      add("tabnet.final_mapping.weight", random_weight(outputs, static_cast<std::int64_t>(config.n_d), 1));
}

at::Tensor TabNet::add(const std::string& name, const at::Tensor& tensor, bool is_parameter) {
  // The modules on the way exist only to spell the name.
  const std::vector<std::string> parts = split(name, '.');
  Module* owner = this;
  for (const std::string& part : std::span(parts).first(parts.size() - 1)) {
    const auto children = owner->named_children();
    owner =
        (children.contains(part) ? children[part] : owner->register_module(part, std::make_shared<Module>()))
            .get();
  }
  return is_parameter ? owner->register_parameter(parts.back(), tensor)
                      : owner->register_buffer(parts.back(), tensor);
}

BatchNorm TabNet::add_norm(const std::string& name, std::int64_t size) {
  return {add(name + ".weight", at::ones({size})), add(name + ".bias", at::zeros({size})),
          add(name + ".running_mean", at::zeros({size}), false),
          add(name + ".running_var", at::ones({size}), false),
          add(name + ".num_batches_tracked", at::zeros({}, at::kLong), false)};
}

std::vector<LinearBatchNorm> TabNet::add_transformer(const std::string& name,
                                                     const std::vector<at::Tensor>& shared,
                                                     std::size_t layer_count, std::int64_t inputs,
                                                     std::int64_t hidden) {
  std::vector<LinearBatchNorm> layers;
  for (std::size_t i = 0; i < layer_count; ++i) {
    const bool is_shared = i < shared.size();
    const std::string layer = is_shared ? cat(name, ".shared.glu_layers.", i)
                                        : cat(name, ".specifics.glu_layers.", i - shared.size());
    layers.push_back(
        {add(layer + ".fc.weight", is_shared ? shared[i] : glu_weight(hidden, i == 0 ? inputs : hidden)),
         add_norm(layer + ".bn.bn", 2 * hidden)});
    if (is_shared) add(cat(name, ".shared.shared_layers.", i, ".weight"), shared[i]);
  }
  return layers;
}

void TabNet::add_decoder(std::size_t shared_layers, std::size_t independent_layers) {
  const auto n_d = static_cast<std::int64_t>(_encoder.config.n_d);
  const std::vector<at::Tensor> shared = shared_weights(shared_layers, n_d, n_d);
  for (std::size_t step = 0; step < _encoder.config.n_steps; ++step) {
    _decoder.push_back(add_transformer(cat("decoder.feat_transformers.", step), shared,
                                       shared_layers + independent_layers, n_d, n_d));
  }
  _reconstruction =
      add("decoder.reconstruction_layer.weight", random_weight(std::ssize(_encoder.groups.columns), n_d, 1));
}

Encoding TabNet::encode(const at::Tensor& x, EncodingOptions options) const {
  options.is_training = is_training();
  const bool can_fuse = x.is_cpu() && x.scalar_type() == at::kFloat && x.size(0) > 0 &&
                        (is_training() || !at::GradMode::is_enabled());
  return can_fuse ? encode_fused(_encoder, x, options) : encode_reference(_encoder, x, options);
}

Prediction TabNet::finish(const Encoding& encoding) const {
  return {_final_mapping.defined() ? at::linear(encoding.decision, _final_mapping) : encoding.decision,
          encoding.entropy};
}

Prediction TabNet::forward(const at::Tensor& features) {
  return finish(encode(_lookup(features, _embeddings), {}));
}

Prediction TabNet::forward_reference(const at::Tensor& features) {
  return finish(encode_reference(_encoder, _lookup.reference(features, _embeddings), {is_training()}));
}

at::Tensor TabNet::explain(const at::Tensor& features) {
  return encode(_lookup(features, _embeddings), {.explains = true}).importance;
}

at::Tensor TabNet::reconstruction_loss(const at::Tensor& features, const at::Tensor& hidden) {
  const at::Tensor x = _lookup(features, _embeddings);
  const at::Tensor is_hidden = hidden.index_select(1, _encoder.group_of.on(x.device()));  // [rows, columns]
  const std::vector<at::Tensor> decisions =
      encode(at::addcmul(x, x, is_hidden, -1), {.prior = 1 - hidden, .keeps_steps = true}).decision.unbind();
  at::Tensor decoded;
  for (std::size_t step = 0; step < _decoder.size(); ++step) {
    const at::Tensor part = is_training() && ops::is_fused(x)
                                ? transform_fused(_decoder[step], decisions[step], _encoder.config)
                                : transform(_decoder[step], decisions[step], _encoder.config, is_training());
    decoded = step == 0 ? part : decoded + part;
  }
  const at::Tensor variance = (x - x.mean(0)).square().sum(0) / std::max<std::int64_t>(x.size(0) - 1, 1);
  const at::Tensor errors = ((ops::linear(decoded, _reconstruction) - x) * is_hidden).square();
  return (errors / at::where(variance > 1e-8, variance, 1)).sum(1) / (is_hidden.sum(1) + 1e-9);
}

}  // namespace zoo::tabnet
