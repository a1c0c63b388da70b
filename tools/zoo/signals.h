#pragma once

#include "core/base/session.h"

namespace zoo::cli {

/// Makes SIGINT, SIGTERM and SIGHUP exit with 128 + n. While the session can stop gracefully, the first only
/// cancels it, and one a second later exits. A file-size limit or a closed pipe then fails the write, and not
/// the process.
void handle_signals(Session& session);

}  // namespace zoo::cli
