#pragma once

#include "plugins/asr/audio.h"
#include "zoo/account.h"

namespace zoo::asr {

/// What became of an input's recordings, and of their seconds as far as those can be known.
class AudioAccounts {
 public:
  explicit AudioAccounts(const std::string& input)
      : _recordings(input, "recordings"), _seconds(input, "seconds") {}

  void use(const Coverage& coverage) const {
    _recordings.use();
    _seconds.use(coverage.heard);
    if (coverage.lost > 0) _seconds.leave_out("damaged", coverage.lost);
  }

  void leave_out(std::string_view reason, const Coverage& coverage = {}) const {
    _recordings.leave_out(reason);
    if (coverage.heard + coverage.lost > 0) _seconds.leave_out(reason, coverage.heard + coverage.lost);
  }

 private:
  Account _recordings;
  Account _seconds;
};

}  // namespace zoo::asr
