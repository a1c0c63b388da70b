#include "models/ops/dropout.h"
#include "models/ops/windows.h"
#include "models/pileup/network.h"
#include "zoo/device.h"

namespace zoo::pileup {
namespace {

using transformer::Linear;

/// Both convolutions span this many columns. The first moves by as many, and the second by two.
constexpr std::int64_t kernel = 3;

std::int64_t count_groups(const Config& config) {
  std::int64_t groups = 1;
  for (const Grouping& grouping : config.groupings) groups *= std::ssize(grouping.bounds) + 1;
  return groups;
}

class ReadCnn : public Network {
 public:
  explicit ReadCnn(const Config& config)
      : _config(config),
        _patches((config.width + kernel - 1) / kernel),
        _groups(count_groups(config)),
        _context(add<Linear>("context", config.width * config.channels, config.filters(64))),
        _first(add<Linear>("first", kernel * config.channels, config.filters(32))),
        _second(add<Linear>("second", kernel * config.filters(32), config.filters(32))),
        _read(add<Linear>("read", (_patches - 1) / 2 * config.filters(32), config.filters(64))),
        _vote(add<Linear>("vote", config.filters(64), config.filters(32))),
        _site(add<Linear>("site", (_groups * ((2 * config.filters(32)) + 2)) + config.filters(64),
                          config.filters(160))),
        _hidden(add<Linear>("hidden", config.filters(160), config.filters(96))),
        _output(add<Linear>("output", config.filters(96), 3)) {}

  at::Tensor operator()(const at::Tensor& rows, const ops::Ragged& images) const override {
    std::vector<std::int64_t> reference_rows;
    std::vector<std::int64_t> read_rows;
    std::vector<std::int64_t> image_of_read;
    for (const auto [begin, size] : images) {
      for (std::int64_t row = begin + 1; row < begin + size; ++row) read_rows.push_back(row);
      image_of_read.resize(read_rows.size(), std::ssize(reference_rows));
      reference_rows.push_back(begin);
    }
    const auto on_device = [&](const std::vector<std::int64_t>& values) {
      return to_device(at::tensor(values), rows.device());
    };
    const at::Tensor owners = on_device(image_of_read);
    const at::Tensor reads = rows.index_select(0, on_device(read_rows));

    const at::Tensor context =
        (*_context)(to_input(rows.index_select(0, on_device(reference_rows))).flatten(1));
    const at::Tensor votes = vote(reads, context.index_select(0, owners)).to(at::kFloat);
    at::Tensor slots = owners;
    for (const auto& [channel, bounds] : _config.groupings) {
      slots = (slots * (std::ssize(bounds) + 1)) +
              at::bucketize(reads.select(2, channel).amax(1).to(at::kLong), on_device(bounds));
    }
    const at::Tensor site = at::cat({pool(votes, slots, context.size(0)), context.relu()}, 1);
    return (*_output)(ops::dropout((*_hidden)((*_site)(site).relu_()).relu_(), in_training(_config.dropout)));
  }

 private:
  static at::Tensor to_input(const at::Tensor& bytes) {
    return bytes.to(at::kFloat).mul_(1.0 / 128).sub_(0.5);
  }

  /// What each read says, given its site: [reads, filters].
  at::Tensor vote(const at::Tensor& reads, const at::Tensor& context) const {
    const std::int64_t padding = (_patches * kernel) - _config.width;
    at::Tensor x = to_input(
        padding == 0 ? reads : at::constant_pad_nd(reads, {0, 0, padding / 2, padding - (padding / 2)}));
    x = (*_first)(x.view({x.size(0), _patches, kernel * _config.channels})).relu_();
    x = (*_second)(ops::windows(x, kernel, 2)).relu_();
    return (*_vote)((*_read)(x.flatten(1)).add_(context).relu_()).relu_();
  }

  /// Evidence adds up, and means serve any depth: [images, groups * (2 * filters + 2)].
  at::Tensor pool(const at::Tensor& votes, const at::Tensor& slots, std::int64_t images) const {
    const at::Tensor sums = votes.new_zeros({images * _groups, votes.size(1)})
                                .index_add_(0, slots, votes)
                                .view({images, _groups, -1});
    const at::Tensor counts = votes.new_zeros({images * _groups})
                                  .index_add_(0, slots, votes.new_ones({votes.size(0)}))
                                  .view({images, _groups, 1});
    const at::Tensor shares = counts / counts.sum(1, true).clamp_min(1);
    return at::cat({(sums / 4).log1p(), sums / counts.clamp_min(1), counts.log1p(), 4 * shares}, 2)
        .flatten(1);
  }

  Config _config;
  std::int64_t _patches;
  std::int64_t _groups;
  std::shared_ptr<Linear> _context;
  std::shared_ptr<Linear> _first;
  std::shared_ptr<Linear> _second;
  std::shared_ptr<Linear> _read;
  std::shared_ptr<Linear> _vote;
  std::shared_ptr<Linear> _site;
  std::shared_ptr<Linear> _hidden;
  std::shared_ptr<Linear> _output;
};

}  // namespace

std::unique_ptr<Network> make_read_cnn(const Config& config) {
  return std::make_unique<ReadCnn>(config);
}

}  // namespace zoo::pileup
