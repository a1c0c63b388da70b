// usage: devices_test DEVICE [PRECISION] [GoogleTest's flags]
// These tests hold on any device: the pretend one in CI, and a real one in `tools/dev gpu-check`.

#include <gtest/gtest.h>

#include <iostream>

#include "core/runtime/runtime.h"
#include "core/settings/builder.h"
#include "core/settings/declarations.h"
#include "registry/search_path.h"
#include "tests/devices/devices.h"

const zoo::Catalogue& zoo::testing::catalogue() {
  static const auto* const instance = new Catalogue(plugin_files(plugin_folders({})), /*tries_first=*/true);
  return *instance;
}

int main(int argc, char** argv) try {
  testing::InitGoogleTest(&argc, argv);
  zoo::testing::catalogue();
  zoo::Problems problems;
  zoo::SettingsBuilder builder(zoo::runtime_flags(), problems);
  builder.apply(zoo::preset_assignments(
      {{"device", argc > 1 ? argv[1] : "auto"}, {"precision", argc > 2 ? argv[2] : "fp32"}}, "test"));
  zoo::claim_resources(builder.peek());
  zoo::prepare_session(builder.finish());
  std::cout << "On " << zoo::describe_runtime() << '\n';
  const int code = RUN_ALL_TESTS();
  std::cout.flush();
  std::quick_exit(code);
} catch (const std::exception& error) {
  std::cerr << zoo::message_of(error) << '\n';
  return 2;
}
