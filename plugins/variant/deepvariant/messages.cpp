#include "plugins/variant/deepvariant/messages.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace zoo::variant {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::pbf_writer;

// Field numbers, by message.
enum MapEntry : std::uint8_t { Key = 1, Value = 2 };
enum Feature : std::uint8_t { BytesList = 1, IntegerList = 3 };
enum Variant : std::uint8_t {
  ReferenceBases = 6,
  AlternateBases = 7,
  Calls = 11,
  End = 13,
  ReferenceName = 14,
  Start = 16
};
enum VariantCall : std::uint8_t { Info = 2, CallGenotype = 7, CallSetName = 9 };
enum InfoValue : std::uint8_t { Number = 2, Integer = 7 };
enum CallVariantsOutput : std::uint8_t { OutputVariant = 1, OutputAlleles = 2, OutputProbabilities = 3 };
constexpr int only_field = 1;  // Of Example, Features, every list, and the allele indices.

constexpr std::size_t max_alleles = 64;

/// The values of a field that holds bytes or a message.
std::vector<std::string_view> all_of(std::string_view message, int field) {
  std::vector<std::string_view> values;
  for (pbf_reader reader(message.data(), message.size());
       reader.next(field, pbf_wire_type::length_delimited);) {
    const protozero::data_view view = reader.get_view();
    values.emplace_back(view.data(), view.size());
  }
  return values;
}

std::string_view one_of(std::string_view message, int field) {
  const std::vector<std::string_view> values = all_of(message, field);
  return values.empty() ? std::string_view() : values.back();
}

/// Packed or not.
std::vector<std::int64_t> integers_of(std::string_view message, int field) {
  std::vector<std::int64_t> values;
  for (pbf_reader reader(message.data(), message.size()); reader.next(field);) {
    if (reader.wire_type() == pbf_wire_type::varint) {
      values.push_back(reader.get_int64());
    } else if (reader.wire_type() == pbf_wire_type::length_delimited) {
      for (const std::int64_t value : reader.get_packed_int64()) values.push_back(value);
    } else {
      reader.skip();
    }
  }
  return values;
}

std::int64_t integer_of(std::string_view message, int field) {
  const std::vector<std::int64_t> values = integers_of(message, field);
  return values.empty() ? 0 : values.back();
}

std::map<std::string_view, std::string_view> map_of(std::string_view message, int field) {
  std::map<std::string_view, std::string_view> entries;
  for (const std::string_view entry : all_of(message, field)) {
    entries[one_of(entry, Key)] = one_of(entry, Value);
  }
  return entries;
}

void parse_variant(std::string_view variant, std::string_view indices, Record& record) {
  Site& site = record.example.site;
  site = {std::string(one_of(variant, ReferenceName)),
          integer_of(variant, Start),
          {std::string(one_of(variant, ReferenceBases))}};
  for (const std::string_view allele : all_of(variant, AlternateBases)) site.alleles.emplace_back(allele);
  const std::string_view call = one_of(variant, Calls);
  auto info = map_of(call, Info);
  for (const std::string_view count : all_of(info["AD"], only_field)) {
    site.counts.push_back(static_cast<int>(integer_of(count, Integer)));
  }
  site.counts.resize(site.alleles.size());
  site.depth = static_cast<int>(integer_of(one_of(info["DP"], only_field), Integer));
  record.sample_name = one_of(call, CallSetName);
  for (const std::int64_t index : integers_of(indices, only_field)) {
    record.example.asked.push_back(
        index >= 0 && index + 1 < std::ssize(site.alleles) ? static_cast<int>(index) + 1 : 0);
  }
}

Record parse_either(std::string_view bytes) {
  Record record;
  if (const std::string_view packed = one_of(bytes, OutputProbabilities);
      packed.size() == sizeof(CopyProbabilities)) {
    packed.copy(reinterpret_cast<char*>(record.probabilities.emplace().data()), packed.size());
    parse_variant(one_of(bytes, OutputVariant), one_of(bytes, OutputAlleles), record);
    return record;
  }
  auto features = map_of(one_of(bytes, only_field), only_field);
  const auto bytes_of = [&](const char* key) { return one_of(one_of(features[key], BytesList), only_field); };
  const auto numbers_of = [&](const char* key) {
    return integers_of(one_of(features[key], IntegerList), only_field);
  };
  parse_variant(bytes_of("variant/encoded"), bytes_of("alt_allele_indices/encoded"), record);
  record.image = bytes_of("image/encoded");
  if (const auto shape = numbers_of("image/shape"); shape.size() == 3) {
    std::ranges::copy(shape, record.shape.begin());
  }
  if (const auto label = numbers_of("label"); !label.empty()) {
    record.example.label = static_cast<int>(std::clamp<std::int64_t>(label[0], -1, 3));
  }
  return record;
}

