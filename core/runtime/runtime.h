#pragma once

#include "zoo/error.h"
#include "zoo/settings.h"

namespace zoo {

/// Reports run-time flags that this machine or build cannot honour. `--encoding` holds from here on, since
/// other checks look into the inputs.
void check_runtime_flags(const Settings& settings, Problems& problems);

/// Puts `--memory` alone into force, for importing a model before its settings can be read.
void limit_memory(const Settings& settings);

/// Puts the run-time flags into force. Call it before any tensor is made.
void start_runtime(const Settings& settings);

/// `--deterministic`. The CPU is so anyway.
void make_deterministic();

/// "cpu (AMD EPYC), 2 threads, at most 2.0 GB of memory"
std::string describe_runtime();

/// What to tell the user of an exception: libtorch's come with a stack trace, which is left out.
std::string message_of(const std::exception& error);

/// The CPUs that this process may use: its affinity, cut to its share of the machine or control group.
int usable_cpus();

/// Makes libtorch's operators run on the calling thread alone. For helper threads, whose own team of
/// workers would fight the main one.
void keep_thread_serial();

}  // namespace zoo
