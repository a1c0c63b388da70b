#include "plugins/qe/subwords.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <array>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::qe {
namespace {

Encoding part_of(const Encoding& whole, std::size_t index, std::size_t count) {
  const auto own = [&]<typename Value>(const std::vector<Value>& all) {
    return std::vector<Value>(all.data() + (all.size() * index / count),
                              all.data() + (all.size() * (index + 1) / count));
  };
  return {own(whole.tokens), own(whole.spans), own(whole.texts), own(whole.types)};
}

/// Gives a text's tokens, in their order, to the words that they touch. A blank goes to the word behind it.
class WordFinder {
 public:
  WordFinder(const Subwords& text, Pooling& pooling)
      : _text(text), _pooling(pooling), _first_row(pooling.add_rows(text.words.size())) {}

  void add_next(std::int64_t token) {
    const Encoding::Span span = _text.encoding.spans.at(_next++);
    const std::vector<Encoding::Span>& words = _text.words;
    const auto first = std::ranges::upper_bound(words, span.begin, {}, &Encoding::Span::end);
    for (auto word = first; word != words.end() && (word == first || word->begin < span.end); ++word) {
      _pooling.add(token, _first_row + (word - words.begin()));
    }
  }

 private:
  const Subwords& _text;
  Pooling& _pooling;
  std::int64_t _first_row;
  std::size_t _next = 0;
};

}  // namespace

Subwords::Subwords(const Tokenizer& tokenizer, std::span<const std::string_view> written) {
  if (written.empty()) return;
  const char* start = written.front().data();
  words.reserve(written.size());
  for (const std::string_view word : written) {
    const auto begin = static_cast<std::size_t>(word.data() - start);
    words.push_back({begin, begin + word.size()});
  }
  encoding = tokenizer.encode({start, words.back().end});
}

std::int64_t Pooling::add_rows(std::size_t count) {
  const std::int64_t first = std::ssize(_counts);
  _counts.resize(_counts.size() + count);
  return first;
}

void Pooling::add(std::int64_t token, std::int64_t row) {
  _tokens.push_back(token);
  _rows.push_back(row);
  ++_counts[row];
}

void Pooling::store(const std::string& name, Batch& batch) const {
  batch.tensors[name + "_tokens"] = at::tensor(_tokens);
  batch.tensors[name + "_rows"] = at::tensor(_rows);
  batch.tensors[name + "_counts"] = at::tensor(_counts).clamp_min(1).unsqueeze(1);
}

std::size_t SubwordBatch::count_parts(const Subwords& first, const Subwords* second) const {
  const Encoding nothing;
  const std::int64_t room =
      _max_length - std::ssize(_tokenizer.frame(nothing, second != nullptr ? &nothing : nullptr).tokens);
  if (room < 2) throw InputError(cat("the encoder takes only ", count_of(_max_length, "token"), '.'));
  const auto longest_part = [](const Subwords* text, std::size_t count) {
    return text == nullptr ? 0 : static_cast<std::int64_t>((text->size() + count - 1) / count);
  };
  std::size_t count = 1;
  while (longest_part(&first, count) + longest_part(second, count) > room) ++count;
  return count;
}

std::size_t SubwordBatch::add(const Subwords& first, const Subwords* second) {
  const Subwords none;
  const Subwords& other = second != nullptr ? *second : none;
  const std::int64_t row = _means.add_rows(1);
  _starts.add_rows(1);
  const std::int64_t opening = _first_words.add_rows(1);
  std::array finders{WordFinder(first, _first_words), WordFinder(other, _second_words)};
  const std::int64_t middle = _first_words.add_rows(1);
  const std::int64_t closing = _second_words.add_rows(1);

  const std::size_t parts = count_parts(first, second);
  for (std::size_t part = 0; part < parts; ++part) {
    const Encoding behind = part_of(other.encoding, part, parts);
    const Encoding framed =
        _tokenizer.frame(part_of(first.encoding, part, parts), second != nullptr ? &behind : nullptr);
    for (std::size_t i = 0; i < framed.tokens.size(); ++i) {
      const std::int64_t token = _tokens.size() + static_cast<std::int64_t>(i);
      _means.add(token, row);
      if (i == 0) _starts.add(token, row);
      if (framed.texts[i] >= 0) {
        finders.at(framed.texts[i]).add_next(token);
      } else if (i + 1 == framed.tokens.size() && second != nullptr) {
        _second_words.add(token, closing);
      } else {
        _first_words.add(token, i == 0 ? opening : middle);
      }
    }
    _tokens.add(framed.tokens);
    _tokens.end_sequence();
    _types.insert(_types.end(), framed.types.begin(), framed.types.end());
  }
  return parts;
}

void SubwordBatch::store(Batch& batch) const {
  _tokens.store("subwords", batch);
  batch.tensors["subword_types"] = at::tensor(_types);
  _means.store(means, batch);
  _starts.store(starts, batch);
  _first_words.store(first_words, batch);
  _second_words.store(second_words, batch);
}

Backbone::Output encode_subwords(const Backbone& backbone, const Batch& batch, bool wants_layers) {
  const at::Tensor& stored = batch.on_cpu.at("subwords_lengths");
  const std::span lengths(stored.const_data_ptr<std::int64_t>(), stored.numel());
  return backbone.encode({{batch.tensors.at("subwords"), {lengths.begin(), lengths.end()}},
                          batch.tensors.at("subword_types"),
                          wants_layers});
}

at::Tensor pool(const at::Tensor& states, const Batch& batch, const std::string& name) {
  const at::Tensor& counts = batch.tensors.at(name + "_counts");
  const at::Tensor chosen = states.index_select(0, batch.tensors.at(name + "_tokens")).to(at::kFloat);
  return counts.new_zeros({counts.size(0), states.size(1)})
             .index_add_(0, batch.tensors.at(name + "_rows"), chosen) /
         counts;
}

}  // namespace zoo::qe
