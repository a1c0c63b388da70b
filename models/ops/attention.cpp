#include "models/ops/attention.h"

#include <ATen/record_function.h>
#include <torch/autograd.h>

#include "models/ops/attention_heads.h"
#include "models/ops/fused.h"
#include "models/ops/int8_attention.h"
#include "models/ops/plain_attention.h"
#include "models/ops/row_attention.h"
#include "zoo/random.h"

namespace zoo::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// An attention's tensors, or their gradients. Without `keys_values`, they stand beside the queries.
struct AttentionTensors {
  at::Tensor queries;
  at::Tensor keys_values;
  at::Tensor distance_scores;
  AttentionOutput out;

  std::int64_t width() const { return queries.size(1) / (keys_values.defined() ? 1 : 3); }

  /// Head 0, from row 0.
  kernels::HeadTensors all_rows() const {
    const kernels::Rows keys = keys_values.defined() ? rows_of(keys_values) : rows_of(queries, width());
    return {rows_of(queries),
            keys,
            {keys.data + width(), keys.stride},
            rows_of(out.context),
            rows_of(distance_scores),
            rows_of(out.distance_weights),
            rows_of(out.weights)};
  }

  void make_outputs(const AttentionOptions& options, std::int64_t longest_keys) {
    out = empty_output(queries.size(0), width(), distance_scores, options);
    if (options.returns_weights) out.weights = at::zeros({queries.size(0), options.heads, longest_keys});
  }
};

/// All that the backward pass needs beside the tensors.
struct AttentionPlan : torch::CustomClassHolder {
  Ragged queries;
  Ragged keys;
  AttentionOptions options;
  std::uint64_t dropout_key = 0;
  bool may_use_int8 = false;

  /// Runs the forward pass, or with `gradients` the backward one.
  void run(const AttentionTensors& tensors, const AttentionTensors* gradients) const {
    const kernels::Kernels kernels = kernels::best_kernels();
    const kernels::HeadTensors values = tensors.all_rows();
    const kernels::HeadTensors changes = gradients == nullptr ? values : gradients->all_rows();
    const kernels::HeadShape common = head_shape(tensors.width(), tensors.distance_scores, options);
    for_each_head(queries.size() * options.heads, tensors.queries.size(0) * keys.longest() * options.heads,
                  [&](std::size_t task) {
                    const Ragged::Span from = queries[task / options.heads];
                    const Ragged::Span to = keys[task / options.heads];
                    kernels::HeadShape shape = common;
                    shape.queries = from.size;
                    shape.keys = to.size;
                    shape.dropout = {Random({dropout_key, task}).next(), static_cast<float>(options.dropout)};
                    const auto own = [&](const kernels::HeadTensors& all) {
                      return select_head(all, task % options.heads, options.heads, shape.size, from.begin,
                                         to.begin);
                    };
                    if (may_use_int8 && Int8Head::suits(shape.keys)) {
                      Int8Head(shape, own(values)).attend(shape, own(values));
                    } else if (gradients == nullptr) {
                      kernels.attend(shape, own(values));
                    } else {
                      kernels.attend_backward(shape, own(values), own(changes));
                    }
                  });
  }
};

struct FusedAttention : torch::autograd::Function<FusedAttention> {
  static variable_list forward(AutogradContext* context, const at::Tensor& queries,
                               const std::optional<at::Tensor>& keys_values,
                               const std::optional<at::Tensor>& distance_scores,
                               const c10::intrusive_ptr<AttentionPlan>& plan, at::Tensor* weights) {
    AttentionTensors tensors{queries, keys_values.value_or(at::Tensor()),
                             distance_scores.value_or(at::Tensor())};
    tensors.make_outputs(plan->options, plan->keys.longest());
    plan->run(tensors, nullptr);
    context->save_for_backward({tensors.queries, tensors.keys_values, tensors.distance_scores});
    context->saved_data["plan"] = c10::IValue::make_capsule(plan);
    *weights = tensors.out.weights;
    if (!tensors.out.distance_weights.defined()) return {tensors.out.context};
    return {tensors.out.context, tensors.out.distance_weights};
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    const variable_list saved = context->get_saved_variables();
    const auto zeros = [](const at::Tensor& like) { return like.defined() ? at::zeros(like.sizes()) : like; };
    const AttentionTensors gradients{
        zeros(saved[0]),
        zeros(saved[1]),
        zeros(saved[2]),
        {outputs[0].contiguous(), outputs.size() > 1 ? outputs[1].contiguous() : at::Tensor()}};
    c10::static_intrusive_pointer_cast<AttentionPlan>(context->saved_data["plan"].toCapsule())
        ->run({saved[0], saved[1], saved[2]}, &gradients);
    return {gradients.queries, gradients.keys_values, gradients.distance_scores, {}, {}};
  }
};

AttentionOutput fused_attention(const at::Tensor& queries, const Ragged& query_spans,
                                const at::Tensor& keys_values, const Ragged& key_spans,
                                const AttentionOptions& options) {
  const auto plan = c10::make_intrusive<AttentionPlan>();
  plan->queries = query_spans;
  plan->keys = key_spans;
  plan->options = options;
  plan->options.distance_scores.reset();
  plan->dropout_key = options.dropout > 0 ? draw_key() : 0;
  plan->may_use_int8 = is_fused_inference(queries) && !options.is_causal && options.dropout == 0 &&
                       !options.distance_scores.defined();
  at::Tensor weights;
  const variable_list outputs =
      FusedAttention::apply(queries.contiguous(), if_defined(contiguous_if_defined(keys_values)),
                            if_defined(contiguous_if_defined(options.distance_scores)), plan, &weights);
  return {outputs[0], outputs.size() > 1 ? outputs[1] : at::Tensor(), weights};
}

}  // namespace

AttentionOutput self_attention(const at::Tensor& projected, const Ragged& sequences,
                               const AttentionOptions& options) {
  RECORD_USER_SCOPE("attention");
  if (is_fused(projected)) return fused_attention(projected, sequences, {}, sequences, options);
  const std::int64_t width = projected.size(1) / 3;
  const std::vector<at::Tensor> parts = projected.split_with_sizes({width, 2 * width}, 1);
  // No kernel of libtorch's knows distances.
  if (options.distance_scores.defined() && !at::GradMode::is_enabled() && !options.is_causal &&
      options.dropout == 0 && has_row_attention(projected, width / options.heads)) {
    return row_attention(parts[0], parts[1], {sequences.reaches(projected.device()), {}, sequences.longest()},
                         options);
  }
  return plain_attention(parts[0], sequences, parts[1], sequences, options);
}

AttentionOutput cross_attention(const at::Tensor& queries, const Ragged& query_spans,
                                const at::Tensor& keys_values, const Ragged& key_spans,
                                const AttentionOptions& options) {
  RECORD_USER_SCOPE("attention");
  if (is_fused(queries)) return fused_attention(queries, query_spans, keys_values, key_spans, options);
  return plain_attention(queries, query_spans, keys_values, key_spans, options);
}

}  // namespace zoo::ops
