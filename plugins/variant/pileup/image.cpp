#include "plugins/variant/pileup/image.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "zoo/text.h"

namespace zoo::variant {
namespace {

const std::vector<std::pair<std::string, Channel>> named_channels{
    {"read_base", Channel::Base},
    {"base_quality", Channel::BaseQuality},
    {"mapping_quality", Channel::MappingQuality},
    {"strand", Channel::Strand},
    {"read_supports_variant", Channel::SupportsVariant},
    {"base_differs_from_ref", Channel::DiffersFromReference},
    {"haplotype", Channel::Haplotype},
    {"insert_size", Channel::InsertSize},
    {"evidence", Channel::Evidence},
    {"indel_length", Channel::IndelLength},
    {"divergence", Channel::Divergence}};

}  // namespace

void ImageFormat::declare(const SettingBinder& bind) {
  const SettingBinder image = bind.in(Scope::Assets);
  image(height, Setting::integer("image.height", "100", "Rows: 5 for the reference, and one for each read.")
                    .at_least(6)
                    .at_most(4096));
  image(width,
        Setting::integer("image.width", "221", "Columns, centred on the site.").at_least(9).at_most(4096));
  Setting setting{
      "image.channels", Setting::Type::Choice,
      "read_base,base_quality,mapping_quality,strand,read_supports_variant,base_differs_from_ref,insert_size",
      "What each pixel shows."};
  for (const auto& [name, channel] : named_channels) setting.choices.push_back(name);
  std::vector<std::string> chosen;
  image(chosen, std::move(setting).list());
  for (const std::string& name : chosen) {
    channels.push_back(
        std::ranges::find(named_channels, name, &std::pair<std::string, Channel>::first)->second);
  }
}

ImageFormat ImageFormat::from_settings(const Settings& settings) {
  auto format = read_settings<ImageFormat>(settings);
  if (format.channels.empty()) {
    throw InputError(settings.locate("image.channels") + ": an image needs a channel.");
  }
  return format;
}

ImageFormat ImageFormat::from_json(std::string_view text, const std::string& name) {
  try {
    const auto json = nlohmann::json::parse(text);
    const auto [height, width, depth] = json.at("shape").get<std::array<std::int64_t, 3>>();
    ImageFormat format{height, width, json.at("channels").get<std::vector<Channel>>()};
    if (height > reference_rows && height <= 4096 && width > 0 && width <= 4096 && depth > 0 &&
        depth == std::ssize(format.channels)) {
      return format;
    }
  } catch (const nlohmann::json::exception&) {  // NOLINT(bugprone-empty-catch): the error below serves both.
  }
  throw InputError(
      cat(name, ": expected JSON with a shape of three numbers, and as many channels as its last."));
}

std::string ImageFormat::to_json() const {
  return nlohmann::ordered_json{
             {"version", "1.9.0"}, {"shape", {height, width, channels.size()}}, {"channels", channels}}
             .dump() +
         '\n';
}

std::string ImageFormat::describe() const {
  std::vector<std::string> ids;
  ids.reserve(channels.size());
  for (const Channel channel : channels) ids.push_back(cat(static_cast<int>(channel)));
  return cat(height, " x ", width, " with the channels ", join(ids));
}

std::vector<std::string> ImageFormat::names() const {
  std::vector<std::string> result;
  for (const Channel channel : channels) {
    const auto found = std::ranges::find(named_channels, channel, &std::pair<std::string, Channel>::second);
    result.push_back(found == named_channels.end() ? cat(static_cast<int>(channel)) : found->first);
  }
  return result;
}

std::optional<std::size_t> ImageFormat::find(Channel channel) const {
  const auto found = std::ranges::find(channels, channel);
  return found == channels.end() ? std::nullopt : std::optional(found - channels.begin());
}

std::string to_full_image(const Pileup& pileup, const ImageFormat& format) {
  std::string image;
  for (std::int64_t row = 1; row < ImageFormat::reference_rows; ++row) {
    image.append(pileup, 0, format.row_bytes());
  }
  image += pileup;
  image.resize(format.height * format.row_bytes());
  return image;
}

Pileup from_full_image(std::string_view image, const ImageFormat& format) {
  const std::size_t row = format.row_bytes();
  image.remove_prefix((ImageFormat::reference_rows - 1) * row);
  const std::size_t last = image.find_last_not_of('\0');
  return Pileup(image.substr(0, ((last == std::string_view::npos ? 0 : last / row) + 1) * row));
}

}  // namespace zoo::variant
