#include "zoo/plugin.h"

#include "plugins/variant/calls/ploidy.h"
#include "plugins/variant/cohort/cohort_settings.h"
#include "plugins/variant/deepvariant/flags.h"
#include "plugins/variant/deepvariant/shards.h"
#include "plugins/variant/demo.h"
#include "plugins/variant/metrics.h"
#include "plugins/variant/read_kinds.h"
#include "plugins/variant/review/reviewer.h"
#include "plugins/variant/settings.h"
#include "plugins/variant/task.h"
#include "plugins/variant/weights/shipped.h"
#include "zoo/input_parts.h"
#include "zoo/log.h"
#include "zoo/task.h"

namespace zoo::variant {
namespace {

void check_depth_shares_on_examples(const Settings& settings, Problems& problems) {
  const Origin::Kind origin = settings.entry("data.depth_shares").origin.kind;
  const std::string message =
      settings.locate("data.depth_shares") + ": has no effect on examples, whose reads are already drawn.";
  if (origin == Origin::Kind::Flag) problems.add(message);
  if (origin == Origin::Kind::File) warn(message);  // A run's config.yaml lists it, and must repeat the run.
}

/// Opens what each corpus of a split names, which finds a missing index or another reference before any work.
void check_split(const Settings& settings, const std::string& prefix, Problems& problems) {
  Inputs inputs(prefix == "data.train." ? 1 : 0);
  for (const InputSpec& input : family_spec().inputs) {
    const std::vector<std::string>& paths = settings.list(prefix + input.name);
    inputs.resize(std::max(inputs.size(), paths.size()));
    for (std::size_t i = 0; i < paths.size(); ++i) inputs[i][input.name] = {paths[i], paths[i]};
  }
  for (Corpus& corpus : join_parts(family_spec(), inputs)) {
    problems.attempt([&] {
      if (const std::optional<InputFile> examples = examples_of(corpus, true)) {
        std::ignore = Shards(*examples);
        if (prefix == "data.train.") check_depth_shares_on_examples(settings, problems);
      } else if (std::filesystem::exists(corpus.at("reads").path) &&
                 std::filesystem::exists(corpus.at("reference").path)) {
        corpus.erase("truth");  // Reading it takes a while.
        std::ignore = Sample(corpus, settings).name();
      }
    });
  }
}

/// Examples bring their own format, unless the user asks for one.
ImageFormat choose_format(const Settings& settings, const Inputs& train) {
  const ImageFormat asked = ImageFormat::from_settings(settings);
  const std::optional<InputFile> examples = examples_of(train.at(0), true);
  const bool is_users = std::ranges::any_of(
      std::array{"image.height", "image.width", "image.channels"},
      [&](const char* key) { return settings.entry(key).origin.kind == Origin::Kind::Flag; });
  const ImageFormat format = examples && !is_users ? Shards(*examples).format().value_or(asked) : asked;
  if (format != asked) {
    inform("The examples decide the model's images, in place of the image settings: ", format.describe());
  }
  return format;
}

// NOLINTNEXTLINE(misc-multiple-inheritance): the second base is an optional ability.
class VariantFamily : public Family, public CallReviewer {
 public:
  FamilySpec spec() const override { return family_spec(); }

  void import_settings(ForeignSettings& settings) const override { import_deepvariant(settings); }

  void check(const Context& context, const Inputs& /*train*/, Problems& problems) const override {
    const Settings& settings = context.settings;
    if (read_settings<ModelSettings>(settings).class_weights.size() != 3) {
      problems.add(settings.locate("data.class_weights") +
                   ": expected three weights, for no, one and two copies.");
    }
    problems.attempt([&] { check_ploidy(settings); });
    if (settings.has("call.haploid_contigs") &&
        settings.entry("call.haploid_contigs").origin.kind == Origin::Kind::Flag) {
      problems.add(
          settings.locate("call.haploid_contigs") +
          ": has no effect in training, and would hold for every later sample. Give it to zoo predict.");
    }
    if (settings.has("call.sites")) {
      problems.add(settings.locate("call.sites") + ": has no effect in training. Give it to zoo predict.");
    }
    if (const auto cohort = read_settings<CohortSettings>(settings); cohort.is_joint || cohort.pedigree) {
      problems.add("call.joint and call.pedigree have no effect in training. Give them to zoo predict.");
    }
    for (const char* prefix : {"data.train.", "data.valid."}) check_split(settings, prefix, problems);
  }

  Assets prepare(const Context& context, const Inputs& train, const Assets* inherited) const override {
    Assets assets = inherited != nullptr
                        ? *inherited
                        : Assets{{format_asset, choose_format(context.settings, train).to_json()}};
    ReadKinds::learn(train, context.settings, assets);
    return assets;
  }

  std::unique_ptr<Task> create_task(const Context& context, const Assets& assets) const override {
    return make_task(context, assets);
  }

  void export_examples(const Context& context, const Inputs& inputs,
                       const std::filesystem::path& output) const override {
    export_shards(context.settings, inputs, output);
  }

  std::optional<GivenPredictions> open_predictions(const Context& context, const Inputs& inputs,
                                                   const InputFile& file,
                                                   const std::function<Assets()>& /*assets*/) const override {
    return list_mistakes(context.settings, inputs, file, {});
  }

  Demo write_demo(const std::filesystem::path& folder, std::uint64_t seed) const override {
    return write_demo_genomes(folder, seed);
  }
};

}  // namespace
}  // namespace zoo::variant

ZOO_PLUGIN("variant", "0.2.0", registrar) {
  registrar.add(std::make_unique<zoo::variant::VariantFamily>());
  for (const zoo::Preset& preset : zoo::variant::presets()) registrar.add(preset);
  for (const zoo::MetricSpec& metric : zoo::variant::genotype_metrics()) registrar.add(metric);
}
