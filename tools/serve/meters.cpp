#include "tools/serve/meters.h"

#include <iomanip>
#include <sstream>

#include "zoo/text.h"

namespace zoo::serve {

void Meters::note_answer(const std::string& path, unsigned status, double seconds) {
  ++_answers[{path, status}];
  Durations& durations = _durations[path];
  for (std::size_t i = 0; i < bounds.size(); ++i) durations.within[i] += seconds <= bounds[i] ? 1 : 0;
  ++durations.count;
  durations.sum += seconds;
}

std::string Meters::text(const ServedModels& models) const {
  std::ostringstream out;
  out << std::setprecision(12);
  const auto declare = [&](const char* name, const char* type, const char* help) {
    out << "# HELP " << name << ' ' << help << "\n# TYPE " << name << ' ' << type << '\n';
  };

  declare("zoo_requests_total", "counter", "Answers, by path and status.");
  for (const auto& [key, count] : _answers) {
    out << "zoo_requests_total{path=" << std::quoted(key.first) << ",status=\"" << key.second << "\"} "
        << count << '\n';
  }
  declare("zoo_request_seconds", "histogram", "Time from a request's header to its answer.");
  for (const auto& [path, durations] : _durations) {
    const auto line = [&](const char* part) -> std::ostream& {
      return out << "zoo_request_seconds_" << part << "{path=" << std::quoted(path);
    };
    for (std::size_t i = 0; i < bounds.size(); ++i) {
      line("bucket") << ",le=\"" << bounds[i] << "\"} " << durations.within[i] << '\n';
    }
    line("bucket") << R"(,le="+Inf"} )" << durations.count << '\n';
    line("sum") << "} " << durations.sum << '\n';
    line("count") << "} " << durations.count << '\n';
  }
  const auto by_model = [&](const char* name, const char* type, const char* help, const auto& value_of) {
    declare(name, type, help);
    for (const ServedModel& model : models) {
      out << name << (models.size() == 1 ? "" : cat("{model=", std::quoted(model.name()), '}')) << ' '
          << value_of(model) << '\n';
    }
  };
  by_model("zoo_items_total", "counter", "Rows, lines or stretches predicted.",
           [](const ServedModel& model) { return model.work_done().first; });
  by_model("zoo_rounds_total", "counter", "Rounds in which waiting requests were predicted together.",
           [](const ServedModel& model) { return model.work_done().second; });
  by_model("zoo_queued_requests", "gauge", "Requests that wait for the model or are being predicted.",
           std::mem_fn(&ServedModel::unanswered));
  declare("process_resident_memory_bytes", "gauge", "Resident memory.");
  out << "process_resident_memory_bytes " << resident_bytes() << '\n';
  return std::move(out).str();
}

}  // namespace zoo::serve
