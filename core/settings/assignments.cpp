#include "core/settings/assignments.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "core/base/format.h"
#include "core/settings/builder.h"
#include "core/settings/yaml.h"
#include "zoo/line_reader.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::size_t max_config_bytes = std::size_t{4} << 20U;
constexpr std::size_t max_config_values = 200'000;
constexpr int max_config_depth = 12;
constexpr std::array<std::string_view, 5> curly_quotes{"\u201C", "\u201D", "\u201E", "\u2018", "\u2019"};

/// Only a leading one is a mistake: an apostrophe in a path or a column's name is text.
bool starts_with_curly_quote(std::string_view text) {
  return std::ranges::any_of(curly_quotes, [&](auto mark) { return text.starts_with(mark); });
}

std::string replace_all(std::string text, std::span<const std::string_view> marks,
                        std::string_view replacement) {
  for (const std::string_view mark : marks) {
    for (std::size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at)) {
      text.replace(at, mark.size(), replacement);
    }
  }
  return text;
}

/// Text copied from a web page has no-break spaces in its indentation and after its keys. Those in a value
/// stay.
std::string with_plain_blanks(std::string_view line) {
  static const Pattern structure(R"(^[ \x{A0}]*(?:-[ \x{A0}]+)*(?:"?[\w.-]+"?:[ \x{A0}]*)?)");
  constexpr std::array<std::string_view, 1> no_break_space{"\u00A0"};
  if (line.find(no_break_space[0]) == std::string_view::npos) return std::string(line);
  const std::vector<std::string_view> found = structure.find_all(line);
  const std::string_view head = found.empty() ? "" : found[0];
  return cat(replace_all(std::string(head), no_break_space, " "), line.substr(head.size()));
}

class ConfigFile {
 public:
  ConfigFile(const std::filesystem::path& path, Origin::Kind kind, Problems& problems)
      : _file(path == "-" ? InputFile{"/dev/stdin", "standard input"} : InputFile{path, path}),
        _base(path.parent_path()),
        _kind(kind),
        _problems(problems) {}

  /// `saved` stands for the file's text.
  Assignments read(const std::string* saved = nullptr) {
    _reads_variables = saved == nullptr;
    for (const YAML::Node& document : parse(saved != nullptr ? *saved : read_text())) {
      if (document.IsMap()) {
        flatten(document, "", 0);
      } else if (!document.IsNull()) {
        _problems.add(cat(place(document), ": expected settings written as 'key: value'."));
      }
    }
    return std::move(_layer);
  }

 private:
  std::vector<YAML::Node> parse(const std::string& text) {
    try {
      return load_yaml(text);
    } catch (const YAML::Exception& error) {
      if (const std::string straight = straighten_lines(text); straight != text) return parse(straight);
      const bool has_tabs = text.find("\n\t") != std::string::npos;
      throw InputError(cat(_file.name, ':', error.mark.line + 1, ": not valid YAML or JSON (",
                           printable(error.msg), ").",
                           has_tabs ? " YAML is indented with spaces, not tabs." : ""));
    }
  }

  /// Reports the lines with curly double quotes and mends them, to find the file's other mistakes too.
  std::string straighten_lines(const std::string& text) {
    std::vector<std::string> lines = split(text, '\n');
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::string straight = replace_all(lines[i], std::span(curly_quotes).first(3), "\"");
      if (straight == lines[i]) continue;
      _problems.add(cat(_file.name, ':', i + 1, ": ", quote(trim(lines[i])),
                        " has curly quotes. Use straight ones (\")."));
      lines[i] = straight;
    }
    return join(lines, "\n");
  }

  std::string read_text() const {
    LineReader lines(_file, LineReader::Encoding::Unicode);
    std::string text;
    while (const auto line = lines.next()) {
      text += with_plain_blanks(*line) + '\n';
      if (text.size() <= max_config_bytes) continue;
      throw InputError(
          cat(_file.name, " is over ", format_bytes(max_config_bytes), ", too big for a config."));
    }
    return text;
  }

  std::string place(const YAML::Node& node) const { return cat(_file.name, ':', node.Mark().line + 1); }

  void count_value(int depth) {
    // Aliases let a small file unfold without end.
    if (++_values <= max_config_values && depth <= max_config_depth) return;
    throw InputError(cat(_file.name, " is nested deeper than ", max_config_depth, " or has more than ",
                         with_commas(max_config_values), " values, the limits for a config."));
  }

  void flatten(const YAML::Node& section, const std::string& prefix, int depth) {
    for (const auto& item : section) {
      add(prefix + straighten(item.first), place(item.first), item.second, depth);
    }
  }

  void add(const std::string& key, const std::string& where, const YAML::Node& node, int depth) {
    count_value(depth);
    if (node.IsMap()) {
      flatten(node, key + '.', depth + 1);
      return;
    }
    bool is_nested = false;
    for (const YAML::Node& item : node) is_nested = is_nested || !item.IsScalar();
    if (is_nested) {
      std::size_t index = 0;
      for (const YAML::Node& item : node) add(cat(key, '.', index++), place(item), item, depth + 1);
      return;
    }
    Assignment assignment{
        .key = key, .is_sequence = node.IsSequence(), .origin = {_kind, where}, .base = _base};
    if (node.IsScalar()) add_value(assignment, node);
    if (node.IsSequence()) {
      for (const YAML::Node& element : node) add_value(assignment, element);
    }
    _layer.push_back(std::move(assignment));
  }

  /// Reports curly quotes and reads on without them, to find the other mistakes on that line too.
  std::string straighten(const YAML::Node& scalar) {
    if (!starts_with_curly_quote(scalar.Scalar()) || scalar.Tag() == "!") return scalar.Scalar();
    _problems.add(
        cat(place(scalar), ": ", quote(scalar.Scalar()), " is in curly quotes. Use straight ones (\")."));
    return replace_all(scalar.Scalar(), curly_quotes, "");
  }

  void add_value(Assignment& assignment, const YAML::Node& node) {
    count_value(0);
    try {
      const std::string written = straighten(node);
      assignment.values.push_back(expand_variables(written));
      if (assignment.values.back() != written) assignment.origin.unexpanded = written;
    } catch (const InputError& error) {
      _problems.add(cat(assignment.origin.place, ": ", assignment.key, ": ", error.what()));
      assignment.is_broken = true;
    }
  }

  std::string expand_variables(std::string text) const {
    for (std::size_t at = text.find("${"); at != std::string::npos; at = text.find("${", at)) {
      if (at > 0 && text[at - 1] == '$') {  // $${ is a plain ${.
        text.erase(at, 1);
        continue;
      }
      if (!_reads_variables) throw InputError("a saved model may not read a variable.");
      const std::size_t end = text.find('}', at);
      if (end == std::string::npos) throw InputError("a ${ is never closed. Write $${ for a plain ${.");
      const std::string name = text.substr(at + 2, end - at - 2);
      const char* value = std::getenv(name.c_str());
      if (value == nullptr || *value == '\0') {
        throw InputError(cat("${", printable(name), "} is not set. Export it, or write the value itself."));
      }
      text.replace(at, end - at + 1, value);
      at += std::string_view(value).size();
    }
    return text;
  }

  InputFile _file;
  std::filesystem::path _base;
  Origin::Kind _kind;
  Problems& _problems;
  Assignments _layer;
  std::size_t _values = 0;
  bool _reads_variables = true;
};

