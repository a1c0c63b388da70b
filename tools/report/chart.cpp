#include "tools/report/chart.h"

#include <algorithm>
#include <cmath>

#include "core/base/format.h"
#include "tools/report/html.h"
#include "zoo/text.h"

namespace zoo::report {
namespace {

// In the units of the SVG, which are about pixels.
constexpr double chart_width = 340;
constexpr double plot_height = 190;
constexpr double row_height = 20;
constexpr double names_width = 110;
constexpr double letter_width = 6.8;
constexpr double inset = 6;  // Keeps points off the edges.

constexpr std::size_t longest_tick = 20;
constexpr std::size_t crowded_points = 100;

/// Calls `visit(x, y)` for each point that can be drawn.
template <typename Visit>
void for_each_point(const Plot::Series& series, const Visit& visit) {
  for (std::size_t i = 0; i < std::min(series.x.size(), series.y.size()); ++i) {
    if (std::abs(series.x[i]) < 1e100 && std::abs(series.y[i]) < 1e100) visit(series.x[i], series.y[i]);
  }
}

double widest_label(const Axis& axis) {
  std::size_t letters = 1;
  for (const Axis::Tick& tick : axis.ticks) letters = std::max(letters, tick.label.size());
  return letter_width * static_cast<double>(std::min(letters, longest_tick));
}

double to_hundredths(double value) {
  return std::round(100 * value) / 100;
}

/// On one line, with the whole text as its tooltip.
std::string clipped(const char* tag, const char* style, const std::string& text) {
  if (text.empty()) return "";
  const std::string html = escaped(text);
  return cat('<', tag, " class='", style, "' title='", html, "'>", html, "</", tag, '>');
}

class Canvas {
 public:
  explicit Canvas(const Chart& chart)
      : _chart(chart),
        _has_rows(!chart.plot.x_names.empty() &&
                  std::ranges::none_of(chart.plot.series, &Plot::Series::is_line)) {
    Range x = chart.x;
    Range y = chart.y;
    bool is_whole = true;
    const auto cover = [&](double own_x, double own_y) {
      x.add(own_x);
      y.add(own_y);
      is_whole = is_whole && own_x == std::round(own_x);
    };
    for (const Plot::Series& series : chart.plot.series) for_each_point(series, cover);
    if (chart.guide) for_each_point(*chart.guide, cover);
    _upright = Axis::linear(y);
    if (chart.plot.x_names.empty()) {
      _across = chart.has_log_x ? Axis::logarithmic(x) : Axis::linear(x, is_whole && !chart.guide);
    } else {
      _across = Axis::named(chart.plot.x_names);
    }
    if (_has_rows) std::swap(_across, _upright);
    const double overhang = (widest_label(_across) / 2) - inset;
    _left = _has_rows ? names_width + inset : std::max(widest_label(_upright) + inset, overhang);
    _right = chart_width - std::max(overhang, 0.0);
    _bottom = _has_rows ? row_height * static_cast<double>(_upright.ticks.size()) : plot_height;
  }

  std::string figure() const {
    const Plot& plot = _chart.plot;
    std::string svg = cat("<svg viewBox='0 0 ", chart_width, ' ', _bottom + 18, "' role='img' aria-label='",
                          escaped(plot.title), "'>", ticks_across(), ticks_upright());
    if (_chart.guide) svg += cat("<path class='guide' d='M", points_of(*_chart.guide), "'/>");
    for (std::size_t i = 0; i < plot.series.size(); ++i) {
      svg += cat("<g class='run", i % colours, "'>", marks_of(plot.series[i]), "</g>");
    }
    return cat("<figure>", clipped("figcaption", "title", plot.title),
               clipped("div", "axis", _has_rows ? "" : plot.y_label), svg, "</svg>",
               clipped("div", "axis", _has_rows ? plot.y_label : plot.x_label), legend(), "</figure>\n");
  }

 private:
  double across(double value) const {
    return to_hundredths(std::lerp(_left + inset, _right - inset, _across.share(value)));
  }
  double upright(double value) const {
    if (_has_rows) return row_height * (value + 0.5);
    return to_hundredths(std::lerp(_bottom - inset, inset, _upright.share(value)));
  }
  std::pair<double, double> place(double x, double y) const {
    return _has_rows ? std::pair(across(y), upright(x)) : std::pair(across(x), upright(y));
  }

  /// As many as have room for their labels.
  std::string ticks_across() const {
    std::string svg;
    const double room = widest_label(_across) + inset;
    for (double free_from = 0; const auto& [value, label] : _across.ticks) {
      const double x = across(value);
      if (x < free_from) continue;
      free_from = x + room;
      svg += cat("<path class='grid' d='M", x, " 0V", _bottom, "'/><text class='x' x='", x, "' y='",
                 _bottom + 14, "' text-anchor='middle'>", escaped(shorten(label, longest_tick)), "</text>");
    }
    return svg;
  }

  std::string ticks_upright() const {
    std::string svg;
    for (const auto& [value, label] : _upright.ticks) {
      const double y = upright(value);
      svg += cat("<path class='grid' d='M", _left, ' ', y, 'H', _right, "'/>");
      if (_has_rows) {  // Only the browser knows how wide a name is.
        svg += cat("<foreignObject y='", y - 9, "' width='", names_width, "' height='18'>",
                   clipped("div", "name", label.empty() ? "(empty)" : label), "</foreignObject>");
      } else {
        svg += cat("<text class='y' x='", _left - inset, "' y='", y, "' dy='4' text-anchor='end'>", label,
                   "</text>");
      }
    }
    return svg;
  }

  std::string points_of(const Plot::Series& series) const {
    std::string points;
    for_each_point(series, [&](double x, double y) {
      const auto [left, top] = place(x, y);
      points += cat(left, ',', top, ' ');
    });
    return points;
  }

  std::string marks_of(const Plot::Series& series) const {
    std::string svg = series.is_line ? cat("<polyline points='", points_of(series), "'/>") : "";
    if (series.is_line && !_chart.marks_points && series.x.size() > 1) return svg;
    const char* look = series.x.size() > crowded_points ? "r='2' class='crowd'" : "r='3'";
    for_each_point(series, [&](double x, double y) {
      const auto [left, top] = place(x, y);
      svg += cat("<circle cx='", left, "' cy='", top, "' ", look, "/>");
    });
    return svg;
  }

  std::string legend() const {
    std::string html;
    for (std::size_t i = 0; i < _chart.plot.series.size(); ++i) {
      const Plot::Series& series = _chart.plot.series[i];
      if (series.name.empty() || series.x.empty()) continue;
      html += cat("<span><b class='run", i % colours, "'>&#9632;</b>", clipped("bdi", "series", series.name),
                  i < _chart.remarks.size() ? element("i", {_chart.remarks[i]}) : "", "</span>");
    }
    if (_chart.guide && !_chart.guide->name.empty()) html += element("span", {"- - " + _chart.guide->name});
    return html.empty() ? "" : cat("<div class='legend'>", html, "</div>");
  }

  const Chart& _chart;
  bool _has_rows;  // Then x runs down the page, and y across it.
  Axis _across;
  Axis _upright;
  double _left = 0;
  double _right = 0;
  double _bottom = 0;
};

}  // namespace

std::string draw_chart(const Chart& chart) {
  return Canvas(chart).figure();
}

}  // namespace zoo::report
