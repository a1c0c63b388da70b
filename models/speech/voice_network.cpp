#include "models/speech/voice_network.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/ops/kernels/kernels.h"
#include "zoo/parallel.h"

namespace zoo::speech {
namespace {

using ops::kernels::best_kernels;
using ops::kernels::Index;

constexpr Index spectrum_lines = 129;
constexpr Index gate_count = 4 * VoiceNetwork::width;
constexpr std::size_t mirrored_samples = 64;
constexpr std::size_t frames_in_cache = 48;

float logistic(float x) {
  return 1 / (1 + std::exp(-x));
}

/// Several times as fast as std::tanh.
float squashed(float x) {
  return (2 * logistic(2 * x)) - 1;
}

/// Each row holds the real parts, and then the imaginary ones.
std::vector<float> magnitudes_of(const std::vector<float>& spectra) {
  std::vector<float> magnitudes(spectra.size() / 2);
  for (Index row = 0; row < std::ssize(magnitudes); row += spectrum_lines) {
    const float* real = &spectra[2 * row];
    const float* imaginary = real + spectrum_lines;
    for (Index line = 0; line < spectrum_lines; ++line) {
      magnitudes[row + line] = std::sqrt((real[line] * real[line]) + (imaginary[line] * imaginary[line]));
    }
  }
  return magnitudes;
}

}  // namespace

VoiceNetwork::Convolution::Convolution(const Shape& sizes, const std::vector<float>& stored,
                                       std::vector<float> biases)
    : shape(sizes), weight(stored.size()), bias(std::move(biases)) {
  for (Index i = 0; i < std::ssize(stored); ++i) {
    const Index tap = i % shape.taps;
    const Index input = i / shape.taps % shape.inputs;
    weight[(((tap * shape.inputs) + input) * shape.outputs) + (i / shape.taps / shape.inputs)] = stored[i];
  }
}

std::vector<float> VoiceNetwork::Convolution::operator()(const std::vector<float>& x, Index frames) const {
  const auto [inputs, outputs, taps, stride, padding] = shape;
  const Index length = std::ssize(x) / frames / inputs;
  const Index places = ((length + (2 * padding) - taps) / stride) + 1;
  std::vector<float> y(frames * places * outputs);
  // One product serves a place in all the frames, and leaves out the taps that lie on padding.
  for (Index place = 0; place < places; ++place) {
    const Index start = (place * stride) - padding;
    const Index first = std::max<Index>(start, 0);
    best_kernels().multiply({.rows = frames,
                             .columns = outputs,
                             .depth = (std::min(start + taps, length) - first) * inputs,
                             .a = {&x[first * inputs], length * inputs},
                             .b = {&weight[(first - start) * inputs * outputs], outputs},
                             .c = &y[place * outputs],
                             .c_stride = places * outputs,
                             .bias = bias.empty() ? nullptr : bias.data()});
  }
  return y;
}

VoiceNetwork::VoiceNetwork(const Weights& weights)
    : _spectrum({1, 2 * spectrum_lines, 256, 128}, weights("stft_conv.weight")),
      _convolutions{{{{spectrum_lines, 128, 3, 1, 1}, weights("conv1.weight"), weights("conv1.bias")},
                     {{128, 64, 3, 2, 1}, weights("conv2.weight"), weights("conv2.bias")},
                     {{64, 64, 3, 2, 1}, weights("conv3.weight"), weights("conv3.bias")},
                     {{64, width, 3, 1, 1}, weights("conv4.weight"), weights("conv4.bias")}}},
      _to_gates({width, gate_count}, weights("lstm_cell.weight_ih"), weights("lstm_cell.bias_ih")),
      _recurrent(width * gate_count),
      _head(weights("final_conv.weight")),
      _head_bias(weights("final_conv.bias").at(0)) {
  std::ranges::transform(_to_gates.bias, weights("lstm_cell.bias_hh"), _to_gates.bias.begin(), std::plus());
  best_kernels().pack({weights("lstm_cell.weight_hh").data(), 1, width}, width, gate_count,
                      _recurrent.data());
}

std::vector<float> VoiceNetwork::operator()(std::span<const float> samples, std::span<const float> gains,
                                            State& state) const {
  const std::size_t frames = gains.size();
  std::vector<float> gates(frames * gate_count);
  parallel_parts(frames, part_count(frames, frames_in_cache),
                 [&](std::size_t, std::size_t begin, std::size_t end) {
                   for (std::size_t first = begin; first < end; first += frames_in_cache) {
                     const auto own = gains.subspan(first, std::min(frames_in_cache, end - first));
                     std::ranges::copy(encode(samples.subspan(first * hop), own), &gates[first * gate_count]);
                   }
                 });
  std::vector<float> probabilities(frames);
  for (std::size_t i = 0; i < frames; ++i) {
    probabilities[i] = step(std::span(gates).subspan(i * gate_count, gate_count), state);
  }
  return probabilities;
}

std::vector<float> VoiceNetwork::encode(std::span<const float> samples, std::span<const float> gains) const {
  std::vector<float> x(gains.size() * (window + mirrored_samples));
  float* out = x.data();
  for (std::size_t i = 0; i < gains.size(); ++i) {
    const float gain = gains[i];
    out = std::ranges::transform(samples.subspan(i * hop, window), out, [=](float sample) {
            return gain * sample;
          }).out;
    out = std::reverse_copy(out - 1 - mirrored_samples, out - 1, out);
  }
  const Index frames = std::ssize(gains);
  x = magnitudes_of(_spectrum(x, frames));
  for (const Convolution& convolution : _convolutions) {
    x = convolution(x, frames);
    best_kernels().activate(ops::Activation::Relu, x.data(), nullptr, std::ssize(x), x.data());
  }
  return _to_gates(x, frames);
}

float VoiceNetwork::step(std::span<float> gates, State& state) const {
  best_kernels().multiply({.rows = 1,
                           .columns = gate_count,
                           .depth = width,
                           .a = {state.output.data(), width},
                           .c = gates.data(),
                           .c_stride = gate_count,
                           .accumulates = true,
                           .packed_b = _recurrent.data()});
  float logit = _head_bias;
  for (std::size_t i = 0; i < width; ++i) {
    const auto gate = [&](std::size_t which) { return gates[(which * width) + i]; };
    state.cell[i] = (logistic(gate(1)) * state.cell[i]) + (logistic(gate(0)) * squashed(gate(2)));
    state.output[i] = logistic(gate(3)) * squashed(state.cell[i]);
    logit += _head[i] * std::max(state.output[i], 0.0F);
  }
  return logistic(logit);
}

}  // namespace zoo::speech
