#include "core/device/ranks.h"

#include <ATen/ATen.h>

#include <cstdlib>

#include "core/device/back_ends.h"
#include "core/io/numbers.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

class LoneProcess : public Collective {
 public:
  LoneProcess() : Collective({}) {}

  void start(const at::Tensor& /*tensor*/, Reduction /*reduction*/) const override {}
  void finish() const override {}
  std::vector<std::string> gather(std::string bytes) const override { return {std::move(bytes)}; }
};

std::unique_ptr<Collective>& current_ranks() {
  static auto* const instance = new std::unique_ptr<Collective>(std::make_unique<LoneProcess>());
  return *instance;
}

/// How many processes the launcher says that it started.
std::size_t launched_count() {
  if (std::getenv("ZOO_ALONE") != nullptr) return 1;
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* text = std::getenv(variable)) {
      return static_cast<std::size_t>(std::max(parse_plain_number(text).value_or(1), 1.0));
    }
  }
  return 1;
}

}  // namespace

Collective::~Collective() = default;

std::vector<double> Collective::max(std::vector<double> values) const {
  if (is_alone()) return values;
  start(at::from_blob(values.data(), {std::ssize(values)}, at::kDouble), Reduction::Max);
  finish();
  return values;
}

std::string Collective::from_leader(const std::function<std::string()>& work) const {
  if (is_alone()) return work();
  std::string answer;
  std::exception_ptr error;
  try {
    if (is_leader()) answer = work() + '.';
  } catch (...) {
    error = std::current_exception();
  }
  answer = std::move(gather(std::move(answer)).front());
  if (error) std::rethrow_exception(error);
  if (answer.empty()) throw std::runtime_error("the first rank has failed.");
  answer.pop_back();
  return answer;
}

void Collective::leader_first(const std::function<void()>& work) const {
  from_leader([&] {
    work();
    return "";
  });
  if (!is_leader()) work();
}

const Collective& ranks() {
  return *current_ranks();
}

void join_ranks() {
  const std::size_t count = launched_count();
  if (count == 1) return;
  const std::string start = cat("this is one of ", count, " processes started together, but ");
  const char* otherwise = " To let each train a model of its own, set ZOO_ALONE=1.";
  const BackEndFile* file = find_back_end("mpi");
  if (file == nullptr) {
    throw InputError(
        cat(start, "this zoo was built without MPI. Install Open MPI and build it again.", otherwise));
  }
  current_ranks() = file->load().join();
  if (ranks().seat.size == count) return;
  throw InputError(cat(start, "MPI sees ", ranks().seat.size,
                       ". Use the mpirun of the MPI that zoo was built with, or srun --mpi=pmix.",
                       otherwise));
}

void connect_ranks_to_device() {
  if (ranks().is_alone()) return;
  const std::vector<std::string> kinds = ranks().gather(c10::DeviceTypeName(compute_device().type(), true));
  if (const auto other = std::ranges::adjacent_find(kinds, std::not_equal_to()); other != kinds.end()) {
    throw InputError(cat("rank 0 computes on ", other[0], " and rank ", other + 1 - kinds.begin(), " on ",
                         other[1], ". Give --device, to learn why."));
  }
  if (auto connected = device().connect(ranks())) {
    (void)current_ranks().release();  // NOLINT(bugprone-unused-return-value): `connected` refers to it.
    current_ranks() = std::move(connected);
  }
}

}  // namespace zoo
