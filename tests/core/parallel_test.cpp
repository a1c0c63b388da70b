#include "zoo/parallel.h"

#include <ATen/core/grad_mode.h>
#include <gmock/gmock.h>

#include <numeric>
#include <thread>

namespace zoo {
namespace {

/// Jobs 0 to 99, of which the earlier take longer. Those in `failing` throw their number.
void run_jobs(std::vector<int>& finished, const std::vector<int>& failing = {}) {
  int taken = 0;
  run_in_order(4, [&]() -> OrderedJob {
    if (taken == 100) return {};
    return [&, number = taken++] {
      EXPECT_FALSE(at::GradMode::is_enabled());
      std::this_thread::sleep_for(std::chrono::microseconds(300 * (3 - (number % 4))));
      if (std::ranges::count(failing, number) > 0) throw std::runtime_error(std::to_string(number));
      return [&, number] { finished.push_back(number); };
    };
  });
}

std::vector<int> first(std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST(RunInOrder, FinishesJobsInTheOrderOfTheirTaking) {
  std::vector<int> finished;
  run_jobs(finished);
  EXPECT_EQ(finished, first(100));
}

TEST(RunInOrder, StopsAtTheEarliestError) {
  std::vector<int> finished;
  EXPECT_THAT([&] { run_jobs(finished, {40, 41}); },
              ::testing::ThrowsMessage<std::runtime_error>(::testing::StrEq("40")));
  EXPECT_EQ(finished, first(40));
}

}  // namespace
}  // namespace zoo
