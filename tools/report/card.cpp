#include "tools/report/card.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/base/format.h"
#include "core/recipe/defaults.h"
#include "core/recipe/inputs.h"
#include "core/records/describe.h"
#include "core/settings/value.h"
#include "core/store/name.h"
#include "registry/inventory.h"
#include "tools/report/markdown.h"
#include "tools/report/validation.h"
#include "zoo/text.h"

namespace zoo::report {
namespace {

using CardRows = std::vector<std::vector<std::string>>;

constexpr std::size_t most_columns = 200;

/// The hub takes no `pipeline_tag` but its own tasks.
constexpr auto hub_tasks = std::to_array<std::string_view>(
    {"audio-classification", "automatic-speech-recognition", "feature-extraction", "fill-mask",
     "image-classification", "question-answering", "sentence-similarity", "summarization",
     "tabular-classification", "tabular-regression", "text-classification", "text-generation", "text-ranking",
     "token-classification", "translation"});

std::string yaml_list(std::vector<std::string> items) {
  std::ranges::transform(items, items.begin(), yaml_text);
  return cat('[', join(items), ']');
}

std::string amount_text(double amount) {
  return with_commas(std::llround(amount));
}

std::string fields_table(const char* title, const records::Schema& schema) {
  CardRows rows{{title, "type"}};
  for (const records::Field& field : schema) {
    if (rows.size() > most_columns) {
      rows.push_back({cat("and ", schema.size() - most_columns, " more"), ""});
      break;
    }
    rows.push_back({markdown_text(field.name),
                    markdown_text(records::describe_type(field)) + (field.is_optional ? ", optional" : "")});
  }
  return schema.empty() ? "" : '\n' + markdown_table(rows);
}

class Card {
 public:
  Card(const std::string& name, const api::Description& model, const Listing& listing)
      : _name(name),
        _listing(listing),
        _recipe(model.recipe),
        _schemas(model.schemas),
        _model(model.checkpoint.value()),  // NOLINT(bugprone-unchecked-optional-access): it is a saved model.
        _manifest(_model.manifest()),
        _terms(terms_of(_model, listing)),
        _validation(_manifest, _recipe) {}

  std::string text() const {
    return cat("---\n", front_matter(), "---\n\n# ", markdown_text(_name), "\n\n", introduction(),
               section("Inputs and outputs", inputs_and_outputs()), section("Data", data()),
               section("Metrics", metrics()), section("Parents", parents()), section("Settings", settings()),
               section("Limits", limits()));
  }

 private:
  static std::string section(const char* title, const std::string& body) {
    return body.empty() ? "" : cat("\n## ", title, '\n', body);
  }

  std::string task() const {
    const FamilySpec& family = _recipe.family->spec;
    if (family.task != "tabular") return family.task.empty() ? family.name : family.task;
    const bool classifies = std::ranges::any_of(_schemas.results, [](const records::Field& field) {
      return field.name.starts_with("probabilities");
    });
    return classifies ? "tabular-classification" : "tabular-regression";
  }

  /// Averaging replaces the parents, so the setting may know one more.
  std::vector<std::string> lineage() const {
    std::vector<std::string> models = _manifest.parents;
    if (models.size() > 1 && _recipe.settings.has("trainer.init_from")) {
      models.insert(models.begin(), _recipe.settings.text("trainer.init_from"));
    }
    return models;
  }

  /// The hf: name or the shipped one that a parent stands for, or "" for a model that is not public.
  std::string public_source(const std::string& parent) const {
    if (is_on_hub(parent)) return parent;
    const ListedModel* listed = find_pretrained(parent, _listing);
    return listed != nullptr && (listed->is_shipped || is_on_hub(listed->source)) ? listed->source : "";
  }

  std::string front_matter() const {
    std::string yaml = "library_name: modelzoo\n";
    if (std::ranges::count(hub_tasks, task()) > 0) yaml += cat("pipeline_tag: ", task(), '\n');
    if (!_terms.languages.empty()) yaml += cat("language: ", yaml_list(_terms.languages), '\n');
    if (!_terms.licence.empty()) yaml += cat("license: ", yaml_text(fold(_terms.licence)), '\n');
    for (const std::string& parent : lineage()) {
      const std::string source = public_source(parent);
      if (!is_on_hub(source)) continue;
      yaml += cat("base_model: ", yaml_text(split(source.substr(3), '@')[0]), '\n');
      break;
    }
    return cat(yaml, "tags: ", yaml_list({"modelzoo", task()}), '\n', model_index());
  }

