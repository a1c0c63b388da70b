// A libFuzzer target for each parser, chosen by ZOO_FUZZ_TARGET. Any input must give a result or an
// InputError.

#include <ATen/ATen.h>

#include <fstream>
#include <numeric>

#include "core/base/console.h"
#include "core/base/environment.h"
#include "core/checkpoint/safetensors.h"
#include "core/import/sources.h"
#include "core/import/torch_file.h"
#include "core/settings/builder.h"
#include "core/settings/declarations.h"
#include "core/store/pack.h"
#include "plugins/asr/corpus/layouts.h"
#include "plugins/tabular/importer.h"
#include "registry/preset_file.h"
#include "registry/stamp_reader.h"
#include "tools/serve/uploads.h"
#include "zoo/table_files.h"
#include "zoo/table_reader.h"
#include "zoo/tfrecord.h"

namespace zoo {
namespace {

void fuzz_table(const fs::path& path) {
  TableReader reader({path, "table"});
  const TableFormat& format = reader.format();
  std::vector<std::size_t> all(format.columns.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<double> values(all.size());
  Cells cells;
  for (Record record; reader.next(record);) {
    format.split(record, cells);
    format.plain_numbers(cells, all, values);
    for (const std::size_t column : all) {
      // The fast way must agree with the careful one.
      const double careful = format.number(cells.text[column]).value;
      if (std::abs(values[column] - careful) > 1e-9 * std::abs(careful)) std::abort();
    }
  }
}

void read_all(CellReader& reader) {
  Cells cells;
  for (Record record; reader.next(record);) reader.format().split(record, cells);
}

void fuzz_json_rows(const fs::path& path) {
  read_all(*open_json_rows({path, "rows"}, "", {}));
}

void fuzz_workbook(const fs::path& path) {
  read_all(*open_sheet({path, "workbook"}, std::nullopt, {}));
}

void fuzz_settings(const fs::path& path) {
  Problems problems;
  SettingsBuilder builder(model_settings({.inputs = {{"table"}}, .cost_unit = CostUnit::Tokens}), problems);
  builder.apply(read_assignments(path, Origin::Kind::Saved, problems));
  to_yaml("name", builder.finish(), true);
}

void fuzz_safetensors(const fs::path& path) {
  const SafetensorsFile file(path);
  for (const auto& [name, entry] : file.entries()) file.read(name);
}

void fuzz_tfrecord(const fs::path& path) {
  for (TfRecordReader reader({path, "records"}); reader.next();) reader.locate();
}

void fuzz_manifest(const fs::path& path) {
  asr::list_rows({path, "manifest"});
}

void fuzz_stamp(const fs::path& path) {
  try {
    require_compatible(read_stamp(path));
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    // The catalogue shows it as the reason.
  }
}

void fuzz_preset(const fs::path& path) {
  try {
    PresetFile::require_claim(path);
    const PresetFile file(path);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    // The catalogue shows it as the reason.
  }
}

void fuzz_pack(const fs::path& path) {
  open_pack(path).verify_all();
}

void fuzz_weights(const fs::path& path) {
  for (const auto& [name, read] : open_torch_file(path)) read();
}

/// The first line is the Content-Type, and the rest is the body: a form, JSON or plain.
void fuzz_request(const fs::path& path) {
  const std::string text = read_file(path);
  const std::size_t end = std::min(text.find('\n'), text.size());
  using Need = InputSpec::Need;
  using Upload = InputSpec::Upload;
  serve::read_prediction({.headers = {{"content-type", text.substr(0, end)}},
                          .body = text.substr(std::min(end + 1, text.size()))},
                         {.inputs = {{.name = "source", .need = Need::Optional},
                                     {.name = "table", .need = Need::Optional, .upload = Upload::Table},
                                     {.name = "audio", .need = Need::Optional, .upload = Upload::Bytes}}});
}

void fuzz_zip(const fs::path& path) {
  if (!is_zip_file(path)) return;
  open_source(path, path.parent_path())->convert({.importers = {tabular::pytorch_tabnet_importer()}});
}

}  // namespace
}  // namespace zoo

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace zoo;
  static const std::map<std::string, void (*)(const fs::path&)> targets{{"table", fuzz_table},
                                                                        {"settings", fuzz_settings},
                                                                        {"safetensors", fuzz_safetensors},
                                                                        {"tfrecord", fuzz_tfrecord},
                                                                        {"manifest", fuzz_manifest},
                                                                        {"request", fuzz_request},
                                                                        {"stamp", fuzz_stamp},
                                                                        {"weights", fuzz_weights},
                                                                        {"zip", fuzz_zip},
                                                                        {"json_rows", fuzz_json_rows},
                                                                        {"workbook", fuzz_workbook},
                                                                        {"preset", fuzz_preset},
                                                                        {"pack", fuzz_pack}};
  static const auto target = targets.at(environment({"ZOO_FUZZ_TARGET"}));
  static const TemporaryFolder folder(fs::temp_directory_path());
  const fs::path path = folder.path() / "input.json";
  std::ofstream(path).write(data, static_cast<std::streamsize>(size));
  std::vector<std::string> warnings;
  const LogCapture quiet(warnings);
  Problems refusals;
  refusals.attempt([&] { target(path); });
  return 0;
}
