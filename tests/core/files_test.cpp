#include "core/base/budget.h"
#include "core/base/control_groups.h"
#include "core/base/session.h"
#include "core/checkpoint/checkpoint.h"
#include "core/io/atomic.h"
#include "tests/support/scratch.h"
#include "zoo/spool.h"

namespace zoo::testing {
namespace {

class Files : public ScratchTest {
 protected:
  std::ptrdiff_t entries() const { return std::distance(fs::directory_iterator(folder()), {}); }

  void save(const std::string& weights, const fs::path& retired = {}) const {
    CheckpointWriter writer(folder() / "model");
    writer.add("weights", weights);
    writer.publish({.model = "m", .step = 7}, retired);
  }

  std::string saved(const char* name) const { return Checkpoint(folder() / name).read("weights"); }
};

TEST_F(Files, AnUncommittedFileLeavesTheOldOneAndNoTrace) {
  const InputFile old = write("out.csv", "old");
  AtomicFile(old.path).stream() << std::string(1 << 20, 'x');
  EXPECT_EQ(read_file(old.path), "old");
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, ACheckpointReplacesTheOldOneOnlyWhenPublished) {
  save("first");
  CheckpointWriter(folder() / "model").add("weights", "abandoned");
  EXPECT_EQ(saved("model"), "first");
  save("second", folder() / "before");
  EXPECT_EQ(saved("model"), "second");
  EXPECT_EQ(saved("before"), "first");
  EXPECT_EQ(entries(), 2);
}

TEST_F(Files, WhatAUserPutsBesideACheckpointStaysInItsPlace) {
  save("first");
  write("model/notes/today.txt", "mine");
  write("before/weights", "mine too");
  save("second", folder() / "before");
  EXPECT_EQ(saved("model"), "second");
  EXPECT_EQ(read_file(folder() / "before/weights"), "mine too");
  remove_checkpoint(folder() / "before");
  remove_checkpoint(folder() / "model");
  EXPECT_EQ(read_file(folder() / "before/weights"), "mine too");
  EXPECT_EQ(read_file(folder() / "model/notes/today.txt"), "mine");
  EXPECT_FALSE(fs::exists(folder() / "model/weights"));
}

TEST_F(Files, AKillJustAfterTheSwapLosesNoneOfThat) {
  save("first");
  write("model/notes.txt", "mine");
  fs::rename(folder() / "model", folder() / "aside");
  save("second");
  fs::rename(folder() / "aside", staging_folder(folder() / "model"));
  recover_checkpoint(folder() / "model");
  EXPECT_EQ(saved("model"), "second");
  EXPECT_EQ(read_file(folder() / "model/notes.txt"), "mine");
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, DamageToACheckpointIsNamed) {
  save("12345");
  write("model/weights", "12X45");
  EXPECT_THAT(mistake_in([&] { saved("model"); }), HasSubstr("model/weights is damaged: its checksum"));
  write("model/weights", "123");
  EXPECT_THAT(mistake_in([&] { saved("model"); }), HasSubstr("it has 3 bytes, not 5"));
  write("model/manifest.json", R"({"format": 99})");
  EXPECT_THAT(mistake_in([&] { saved("model"); }), HasSubstr("Use a newer zoo"));
  write("model/manifest.json", R"({"format": 1, "zo)");
  EXPECT_THAT(mistake_in([&] { saved("model"); }), HasSubstr("manifest.json is damaged"));
}

TEST_F(Files, RowsReadTheSameFromMemoryAndFromDisk) {
  const std::size_t usual = memory_budget();
  for (const std::size_t budget : {usual, std::size_t{4} << 20U}) {
    set_memory_budget(budget);
    Session::current().cache_dir = folder();
    Spool spool;
    for (int i = 0; i < 100'000; ++i) spool.append(std::span<const int>({i, -i, 5}));
    ASSERT_EQ(spool.bytes(), 300'000 * sizeof(int));
    for (const int i : {0, 87'381, 87'380, 99'999}) {
      std::array<int, 3> row{};
      spool.read(3 * static_cast<std::uint64_t>(i), std::span<int>(row));
      EXPECT_THAT(row, ElementsAre(i, -i, 5));
    }
  }
  set_memory_budget(usual);
  EXPECT_EQ(entries(), 0);
}

TEST_F(Files, TheDefaultBudgetIsTheLeastThatFreeMemoryAndControlGroupsLeave) {
  write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  EXPECT_EQ(available_memory(folder()), 8000 * 1024);
  write("proc/self/cgroup", "0::/jobs/mine\n");
  write("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  write("sys/fs/cgroup/jobs/memory.max", "500000\n");
  write("sys/fs/cgroup/jobs/memory.stat", "file 400000\nanon 100000\n");
  EXPECT_EQ(available_memory(folder()), 400'000);
  write("proc/self/cgroup", "4:memory:/docker\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "300000\n");
  EXPECT_EQ(available_memory(folder()), 300'000);
}

TEST_F(Files, TheProcessorsAreTheFewestThatAnyControlGroupAllows) {
  write("proc/self/cgroup", "0::/pods/one:a/mine\n");
  write("sys/fs/cgroup/pods/one:a/mine/cpu.max", "max 100000\n");
  EXPECT_GT(cpus_allowed_by_groups(folder()), 10'000);
  write("sys/fs/cgroup/pods/one:a/cpu.max", "250000 100000\n");
  write("sys/fs/cgroup/pods/cpu.max", "800000 100000\n");
  EXPECT_EQ(cpus_allowed_by_groups(folder()), 3);

  write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "50000\n");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "50000\n");
  EXPECT_GT(cpus_allowed_by_groups(folder()), 10'000);
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");  // A container sees its own group as the root.
  EXPECT_EQ(cpus_allowed_by_groups(folder()), 4);
}

}  // namespace
}  // namespace zoo::testing
