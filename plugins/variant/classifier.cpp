#include "plugins/variant/classifier.h"

#include "zoo/device.h"
#include "zoo/memory.h"
#include "zoo/text.h"
#include "zoo/turns.h"

namespace zoo::variant {
namespace {

std::unique_ptr<pileup::Network> make_network(const ModelSettings& settings, const ImageFormat& format) {
  pileup::Config config{format.height,  ImageFormat::reference_rows,
                        format.width,   std::ssize(format.channels),
                        settings.scale, settings.dropout};
  const bool is_inception = settings.is_inception;
  if (format.width < (is_inception ? 75 : 9) || (is_inception && format.height < 75)) {
    throw InputError(
        cat("images of ", format.height, " x ", format.width, " are too small for ",
            is_inception ? "inception_v3, which needs 75 x 75." : "cnn, which needs 9 columns."));
  }
  if (is_inception) return pileup::make_inception_v3(config);
  const auto group_by = [&](Channel channel, std::vector<std::int64_t> bounds) {
    const std::optional<std::size_t> index = format.find(channel);
    if (index) config.groupings.push_back({static_cast<std::int64_t>(*index), std::move(bounds)});
  };
  if (format.find(Channel::Evidence)) {
    group_by(Channel::Evidence, {pixel_of(Support::Reference), pixel_of(Support::Undecided),
                                 pixel_of(Support::Noise), pixel_of(Support::OtherAlternative)});
    group_by(Channel::Haplotype, {0, 200});
  } else {
    group_by(Channel::SupportsVariant, {200});
  }
  return pileup::make_read_cnn(config);
}

}  // namespace

Batch pack_pileups(std::span<const std::string_view> pileups, const ImageFormat& format) {
  std::vector<std::int64_t> counts;
  std::int64_t total = 0;
  for (const std::string_view pileup : pileups) {
    total += counts.emplace_back(pileup.size() / format.row_bytes());
  }
  const at::Tensor rows = at::empty({total, format.width, std::ssize(format.channels)}, at::kByte);
  auto* next = static_cast<char*>(rows.data_ptr());
  for (const std::string_view pileup : pileups) next += pileup.copy(next, pileup.size());
  return {.tensors = {{"rows", rows}}, .on_cpu = {{"row_counts", at::tensor(counts)}}};
}

Classifier::Classifier(const ModelSettings& settings, ImageFormat format)
    : _format(std::move(format)), _network(make_network(settings, _format)) {}

at::Tensor Classifier::logits(const Batch& packed) const {
  return (*_network)(to_device(packed.tensors.at("rows")), ops::Ragged(packed.on_cpu.at("row_counts")));
}

std::vector<CopyProbabilities> Classifier::classify(std::span<const std::string_view> pileups,
                                                    std::size_t batch_size) const {
  std::vector<CopyProbabilities> results(pileups.size());
  run_in_pieces(pileups.size(), batch_size, [&](std::size_t begin, std::size_t end) {
    give_way();
    const at::Tensor probabilities = logits(pack_pileups(pileups.subspan(begin, end - begin), _format))
                                         .to(at::kCPU, at::kDouble)
                                         .softmax(1)
                                         .contiguous();
    if (!probabilities.isfinite().all().item<bool>()) {
      throw std::runtime_error("the model's probabilities are not finite (NaN or infinite).");
    }
    std::memcpy(&results[begin], probabilities.const_data_ptr(), probabilities.nbytes());
  });
  return results;
}

ImageJudge Classifier::judge(std::size_t batch_size) const {
  return {_format, batch_size, [this, batch_size](std::span<const std::string_view> pileups) {
            return classify(pileups, batch_size);
          }};
}

}  // namespace zoo::variant
