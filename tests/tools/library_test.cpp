// The engine as a library, through its C interface alone.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <latch>
#include <thread>
#include <utility>

#include "zoo/c_api.h"

namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Words = std::vector<const char*>;

constexpr const char* table_model = "../compatibility/models/tabular.tabm/model";
constexpr const char* text_model = "../plugins/pretrained/t5";

template <typename T>
using Handle = std::unique_ptr<T, void (*)(T*)>;

/// Columns of text, as a record batch. It refers to itself, so it stays where it is.
class TextRows {
 public:
  explicit TextRows(const std::vector<std::pair<const char*, std::vector<std::string>>>& columns)
      : _columns(columns.size()) {
    const std::int64_t length = std::ssize(columns[0].second);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      Column& column = _columns[i];
      for (const std::string& cell : columns[i].second) {
        column.offsets.push_back(static_cast<int>((column.bytes += cell).size()));
      }
      column.buffers = {nullptr, column.offsets.data(), column.bytes.data()};
      column.schema = {.format = "u", .name = columns[i].first, .release = keep};
      column.array = {.length = length, .n_buffers = 3, .buffers = column.buffers.data(), .release = keep};
      _schemas.push_back(&column.schema);
      _arrays.push_back(&column.array);
    }
    schema = {
        .format = "+s", .n_children = std::ssize(columns), .children = _schemas.data(), .release = keep};
    array = {.length = length,
             .n_buffers = 1,
             .n_children = std::ssize(columns),
             .buffers = _columns[0].buffers.data(),
             .children = _arrays.data(),
             .release = keep};
  }

  ArrowSchema schema{};
  ArrowArray array{};

 private:
  struct Column {
    std::vector<int> offsets{0};
    std::string bytes;
    std::array<const void*, 3> buffers{};
    ArrowSchema schema{};
    ArrowArray array{};
  };

  template <typename T>
  static void keep(T* /*borrowed*/) {}

  std::vector<Column> _columns;
  std::vector<ArrowSchema*> _schemas;
  std::vector<ArrowArray*> _arrays;
};

/// Every byte of its values.
std::string contents(const ArrowSchema& schema, const ArrowArray& array) {
  const std::string_view format = schema.format;
  std::string bytes = schema.name;
  if (format != "+s") bytes.append(static_cast<const char*>(array.buffers[1]), 8 * array.length);
  if (format == "U") {
    bytes.append(static_cast<const char*>(array.buffers[2]),
                 static_cast<const std::int64_t*>(array.buffers[1])[array.length]);
  }
  for (int i = 0; i < array.n_children; ++i) bytes += contents(*schema.children[i], *array.children[i]);
  return bytes;
}

std::string weights_of(const fs::path& run) {
  std::ifstream file(run / "last/model.safetensors");
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<std::pair<void (*)(int), int>> signal_handlers() {
  std::vector<std::pair<void (*)(int), int>> handlers;
  for (int signal = 1; signal < 32; ++signal) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    handlers.emplace_back(action.sa_handler, action.sa_flags);
  }
  return handlers;
}

