#include "tools/serve/meters.h"

#include <iomanip>
#include <sstream>

namespace zoo::serve {

void Meters::note_answer(const std::string& path, unsigned status, double seconds) {
  ++_answers[{path, status}];
  Durations& durations = _durations[path];
  for (std::size_t i = 0; i < bounds.size(); ++i) durations.within[i] += seconds <= bounds[i] ? 1 : 0;
  ++durations.count;
  durations.sum += seconds;
}

std::string Meters::text(const Batcher& batcher) const {
  std::ostringstream out;
  out << std::setprecision(12);
  const auto declare = [&](const char* name, const char* type, const char* help) {
    out << "# HELP " << name << ' ' << help << "\n# TYPE " << name << ' ' << type << '\n';
  };
  const auto single = [&](const char* name, const char* type, const char* help, auto value) {
    declare(name, type, help);
    out << name << ' ' << value << '\n';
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
  const auto [items, rounds] = batcher.work_done();
  single("zoo_items_total", "counter", "Rows, lines or stretches predicted.", items);
  single("zoo_rounds_total", "counter", "Rounds in which waiting requests were predicted together.", rounds);
  single("zoo_queued_requests", "gauge", "Requests that wait for the model or are being predicted.",
         batcher.unanswered());
  single("process_resident_memory_bytes", "gauge", "Resident memory.", resident_bytes());
  return std::move(out).str();
}

}  // namespace zoo::serve
