#include "core/recipe/inputs.h"

#include "core/base/format.h"
#include "zoo/input_parts.h"
#include "zoo/outputs.h"
#include "zoo/text.h"

namespace zoo {

bool is_label(const InputSpec& input) {
  return input.need == InputSpec::Need::Labels || input.need == InputSpec::Need::OptionalLabels;
}

bool is_uploaded(const InputSpec& input) {
  return !is_label(input) && input.upload != InputSpec::Upload::Fixed &&
         input.upload != InputSpec::Upload::Unused;
}

bool uploads_table(const FamilySpec& family) {
  return std::ranges::count(family.inputs, InputSpec::Upload::Table, &InputSpec::upload) > 0;
}

std::vector<InputSpec> uploadable_inputs(const FamilySpec& family) {
  std::vector<InputSpec> inputs = family.inputs;
  std::erase_if(inputs, [](const InputSpec& input) { return !is_uploaded(input); });
  return inputs;
}

void add_line(std::string& lines, std::string_view line) {
  for (const char c : line) lines += c == '\n' || c == '\r' ? ' ' : c;
  lines += '\n';
}

InputFile input_file(const std::string& path) {
  return path == "-" ? InputFile{"/dev/stdin", "standard input"} : InputFile{path, printable(path)};
}

Inputs gather_inputs(const FamilySpec& family, const Settings& settings, const std::string& prefix) {
  Inputs inputs;
  for (const InputSpec& input : family.inputs) {
    const std::vector<std::string>& paths = settings.list(cat(prefix, '.', input.name));
    if (inputs.size() < paths.size()) inputs.resize(paths.size());
    for (std::size_t i = 0; i < paths.size(); ++i) {
      inputs[i][input.name] = input_file(paths[i]);
    }
  }
  return join_parts(family, std::move(inputs));
}

void check_inputs(const FamilySpec& family, const Settings& settings, const std::string& prefix,
                  bool with_labels, Problems& problems) {
  const std::size_t corpora = gather_inputs(family, settings, prefix).size();
  for (const InputSpec& input : family.inputs) {
    const std::string key = cat(prefix, '.', input.name);
    const std::size_t given = settings.list(key).size();
    const bool is_required =
        input.need == InputSpec::Need::Always || (with_labels && input.need == InputSpec::Need::Labels);
    if (given == 0 && is_required) {
      const bool is_plain = prefix == "input" && &input == family.inputs.data();
      problems.add(
          cat("the input '", input.name, "' is missing (", input.help, ") Give ",
              is_plain ? "its path after the model, or - for standard input." : "--" + key + " PATH."));
    } else if (given != 0 && given < corpora) {
      problems.add(cat(settings.locate(key), ": ", count_of(static_cast<std::int64_t>(given), "path"),
                       " for ", corpora, " corpora. Inputs pair up by position, so give one for each."));
    }
  }
}

void note_reading(const Inputs& inputs) {
  for (const Corpus& corpus : inputs) {
    for (const auto& [name, file] : corpus) note_reading(file.path);
  }
}

Inputs inputs_to_read(const Recipe& recipe) {
  Inputs inputs = gather_inputs(recipe.family->spec, recipe.settings, "input");
  note_reading(inputs);
  return inputs;
}

Statements account_for(const Inputs& inputs, const Ledger& ledger, const std::string& role, std::size_t count,
                       const std::string& unit) {
  if (Statements kept = ledger.statements(role); !kept.empty()) return kept;
  std::vector<std::string> names;
  for (const Corpus& corpus : inputs) {
    for (const auto& [name, file] : corpus) names.push_back(file.name);
  }
  return {{join(names), role, unit, static_cast<double>(count)}};
}

bool is_pipe(const InputFile& file) {
  std::error_code ignored;
  return file.path == "/dev/stdin" || fs::is_other(file.path, ignored);
}

std::optional<InputFile> first_pipe(const Inputs& inputs) {
  for (const Corpus& corpus : inputs) {
    for (const auto& [name, file] : corpus) {
      if (is_pipe(file)) return file;
    }
  }
  return std::nullopt;
}

Inputs PipeCopies::replace_pipes(Inputs inputs) {
  std::vector<char> buffer(std::size_t{64} << 10U);
  for (Corpus& corpus : inputs) {
    for (auto& [name, file] : corpus) {
      if (!is_pipe(file)) continue;
      const File pipe = File::open_for_reading(file.path, file.name);
      require_space(_cache_dir, buffer.size());
      const File& copy = _copies.emplace_back(File::temporary(_cache_dir));
      while (const std::size_t count = pipe.read(buffer)) copy.write({buffer.data(), count});
      file.path = copy.reopening_path();
    }
  }
  return inputs;
}

}  // namespace zoo
