#include "core/train/tensorboard.h"

#include <fcntl.h>

#include <chrono>
#include <protozero/pbf_writer.hpp>

#include "zoo/text.h"
#include "zoo/tfrecord.h"

namespace zoo {
namespace {

// Field numbers of TensorFlow's Event, SessionLog, Summary and Summary.Value messages.
constexpr int event_wall_time = 1;
constexpr int event_step = 2;
constexpr int event_file_version = 3;
constexpr int event_summary = 5;
constexpr int event_session_log = 7;
constexpr int session_status = 1;
constexpr int session_start = 1;
constexpr int summary_value = 1;
constexpr int value_tag = 1;
constexpr int value_simple = 2;

constexpr std::string_view name_prefix = "events.out.tfevents.";
constexpr std::string_view name_suffix = ".zoo";

double wall_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

template <typename Fill>
std::string make_event(std::int64_t step, const Fill& fill) {
  std::string bytes;
  protozero::pbf_writer event(bytes);
  event.add_double(event_wall_time, wall_time());
  event.add_int64(event_step, step);
  fill(event);
  return bytes;
}

}  // namespace

bool EventFile::has_name(std::string_view name) {
  return name.starts_with(name_prefix) && name.ends_with(name_suffix);
}

EventFile::EventFile(const fs::path& folder, std::int64_t first_step)
    : _file(File::open(folder / cat(name_prefix, std::fixed, wall_time(), name_suffix),
                       O_WRONLY | O_CREAT | O_APPEND)) {
  write_record(make_event(0, [](auto& event) { event.add_string(event_file_version, "brain.Event:2"); }));
  write_record(make_event(first_step, [](auto& event) {
    protozero::pbf_writer(event, event_session_log).add_enum(session_status, session_start);
  }));
}

void EventFile::write(std::int64_t step, const std::string& group, const Scores& scalars) const {
  write_record(make_event(step, [&](auto& event) {
    protozero::pbf_writer summary(event, event_summary);
    for (const auto& [name, figure] : scalars) {
      protozero::pbf_writer value(summary, summary_value);
      value.add_string(value_tag, cat(group, '/', name));
      value.add_float(value_simple, static_cast<float>(figure));
    }
  }));
}

void EventFile::write_record(const std::string& event) const {
  _file.write(frame_tfrecord(event));
}

}  // namespace zoo