  std::string model_index() const {
    std::string figures;
    for (const auto& [metric, value] : _manifest.scores) {
      if (!std::isfinite(value)) continue;
      figures += cat("          - {type: ", yaml_text(metric), ", value: ", yaml_number(value), "}\n");
    }
    if (figures.empty()) return "";
    const std::string revision =
        _validation.is_all_hashed ? ", revision: " + yaml_text("xxh3:" + join(_validation.hashes, ",")) : "";
    return cat("model-index:\n  - name: ", yaml_text(_name),
               "\n    results:\n      - task: {type: ", yaml_text(task()),
               "}\n        dataset: {type: private, name: ", yaml_text(_validation.text()),
               ", split: validation", revision, "}\n        metrics:\n", figures);
  }

  std::string introduction() const {
    std::string inputs;
    for (const InputSpec& input : _recipe.family->spec.inputs) {
      const bool is_used = std::ranges::count(_schemas.inputs, input.name, &records::Field::name) > 0 ||
                           input.upload == InputSpec::Upload::Fixed;
      if (&input == _recipe.family->spec.inputs.data()) {
        inputs += " INPUT";
      } else if (is_used) {
        inputs += cat(" --input.", input.name, " FILE");
      }
    }
    std::uint64_t bytes = 0;
    for (const auto& [name, file] : _manifest.files) bytes += file.bytes;
    return cat("A model for ", markdown_text(task()), ", of modelzoo's family ",
               markdown_text(_manifest.family), ": ", markdown_name(_manifest.model),
               _manifest.step > 0 ? " at step " + with_commas(_manifest.step) : "", ". It takes ",
               format_bytes(static_cast<double>(bytes)), ".\n",
               _schemas.results.empty() ? "" : cat("\n```sh\nzoo predict MODEL", inputs, "\n```\n"));
  }

  std::string inputs_and_outputs() const {
    CardRows rows{{"input", "is"}};
    std::string columns;
    for (const InputSpec& input : _recipe.family->spec.inputs) {
      if (!is_label(input)) rows.push_back({markdown_text(input.name), markdown_text(input.help)});
    }
    for (const records::Field& field : _schemas.inputs) {
      if (field.type == records::Type::Struct) columns += fields_table("column", field.children);
    }
    if (_recipe.settings.declares("data.target") && _recipe.settings.has("data.target")) {
      columns += cat("\nIt predicts ", markdown_text(join(_recipe.settings.list("data.target"))), ".\n");
    }
    return cat('\n', markdown_table(rows), columns, fields_table("output", _schemas.results));
  }

  std::string data() const {
    CardRows rows{{"for", "used", "left out", "XXH3 of the files"}};
    for (const auto& [role, title] : {std::pair{"train", "training"}, {"valid", "validation"}}) {
      std::map<std::string, double> used;
      std::map<std::pair<std::string, std::string>, double> left_out;
      for (const Statement& statement : _manifest.inputs) {
        if (statement.role != role) continue;
        used[statement.unit] += statement.used;
        for (const auto& [reason, amount] : statement.left_out) left_out[{statement.unit, reason}] += amount;
      }
      if (used.empty()) continue;
      std::vector<std::string> amounts;
      std::vector<std::string> losses;
      amounts.reserve(used.size());
      losses.reserve(left_out.size());
      for (const auto& [unit, amount] : used) amounts.push_back(cat(amount_text(amount), ' ', unit));
      for (const auto& [why, amount] : left_out) {
        losses.push_back(cat(amount_text(amount), ' ', why.first, " (", why.second, ')'));
      }
      const std::string hashes = _manifest.data.contains(role) ? join(_manifest.data.at(role)) : "";
      rows.push_back({title, markdown_text(join(amounts)),
                      losses.empty() ? "nothing" : markdown_text(join(losses)),
                      hashes.empty() ? "not recorded" : markdown_text(hashes)});
    }
    if (rows.size() == 1) return "\nThe model does not record what it was trained on.\n";
    const bool includes_held_out = _validation.kind == Validation::Kind::Holdout;
    return cat('\n', markdown_table(rows),
               includes_held_out ? "\nThe examples that were held out for validation are among these.\n" : "",
               "\n`xxhsum -H3 FILE` tells whether a file is one of these.\n");
  }

  std::string metrics() const {
    if (_manifest.scores.empty()) return "\nThe model holds no scores.\n";
    CardRows rows{{"metric", "value"}};
    for (const auto& [metric, value] : _manifest.scores) {
      rows.push_back({markdown_text(metric), format_number(value)});
    }
    return cat("\nOn ", _validation.text(), ":\n\n", markdown_table(rows));
  }

