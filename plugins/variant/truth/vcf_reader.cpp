#include "plugins/variant/truth/vcf_reader.h"

#include <cstdlib>
#include <span>
#include <type_traits>
#include <utility>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

/// What programs and benchmarks write where they have no sample's name.
bool is_placeholder(const std::string& name) {
  static const std::set<std::string> words{"default",   "integration", "sample",
                                           "simulated", "truth",       "unknown"};
  return words.contains(fold(name));
}

/// A FORMAT field's values as htslib gives them, a row of equal length for each sample.
template <typename Value>
class FormatValues {
 public:
  FormatValues(const bcf_hdr_t* header, bcf1_t* record, const char* field) {
    void* values = nullptr;
    int capacity = 0;
    const int count = bcf_get_format_values(header, record, field, &values, &capacity,
                                            std::is_integral_v<Value> ? BCF_HT_INT : BCF_HT_REAL);
    _values.reset(static_cast<Value*>(values));
    _width = std::max(count, 0) / bcf_hdr_nsamples(header);
  }

  std::span<const Value> of(std::size_t sample) const { return {_values.get() + (sample * _width), _width}; }

 private:
  Owned<Value, std::free> _values;
  std::size_t _width = 0;
};

int choose_column(const std::vector<std::string>& columns, const SampleChoice& choice,
                  const std::string& file_name) {
  const auto is_listed = [&](const std::string& name) {
    return std::ranges::count(choice.columns, name) > 0;
  };
  const auto is_alike = [&](const std::string& name) {
    return choice.reads_sample && fold(name) == fold(*choice.reads_sample);
  };
  auto found = std::ranges::count_if(columns, is_listed) == 1
                   ? std::ranges::find_if(columns, is_listed)
                   : std::ranges::find(columns, choice.reads_sample);
  if (found == columns.end()) found = std::ranges::find_if(columns, is_alike);
  if (found != columns.end()) return static_cast<int>(found - columns.begin());
  if (columns.size() == 1 &&
      (!choice.reads_sample || is_placeholder(*choice.reads_sample) || is_placeholder(columns[0]))) {
    return 0;
  }
  std::vector<std::string> quoted(columns.size());
  std::ranges::transform(columns, quoted.begin(), quote);
  throw InputError(
      cat(file_name, " has the genotypes of ", join(quoted, ", ", 8), ", and ", choice.reads_file,
          choice.reads_sample ? " the reads of " + quote(*choice.reads_sample) : " names no sample",
          ". Give the truth of those reads, or name their column with --truth.sample."));
}

}  // namespace

VcfReader::VcfReader(const InputFile& file, const SampleChoice& choice) : VcfReader(file) {
  _column = choose_column(samples(), choice, _name);
}

VcfReader::VcfReader(const InputFile& file, bool needs_samples) : _name(file.name) {
  note_indexed(file.path);
  _file.reset(hts_open(std::filesystem::absolute(file.path).c_str(), "r"));
  if (_file && hts_get_format(_file.get())->category == variant_data) {
    _header.reset(bcf_hdr_read(_file.get()));
  } else {
    read_marked_header(file);
  }
  if (!_header) throw InputError(cat(_name, " is not a VCF or BCF file."));
  if (_file && hts_check_EOF(_file.get()) == 0) throw InputError(cat(_name, " is cut short. Copy it again."));
  if (needs_samples && samples().empty()) {
    throw InputError(cat(_name, " has no sample column, so it has no genotypes."));
  }
  if (!needs_samples && bcf_hdr_set_samples(_header.get(), nullptr, 0) != 0) throw std::bad_alloc();
  for (int id = 0; id < _header->n[BCF_DT_CTG]; ++id) {
    if (const char* contig = bcf_hdr_id2name(_header.get(), id)) _declared.insert(contig);
  }
}

