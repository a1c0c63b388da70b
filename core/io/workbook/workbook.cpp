#include "core/io/workbook/workbook.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "core/io/workbook/part.h"
#include "zoo/outputs.h"

namespace zoo {
namespace {

struct Relation {
  std::string kind;
  std::string part;
};

using Relations = std::map<std::string, Relation, std::less<>>;  // By id.

/// The parts that `part` refers to. The archive's own are those of "".
Relations relations_of(const InputFile& file, const std::filesystem::path& part) {
  const std::filesystem::path folder = part.parent_path();
  Relations relations;
  const auto open = [&](const XmlElement& element) {
    if (element.name != "Relationship") return;
    const std::string_view type = element["Type"];
    relations[std::string(element["Id"])] = {std::string(type.substr(type.rfind('/') + 1)),
                                             (folder / element["Target"]).lexically_normal().relative_path()};
  };
  WorkbookPart(file, folder / "_rels" / (part.filename().string() + ".rels"), {open}).read_to_end();
  return relations;
}

std::string part_of_kind(const Relations& relations, std::string_view kind) {
  const auto found =
      std::ranges::find_if(relations, [&](const auto& one) { return one.second.kind == kind; });
  return found == relations.end() ? "" : found->second.part;
}

std::string find_main_part(const InputFile& file) {
  const std::vector<std::string> names = in_workbook(file, [&] { return ZipFile(file.path).names(); });
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
  const std::string part = has("_rels/.rels") ? part_of_kind(relations_of(file, ""), "officeDocument") : "";
  if (part.ends_with(".xml")) return part;
  if (part.empty() && !has("content.xml")) {
    throw InputError(file.name + " is a zip archive, and no Excel workbook. Unpack it.");
  }
  throw InputError(cat(file.name, " is ",
                       part.empty() ? "an OpenDocument file (.ods)" : "a binary workbook (.xlsb)",
                       ". Save it as .xlsx or CSV."));
}

std::vector<NumberFormat> read_number_formats(const InputFile& file, const std::string& part) {
  std::map<std::uint32_t, NumberFormat> custom;
  std::vector<NumberFormat> formats;
  std::string list;  // Other lists have elements of the same names.
  const auto open = [&](const XmlElement& element) {
    if (element.name == "numFmts" || element.name == "cellXfs") list = element.name;
    if (list == "numFmts" && element.name == "numFmt") {
      custom[index_in(element["numFmtId"], 0)] = NumberFormat::parse(element["formatCode"]);
    } else if (list == "cellXfs" && element.name == "xf") {
      const std::uint32_t id = index_in(element["numFmtId"], 0);
      formats.push_back(custom.contains(id) ? custom[id] : NumberFormat::built_in(id));
    }
  };
  const auto close = [&](std::string_view name) {
    if (name == list) list.clear();
  };
  WorkbookPart(file, part, {.open = open, .close = close}).read_to_end();
  return formats;
}

bool is_set(std::string_view flag) {
  return flag == "1" || flag == "true";
}

}  // namespace

Workbook::Workbook(InputFile source) : file(std::move(source)) {
  note_reading(file.path);
  const std::string part = find_main_part(file);
  const Relations relations = relations_of(file, part);
  const auto open = [&](const XmlElement& element) {
    if (element.name == "workbookPr" && is_set(element["date1904"])) counts_from_1904 = true;
    if (element.name == "calcPr") asks_to_recalculate = is_set(element["fullCalcOnLoad"]);
    if (element.name != "sheet") return;
    const auto relation = relations.find(element["id"]);
    if (relation == relations.end() || relation->second.kind != "worksheet") return;
    const std::string_view state = element["state"];
    sheets.push_back(
        {std::string(element["name"]), relation->second.part, !state.empty() && state != "visible"});
    if (sheets.size() > relations.size()) throw InputError("it lists a sheet twice.");
  };
  WorkbookPart(file, part, {open}).read_to_end();
  if (sheets.empty()) throw InputError(file.name + " is an Office file without any sheet of cells.");

  strings_part = part_of_kind(relations, "sharedStrings");
  const std::string styles = part_of_kind(relations, "styles");
  if (!styles.empty()) formats = read_number_formats(file, styles);
}

}  // namespace zoo
