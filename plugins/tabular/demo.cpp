#include "plugins/tabular/demo.h"

#include <array>
#include <cmath>
#include <sstream>

#include "plugins/tabular/settings.h"
#include "zoo/atomic_file.h"
#include "zoo/random.h"
#include "zoo/text.h"

namespace zoo::tabular {
namespace {

Corpus write_table(const std::filesystem::path& path, int first_id, int rows, Random& random) {
  constexpr std::array plans{"basic", "family", "premium"};
  constexpr std::array regions{"north", "south", "east", "west"};
  std::ostringstream out;
  out << "customer_id,age,plan,region,monthly_spend,months,support_calls,renews\n";
  for (int id = first_id; id < first_id + rows; ++id) {
    const std::size_t age = 18 + random.below(60);
    const std::size_t plan = random.below(plans.size());
    const std::size_t region = random.below(regions.size());
    const double spend =
        std::round(100 * std::exp(3 + (0.4 * static_cast<double>(plan)) + (0.4 * random.normal()))) / 100;
    const std::size_t months = 1 + random.below(72);
    const std::size_t calls = random.below(7);
    // Loyalty grows with time and falls with calls; spending much only upsets those on the basic plan.
    const double loyalty = (0.06 * static_cast<double>(months)) - (0.7 * static_cast<double>(calls)) +
                           (plan == 0 ? 1.5 - (0.1 * spend) : 0.8) + (0.5 * random.normal());
    out << id << ',' << (random.below(25) == 0 ? "" : cat(age)) << ',' << plans[plan] << ','
        << regions[region] << ',' << spend << ',' << months << ',' << calls << ','
        << (loyalty > 0 ? "yes" : "no") << '\n';
  }
  replace_file(path, out.str());
  return {{table_input, {path, path}}};
}

}  // namespace

Demo write_demo_tables(const std::filesystem::path& folder, std::uint64_t seed) {
  Random random({seed});
  return {.train = write_table(folder / "train.csv", 1, 4000, random),
          .valid = write_table(folder / "valid.csv", 4001, 1000, random),
          .values = {{"data.target", "renews"}, {"trainer.max_epochs", "30"}}};
}

}  // namespace zoo::tabular
