#include "plugins/variant/weights/shipped.h"

// ccache:disable, since it would not see the files change.
// They become part of the plugin, so that a copied .so still has its weights.
asm(".pushsection .rodata\n"
    "zoo_cnn_weights: .incbin \"" ZOO_WEIGHTS_DIR
    "/cnn.safetensors\"\n"
    "zoo_cnn_weights_end:\n"
    "zoo_nanopore_weights: .incbin \"" ZOO_WEIGHTS_DIR
    "/nanopore.safetensors\"\n"
    "zoo_nanopore_weights_end:\n"
    ".popsection");

// NOLINTBEGIN(modernize-avoid-c-arrays): these are the labels above.
extern "C" [[gnu::visibility("hidden")]] const char zoo_cnn_weights[];
extern "C" [[gnu::visibility("hidden")]] const char zoo_cnn_weights_end[];
extern "C" [[gnu::visibility("hidden")]] const char zoo_nanopore_weights[];
extern "C" [[gnu::visibility("hidden")]] const char zoo_nanopore_weights_end[];
// NOLINTEND(modernize-avoid-c-arrays)

namespace zoo::variant {

ShippedWeights cnn_weights() {
  return {
      {zoo_cnn_weights, zoo_cnn_weights_end},
      {{format_asset, R"({"version":"1.9.0","shape":[68,33,8],"channels":[1,2,3,4,6,100,101,102]})"},
       {kinds_asset, "hifi\nshort\n"}},
      "  Trained on Illumina reads simulated on 35 Mb of human chromosome 20, and HiFi reads on 2 Mb, from\n"
      "  the genotypes of HG002 and from others drawn like them, and on 50 kb each of real Illumina reads\n"
      "  of NA12878 and real PacBio HiFi reads of HG002 (Genome in a Bottle), at depths from 6 to 50.\n"
      "  They expect a germline sample.\n"
      "  They are not validated for clinical use."};
}

ShippedWeights nanopore_weights() {
  return {
      {zoo_nanopore_weights, zoo_nanopore_weights_end},
      {{format_asset, R"({"version":"1.9.0","shape":[68,33,9],"channels":[1,2,3,4,6,100,101,102,7]})"},
       {kinds_asset, "nanopore\n"}},
      "  Trained on Nanopore reads simulated on human chromosome 20, with the qualities and errors of real\n"
      "  R10 reads of HG002 (Genome in a Bottle), and on those real reads. They expect a germline sample.\n"
      "  They are not validated for clinical use."};
}

}  // namespace zoo::variant