bool is_sound(const Record& record) {
  const auto& [site, asked, pileup, label] = record.example;
  // These go into a VCF as they are.
  const auto is_word = [](const std::string& text) {
    return !text.empty() &&
           std::ranges::all_of(text, [](char c) { return c > ' ' && c != ',' && c != '>' && c != '<'; });
  };
  const bool has_site = is_word(site.contig) && site.position >= 0 && site.position < INT32_MAX &&
                        site.alleles.size() <= max_alleles && std::ranges::all_of(site.alleles, is_word) &&
                        !asked.empty() && asked.size() <= 2 && std::ranges::count(asked, 0) == 0;
  if (record.probabilities) {
    return has_site && std::ranges::all_of(*record.probabilities, [](double p) { return p >= 0 && p <= 1; });
  }
  const auto [height, width, depth] = record.shape;
  return has_site && label.value_or(0) >= 0 && label.value_or(0) <= 2 &&
         std::ranges::all_of(record.shape, [](std::int64_t size) { return size > 0 && size <= 4096; }) &&
         height > ImageFormat::reference_rows && height * width * depth == std::ssize(record.image);
}

std::string serialize_variant(const Site& site, const std::string& sample_name) {
  std::string bytes;
  pbf_writer variant(bytes);
  variant.add_string(ReferenceBases, site.alleles[0]);
  for (const std::string& allele : std::span(site.alleles).subspan(1)) {
    variant.add_string(AlternateBases, allele);
  }
  {
    pbf_writer call(variant, Calls);
    const auto add_info = [&](const char* key, std::span<const int> counts, double divisor) {
      pbf_writer entry(call, Info);
      entry.add_string(Key, key);
      pbf_writer list(entry, Value);
      for (const int count : counts) {
        pbf_writer value(list, only_field);
        divisor > 0 ? value.add_double(Number, count / divisor) : value.add_int32(Integer, count);
      }
    };
    add_info("AD", site.counts, 0);
    add_info("DP", std::array{site.depth}, 0);
    add_info("VAF", std::span(site.counts).subspan(1), site.depth);
    const std::array unknown{-1, -1};
    call.add_packed_int32(CallGenotype, unknown.begin(), unknown.end());
    call.add_string(CallSetName, sample_name);
  }
  variant.add_int64(End, site.span().end);
  variant.add_string(ReferenceName, site.contig);
  variant.add_int64(Start, site.position);
  return bytes;
}

}  // namespace

Record parse_record(std::string_view bytes, const std::string& place) {
  try {
    if (Record record = parse_either(bytes); is_sound(record)) return record;
  } catch (const protozero::exception&) {  // NOLINT(bugprone-empty-catch): the error below serves both.
  }
  throw InputError(place +
                   ": expected an example of DeepVariant's, with an image, its shape, a variant and the "
                   "alleles it asks about.");
}

std::string serialize_example(const Example& example, const ImageFormat& format,
                              const std::string& sample_name) {
  std::string indices;
  std::vector<int> from_zero = example.asked;
  for (int& index : from_zero) --index;
  pbf_writer(indices).add_packed_int32(only_field, from_zero.begin(), from_zero.end());

  std::string bytes;
  {
    pbf_writer message(bytes);
    pbf_writer features(message, only_field);
    const auto add = [&](const char* key, Feature kind, const auto& fill) {
      pbf_writer entry(features, only_field);
      entry.add_string(Key, key);
      pbf_writer feature(entry, Value);
      pbf_writer list(feature, kind);
      fill(list);
    };
    const auto add_bytes = [&](const char* key, const std::string& value) {
      add(key, BytesList, [&](pbf_writer& list) { list.add_bytes(only_field, value); });
    };
    const auto add_integers = [&](const char* key, const std::vector<std::int64_t>& values) {
      add(key, IntegerList,
          [&](pbf_writer& list) { list.add_packed_int64(only_field, values.begin(), values.end()); });
    };
    add_bytes("alt_allele_indices/encoded", indices);
    add_bytes("image/encoded", to_full_image(example.pileup, format));
    add_integers("image/shape", {format.height, format.width, std::ssize(format.channels)});
    if (example.label) add_integers("label", {*example.label});
    add_bytes("locus", Locus{example.site.contig, example.site.span()}.text());
    add_integers("sequencing_type", {0});
    add_bytes("variant/encoded", serialize_variant(example.site, sample_name));
    add_integers("variant_type", {example.site.is_snp() ? 1 : 2});
  }
  return bytes;
}

}  // namespace zoo::variant
