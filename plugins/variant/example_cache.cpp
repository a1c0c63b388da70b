#include "plugins/variant/example_cache.h"

#include "plugins/variant/deepvariant/shards.h"
#include "plugins/variant/settings.h"
#include "zoo/random.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

/// Longer than a fragment, so that held-out examples share few reads with the rest.
constexpr Position stretch_length = 2'000;

void add_example(const Example& example, ExampleOptions options, const RecordCache::Add& add) {
  const Site& site = example.site;
  std::uint64_t stretch = site.position / stretch_length;
  const bool needs_prefix = options.joins_contig_names && !site.contig.starts_with("chr");
  for (const char c : (needs_prefix ? "chr" : "") + site.contig) {
    stretch = Random({stretch, static_cast<std::uint64_t>(c)}).next();
  }
  add(cat(site.contig, ':', site.position + 1, '\n') + example.pileup,
      {.tag = (static_cast<std::uint32_t>(stretch) * 4) +
              static_cast<std::uint32_t>(example.label.value_or(0))});
}

RecordCache cache_shards(const Shards& shards, const ImageFormat& format, ExampleOptions options,
                         std::vector<std::string> key, const std::filesystem::path& cache_dir) {
  ShardReader reader(shards, format);
  key.push_back(cat(shards.name, ' ', shards.stated_count.value_or(-1)));
  for (const std::filesystem::path& file : shards.files) key.push_back(fingerprint(file));
  return {cache_dir, key, [&](const RecordCache::Add& add) {
            while (const std::optional<Record> record = reader.next()) {
              if (!record->example.label) {
                throw InputError(reader.locate() +
                                 " has no label. Examples for training are made with a truth set.");
              }
              add_example(record->example, options, add);
            }
          }};
}

}  // namespace

CachedExample CachedExample::from_record(std::string_view record) {
  const std::size_t end = record.find('\n');
  return {record.substr(0, end), record.substr(end + 1)};
}

RecordCache cache_examples(const Corpus& corpus, const Settings& settings, const ImageFormat& format,
                           ExampleOptions options, const std::filesystem::path& cache_dir) {
  std::vector<std::string> key{"variant examples 3", format.to_json(), cat(options.joins_contig_names)};
  if (const std::optional<InputFile> examples = examples_of(corpus, true)) {
    return cache_shards(Shards(*examples), format, options, key, cache_dir);
  }

  add_to_key(key, corpus);
  for (const Settings::Entry& entry : settings.entries()) {
    const auto is_in_group = [&](const char* group) { return entry.setting.key.starts_with(group); };
    if (std::ranges::any_of(std::array{"reads.", "regions.", "candidates.", "truth."}, is_in_group)) {
      key.push_back(join(entry.values));
    }
  }
  const std::vector<double> shares =
      options.is_for_training ? read_settings<ModelSettings>(settings).depth_shares : std::vector{1.0};
  key.emplace_back(options.is_for_training ? "training" : "evaluation");
  for (const double share : shares) key.push_back(cat(std::hexfloat, share));
  return {cache_dir, key, [&](const RecordCache::Add& add) {
            const Concordance concordance =
                for_each_example(Sample(corpus, settings), format, shares,
                                 [&](const Example& example) { add_example(example, options, add); });
            if (options.is_for_training) concordance.require(corpus);
          }};
}

}  // namespace zoo::variant
