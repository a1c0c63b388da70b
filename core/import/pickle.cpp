#include "core/import/pickle.h"

#include <cstring>
#include <stdexcept>

namespace zoo {
namespace {

using Kind = Pickle::Node::Kind;

constexpr std::uint64_t max_text_bytes = 1U << 16U;
constexpr std::size_t max_nodes = 1U << 21U;

void require_sound(bool holds) {
  if (!holds) throw std::out_of_range("not a pickle of plain data");
}

}  // namespace

Pickle::Pickle(std::istream& in) : _in(in) {
  while (run(take_bytes(1)[0])) require_sound(_nodes.size() + _stack.size() + _marks.size() < max_nodes);
  require_sound(_stack.size() == 1);
}

std::string Pickle::take_bytes(std::uint64_t count) {
  require_sound(count <= max_text_bytes);
  std::string bytes(count, '\0');
  require_sound(_in.read(bytes.data(), static_cast<std::streamsize>(count)).good());
  return bytes;
}

std::int64_t Pickle::take_number(std::size_t bytes) {
  std::int64_t number = 0;
  std::memcpy(&number, take_bytes(bytes).data(), std::min(bytes, sizeof number));
  return number;
}

Pickle::Node& Pickle::push(Kind kind) {
  return *_stack.emplace_back(&_nodes.emplace_back(Node{kind}));
}

Pickle::Node* Pickle::pop() {
  Node* top = _stack.at(_stack.size() - 1);
  _stack.pop_back();
  return top;
}

std::vector<const Pickle::Node*> Pickle::pop_many(std::size_t count) {
  require_sound(count <= _stack.size());
  std::vector<const Node*> nodes(_stack.end() - static_cast<std::ptrdiff_t>(count), _stack.end());
  _stack.resize(_stack.size() - count);
  return nodes;
}

std::vector<const Pickle::Node*> Pickle::pop_marked() {
  const std::size_t mark = _marks.at(_marks.size() - 1);
  _marks.pop_back();
  return pop_many(_stack.size() - mark);
}

void Pickle::extend_top(const std::vector<const Node*>& more) {
  std::vector<const Node*>& items = _stack.at(_stack.size() - 1)->items;
  items.insert(items.end(), more.begin(), more.end());
}

bool Pickle::run(char code) {
  const auto push_sequence = [&](std::vector<const Node*> items) {
    push(Kind::Sequence).items = std::move(items);
  };
  const auto remember = [&](std::size_t slot) {
    require_sound(slot <= _memo.size() + 1 && !_stack.empty());
    _memo.resize(std::max(_memo.size(), slot + 1), _stack.back());
    _memo[slot] = _stack.back();
  };
  const auto take_line = [&] {
    std::string line;
    while (!line.ends_with('\n') && line.size() < max_text_bytes) line += take_bytes(1);
    return line.substr(0, line.size() - 1);
  };
  // clang-format off
  switch (code) {
    case '.': return false;
    case '\x80': take_bytes(1); break;  // The protocol.
    case '(': _marks.push_back(_stack.size()); break;
    case 'N': case '\x88': case '\x89': push(Kind::Other); break;  // None, True, False
    case 'G': take_bytes(8); push(Kind::Other); break;
    case 'K': push(Kind::Integer).integer = take_number(1); break;
    case 'M': push(Kind::Integer).integer = take_number(2); break;
    case 'J': push(Kind::Integer).integer = static_cast<std::int32_t>(take_number(4)); break;
    case '\x8a': push(Kind::Integer).integer = take_number(take_number(1)); break;
    case 'U': push(Kind::Text).text = take_bytes(take_number(1)); break;
    case 'X': case 'T': push(Kind::Text).text = take_bytes(take_number(4)); break;
    case 'c': { std::string module = take_line(); push(Kind::Global).text = module + '.' + take_line(); break; }
    case ')': case ']': case '}': push_sequence({}); break;
    case '\x85': case '\x86': case '\x87': push_sequence(pop_many(code - '\x84')); break;
    case 't': push_sequence(pop_marked()); break;
    case 'a': extend_top(pop_many(1)); break;
    case 's': extend_top(pop_many(2)); break;
    case 'e': case 'u': extend_top(pop_marked()); break;
    case 'q': remember(take_number(1)); break;
    case 'r': remember(take_number(4)); break;
    case 'h': _stack.push_back(_memo.at(take_number(1))); break;
    case 'j': _stack.push_back(_memo.at(take_number(4))); break;
    case 'b': pop(); break;  // An object's attributes.
    case 'Q': { Node* id = pop(); push(Kind::Persistent).arguments = {id}; break; }
    case 'R': case '\x81': { Node* with = pop(); Node* called = pop(); push(Kind::Call).arguments = {called, with}; break; }
    default: require_sound(false);
  }
  // clang-format on
  return true;
}

}  // namespace zoo
