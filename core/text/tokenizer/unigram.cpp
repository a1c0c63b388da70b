#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <utility>

#include "core/text/tokenizer/models.h"

namespace zoo::tokenizer {
namespace {

/// How much less an unknown character scores than the rarest token.
constexpr double unknown_penalty = 10;

/// Finds the cut whose scores have the highest sum, by Viterbi's method.
class Unigram final : public Model {
 public:
  Unigram(const Field& field, Tables& tables)
      : Model(tables),
        _scores(std::move(tables.scores)),
        _unknown_score(std::ranges::min(_scores) - unknown_penalty) {
    if (const Field id = field["unk_id"]) {
      set_unknown(id.count());
      if (unknown() >= size()) id.fail("is outside the vocabulary");
    }
    if (field["byte_fallback"].flag(false)) allow_byte_fallback();
  }

 private:
  /// The last step of the best path to a byte.
  struct Step {
    double score = 0;
    std::int32_t id = 0;
    std::uint32_t size = 0;  // 0 while there is none.
  };
  using Steps = boost::container::small_vector<Step, 64>;

  Steps best_steps(std::string_view word, Token unknown_id) const {
    Steps steps(word.size() + 1);
    for (std::size_t at = 0; at < word.size();) {
      const auto offer = [&](Token id, std::size_t length, double score) {
        Step& step = steps[at + length];
        score += steps[at].score;
        if (step.size == 0 || score > step.score) {
          step = {score, static_cast<std::int32_t>(id), static_cast<std::uint32_t>(length)};
        }
      };
      const std::size_t character = character_at(word, at).size;
      bool is_known = false;
      trie().for_each_prefix(word.substr(at), Trie::root, [&](Token id, std::size_t length) {
        offer(id, length, _scores[id]);
        is_known = is_known || length == character;
      });
      if (!is_known) offer(unknown_id, character, _unknown_score);
      at += character;
    }
    return steps;
  }

  void search(std::string_view word, std::vector<Piece>& pieces) const override {
    const Token unknown_id = unknown().value_or(-1);
    const Steps steps = best_steps(word, unknown_id);
    boost::container::small_vector<Piece, 16> path;
    for (std::size_t end = word.size(); end > 0; end -= steps[end].size) {
      const Piece piece{steps[end].id, {end - steps[end].size, end}};
      if (piece.id == unknown_id && !path.empty() && path.back().id == unknown_id) {
        path.back().range.begin = piece.range.begin;
      } else {
        path.push_back(piece);
      }
    }
    std::ranges::reverse(path);
    for (const Piece& piece : path) {
      if (piece.id != unknown_id || find(piece.range.of(word)) == unknown_id) {
        pieces.push_back(piece);
      } else if (!fall_back_on_bytes(word, piece.range, pieces)) {
        pieces.push_back({required_unknown(piece.range.of(word)), piece.range});
      }
    }
  }

  std::vector<double> _scores;
  double _unknown_score;
};

}  // namespace

std::unique_ptr<Model> read_unigram(const Field& field, Tables& tables) {
  return std::make_unique<Unigram>(field, tables);
}

}  // namespace zoo::tokenizer
