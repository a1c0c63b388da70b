// What is written, however odd, reads back the same. Each case follows from its seed.

#include <ATen/ATen.h>

#include <iomanip>

#include "core/checkpoint/safetensors.h"
#include "core/settings/builder.h"
#include "tests/support/scratch.h"
#include "zoo/random.h"
#include "zoo/table_reader.h"
#include "zoo/tfrecord.h"

namespace zoo::testing {
namespace {

// NOLINTNEXTLINE(misc-multiple-inheritance): how GoogleTest gives a fixture parameters.
class Properties : public ScratchTest, public ::testing::WithParamInterface<std::uint64_t> {
 protected:
  /// Full of what means something to a parser, between two letters.
  std::string awkward_text() {
    static constexpr std::array pieces{",", ";", "\t", "\"", "'", "\n", " ", "#",    ": ",    "${",
                                       "$", "}", "[",  "\\", "é", "1",  "-", "none", "\u201C"};
    std::string text = "a";
    for (std::size_t count = random.below(6); count > 0; --count) text += pieces[random.below(pieces.size())];
    return text + 'z';
  }

  Random random{GetParam()};
};

TEST_P(Properties, CellsSurviveATable) {
  const char separator = ",;\t|"[random.below(4)];
  const std::size_t columns = 2 + random.below(4);
  std::vector<std::vector<std::string>> rows(1 + random.below(8));
  std::string text;
  for (std::size_t column = 0; column < columns; ++column) {
    text += cat('c', column, column + 1 < columns ? separator : '\n');
  }
  for (std::vector<std::string>& row : rows) {
    while (row.size() < columns) {
      text += csv_cell(row.emplace_back(awkward_text()), separator);
      text += row.size() < columns ? separator : '\n';
    }
  }
  TableReader reader(write("t.csv", text), {.known_column = "c0"});
  Record record;
  Cells cells;
  for (const std::vector<std::string>& row : rows) {
    ASSERT_TRUE(reader.next(record)) << text;
    reader.format().split(record, cells);
    EXPECT_THAT(cells.text, ::testing::ElementsAreArray(row)) << text;
  }
  EXPECT_FALSE(reader.next(record));
}

TEST_P(Properties, NumbersAreReadAsTheLibraryReadsThem) {
  const TableFormat table{.columns = {"x"}, .decimal_mark = DecimalMark::Point};
  for (int i = 0; i < 200; ++i) {
    const std::string text = cat(std::fixed, std::setprecision(static_cast<int>(random.below(18))),
                                 random.normal() * std::pow(10, (20 * random.uniform()) - 8));
    const double expected = std::stod(text);
    Cells cells;
    table.split({text}, cells);
    std::array<double, 1> quick{};
    table.plain_numbers(cells, std::array<std::size_t, 1>{0}, quick);
    EXPECT_EQ(table.number(text).value, expected) << text;
    EXPECT_FALSE(std::abs(quick[0] - expected) > 1e-10 * std::abs(expected)) << text;
  }
}

TEST_P(Properties, SettingsSurviveAConfig) {
  const std::vector<Setting> declared{Setting::text("a.one", "none", "").or_word("none"),
                                      Setting::text("a.b.many", "none", "").list().or_word("none")};
  const std::vector<std::string> many{awkward_text().substr(1), awkward_text()};
  Problems problems;
  SettingsBuilder written(declared, problems);
  written.apply({{.key = "a.one", .values = {awkward_text()}},
                 {.key = "a.b.many", .values = many, .is_sequence = true}});
  const Settings before = written.finish();
  Assignments layer =
      read_assignments(write("c.yaml", to_yaml("name", before, false)).path, Origin::Kind::Saved, problems);
  take_model_name(layer);
  SettingsBuilder read(declared, problems);
  read.apply(layer);
  const Settings after = read.finish();
  problems.raise();
  EXPECT_EQ(after.list("a.one"), before.list("a.one"));
  EXPECT_EQ(after.list("a.b.many"), before.list("a.b.many"));
}

TEST_P(Properties, TensorsSurviveAFile) {
  NamedTensors tensors;
  for (const at::ScalarType type : {at::kFloat, at::kLong, at::kHalf, at::kDouble}) {
    std::vector<std::int64_t> shape(random.below(4));
    for (std::int64_t& size : shape) size = static_cast<std::int64_t>(random.below(5));
    tensors[awkward_text()] = (at::randn(shape) * 100).to(type);
  }
  std::string bytes;
  write_safetensors(tensors, [&](std::string_view piece) { bytes += piece; });
  const SafetensorsFile file(write("t.safetensors", bytes).path);
  for (const auto& [name, tensor] : tensors) EXPECT_TRUE(file.read(name).equal(tensor)) << name;
}

TEST_P(Properties, RecordsSurviveAFileAndAnyFlippedBitIsNoticed) {
  const std::string record = awkward_text();
  std::string bytes = frame_tfrecord(record);
  EXPECT_EQ(TfRecordReader(write("sound", bytes)).next(), record);
  bytes[random.below(bytes.size())] ^= static_cast<char>(1U << random.below(8));
  EXPECT_NE(mistake_in([&] { TfRecordReader(write("damaged", bytes)).next(); }), "no error");
}

INSTANTIATE_TEST_SUITE_P(Seeds, Properties, ::testing::Range<std::uint64_t>(0, 200));

}  // namespace
}  // namespace zoo::testing
