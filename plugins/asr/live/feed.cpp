#include "plugins/asr/live/feed.h"

#include <algorithm>
#include <stop_token>

#include "plugins/asr/audio.h"
#include "plugins/asr/live/raw_audio.h"

namespace zoo::asr {
namespace {

constexpr std::size_t most_samples_fed = 60 * sample_rate;
/// Sound that gets this many seconds ahead of the clock comes from a file.
constexpr double lead_of_a_file = 30;
/// A file has done so, or ended, within these.
constexpr double seconds_to_tell = 2;

}  // namespace

Feed::Feed(const InputFile& input, const LiveSettings& settings)
    : _thread([this, input, settings](const std::stop_token& stop) {
        try {
          read_raw_audio(input, settings, stop, [&](std::span<const float> samples) { add(samples, stop); });
        } catch (...) {
          _error = std::current_exception();
        }
        const std::scoped_lock lock(_mutex);
        _has_ended = true;
        _has_changed.notify_all();
      }) {}

void Feed::add(std::span<const float> samples, const std::stop_token& stop) {
  std::unique_lock lock(_mutex);
  _has_changed.wait(lock, stop, [&] { return _samples.size() < most_samples_fed; });
  if (_received == 0) _first_arrival = Clock::now();
  _samples.insert(_samples.end(), samples.begin(), samples.end());
  _received += samples.size();
  _is_file =
      _is_file || static_cast<double>(_received) / sample_rate > seconds_since_first() + lead_of_a_file;
  _has_changed.notify_all();
}

std::vector<float> Feed::take(std::size_t count) {
  const auto is_ready = [&] { return _has_ended || _samples.size() >= count; };
  std::unique_lock lock(_mutex);
  for (bool has_come = false; !has_come;) {
    if (_is_stopped()) _thread.request_stop();
    has_come = _has_changed.wait_for(lock, std::chrono::milliseconds(100), is_ready);
  }
  const auto end = _samples.begin() + static_cast<std::ptrdiff_t>(std::min(count, _samples.size()));
  std::vector<float> taken(_samples.begin(), end);
  _samples.erase(_samples.begin(), end);
  _has_changed.notify_all();
  return taken;
}

double Feed::backlog() const {
  const std::scoped_lock lock(_mutex);
  if (_is_file || _has_ended || seconds_since_first() < seconds_to_tell) return 0;
  return static_cast<double>(_samples.size()) / sample_rate;
}

void Feed::raise() const {
  if (_error) std::rethrow_exception(_error);
}

double Feed::seconds_since_first() const {
  return std::chrono::duration<double>(Clock::now() - _first_arrival).count();
}

}  // namespace zoo::asr
