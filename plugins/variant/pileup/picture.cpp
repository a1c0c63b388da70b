#include "plugins/variant/pileup/picture.h"

#include <png.h>
#include <algorithm>

#include "zoo/atomic_file.h"

namespace zoo::variant {
namespace {

constexpr std::size_t gap = 2;
constexpr char gap_shade = '\x60';

}  // namespace

void write_picture(const std::vector<Pileup>& pileups, const ImageFormat& format,
                   const std::filesystem::path& file) {
  const std::size_t channels = format.channels.size();
  const std::size_t panel = format.width + gap;
  const std::size_t zoom = std::clamp<std::size_t>(1600 / (panel * channels), 1, 8);
  const std::size_t width = zoom * panel * channels;
  std::string pixels;
  for (const Pileup& pileup : pileups) {
    const std::string image = to_full_image(pileup, format);
    for (std::size_t y = 0; y < zoom * format.height; ++y) {
      for (std::size_t x = 0; x < width; ++x) {
        const std::size_t column = x / zoom % panel;
        pixels += column + gap >= panel
                      ? gap_shade
                      : image[(y / zoom * format.row_bytes()) + (column * channels) + (x / zoom / panel)];
      }
    }
    pixels.append(zoom * gap * width, gap_shade);
  }

  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(width),
                  .height = static_cast<png_uint_32>(pixels.size() / width),
                  .format = PNG_FORMAT_GRAY};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    throw std::runtime_error(std::string("the picture could not be made: ") + image.message);
  }
  replace_file(file, std::string_view(bytes).substr(0, size));
}

}  // namespace zoo::variant
