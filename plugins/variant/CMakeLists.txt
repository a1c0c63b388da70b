add_library(zoo_variant_dependencies INTERFACE)
target_link_libraries(zoo_variant_dependencies INTERFACE PkgConfig::htslib ${WFA2_LIBRARY})
target_include_directories(zoo_variant_dependencies SYSTEM INTERFACE ${PROTOZERO_INCLUDE_DIR} ${WFA2_INCLUDE_DIR})

zoo_add_plugin(variant
  SOURCES calls/accuracy.cpp calls/call.cpp calls/caller.cpp calls/given_calls.cpp calls/given_sites.cpp
          calls/mistakes.cpp calls/output.cpp calls/ploidy.cpp calls/reference_blocks.cpp calls/scorer.cpp
          calls/site_genotyper.cpp calls/vcf_file.cpp calls/vcf_writer.cpp calls/window.cpp
          cohort/cohort.cpp cohort/cohort_output.cpp cohort/gvcf_file.cpp cohort/joint_site.cpp cohort/pedigree.cpp
          cohort/track.cpp
          deepvariant/flags.cpp deepvariant/messages.cpp deepvariant/shards.cpp
          genome/alignment_file.cpp genome/alignments.cpp genome/depth_cap.cpp genome/hts.cpp genome/lanes.cpp
          genome/merged_records.cpp genome/read.cpp genome/read_counts.cpp genome/reference.cpp
          genome/region_file.cpp genome/regions.cpp genome/survey.cpp genome/windows.cpp
          phasing/blocks.cpp phasing/fragment.cpp phasing/haplotags.cpp phasing/marker.cpp phasing/phaser.cpp
          phasing/tagging.cpp
          pileup/candidates.cpp pileup/image.cpp pileup/painter.cpp pileup/picture.cpp pileup/site.cpp
          realign/assembly.cpp realign/de_bruijn.cpp realign/differences.cpp realign/haplotype.cpp
          realign/hidden_indels.cpp realign/realigner.cpp
          review/call_statistics.cpp
          truth/change_store.cpp truth/haplotypes.cpp truth/labeler.cpp truth/truth.cpp truth/vcf_reader.cpp
          weights/shipped.cpp
          demo.cpp example_cache.cpp examples.cpp explain.cpp metrics.cpp read_kinds.cpp sample.cpp settings.cpp
  TORCH_SOURCES classifier.cpp cohort/cohort_predictor.cpp plugin.cpp predictor.cpp review/reviewer.cpp task.cpp
  LIBRARIES zoo_pileup zoo_variant_dependencies)

set(weights ${CMAKE_CURRENT_SOURCE_DIR}/weights)
set_source_files_properties(weights/shipped.cpp PROPERTIES
  COMPILE_DEFINITIONS ZOO_WEIGHTS_DIR="${weights}" SKIP_UNITY_BUILD_INCLUSION ON
  OBJECT_DEPENDS "${weights}/cnn.safetensors;${weights}/nanopore.safetensors")
# WFA2's headers define macros with everyday names.
set_source_files_properties(realign/differences.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
