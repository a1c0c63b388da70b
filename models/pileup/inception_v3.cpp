#include <functional>

#include "models/pileup/network.h"
#include "zoo/device.h"

namespace zoo::pileup {
namespace {

/// A convolution without bias, a batch norm without gain, and a ReLU.
class Convolution : public transformer::Layer {
 public:
  Convolution(std::int64_t inputs, std::int64_t outputs, std::array<std::int64_t, 2> kernel,
              std::int64_t stride, bool keeps_size)
      : _stride{stride, stride}, _padding{keeps_size ? kernel[0] / 2 : 0, keeps_size ? kernel[1] / 2 : 0} {
    const double bound = std::sqrt(6 / static_cast<double>((inputs + outputs) * kernel[0] * kernel[1]));
    _weight = register_parameter("weight",
                                 at::empty({outputs, inputs, kernel[0], kernel[1]}).uniform_(-bound, bound));
    _bias = register_parameter("bias", at::zeros({outputs}));
    _mean = register_buffer("running_mean", at::zeros({outputs}));
    _variance = register_buffer("running_var", at::ones({outputs}));
  }

  at::Tensor operator()(const at::Tensor& x) const {
    // cuDNN's batch norm, the fast one, needs a gain.
    return at::batch_norm(at::conv2d(x, _weight, {}, _stride, _padding), at::ones_like(_bias), _bias, _mean,
                          _variance, is_training(),
                          /*momentum=*/0.1, /*eps=*/1e-3, /*cudnn_enabled=*/true)
        .relu_();
  }

 private:
  std::array<std::int64_t, 2> _stride;
  std::array<std::int64_t, 2> _padding;
  at::Tensor _weight;
  at::Tensor _bias;
  at::Tensor _mean;
  at::Tensor _variance;
};

/// A function of the image, with the number of channels that it gives.
struct Stage {
  std::function<at::Tensor(const at::Tensor&)> apply;
  std::int64_t channels;
};

/// A part of the network that is made once the number of its input channels is known.
using Plan = std::function<Stage(std::int64_t channels)>;

Plan chain(const std::vector<Plan>& plans) {
  return [plans](std::int64_t channels) {
    std::vector<Stage> stages;
    stages.reserve(plans.size());
    for (const Plan& plan : plans) channels = stages.emplace_back(plan(channels)).channels;
    return Stage{[stages](at::Tensor x) {
                   for (const Stage& stage : stages) x = stage.apply(x);
                   return x;
                 },
                 channels};
  };
}

Plan side_by_side(const std::vector<Plan>& plans) {
  return [plans](std::int64_t channels) {
    std::vector<Stage> stages;
    stages.reserve(plans.size());
    std::int64_t total = 0;
    for (const Plan& plan : plans) total += stages.emplace_back(plan(channels)).channels;
    return Stage{[stages](const at::Tensor& x) {
                   std::vector<at::Tensor> parts;
                   parts.reserve(stages.size());
                   for (const Stage& stage : stages) parts.push_back(stage.apply(x));
                   return at::cat(parts, 1);
                 },
                 total};
  };
}

Stage max_pool(std::int64_t channels) {
  return {[](const at::Tensor& x) { return at::max_pool2d(x, 3, 2); }, channels};
}

Stage mean_pool(std::int64_t channels) {
  return {[](const at::Tensor& x) { return at::avg_pool2d(x, 3, 1, 1, false, /*count_include_pad=*/false); },
          channels};
}

class InceptionV3 : public Network {
 public:
  explicit InceptionV3(Config config)
      : _config(std::move(config)),
        _body(chain(
            {valid(32, 2), valid(32, 1), same(64, 3, 3), max_pool, same(80), valid(192, 1), max_pool,
             block_a(32), block_a(64), block_a(64),
             side_by_side({valid(384, 2), chain({same(64), same(96, 3, 3), valid(96, 2)}), max_pool}),
             block_b(128), block_b(160), block_b(160), block_b(192),
             side_by_side({chain({same(192), valid(320, 2)}),
                           chain({same(192), same(192, 1, 7), same(192, 7, 1), valid(192, 2)}), max_pool}),
             block_c(), block_c()})(_config.channels)),
        _output(add<transformer::Linear>("output", _body.channels, 3)) {}

  at::Tensor operator()(const at::Tensor& rows, const ops::Ragged& images) const override {
    // The row behind the last stands for every empty one.
    const at::Tensor places =
        at::full({static_cast<std::int64_t>(images.size()), _config.height}, rows.size(0), at::kLong);
    auto place = places.accessor<std::int64_t, 2>();
    for (std::int64_t image = 0; image < places.size(0); ++image) {
      for (std::int64_t row = 0; row < images[image].size + _config.reference_rows - 1; ++row) {
        place[image][row] = images[image].begin + std::max<std::int64_t>(row + 1 - _config.reference_rows, 0);
      }
    }
    const at::Tensor bytes = at::constant_pad_nd(rows, {0, 0, 0, 0, 0, 1})
                                 .index_select(0, to_device(places.flatten(), rows.device()));
    const at::Tensor x =
        bytes.unflatten(0, places.sizes()).permute({0, 3, 1, 2}).to(at::kFloat).sub_(128).div_(128);
    return (*_output)(at::dropout(_body.apply(x).mean({2, 3}), _config.dropout, is_training()));
  }

 private:
  Plan convolution(std::int64_t filters, std::array<std::int64_t, 2> kernel, std::int64_t stride,
                   bool keeps_size) {
    return [=, this](std::int64_t channels) {
      const auto layer = add<Convolution>("conv" + std::to_string(children().size()), channels,
                                          _config.filters(filters), kernel, stride, keeps_size);
      return Stage{[layer](const at::Tensor& x) { return (*layer)(x); }, _config.filters(filters)};
    };
  }

  Plan same(std::int64_t filters, std::int64_t height = 1, std::int64_t width = 1) {
    return convolution(filters, {height, width}, 1, true);
  }
  Plan valid(std::int64_t filters, std::int64_t stride) {
    return convolution(filters, {3, 3}, stride, false);
  }

  Plan block_a(std::int64_t pooled) {
    return side_by_side({same(64), chain({same(48), same(64, 5, 5)}),
                         chain({same(64), same(96, 3, 3), same(96, 3, 3)}),
                         chain({mean_pool, same(pooled)})});
  }

  Plan block_b(std::int64_t inner) {
    return side_by_side(
        {same(192), chain({same(inner), same(inner, 1, 7), same(192, 7, 1)}),
         chain({same(inner), same(inner, 7, 1), same(inner, 1, 7), same(inner, 7, 1), same(192, 1, 7)}),
         chain({mean_pool, same(192)})});
  }

  Plan block_c() {
    const Plan fork = side_by_side({same(384, 1, 3), same(384, 3, 1)});
    return side_by_side({same(320), chain({same(384), fork}), chain({same(448), same(384, 3, 3), fork}),
                         chain({mean_pool, same(192)})});
  }

  Config _config;
  Stage _body;
  std::shared_ptr<transformer::Linear> _output;
};

}  // namespace

std::unique_ptr<Network> make_inception_v3(const Config& config) {
  return std::make_unique<InceptionV3>(config);
}

}  // namespace zoo::pileup
