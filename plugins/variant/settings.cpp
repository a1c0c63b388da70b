#include "plugins/variant/settings.h"

#include "plugins/common/settings.h"
#include "plugins/variant/calls/vcf_writer.h"
#include "plugins/variant/cohort/cohort_settings.h"
#include "plugins/variant/phasing/settings.h"
#include "plugins/variant/pileup/image.h"
#include "plugins/variant/weights/shipped.h"
#include "zoo/input_parts.h"

namespace zoo::variant {

void ModelSettings::declare(const SettingBinder& bind) {
  const SettingBinder run = bind.in(Scope::Run);
  const SettingBinder shape = bind.in(Scope::Architecture);
  run(depth_shares, Setting::real("data.depth_shares", "1",
                                  "Train on a copy of the examples for each of these shares of the reads.")
                        .above(0)
                        .at_most(1)
                        .list());
  run(class_weights,
      Setting::real("data.class_weights", "1,1,1", "Weights in the loss of no, one and two copies.")
          .at_least(0)
          .list());
  bind(least_valid_examples,
       Setting::integer("data.min_valid_examples", "500",
                        "With fewer validation examples, a fine-tune leaves the starting model as best/.")
           .at_least(0)
           .in(Scope::Training)
           .only_with("trainer.init_from"));
  shape.choice(is_inception, "model.network", {{"cnn", false}, {"inception_v3", true}},
               "The kind of network.");
  shape(scale, Setting::real("model.scale", "1", "Multiplies the number of filters in every layer.")
                   .at_least(0.01)
                   .at_most(16));
  bind(dropout, common::share("model.dropout", "0.2", "Dropout before the output layer."));
  bind(label_smoothing, common::label_smoothing("0"));
}

void SampleSettings::declare(const SettingBinder& bind) {
  using common::text_or;
  const SettingBinder stored = bind.in(Scope::Inference);
  const SettingBinder files = bind.in(Scope::Files);
  const auto quality = [](const char* key, const char* value, double most, const char* help) {
    return Setting::integer(key, value, help).at_least(0).at_most(most);
  };
  const auto count = [](const char* key, const char* value, const char* help) {
    return Setting::integer(key, value, help).at_least(1).at_most(1e6);
  };
  const auto fraction = [](const char* key, const char* value, const char* help) {
    return Setting::real(key, value, help).at_least(0).at_most(1);
  };
  stored.choice(read_type, "reads.type",
                {{"auto", std::nullopt},
                 {"short", ReadType::Short},
                 {"hifi", ReadType::Hifi},
                 {"nanopore", ReadType::Nanopore}},
                "The kind of reads; auto goes by their length and errors, and refuses those that the model "
                "is not for.");
  stored(min_mapping_quality, quality("reads.min_mapping_quality", "auto", 255,
                                      "Leave out reads below this; auto is 5, or 1 for HiFi.")
                                  .or_word("auto"));
  stored(thresholds.min_base_quality,
         quality("reads.min_base_quality", "10", 93, "A base below this does not count."));
  stored(max_starts, count("reads.max_starts", "200",
                           "Downsample to the depth that this many reads starting in each 100 bases give."));
  stored(realigns, Setting::boolean("reads.realign", true, "Realign short reads around indels."));
  stored(thresholds.min_reads, count("candidates.min_reads", "2", "Reads that an allele needs."));
  stored(
      thresholds.lone_read_depth,
      count("candidates.lone_read_depth", "none", "Up to this depth, one read is enough.").or_word("none"));
  stored(thresholds.snp_fraction,
         fraction("candidates.snp_fraction", "0.12", "Share of the depth that a SNP needs."));
  stored(indel_fraction, fraction("candidates.indel_fraction", "auto",
                                  "The same for an indel; auto is 0.06, 0.12 for HiFi, 0.15 for Nanopore.")
                             .or_word("auto"));
  files(reads.sample, text_or("auto", "reads.sample",
                              "Which of several samples to take, or the name of reads that have none."));
  files(
      truth_samples,
      text_or("auto", "truth.sample", "The truth's column, where it is not named as the reads are.").list());
  files(padding, Setting::integer("regions.padding", "0", "Add this many bases on each side of each region.")
                     .at_least(0)
                     .at_most(1e9));
  files(reads.default_quality,
        quality("reads.default_quality", "none", 93, "The base quality of reads that have none.")
            .or_word("none"));
}

void CallSettings::declare(const SettingBinder& bind) {
  const SettingBinder call = bind.in(Scope::Inference);
  call.choice(merge_rule, "call.merge",
              {{"all_images", MergeRule::AllImages}, {"deepvariant", MergeRule::DeepVariant}},
              "Which images of a site with several alleles judge a genotype.");
  call(ploidy,
       Setting::integer("call.ploidy", "2", "Copies of the genome: 2, or 1 as in bacteria.").at_least(1));
  call(haploid_contigs, common::text_or("none", "call.haploid_contigs",
                                        "Contigs of which a diploid sample has one copy, such as chrX,chrY.")
                            .list());
  call(par_regions, Setting::path("call.par_regions", "A BED file of the parts of those that are diploid.")
                        .only_with("call.haploid_contigs"));
  call(sites,
       Setting::path("call.sites", "A VCF of the sites to genotype, in place of those that reads show.")
           .in(Scope::Files));
  call(writes_gvcf,
       Setting::boolean("call.gvcf", false,
                        "Also write reference blocks, as an output named .g.vcf or .g.vcf.gz does."));
}

FamilySpec family_spec() {
  using enum InputSpec::Need;
  return {
      .name = "variant",
      .inputs = {in_parts({"reads", "Aligned reads: an indexed BAM or CRAM file.", Optional, false,
                           InputSpec::Upload::Fixed}),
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
      .settings = declarations_of<ModelSettings, ImageFormat, SampleSettings, CallSettings, PhaseSettings,
                                  CohortSettings>(),
      .outputs = {"label", "probabilities", "copies"},
      .weighs_corpora = true,
      .served_as = ".vcf",
      .formats = {".vcf", ".gvcf", ".bcf"},
      .results = result_fields(),
      .task = "variant-calling"};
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
  cnn.weights = cnn_weights();
  cnn.search = {{"optimizer.lr.log", "0.0005,0.008"},
                {"optimizer.weight_decay.log", "0.01,0.5"},
                {"model.dropout.uniform", "0,0.3"}};
  Preset nanopore = cnn;
  nanopore.name = "variant.nanopore";
  nanopore.summary = "A compact variant caller that tells haplotypes apart, with weights for Nanopore R10";
  nanopore.values.at("image.channels") += ",haplotype";
  nanopore.weights = nanopore_weights();
  return {cnn,
          nanopore,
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
            {"optimizer.schedule", "cosine"}},
           std::nullopt,
           {{"optimizer.lr.log", "0.002,0.05"}, {"optimizer.l2.log", "0.00001,0.001"}}}};
}

}  // namespace zoo::variant
