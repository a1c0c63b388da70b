#include "core/base/progress_display.h"

#include <algorithm>
#include <cmath>

#include "core/base/console.h"
#include "core/base/format.h"
#include "core/base/session.h"

namespace zoo {

ProgressDisplay::ProgressDisplay(double done, Unit unit)
    : _unit(unit),
      _has_listener(Session::current().listener),
      _is_terminal(!_has_listener && stderr_is_terminal()),
      _done_at_start(done),
      _next_at(_is_terminal ? 0.2 : 2) {
  if (_has_listener) _next_at = 0;
}

ProgressDisplay::~ProgressDisplay() {
  set_status_line("");
}

bool ProgressDisplay::add(std::size_t examples) {
  _examples += static_cast<double>(examples);
  return _watch.seconds() >= _next_at;
}

void ProgressDisplay::show(const std::string& state, double done, Event event) {
  const double seconds = _watch.seconds();
  _next_at = seconds + (_is_terminal || _has_listener ? 0.1 : std::clamp(seconds, 5.0, 60.0));

  const double speed = _examples / seconds;
  const std::string count = speed < 100 ? format_number(speed) : with_commas(std::llround(speed));
  std::string line = cat(state, ", ", _unit == Unit::Bytes ? format_bytes(speed) : count + " examples", "/s");
  if (done > _done_at_start) {
    constexpr int width = 12;
    const int filled = static_cast<int>(done * width);
    const std::string bar = cat('[', std::string(filled, '#'), std::string(width - filled, '.'), "] ");
    line = cat(_is_terminal ? bar : "", static_cast<int>(100 * done), "%, ",
               format_duration(seconds * (1 - done) / (done - _done_at_start)), " left, ", line);
  }
  if (_has_listener) {
    event.kind = Event::Kind::Progress;
    event.text = line;
    event.done = done;
    emit(event);
  } else if (_is_terminal) {
    set_status_line(line);
  } else {
    inform(line);
  }
}

}  // namespace zoo
