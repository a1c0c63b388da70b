#include "core/train/schedule.h"

#include <gtest/gtest.h>

#include "core/settings/builder.h"
#include "core/settings/declarations.h"

namespace zoo::testing {
namespace {

/// With a peak of 1, in a run of 1,000 steps.
double rate_at(std::int64_t step, SettingValues values) {
  values["optimizer.lr"] = "1";
  Problems problems;
  SettingsBuilder builder(model_settings({.inputs = {{"x"}}}), problems);
  builder.apply(preset_assignments(values, "test"));
  problems.raise();
  return make_schedule(read_settings<OptimizerSettings>(builder.finish()))(step,
                                                                           static_cast<double>(step) / 1000);
}

TEST(Schedules, FollowTheirFormulas) {
  const std::string name = "optimizer.schedule";
  EXPECT_DOUBLE_EQ(rate_at(700, {}), 1);
  EXPECT_DOUBLE_EQ(rate_at(24, {{"optimizer.warmup_steps", "100"}}), 0.25);
  EXPECT_DOUBLE_EQ(rate_at(250, {{name, "step"}, {"optimizer.decay_steps", "100"}}), 0.25);
  EXPECT_NEAR(rate_at(250, {{name, "exponential"}, {"optimizer.decay_steps", "100"}}), 0.1767767, 1e-7);
  EXPECT_DOUBLE_EQ(rate_at(99, {{name, "inverse_sqrt"}, {"optimizer.warmup_steps", "100"}}), 1);
  EXPECT_DOUBLE_EQ(rate_at(399, {{name, "inverse_sqrt"}, {"optimizer.warmup_steps", "100"}}), 0.5);
  const SettingValues late{{name, "exponential"},
                           {"optimizer.decay_start", "500"},
                           {"optimizer.decay_steps", "100"},
                           {"optimizer.final_ratio", "0.1"}};
  EXPECT_DOUBLE_EQ(rate_at(500, late), 1);
  EXPECT_DOUBLE_EQ(rate_at(700, late), 0.25);
  EXPECT_DOUBLE_EQ(rate_at(1000, late), 0.1);
  EXPECT_DOUBLE_EQ(rate_at(400, {{name, "linear"}, {"optimizer.hold", "0.4"}}), 1);
  EXPECT_NEAR(rate_at(850, {{name, "linear"}, {"optimizer.hold", "0.4"}}), 0.25, 1e-12);
  EXPECT_NEAR(rate_at(250, {{name, "cosine"}}), 0.8535534, 1e-7);
  EXPECT_NEAR(rate_at(1000, {{name, "cosine"}, {"optimizer.final_ratio", "0.1"}}), 0.1, 1e-12);
  EXPECT_LT(rate_at(499, {{name, "cosine"}, {"optimizer.restarts", "1"}}), 1e-4);
  EXPECT_DOUBLE_EQ(rate_at(500, {{name, "cosine"}, {"optimizer.restarts", "1"}}), 1);
  EXPECT_NEAR(rate_at(0, {{name, "one_cycle"}}), 0.04, 1e-12);
  EXPECT_NEAR(rate_at(300, {{name, "One-Cycle"}}), 1, 1e-12);
  EXPECT_NEAR(rate_at(650, {{name, "one_cycle"}}), 0.5, 1e-12);
}

}  // namespace
}  // namespace zoo::testing
