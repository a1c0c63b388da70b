#include <stdexcept>

#include "zoo/account.h"
#include "zoo/line_reader.h"
#include "zoo/predictor.h"

namespace zoo {
namespace {

class LineItems : public ItemReader {
 public:
  explicit LineItems(const InputFile& file) : _lines(file), _account(file.name, "lines") {}

  std::optional<Item> next() override {
    const std::optional<std::string_view> line = _lines.next();
    if (!line) return std::nullopt;
    _account.use();
    return Item{.value = std::string(*line), .bytes = line->size()};
  }

  bool is_ready() override { return _lines.is_ready(); }

 private:
  LineReader _lines;
  Account _account;
};

class RowRecorder : public ResultWriter {
 public:
  explicit RowRecorder(records::Sink& sink) : _sink(sink) {}

  void write(const std::any& result) override {
    const auto* row = std::any_cast<records::Row>(&result);
    if (row == nullptr) {
      throw std::logic_error("a result must be a records::Row, unless its predictor has a recorder");
    }
    _sink.add(*row);
  }

  void finish() override {}

 private:
  records::Sink& _sink;
};

}  // namespace

std::unique_ptr<ItemReader> read_lines(const InputFile& file) {
  return std::make_unique<LineItems>(file);
}

std::unique_ptr<ResultWriter> Predictor::recorder(records::Sink& sink) {
  return std::make_unique<RowRecorder>(sink);
}

}  // namespace zoo
