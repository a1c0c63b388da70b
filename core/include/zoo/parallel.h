#pragma once

#include <cstddef>
#include <functional>

namespace zoo {

/// The number of threads that `--threads` allows, or 1 inside `parallel_parts`.
std::size_t thread_count();

/// How many parts to cut `size` items into, so that each has `grain` items or more and a thread of its own.
std::size_t part_count(std::size_t size, std::size_t grain);

/// Cuts [0, size) into `parts` even ranges and runs them on libtorch's threads; the caller needs no OpenMP
/// flags. If bodies throw, the exception of the earliest part is rethrown.
void parallel_parts(std::size_t size, std::size_t parts,
                    const std::function<void(std::size_t part, std::size_t begin, std::size_t end)>& body);

/// Does its work beside other jobs, and returns its last step, such as writing the results.
using OrderedJob = std::function<std::function<void()>()>;

/// For inference on a stream: each of `workers` threads takes jobs until `next_job` gives an empty one, and
/// runs them without gradients. `next_job` is called by one thread at a time, and so are the last steps, in
/// the jobs' order. The earliest exception in that order ends the work, and is rethrown.
void run_in_order(std::size_t workers, const std::function<OrderedJob()>& next_job);

}  // namespace zoo