  std::string parents() const {
    std::string list;
    std::int64_t unnamed = 0;
    for (const std::string& parent : lineage()) {
      const std::string source = public_source(parent);
      const std::optional<ModelName> stored = ModelName::match(parent);
      const ListedModel* listed = find_pretrained(parent, _listing);
      if (!source.empty()) {
        const bool has_licence = listed != nullptr && !listed->terms.licence.empty();
        list += cat("- ", markdown_name(source),
                    has_licence ? ", under " + markdown_text(listed->terms.licence) : "", '\n');
      } else if (stored && is_digest(stored->digest)) {
        list += cat("- The model with the digest `", stored->digest, "`\n");
      } else {
        ++unnamed;
      }
    }
    if (unnamed > 0) list += cat("- ", count_of(unnamed, "local model"), ", not named here\n");
    if (list.empty()) return "\nNone: it was trained from scratch.\n";
    const char* how = _manifest.parents.size() > 1 ? "averaged" : "fine-tuned";
    return cat("\nIt was ", _model.is_imported() ? "converted" : how, " from:\n\n", list);
  }

  /// Paths and free text, such as a prompt or a sample's name, stay out.
  static bool may_publish(const Setting& setting) {
    return setting.scope != Scope::Command && setting.type != Setting::Type::Path &&
           setting.type != Setting::Type::Text;
  }

  std::string settings() const {
    const Settings defaults = resolve_preset(_recipe.family->spec, {});
    CardRows rows{{"setting", "value"}};
    for (const Settings::Entry& entry : _recipe.settings.entries()) {
      const Setting& setting = entry.setting;
      if (may_publish(setting) && is_in_force(_recipe.settings, setting) &&
          !same_value(entry, defaults.entry(setting.key))) {
        rows.push_back({markdown_text(setting.key), markdown_text(spell(entry))});
      }
    }
    if (rows.size() == 1) return "";
    return cat("\nThose that differ from the family's defaults, but for paths and free text:\n\n",
               markdown_table(rows));
  }

  std::string limits() const {
    std::vector<std::string> limits;
    if (_manifest.step == 0 && !_manifest.inputs.empty()) {
      limits.emplace_back("These are the weights that its training began with.");
    }
    if (_manifest.scores.empty()) {
      limits.emplace_back("Nothing here says how well it does. Score it on your own data with `zoo eval`.");
    } else {
      limits.emplace_back(
          "The validation data also guided the choice of the model, so its scores may flatter it. They say "
          "nothing "
          "of data of another kind.");
    }
    for (const Settings::Entry& entry : _recipe.settings.entries()) {
      const Setting& setting = entry.setting;
      const bool bounds_inputs =
          setting.key.starts_with("data.max_") || setting.key.starts_with("decode.max_");
      if (bounds_inputs && may_publish(setting) && !entry.values.empty() &&
          is_in_force(_recipe.settings, setting)) {
        limits.push_back(markdown_text(cat(setting.key, " is ", spell(entry), ". ", setting.help)));
      }
    }
    std::vector<std::string> origins = lineage();
    if (origins.empty() && _manifest.inputs.empty()) origins = {_manifest.model};
    for (const std::string& origin : origins) {
      const auto shipped = _recipe.extensions->shipped.find(public_source(origin));
      if (shipped == _recipe.extensions->shipped.end()) continue;
      std::vector<std::string> lines = split(shipped->second.weights->provenance, '\n');
      for (std::string& line : lines) line = std::string(trim(line));
      limits.push_back(markdown_text(cat("Of the weights of ", shipped->first, ": ", join(lines, " "))));
    }
    limits.push_back(markdown_text(cat("It runs in zoo, with the plugin ", _manifest.plugin,
                                       ". It was saved by zoo ", _manifest.zoo_version, " and version ",
                                       _manifest.plugin_version, " of that plugin.")));
    return cat("\n- ", join(limits, "\n- "), '\n');
  }

  const std::string& _name;
  const Listing& _listing;
  const Recipe& _recipe;
  const Schemas& _schemas;
  const Checkpoint& _model;
  const Manifest& _manifest;
  Terms _terms;
  Validation _validation;
};

}  // namespace

std::string write_card(const std::string& name, const api::Description& model, const Listing& listing) {
  return Card(name, model, listing).text();
}

}  // namespace zoo::report
