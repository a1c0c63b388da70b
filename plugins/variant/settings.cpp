#include "plugins/variant/settings.h"

#include "plugins/variant/pileup/image.h"
#include "plugins/variant/weights/shipped.h"

namespace zoo::variant {
namespace {

Setting fraction(const char* key, const char* value, const char* help) {
  return Setting::real(key, value, help).at_least(0).at_most(1);
}

std::vector<Setting> calling_settings() {
  std::vector<Setting> settings{
      Setting::choice(
          "reads.type", {"auto", "short", "hifi"},
          "The kind of reads; auto goes by their length, and refuses noisy ones that the model never saw."),
      Setting::integer("reads.min_mapping_quality", "auto",
                       "Leave out reads below this; auto is 5, or 1 for HiFi.")
          .at_least(0)
          .at_most(255)
          .or_word("auto"),
      Setting::integer("reads.min_base_quality", "10", "A base below this does not count.")
          .at_least(0)
          .at_most(93),
      Setting::integer("reads.max_starts", "200",
                       "Downsample to the depth that this many reads starting in each 100 bases give.")
          .at_least(1)
          .at_most(1e6),
      Setting::boolean("reads.realign", true, "Realign short reads around indels."),
      Setting::integer("candidates.min_reads", "2", "Reads that an allele needs.").at_least(1).at_most(1e6),
      Setting::integer("candidates.lone_read_depth", "none", "Up to this depth, one read is enough.")
          .at_least(1)
          .at_most(1e6)
          .or_word("none"),
      fraction("candidates.snp_fraction", "0.12", "Share of the depth that a SNP needs."),
      fraction("candidates.indel_fraction", "auto", "The same for an indel; auto is 0.06, or 0.12 for HiFi.")
          .or_word("auto"),
      Setting::choice("call.merge", {"all_images", "deepvariant"},
                      "Which images of a site with several alleles judge a genotype."),
      Setting::text("call.haploid_contigs", "none", "Contigs without heterozygous calls, such as chrX,chrY.")
          .list()
          .or_word("none"),
      Setting::path("call.par_regions", "A BED file of the parts of those that are diploid.")
          .only_with("call.haploid_contigs"),
      Setting::boolean("call.gvcf", false,
                       "Also write reference blocks, as an output named .g.vcf or .g.vcf.gz does."),
  };
  for (Setting& setting : settings) setting.scope = Scope::Inference;
  settings.push_back(Setting::text("reads.sample", "auto",
                                   "Which of several samples to take, or the name of reads that have none.")
                         .or_word("auto")
                         .in(Scope::Files));
  settings.push_back(
      Setting::text("truth.sample", "auto", "The truth's column, where it is not named as the reads are.")
          .list()
          .or_word("auto")
          .in(Scope::Files));
  settings.push_back(
      Setting::integer("reads.default_quality", "none", "The base quality of reads that have none.")
          .at_least(0)
          .at_most(93)
          .or_word("none")
          .in(Scope::Files));
  return settings;
}

std::vector<Setting> model_settings() {
  Setting channels =
      Setting::choice("image.channels", channel_names(), "What each pixel shows.").list().in(Scope::Assets);
  channels.default_value =
      "read_base,base_quality,mapping_quality,strand,read_supports_variant,base_differs_from_ref,insert_size";
  return {
      Setting::real("data.depth_shares", "1",
                    "Train on a copy of the examples for each of these shares of the reads.")
          .above(0)
          .at_most(1)
          .list()
          .in(Scope::Run),
      Setting::real("data.class_weights", "1,1,1", "Weights in the loss of no, one and two copies.")
          .at_least(0)
          .list()
          .in(Scope::Run),
      Setting::integer("image.height", "100", "Rows: 5 for the reference, and one for each read.")
          .at_least(6)
          .at_most(4096)
          .in(Scope::Assets),
      Setting::integer("image.width", "221", "Columns, centred on the site.")
          .at_least(9)
          .at_most(4096)
          .in(Scope::Assets),
      channels,
      Setting::choice("model.network", {"cnn", "inception_v3"}, "The kind of network.")
          .in(Scope::Architecture),
      Setting::real("model.scale", "1", "Multiplies the number of filters in every layer.")
          .at_least(0.01)
          .at_most(16)
          .in(Scope::Architecture),
      Setting::real("model.dropout", "0.2", "Dropout before the output layer.").at_least(0).below(1),
      Setting::real("model.label_smoothing", "0", "Share of the label spread over the three classes.")
          .at_least(0)
          .below(1),
  };
}

}  // namespace

FamilySpec family_spec() {
  using enum InputSpec::Need;
  FamilySpec spec{
      .name = "variant",
      .inputs = {{"reads", "Aligned reads: an indexed BAM or CRAM file.", Optional, false,
                  InputSpec::Upload::Fixed},
                 {"reference", "The indexed FASTA file that they are aligned to.", Optional, false,
                  InputSpec::Upload::Fixed},
                 {"truth", "The sample's known genotypes, as VCF.", OptionalLabels},
                 {"confident", "A BED file or interval list of where the truth is complete.", OptionalLabels},
                 {"regions",
                  "Where to look: a BED file, an interval list, or regions such as 'chr20:1-50000 chr21'.",
                  Optional, true},
                 {"examples",
                  "In place of those, DeepVariant's: a dataset_config.pbtxt, a pattern or NAME@COUNT.",
                  Optional, true, InputSpec::Upload::Unused}},
      .settings = model_settings(),
      .outputs = {"label", "probabilities", "copies"},
      .weighs_corpora = true,
      .served_as = ".vcf",
      .formats = {".vcf", ".gvcf", ".jsonl"}};
  for (Setting& setting : calling_settings()) spec.settings.push_back(std::move(setting));
  return spec;
}

std::vector<Preset> presets() {
  Preset cnn{"variant.cnn",
             "A compact variant caller for a CPU, with weights for Illumina reads",
             {{"image.height", "68"},
              {"image.width", "33"},
              {"image.channels",
               "read_base,base_quality,mapping_quality,strand,base_differs_from_ref,evidence,indel_length,"
               "divergence"},
              {"candidates.lone_read_depth", "3"},
              {"data.depth_shares", "1,0.5,0.3"},
              {"model.dropout", "0.1"},
              {"trainer.batch_size", "128"},
              {"trainer.max_epochs", "12"},
              {"optimizer.lr", "0.002"},
              {"optimizer.weight_decay", "0.1"},
              {"optimizer.clip_norm", "1"},
              {"optimizer.schedule", "cosine"},
              {"optimizer.warmup_steps", "20"}},
             {{"model.scale", "0.5"}, {"trainer.batch_size", "32"}}};
  cnn.weights = shipped_weights();
  return {cnn,
          {"variant.inception_v3",
           "DeepVariant's network and images, with its whole-genome recipe",
           {{"model.network", "inception_v3"},
            {"model.label_smoothing", "0.01"},
            {"call.merge", "deepvariant"},
            {"trainer.batch_size", "512"},
            {"trainer.valid_examples", "150000"},
            {"trainer.ema", "0.99"},
            {"optimizer.name", "sgd"},
            {"optimizer.lr", "0.01"},
            {"optimizer.l2", "0.0001"}},
           // Any narrower, or in smaller batches, it often learns nothing in so few steps.
           {{"model.scale", "0.1"},
            {"image.height", "75"},
            {"image.width", "75"},
            {"trainer.batch_size", "32"},
            {"trainer.valid_every", "15"},
            {"trainer.ema", "none"},
            {"optimizer.lr", "0.03"},
            {"optimizer.schedule", "cosine"}}}};
}

}  // namespace zoo::variant
