#include "plugins/tabular/table/packing.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "zoo/record_cache.h"

namespace zoo::tabular {

void RowFormat::parse(const Record& record, Cells& cells, std::span<const std::size_t> wanted,
                      std::span<double> values) const {
  if (origins.empty()) {
    split(record, cells);
    plain_numbers(cells, wanted, values);
    return;
  }
  const std::string_view floats = std::string_view(record.text).substr(sizeof record.line);
  const auto float_at = [&](std::size_t column) {
    float value = 0;
    std::memcpy(&value, &floats[column * sizeof value], sizeof value);
    return value;
  };
  cells.text.clear();
  cells.text.resize(origins.size());
  std::string_view texts = floats.substr(origins.size() * sizeof(float));
  for (std::size_t column = 0; !texts.empty(); ++column) {
    if (!std::isnan(float_at(column))) continue;
    cells.text[column] = texts.substr(0, texts.find('\0'));
    texts.remove_prefix(cells.text[column].size() + 1);
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) values[i] = origins[wanted[i]] + float_at(wanted[i]);
}

double origin_of(std::vector<double> sample) {
  std::erase_if(sample, [](double value) { return !std::isfinite(value); });
  if (sample.empty()) return 0;
  std::ranges::sort(sample);
  const double median = sample[sample.size() / 2];
  return is_far_from_zero(median, sample[3 * sample.size() / 4] - sample[sample.size() / 4]) ? median : 0;
}

std::string pack_row(std::int64_t line, std::span<const float> floats,
                     std::span<const std::string_view> texts, std::string record) {
  record.clear();
  record.reserve(sizeof line + floats.size_bytes() + (16 * texts.size()));
  put_values(record, &line, 1);
  put_values(record, floats.data(), floats.size());
  for (const std::string_view text : texts) {
    for (const char c : text) record += c == '\0' ? ' ' : c;
    record += '\0';
  }
  return record;
}

Record packed_record(std::string bytes) {
  Record record{std::move(bytes)};
  std::string_view front = record.text;
  take_values(front, &record.line, 1);
  return record;
}

}  // namespace zoo::tabular
