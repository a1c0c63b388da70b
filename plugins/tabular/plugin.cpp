#include "zoo/plugin.h"

#include "plugins/tabular/demo.h"
#include "plugins/tabular/groups/metrics.h"
#include "plugins/tabular/importer.h"
#include "plugins/tabular/infer.h"
#include "plugins/tabular/insight/survey.h"
#include "plugins/tabular/pinball.h"
#include "plugins/tabular/portfolio.h"
#include "plugins/tabular/presets.h"
#include "plugins/tabular/settings.h"
#include "plugins/tabular/task.h"
#include "zoo/task.h"

namespace zoo::tabular {
namespace {

class TabularFamily : public Family {
 public:
  FamilySpec spec() const override { return family_spec(); }

  void check(const Context& context, const Inputs& train, Problems& problems) const override {
    check_columns(context, train, problems);
  }

  Assets prepare(const Context& context, const Inputs& train, const Assets* inherited) const override {
    if (inherited == nullptr) {
      return survey_table(context, train, infer_schema(context, train, nullptr)).to_assets();
    }
    const Schema parent = Schema::from_assets(*inherited);
    return survey_table(context, train, infer_schema(context, train, &parent)).to_assets();
  }

  std::unique_ptr<Task> create_task(const Context& context, const Assets& assets) const override {
    return make_task(context, Schema::from_assets(assets));
  }

  std::vector<zoo::Candidate> portfolio(const Context& context, const Assets& assets,
                                        std::size_t examples) const override {
    if (read_settings<ModelSettings>(context.settings).network != NetworkKind::Auto) return {};
    return plan_portfolio(context, Schema::from_assets(assets), examples);
  }

  std::unique_ptr<Task> blend(const Context& context, const Assets& assets,
                              const std::vector<Member>& members) const override {
    return make_blend(context, Schema::from_assets(assets), members);
  }

  Demo write_demo(const std::filesystem::path& folder, std::uint64_t seed) const override {
    return write_demo_tables(folder, seed);
  }
};

}  // namespace
}  // namespace zoo::tabular

ZOO_PLUGIN("tabular", "0.2.0", registrar) {
  registrar.add(std::make_unique<zoo::tabular::TabularFamily>());
  registrar.add(zoo::tabular::pytorch_tabnet_importer());
  for (const zoo::MetricSpec& metric : zoo::tabular::group_metrics()) registrar.add(metric);
  registrar.add(zoo::tabular::pinball_metric());
  for (const zoo::Preset& preset : zoo::tabular::presets()) registrar.add(preset);
}