class Library : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = fs::temp_directory_path() / "zoo-library-XXXXXX";
    folder = mkdtemp(pattern.data());
    const std::string cache = folder / "cache";
    ASSERT_EQ(zoo_runtime_open(Words{"threads", "2", "cache-dir", cache.c_str(), nullptr}.data(), &runtime),
              ZOO_OK)
        << zoo_last_error();
  }

  void TearDown() override {
    zoo_runtime_close(runtime);
    fs::remove_all(folder);
    EXPECT_TRUE(signal_handlers() == _handlers);
    rusage children{};
    getrusage(RUSAGE_CHILDREN, &children);
    EXPECT_EQ(children.ru_minflt, _children.ru_minflt) << "something has forked";  // NOLINT(*-union-access)
  }

  Handle<zoo_session> session(
      zoo_listener listener = [](const zoo_event* /*event*/, void* /*context*/) { return 0; },
      void* context = nullptr) const {
    zoo_session* opened = nullptr;
    EXPECT_EQ(zoo_session_open(runtime, listener, context, &opened), ZOO_OK);
    return {opened, zoo_session_close};
  }

  Handle<zoo_model> model(const char* name, const char* precision = "fp32") const {
    zoo_model* opened = nullptr;
    EXPECT_EQ(zoo_model_open(session().get(), name, Words{"precision", precision, nullptr}.data(), &opened),
              ZOO_OK)
        << zoo_last_error();
    return {opened, zoo_model_close};
  }

  /// The results' contents, or the error.
  static std::string predict(zoo_session* worker, const zoo_model* with, const TextRows& rows,
                             Words options = {}) {
    options.push_back(nullptr);
    ArrowSchema schema{};
    ArrowArray results{};
    if (zoo_predict(worker, with, &rows.schema, &rows.array, options.data(), &schema, &results) != ZOO_OK) {
      return zoo_last_error();
    }
    EXPECT_EQ(results.length, rows.array.length);
    std::string bytes = contents(schema, results);
    results.release(&results);
    schema.release(&schema);
    return bytes;
  }

  /// With dropout and noise, which draw from libtorch at each step.
  zoo_status train(zoo_session* worker, const char* run, const char* more = "demo") const {
    const Words options{more,
                        "true",
                        "trainer.max_steps",
                        "40",
                        "trainer.valid_every",
                        "10",
                        "model.width",
                        "32",
                        "model.members",
                        "4",
                        "model.dropout",
                        "0.2",
                        "optimizer.weight_noise",
                        "0.01",
                        nullptr};
    return zoo_train(worker, "tabular.tabm", (folder / run).c_str(), options.data(), nullptr);
  }

  fs::path folder;
  zoo_runtime* runtime = nullptr;
  const TextRows customers{{{"age", {"67", "23"}},
                            {"plan", {"family", "basic"}},
                            {"region", {"north", "west"}},
                            {"monthly_spend", {"21.5", ""}},
                            {"months", {"24", "3"}},
                            {"support_calls", {"3", "0"}}}};
  const TextRows sentences{{{"source", {"the house is small", "", "a cat"}}}};

 private:
  std::vector<std::pair<void (*)(int), int>> _handlers = signal_handlers();
  rusage _children = [] {
    rusage children{};
    getrusage(RUSAGE_CHILDREN, &children);
    return children;
  }();
};

TEST_F(Library, TwoModelsPredictOnFourThreadsBesideTwoTrainingsOfWhichOneIsCancelled) {
  ASSERT_EQ(train(session().get(), "alone"), ZOO_OK) << zoo_last_error();
  const Handle<zoo_model> tables = model(table_model);
  const Handle<zoo_model> texts = model(text_model, "int8");
  const std::string of_tables = predict(session().get(), tables.get(), customers);
  const std::string of_texts = predict(session().get(), texts.get(), sentences);
  ASSERT_THAT(of_tables, HasSubstr("probabilities"));
  ASSERT_THAT(of_texts, HasSubstr("n_best"));
  const std::string in_floats = predict(session().get(), model(text_model).get(), sentences);
  EXPECT_NE(of_texts, in_floats);

  std::atomic<bool> has_trained = false;
  std::latch all_predict(4);
  std::vector<std::jthread> threads;
  threads.reserve(5);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      const Handle<zoo_session> own = session();
      all_predict.count_down();
      do {
        EXPECT_EQ(predict(own.get(), tables.get(), customers), of_tables);
        EXPECT_EQ(predict(own.get(), texts.get(), sentences), of_texts);
        model(table_model);  // It draws weights, before it loads its own.
      } while (!has_trained);
    });
  }
  all_predict.wait();
  threads.emplace_back([&] {
    const auto cancels = [](const zoo_event* event, void* /*context*/) { return event->step >= 10 ? 1 : 0; };
    EXPECT_EQ(train(session(cancels).get(), "cancelled"), ZOO_CANCELLED) << zoo_last_error();
  });
  EXPECT_EQ(train(session().get(), "beside"), ZOO_OK) << zoo_last_error();
  has_trained = true;
  threads.clear();

  const std::string alone = weights_of(folder / "alone");
  ASSERT_GT(alone.size(), 1000);
  EXPECT_TRUE(weights_of(folder / "beside") == alone);
  EXPECT_FALSE(weights_of(folder / "cancelled") == alone);
  EXPECT_EQ(train(session().get(), "cancelled", "resume"), ZOO_OK) << zoo_last_error();
  EXPECT_TRUE(weights_of(folder / "cancelled") == alone);
}

