#include "plugins/nmt/judge/networks.h"

#include <ATen/ATen.h>

#include <cmath>
#include <utility>

#include "models/search/mixture.h"
#include "models/transformer/encoder_decoder_steps.h"
#include "plugins/nmt/padding.h"

namespace zoo::nmt {

StepFactory Networks::steps() const {
  return [networks = members](
             std::span<const std::vector<search::Token>> sources) -> std::unique_ptr<search::StepModel> {
    std::vector<std::unique_ptr<search::StepModel>> each;
    each.reserve(networks.size());
    for (const auto& network : networks) {
      each.push_back(std::make_unique<transformer::EncoderDecoderSteps>(*network, sources));
    }
    if (each.size() == 1) return std::move(each[0]);
    return std::make_unique<search::Mixture>(std::move(each));
  };
}

ops::SequenceLoss Networks::loss(const Batch& batch, double smoothing) const {
  const NamedTensors& tensors = batch.tensors;
  if (tensors.at("target").numel() == 0) return {at::zeros({}), at::zeros({0}), at::zeros({0})};
  const auto loss_of = [&](const transformer::EncoderDecoder& network) {
    const transformer::Sequences memory = network.encode({tensors.at("source"), spans_in(batch, "source")});
    return network.decoder().loss({tensors.at("target_input"), spans_in(batch, "target")},
                                  tensors.at("target"), memory, smoothing);
  };
  if (!is_ensemble()) return loss_of(*members[0]);

  std::vector<at::Tensor> log_probabilities;
  log_probabilities.reserve(members.size());
  for (const auto& member : members) log_probabilities.push_back(-loss_of(*member).token_loss);
  const at::Tensor token_loss =
      std::log(static_cast<double>(members.size())) - at::stack(log_probabilities).logsumexp(0);
  return {token_loss.sum(), token_loss, at::Tensor()};
}

}  // namespace zoo::nmt
