#pragma once

#include "plugins/variant/truth/change_store.h"
#include "plugins/variant/truth/vcf_reader.h"

namespace zoo::variant {

/// Throws an InputError if the file `name` has a REF at `start` that the reference does not.
void check_ref(const Locus& start, const std::string& allele, const Reference& reference,
               const std::string& name);

/// Why a record that passes does not say which bases the sample has; null if it does.
const char* vagueness_of(const std::vector<std::string>& alleles, const std::vector<int>& genotype);

/// A sample's known genotypes, and the regions in which they are complete.
class Truth {
 public:
  struct AlleleCount {
    std::int64_t snps = 0;
    std::int64_t indels = 0;
  };

  /// `regions` are those that will be asked for, or null.
  Truth(const InputFile& vcf, const InputFile& confident, const Reference& reference, const Regions* regions,
        const SampleChoice& choice);

  /// Those whose anchor lies in the locus.
  std::vector<Change> changes(const Locus& locus) const { return _changes.find(locus); }
  const Regions& confident() const { return _confident; }
  /// Those that should be found, on contigs that the reference lacks.
  AlleleCount beyond_reference() const { return _beyond_reference; }

  /// Throws an InputError if the file seems to leave out the contig, of which so many confident bases are
  /// asked for. Every variant there would count as false.
  void require_contig(const std::string& contig, Position bases) const;

 private:
  std::string _name;
  std::string _confident_name;
  Regions _confident;
  ChangeStore _changes;
  std::set<std::string> _declared;
  AlleleCount _beyond_reference;
};

}  // namespace zoo::variant