TEST_F(Library, AnotherThreadCancelsAPrediction) {
  const Handle<zoo_model> texts = model(text_model);
  const TextRows many({{"source", std::vector<std::string>(200'000, "the house is small")}});
  std::atomic<bool> has_begun = false;
  const Handle<zoo_session> worker = session(
      [](const zoo_event* /*event*/, void* flag) {
        static_cast<std::atomic<bool>*>(flag)->store(true);
        static_cast<std::atomic<bool>*>(flag)->notify_one();
        return 0;
      },
      &has_begun);
  const std::jthread canceller([&] {
    has_begun.wait(false);
    zoo_session_cancel(worker.get());
  });
  EXPECT_THAT(predict(worker.get(), texts.get(), many).substr(0, 100), HasSubstr("cancelled"));
  EXPECT_THAT(predict(worker.get(), texts.get(), sentences), HasSubstr("cancelled"));
  EXPECT_THAT(predict(session().get(), texts.get(), sentences), HasSubstr("n_best"));
}

TEST_F(Library, OptionsHoldForOneCall) {
  const Handle<zoo_model> texts = model(text_model);
  const Handle<zoo_session> worker = session();
  const std::string usual = predict(worker.get(), texts.get(), sentences);
  const std::string several =
      predict(worker.get(), texts.get(), sentences, {"decode.beam_size", "3", "decode.n_best", "3"});
  EXPECT_GT(several.size(), usual.size());
  EXPECT_EQ(predict(worker.get(), texts.get(), sentences), usual);
  EXPECT_THAT(predict(worker.get(), texts.get(), sentences, {"decode.beamsize", "3"}),
              HasSubstr("decode.beam_size"));
  EXPECT_THAT(predict(worker.get(), texts.get(), sentences, {"model.width", "3"}),
              HasSubstr("cannot differ"));
}

TEST_F(Library, MistakesAreErrorsWithAMessage) {
  zoo_runtime* second = nullptr;
  EXPECT_EQ(zoo_runtime_open(nullptr, &second), ZOO_INVALID_INPUT);
  EXPECT_THAT(zoo_last_error(), HasSubstr("already has a runtime"));

  zoo_model* none = nullptr;
  EXPECT_EQ(zoo_model_open(session().get(), "no/such/run", nullptr, &none), ZOO_INVALID_INPUT);
  EXPECT_THAT(zoo_last_error(), HasSubstr("no/such/run"));
  EXPECT_EQ(zoo_model_open(session().get(), table_model, Words{"threads", "1", nullptr}.data(), &none),
            ZOO_INVALID_INPUT);
  EXPECT_THAT(zoo_last_error(), HasSubstr("zoo_runtime_open"));
  EXPECT_EQ(zoo_model_open(session().get(), nullptr, nullptr, &none), ZOO_INVALID_INPUT);
  EXPECT_EQ(none, nullptr);
  EXPECT_THAT(predict(session().get(), model(table_model).get(), sentences), HasSubstr("age"));
  EXPECT_THAT(predict(session().get(), model(text_model).get(), customers), HasSubstr("'source' is missing"));
}

TEST_F(Library, HandlesCloseInAnyOrder) {
  const Handle<zoo_session> worker = session();
  const Handle<zoo_model> tables = model(table_model);
  zoo_runtime_close(std::exchange(runtime, nullptr));
  EXPECT_THAT(predict(worker.get(), tables.get(), customers), HasSubstr("probabilities"));
}

}  // namespace
