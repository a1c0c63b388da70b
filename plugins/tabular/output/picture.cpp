#include "plugins/tabular/output/picture.h"

#include <stb/stb_easy_font.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>

#include "zoo/png.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::tabular {
namespace {

constexpr int most_lines = 40;
constexpr int line_height = 26;
constexpr int text_zoom = 2;
constexpr std::size_t longest_name = 26;
constexpr int bars_left = 340;
constexpr int longest_bar = 240;
constexpr int masks_left = 690;
constexpr int mask_width = 5;

using Colour = std::array<double, 3>;
constexpr Colour ink{30, 30, 30};
constexpr Colour blue{23, 92, 163};
constexpr Colour orange{214, 96, 18};

class Canvas {
 public:
  Canvas(int width, int height)
      : _width(width), _height(height), _pixels(std::size_t{3} * width * height, '\xFF') {}

  void fill(int left, int top, int width, int height, const Colour& colour, double strength = 1) {
    for (int y = std::max(top, 0); y < std::min(top + height, _height); ++y) {
      for (int x = std::max(left, 0); x < std::min(left + width, _width); ++x) {
        for (std::size_t i = 0; i < 3; ++i) {
          _pixels[(std::size_t{3} * ((y * _width) + x)) + i] =
              static_cast<char>(std::lround(std::lerp(255, colour[i], strength)));
        }
      }
    }
  }

  /// The font has only ASCII.
  void write(int left, int top, std::string_view text) {
    std::string ascii;
    for (const char32_t c : to_code_points(text)) ascii += c >= ' ' && c <= '~' ? static_cast<char>(c) : '?';
    using Vertex = std::array<float, 4>;
    std::vector<std::array<Vertex, 4>> strokes(16 * ascii.size());
    strokes.resize(stb_easy_font_print(0, 0, ascii.data(), nullptr, strokes.data(),
                                       static_cast<int>(strokes.size() * sizeof strokes[0])));
    const auto zoomed = [](float length) { return static_cast<int>(length) * text_zoom; };
    for (const auto& [corner, right, opposite, below] : strokes) {
      fill(left + zoomed(corner[0]), top + zoomed(corner[1]), zoomed(opposite[0] - corner[0]),
           zoomed(opposite[1] - corner[1]), ink);
    }
  }

  void save(const std::filesystem::path& file) const { write_png(file, _pixels, _width, 3); }

 private:
  int _width;
  int _height;
  std::string _pixels;
};

}  // namespace

void draw_importances(const std::vector<ColumnUse>& columns, bool are_contributions,
                      const std::filesystem::path& file) {
  const int lines = std::min(static_cast<int>(columns.size()), most_lines);
  const int rows = static_cast<int>(columns[0].rows.size());
  float darkest = are_contributions ? 1e-30F : 1;
  for (const ColumnUse& column : columns) {
    for (const float value : column.rows) darkest = std::max(darkest, std::abs(value));
  }
  Canvas canvas(masks_left + std::max(rows * mask_width, are_contributions ? 500 : 320) + 16,
                (lines + 2) * line_height);
  canvas.write(16, 10,
               lines < std::ssize(columns) ? cat(lines, " of ", columns.size(), " columns") : "column");
  canvas.write(bars_left, 10, are_contributions ? "mean absolute contribution" : "importance");
  canvas.write(
      masks_left, 10,
      cat(are_contributions ? "blue raises, orange lowers; " : "in the ", "first ", count_of(rows, "row")));
  for (int line = 0; line < lines; ++line) {
    const auto& [name, importance, values] = columns[line];
    const int top = ((line + 1) * line_height) + 16;
    const int bar = static_cast<int>(longest_bar * importance / std::max(columns[0].importance, 1e-30));
    canvas.write(16, top + 2, name.size() > longest_name ? name.substr(0, longest_name - 2) + "..." : name);
    canvas.fill(bars_left, top, bar, line_height - 6, blue);
    canvas.write(bars_left + bar + 8, top + 2,
                 are_contributions ? cat(std::setprecision(importance < 100 ? 3 : 6),
                                         importance < 100 ? importance : std::round(importance))
                                   : cat(std::fixed, std::setprecision(1), 100 * importance, '%'));
    for (int row = 0; row < rows; ++row) {
      canvas.fill(masks_left + (row * mask_width), top, mask_width, line_height - 6,
                  values[row] < 0 ? orange : blue, std::sqrt(std::abs(values[row]) / darkest));
    }
  }
  canvas.save(file);
}

}  // namespace zoo::tabular