void VcfReader::read_marked_header(const InputFile& file) {
  std::string text;
  try {
    LineReader& lines = _lines.emplace(file, LineReader::Encoding::Unicode);
    for (std::string_view line = "##"; line.starts_with("##");) {
      line = lines.next().value_or("");
      text += cat(line, '\n');
    }
  } catch (const InputError&) {
    return;  // It is not text.
  }
  if (!text.starts_with("##fileformat=VCF")) return;
  _header.reset(bcf_hdr_init("r"));
  if (_header && bcf_hdr_parse(_header.get(), text.data()) != 0) _header.reset();
}

int VcfReader::read_record() {
  if (!_lines && hts_get_format(_file.get())->format != vcf) {
    return bcf_read(_file.get(), _header.get(), _record.get());
  }
  for (ks_clear(&_line); trim({_line.s, _line.l}).empty();) {
    if (_lines) {
      const std::optional<std::string_view> line = _lines->next();
      if (!line) return -1;
      if (kputsn(line->data(), line->size(), ks_clear(&_line)) < 0) throw std::bad_alloc();
    } else if (const int length = hts_getline(_file.get(), '\n', &_line); length < 0) {
      return length;
    }
  }
  // A line that was cut short parses, but has no sample.
  const bool is_whole = vcf_parse(&_line, _header.get(), _record.get()) == 0 &&
                        (_record->n_sample > 0 || bcf_hdr_nsamples(_header) == 0);
  return is_whole ? 0 : -2;
}

bool VcfReader::next() {
  const int status = read_record();
  ++_count;
  if (status < -1 || (status >= 0 && bcf_unpack(_record.get(), BCF_UN_ALL) < 0)) {
    throw InputError(
        cat(_name, ": record ", with_commas(_count), " cannot be read. Try: bcftools view ", _name));
  }
  return status >= 0;
}

std::vector<std::string> VcfReader::alleles() const {
  std::vector<std::string> alleles(_record->d.allele, _record->d.allele + _record->n_allele);
  for (std::string& allele : alleles) {
    if (allele.find_first_of("<[]") != std::string::npos) continue;  // It holds a name.
    std::ranges::transform(allele, allele.begin(), [](unsigned char c) { return std::toupper(c); });
  }
  return alleles;
}

std::vector<int> VcfReader::genotype() const {
  const FormatValues<std::int32_t> values(_header.get(), _record.get(), "GT");
  std::vector<int> genotype;
  for (const std::int32_t value : values.of(_column)) {
    if (value == bcf_int32_vector_end) break;
    if (bcf_gt_is_missing(value) || bcf_gt_allele(value) >= _record->n_allele) return {};
    genotype.push_back(bcf_gt_allele(value));
  }
  if (genotype.size() == 1) genotype.push_back(genotype[0]);
  return genotype.size() == 2 ? genotype : std::vector<int>();
}

std::vector<std::vector<int>> VcfReader::all_genotypes() const {
  const FormatValues<std::int32_t> values(_header.get(), _record.get(), "GT");
  std::vector<std::vector<int>> genotypes(bcf_hdr_nsamples(_header));
  for (std::size_t sample = 0; sample < genotypes.size(); ++sample) {
    for (const std::int32_t value : values.of(sample)) {
      const int allele = bcf_gt_allele(value);  // Below 0 if it is missing, or past the end.
      if (allele >= 0 && std::cmp_less(allele, +_record->n_allele)) genotypes[sample].push_back(allele);
    }
  }
  return genotypes;
}

std::vector<std::vector<double>> VcfReader::all_numbers(const char* field) const {
  // Callers differ in the type of a field, and the other type gives no values.
  const FormatValues<std::int32_t> whole(_header.get(), _record.get(), field);
  const FormatValues<float> real(_header.get(), _record.get(), field);
  std::vector<std::vector<double>> numbers(bcf_hdr_nsamples(_header));
  const auto is_known = [](auto value) { return value >= 0; };  // htslib's marks are NaN, or far below 0.
  for (std::size_t sample = 0; sample < numbers.size(); ++sample) {
    const auto take = [&](auto row) {
      numbers[sample].insert(numbers[sample].end(), row.begin(), std::ranges::find_if_not(row, is_known));
    };
    take(whole.of(sample));
    take(real.of(sample));
  }
  return numbers;
}

}  // namespace zoo::variant
