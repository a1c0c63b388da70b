#include "tools/report/page.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/format.h"
#include "tools/report/html.h"
#include "zoo/text.h"

namespace zoo::report {
namespace {

constexpr std::size_t most_curve_points = 400;

constexpr std::string_view page_head = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>zoo report</title>
<style>
  :root { color-scheme: light dark; }
  body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem;
         overflow-wrap: break-word; }
  h2 { margin-top: 2rem; }
  .wide { overflow-x: auto; }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
  th, td { text-align: left; vertical-align: top; padding: .25rem .7rem; border-bottom: 1px solid #8884; }
  td { overflow-wrap: anywhere; min-width: 5rem; }
  td.long { min-width: 14rem; }
  th, td:first-child { overflow-wrap: break-word; max-width: 18rem; }
  th:empty, td:empty { padding: 0; min-width: 12px; }
  .charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(19rem, 100%), 1fr)); gap: 1.5rem; }
  figure { margin: 0; min-width: 0; }
  figcaption { font-weight: 600; }
  figcaption, .axis, .name, .legend bdi { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
  svg { display: block; }
  text, .name { font-size: 11px; fill: currentColor; }
  .name { text-align: right; line-height: 18px; }
  .axis, .legend { font-size: 13px; }
  .axis { opacity: .75; }
  svg + .axis { text-align: center; }
  .legend { display: flex; flex-wrap: wrap; gap: 0 1rem; }
  .legend > span { display: flex; gap: .3rem; max-width: 100%; white-space: nowrap; }
  .grid { stroke: #8884; }
  polyline, .guide { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; stroke-linecap: round; }
  .guide { stroke: #888; stroke-width: 1; stroke-dasharray: 4; }
  circle { fill: currentColor; }
  .crowd { opacity: .35; }
  .lines p { margin: .2rem 0; }
  .lines p:nth-child(odd) { margin-top: .8rem; opacity: .7; }
  .run0 { color: #2878c8; } .run1 { color: #e07000; } .run2 { color: #1a9a5a; } .run3 { color: #d03050; }
  .run4 { color: #9060d0; } .run5 { color: #a07040; } .run6 { color: #e060b0; } .run7 { color: #808080; }
  .run8 { color: #a0a000; } .run9 { color: #10a8b8; }
</style>
<h1>zoo report</h1>
)html";

/// A table with a column for each run.
class SideBySide {
 public:
  SideBySide(const std::vector<Run>& runs, const char* corner) : _runs(runs), _view{.header = {corner}} {
    for (const Run& run : runs) _view.header.push_back(run.name);
  }

  void add(const std::string& name, const std::function<View::Cell(const Run&)>& cell_of) {
    std::vector<View::Cell>& row = _view.rows.emplace_back(1, View::Cell{name});
    std::ranges::transform(_runs, std::back_inserter(row), cell_of);
  }

  std::string html() const { return show(_view); }

 private:
  const std::vector<Run>& _runs;
  View _view;
};

/// The names that any run has, in the order they first come.
std::vector<std::string> names_in(const std::vector<Run>& runs,
                                  const std::function<void(const Run&, std::vector<std::string>&)>& list) {
  std::vector<std::string> names;
  for (const Run& run : runs) list(run, names);
  std::set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  return names;
}

std::string figure_of(const Json& figures, const std::string& name,
                      std::string (*format)(double) = format_number) {
  return figures.contains(name) && figures[name].is_number() ? format(figures[name]) : "\u2013";
}

/// `usual` also stands in for a value of another kind.
Json field_of(const Json& object, const char* key, const Json& usual) {
  if (!object.contains(key)) return usual;
  const Json& value = object[key];
  return value.type() == usual.type() || (value.is_number() && usual.is_number()) ? value : usual;
}

std::string verdict_of(const Run& run) {
  if (run.summary.empty()) return "It has not ended: it is still training, or was killed.";
  return cat("Training ", run.summary.value("status", ""), ": ", run.summary.value("reason", ""), ". ",
             join(run.summary.value("verdict", std::vector<std::string>()), " "));
}

std::string results_section(const std::vector<Run>& runs) {
  std::string html = "<h2>Verdict</h2>\n";
  for (std::size_t i = 0; i < runs.size(); ++i) {
    html += cat("<p><b class='run", i, "'>&#9632; ", escaped(runs[i].name), "</b> (", escaped(runs[i].model),
                "). ", escaped(verdict_of(runs[i])), '\n');
  }
  SideBySide table(runs, "best on validation");
  const auto best_of = [](const Run& run) { return run.summary.value("best", Json::object()); };
  const auto list_metrics = [&](const Run& run, std::vector<std::string>& names) {
    for (const Json best = best_of(run); const auto& item : best.items()) names.push_back(item.key());
  };
  for (const std::string& name : names_in(runs, list_metrics)) {
    table.add(name, [&](const Run& run) { return View::Cell{figure_of(best_of(run), name)}; });
  }
  const auto whole = +[](double count) { return with_commas(std::llround(count)); };
  if (std::ranges::any_of(runs, &Run::has_folds)) {
    table.add("folds", [&](const Run& run) { return View::Cell{figure_of(run.summary, "folds", whole)}; });
  }
  for (const auto& [name, key, format] :
       {std::tuple("at step", "best_step", whole), std::tuple("of steps", "steps", whole),
        std::tuple("time", "seconds", &format_duration),
        std::tuple("peak memory", "peak_memory_bytes", &format_bytes)}) {
    table.add(name, [&](const Run& run) { return View::Cell{figure_of(run.summary, key, format)}; });
  }
  return html + table.html();
}

/// What each member of a run with folds gave and cost.
Section leaderboard_of(const Run& run) {
  const Json members = field_of(run.summary, "leaderboard", Json::array());
  if (members.empty()) return {};
  std::vector<std::string> metrics;
  for (const Json& member : members) {
    for (const Json scores = field_of(member, "scores", Json::object()); const auto& item : scores.items()) {
      const bool is_of_one_target = item.key().find('/') != std::string::npos;
      if (!is_of_one_target && std::ranges::count(metrics, item.key()) == 0) metrics.push_back(item.key());
    }
  }
  View view{.header = {"member", "weight"}};
  view.header.insert(view.header.end(), metrics.begin(), metrics.end());
  view.header.insert(
      view.header.end(),
      {field_of(run.summary, "monitor", "score").get<std::string>() + " by fold", "time", "note"});
  for (const Json& member : members) {
    const double weight = field_of(member, "weight", 0.0);
    std::vector<View::Cell>& row = view.rows.emplace_back();
    row.push_back({field_of(member, "name", "").get<std::string>()});
    row.push_back({cat(std::round(1000 * weight) / 10, '%'), weight});
    const Json scores = field_of(member, "scores", Json::object());
    for (const std::string& metric : metrics) row.push_back({figure_of(scores, metric)});
    std::vector<std::string> folds;
    for (const Json& score : field_of(member, "fold_scores", Json::array())) {
      folds.push_back(format_number(score.is_number() ? score.get<double>() : NAN));
    }
    row.push_back({join(folds, " ")});
    row.push_back({figure_of(member, "seconds", format_duration)});
    row.push_back({field_of(member, "note", "").get<std::string>()});
  }
  return {.title = "Leaderboard of " + run.name, .views = {view}};
}

Section curves_of(const std::vector<Run>& runs) {
  const auto list_curves = [](const Run& run, std::vector<std::string>& names) {
    for (const Plot::Series& curve : run.curves) names.push_back(curve.name);
  };
  Section section{"Curves"};
  for (const std::string& title : names_in(runs, list_curves)) {
    Chart chart{.plot = {title, "step"}, .x = {0, 0}};
    for (const Run& run : runs) {
      Plot::Series& shown = chart.plot.series.emplace_back(Plot::Series{runs.size() > 1 ? run.name : ""});
      const auto curve = std::ranges::find(run.curves, title, &Plot::Series::name);
      if (curve == run.curves.end()) continue;
      // The untrained model's score would flatten all the others, so a long curve starts after it.
      const std::size_t first = curve->x.size() > 3 && curve->x[0] == 0 ? 1 : 0;
      const std::size_t size = curve->x.size() - first;
      const std::size_t count = std::min(size, most_curve_points);
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t point = first + (i * (size - 1) / std::max<std::size_t>(count - 1, 1));
        shown.x.push_back(curve->x[point]);
        shown.y.push_back(curve->y[point]);
      }
    }
    section.charts.push_back(std::move(chart));
  }
  return section;
}

std::string show_section(const Section& section) {
  if (section.note.empty() && section.charts.empty() && section.views.empty()) return "";
  std::string html = "<section>" + element("h2", {section.title});
  if (!section.note.empty()) html += element("p", {section.note});
  if (!section.charts.empty()) {
    html += "<div class='charts'>\n";
    for (const Chart& chart : section.charts) html += draw_chart(chart);
    html += "</div>\n";
  }
  for (const View& view : section.views) html += show(view);
  return html + "</section>\n";
}

std::string settings_section(const std::vector<Run>& runs) {
  const auto list_changed = [](const Run& run, std::vector<std::string>& names) {
    for (const auto& [key, value] : run.settings) {
      if (value.own != value.usual) names.push_back(key);
    }
  };
  SideBySide table(runs, "setting");
  for (const std::string& key : names_in(runs, list_changed)) {
    table.add(key, [&](const Run& run) {
      if (!run.settings.contains(key)) return View::Cell{"\u2013"};
      const auto& [own, usual] = run.settings.at(key);
      return own == usual ? View::Cell{own}
                          : View::Cell{usual == "none" ? own : cat(own, " (default ", usual, ')'), 0.15};
    });
  }
  return "<h2>Settings that differ from the defaults</h2>\n" + table.html();
}

}  // namespace

std::string write_page(const std::vector<Section>& searches, const std::vector<Run>& runs) {
  std::string html(page_head);
  for (const Section& search : searches) html += show_section(search);
  if (runs.empty()) return html + "</html>\n";
  html += results_section(runs);
  for (const Run& run : runs) html += show_section(leaderboard_of(run));
  html += show_section(curves_of(runs));
  for (const Run& run : runs) {
    for (const Section& section : run.sections) html += show_section(section);
  }
  return html + settings_section(runs) + "</html>\n";
}

}  // namespace zoo::report
