#pragma once

#include "core/device/workload.h"
#include "zoo/error.h"
#include "zoo/settings.h"

namespace zoo {

/// Reports run-time flags that this machine or build cannot honour. `--encoding` holds from here on, since
/// other checks look into the inputs.
void check_runtime_flags(const Settings& settings, Problems& problems);

/// Puts `--memory` alone into force, for importing a model before its settings can be read.
void limit_memory(const Settings& settings);

/// Puts `--threads` and `--memory` into force for the process. Each of `workers` threads that compute at once
/// gets its share of the first. Call it before any tensor is made.
void claim_resources(const Settings& flags, std::size_t workers = 1);
void release_resources();

/// Puts the other run-time flags into force, for this session.
void prepare_session(const Settings& flags, const Workload& workload = {});

/// For a thread that is about to call libtorch.
void prepare_thread();

/// `--deterministic`. The CPU is so anyway.
void make_deterministic();

/// "cpu (AMD EPYC), fp32, 2 threads, at most 2.0 GB of memory"
std::string describe_runtime();

/// What to tell the user of an exception: libtorch's come with a stack trace, which is left out.
std::string message_of(const std::exception& error);

/// The CPUs that this process may use: its affinity, cut to its share of the machine or control group.
int usable_cpus();

/// Of the operators that the calling thread runs.
void limit_own_threads(int count);

/// Makes libtorch's operators run on the calling thread alone. For helper threads, whose own team of
/// workers would fight the main one.
void keep_thread_serial();

}  // namespace zoo