std::string yaml_value(const Settings::Entry& entry) {
  const Setting& setting = entry.setting;
  if (entry.values.empty()) return setting.absent_word.empty() ? "[]" : setting.absent_word;

  // As a list, a value that happens to be the absent word stays a value.
  const bool as_list = setting.is_list || entry.values.front() == setting.absent_word;
  YAML::Emitter out;
  if (as_list) out << YAML::Flow << YAML::BeginSeq;
  for (std::string value : entry.values) {
    if (setting.type == Setting::Type::Path && value != "-" && names_files(setting, value, value)) {
      value = std::filesystem::absolute(value);
    }
    for (std::size_t at = value.find("${"); at != std::string::npos; at = value.find("${", at + 3)) {
      value.insert(at, "$");
    }
    if (starts_with_curly_quote(value)) out << YAML::DoubleQuoted;
    out << value;
  }
  if (as_list) out << YAML::EndSeq;
  return out.c_str();
}

}  // namespace

Assignments preset_assignments(const SettingValues& values, const std::string& place) {
  Assignments layer;
  for (const auto& [key, value] : values) {
    layer.push_back({.key = key, .values = {value}, .origin = {Origin::Kind::Preset, place}});
  }
  return layer;
}

Assignments read_assignments(const std::filesystem::path& file, Origin::Kind kind, Problems& problems) {
  Assignments layer;
  problems.attempt([&] { layer = ConfigFile(file, kind, problems).read(); });
  return layer;
}

Assignments parse_saved_settings(const std::string& text, const std::filesystem::path& file,
                                 Problems& problems) {
  Assignments layer;
  problems.attempt([&] { layer = ConfigFile(file, Origin::Kind::Saved, problems).read(&text); });
  return layer;
}

std::optional<Assignment> take_model_name(Assignments& layer) {
  const auto found = std::ranges::find_if(layer, [](const Assignment& assignment) {
    return (assignment.key == "name" || assignment.key == "model") && assignment.values.size() == 1;
  });
  if (found == layer.end()) return std::nullopt;
  Assignment name = std::move(*found);
  layer.erase(found);
  return name;
}

std::string to_yaml(const std::string& model_name, const Settings& settings, bool with_origins) {
  std::vector<const Settings::Entry*> entries;
  for (const Settings::Entry& entry : settings.entries()) {
    if (entry.setting.scope != Scope::Command && is_in_force(settings, entry.setting)) {
      entries.push_back(&entry);
    }
  }
  const auto sections_of = [](const Settings::Entry* entry) {
    std::vector<std::string> parts = split(entry->setting.key, '.');
    parts.pop_back();
    return parts;
  };
  std::ranges::stable_sort(entries, {}, sections_of);

  std::string yaml = cat("name: ", model_name, '\n');
  std::vector<std::string> open;
  for (const Settings::Entry* entry : entries) {
    const std::vector<std::string> sections = sections_of(entry);
    for (std::size_t depth = std::ranges::mismatch(sections, open).in1 - sections.begin();
         depth < sections.size(); ++depth) {
      yaml += cat(std::string(2 * depth, ' '), sections[depth], ":\n");
    }
    open = sections;
    yaml += cat(std::string(2 * open.size(), ' '), split(entry->setting.key, '.').back(), ": ",
                yaml_value(*entry));
    yaml += with_origins ? cat("  # ", printable(entry->origin.place), '\n') : "\n";
  }
  return yaml;
}

}  // namespace zoo
