#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "core/io/files.h"
#include "zoo/error.h"
#include "zoo/inputs.h"

namespace zoo::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A test with a folder of its own.
class ScratchTest : public ::testing::Test {
 protected:
  const fs::path& folder() const { return _folder.path(); }

  InputFile write(const std::string& name, std::string_view bytes) const {
    fs::create_directories((folder() / name).parent_path());
    std::ofstream(folder() / name, std::ios::binary) << bytes;
    return {folder() / name, name};
  }

 private:
  TemporaryFolder _folder{fs::temp_directory_path()};
};

/// The message of the InputError that `action` throws, or "no error".
template <typename Action>
std::string mistake_in(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace zoo::testing
