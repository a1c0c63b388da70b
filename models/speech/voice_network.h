#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace zoo::speech {

/// Silero VAD for 16 kHz: a spectrum, four convolutions within each frame, and an LSTM across the frames. It
/// is so small that it runs in float32 on the CPU, whatever the device and the precision.
class VoiceNetwork {
 public:
  static constexpr std::size_t hop = 512;
  static constexpr std::size_t window = 576;  ///< A frame, after the end of the one before.
  static constexpr std::size_t width = 128;

  struct State {
    std::array<float, width> output{};
    std::array<float, width> cell{};
  };

  /// Gives a tensor's values by the name that its makers gave it.
  using Weights = std::function<std::vector<float>(const std::string& name)>;

  explicit VoiceNetwork(const Weights& weights);

  /// The probability of speech in a window at every hop of `samples`, each multiplied by its gain first.
  std::vector<float> operator()(std::span<const float> samples, std::span<const float> gains,
                                State& state) const;

 private:
  struct Convolution {
    struct Shape {
      std::ptrdiff_t inputs;
      std::ptrdiff_t outputs;
      std::ptrdiff_t taps = 1;
      std::ptrdiff_t stride = 1;
      std::ptrdiff_t padding = 0;
    };

    /// `stored` is [outputs, inputs, taps].
    Convolution(const Shape& sizes, const std::vector<float>& stored, std::vector<float> biases = {});

    /// [frames, places, inputs] to [frames, fewer places, outputs]
    std::vector<float> operator()(const std::vector<float>& x, std::ptrdiff_t frames) const;

    Shape shape;
    std::vector<float> weight;  ///< [taps, inputs, outputs]
    std::vector<float> bias;
  };

  /// [frames, 4 * width]: what each frame adds to the LSTM's gates.
  std::vector<float> encode(std::span<const float> samples, std::span<const float> gains) const;
  float step(std::span<float> gates, State& state) const;

  Convolution _spectrum;
  std::array<Convolution, 4> _convolutions;
  Convolution _to_gates;
  std::vector<float> _recurrent;  // Packed.
  std::vector<float> _head;
  float _head_bias;
};

}  // namespace zoo::speech
