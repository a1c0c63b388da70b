#include "tests/support/toy_family.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "zoo/device.h"
#include "zoo/line_reader.h"
#include "zoo/random.h"
#include "zoo/task.h"
#include "zoo/text.h"

namespace zoo::testing {
namespace {

/// [examples, longest], padded with -1.
at::Tensor pad_digits(const std::vector<std::string>& lines) {
  const auto longest = std::ssize(std::ranges::max(lines, {}, &std::string::size));
  at::Tensor digits = at::full({std::ssize(lines), longest}, -1, at::kLong);
  for (std::int64_t row = 0; row < std::ssize(lines); ++row) {
    std::ranges::transform(lines[row], digits.data_ptr<std::int64_t>() + (row * longest),
                           [](char c) { return c - '0'; });
  }
  return digits;
}

class ToyDataset : public Dataset {
 public:
  ToyDataset(const Inputs& inputs, bool is_unseeded) : _is_unseeded(is_unseeded) {
    LineReader reader(inputs.at(0).at("text"));
    while (const auto line = reader.next()) _lines.emplace_back(*line);
  }

  std::size_t size() const override { return _lines.size(); }
  double cost(ExampleId example) const override { return static_cast<double>(_lines[example].size()); }
  std::string locate(ExampleId example) const override { return cat("line ", example + 1); }

  double count(std::string_view /*unit*/, std::span<const ExampleId> examples) const override {
    double tokens = 0;
    for (const ExampleId example : examples) tokens += cost(example);
    return tokens;
  }

  Batch batch(std::span<const ExampleId> examples,
              const std::optional<Augmentation>& augmentation) const override {
    std::vector<std::string> lines;
    for (const ExampleId example : examples) {
      std::string& line = lines.emplace_back(_lines[example]);
      if (!augmentation) continue;
      Random random(
          {_is_unseeded ? std::random_device()() : augmentation->seed, augmentation->epoch, example});
      line[random.below(line.size())] = static_cast<char>('0' + random.below(10));
    }
    return {{{"digits", pad_digits(lines)}}};
  }

 private:
  std::vector<std::string> _lines;
  bool _is_unseeded;
};

class ToyNetwork : public torch::nn::Module {
 public:
  explicit ToyNetwork(const Settings& settings)
      : fault(settings.text("model.fault")),
        _dropout(settings.real("model.dropout")),
        _embedding(register_parameter("embedding", at::randn({10, settings.integer("model.width")}))),
        _output(register_parameter("output", at::randn({2, settings.integer("model.width")}) * 0.01)),
        _passes(fault == "unsaved_buffer" ? at::zeros({}) : register_buffer("passes", at::zeros({}))) {}

  /// [examples, tokens, 2]
  at::Tensor logits(const at::Tensor& digits) {
    if (is_training()) _passes.add_(1);
    at::Tensor mask = (digits >= 0).unsqueeze(2).to(at::kFloat);
    if (fault == "padding_leak") mask = at::ones_like(mask);
    const at::Tensor embedded = at::embedding(_embedding, digits.clamp_min(0));
    const at::Tensor context = (embedded * mask).sum(1, true) / mask.sum(1, true);
    at::Tensor result =
        at::linear(at::dropout((embedded + context).tanh(), _dropout, is_training()), _output);
    if (!is_training()) return result / (1 + (_passes / 1000));
    if (fault == "detached") return result.detach();
    if (fault == "steep") {  // The same gradient, unless it overflows on the way.
      result.register_hook([](const at::Tensor& gradient) { return gradient * 256 * 256 / 256 / 256; });
    }
    return fault == "nan_later" && _passes.item<float>() > 40 ? result * NAN : result;
  }

  const std::string fault;

 private:
  double _dropout;
  at::Tensor _embedding;
  at::Tensor _output;
  at::Tensor _passes;
};

class ToyPredictor : public Predictor {
 public:
  explicit ToyPredictor(ToyNetwork& network) : _network(network) {}

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    return std::make_unique<Reader>(corpus.at("text"));
  }
  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    return std::make_unique<Writer>(destination.stream);
  }
  std::string locate(const Item& item) const override { return cat("the line of ", item.cost, " digits"); }

  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<std::string> lines;
    for (const Item& item : items) lines.push_back(std::any_cast<std::string>(item.value));
    const at::Tensor first_logits = _network.logits(to_device(pad_digits(lines))).select(1, 0).select(1, 1);
    std::vector<std::any> results;
    results.reserve(lines.size());
    for (std::int64_t i = 0; i < std::ssize(lines); ++i) {
      results.emplace_back(cat(lines[i].substr(0, 20), ' ', first_logits[i].item<float>()));
    }
    return results;
  }

 private:
  struct Reader : ItemReader {
    explicit Reader(const InputFile& file) : lines(file) {}
    std::optional<Item> next() override {
      const auto line = lines.next();
      return line ? std::optional(Item{std::string(*line), static_cast<double>(line->size()), line->size()})
                  : std::nullopt;
    }
    LineReader lines;
  };

  struct Writer : ResultWriter {
    explicit Writer(std::ostream& stream) : out(stream) {}
    void write(const std::any& result) override { out << std::any_cast<std::string>(result) << '\n'; }
    void finish() override {}
    std::ostream& out;
  };

  ToyNetwork& _network;
};

class ToyTask : public Task {
 public:
  explicit ToyTask(const Settings& settings) : _network(settings) {}

  torch::nn::Module& network() override { return _network; }
  TaskTraits traits() const override {
    return {.outputs = {"label", "probabilities"}, .metrics = {"logloss", "accuracy", "auc"}};
  }
  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose /*purpose*/) override {
    return std::make_unique<ToyDataset>(inputs, _network.fault == "unseeded");
  }
  std::unique_ptr<Predictor> predictor() override { return std::make_unique<ToyPredictor>(_network); }

  Forward forward(const Batch& batch) override {
    const at::Tensor& digits = batch.tensors.at("digits");
    const at::Tensor is_token = digits >= 0;
    const at::Tensor logits = _network.logits(digits).index({is_token});
    const at::Tensor labels = (digits.index({is_token}) >= 5).to(at::kLong);
    return {.loss = {{.name = "tags",
                      .sum = default_loss(Loss::Kind::Classification).of_rows(logits, labels).sum(),
                      .per = "tokens"}},
            .outputs = {{"label", labels}, {"probabilities", logits.softmax(1)}}};
  }

 private:
  ToyNetwork _network;
};

class ToyFamily : public Family {
 public:
  FamilySpec spec() const override {
    return {.name = "toy",
            .inputs = {{"text", "Lines of digits."}},
            .settings = {Setting::integer("model.width", "16", "Embedding width.").in(Scope::Architecture),
                         Setting::real("model.dropout", "0.1", "Dropout."),
                         Setting::choice("model.fault",
                                         {"none", "detached", "unsaved_buffer", "unseeded", "padding_leak",
                                          "nan_later", "steep"},
                                         "Sabotage.")},
            .outputs = {"label", "probabilities"},
            .cost_unit = CostUnit::Tokens};
  }

  Assets prepare(const Context& /*context*/, const Inputs& /*train*/,
                 const Assets* /*inherited*/) const override {
    return {};
  }

  std::unique_ptr<Task> create_task(const Context& context, const Assets& /*assets*/) const override {
    return std::make_unique<ToyTask>(context.settings);
  }

  Upgrade upgrade_from(const std::string& plugin_version) const override {
    if (plugin_version != "0") return {};
    return {.keys = {{"model.size", "model.width"}, {"model.gone", ""}},
            .tensors = {{"out", "unused"}, {"outer", "output"}},
            .assets = [](Assets& assets) { assets["note"] += ", upgraded"; }};
  }

  Demo write_demo(const std::filesystem::path& folder, std::uint64_t seed) const override {
    Random random({seed});
    const auto write = [&](const char* name, int lines) {
      std::ofstream out(folder / name);
      for (int line = 0; line < lines; ++line) {
        for (std::size_t left = 2 + random.below(30); left > 0; --left) out << random.below(10);
        out << '\n';
      }
      return Corpus{{"text", {folder / name, name}}};
    };
    return {.train = write("train.txt", 600), .valid = write("valid.txt", 100)};
  }
};

}  // namespace

std::unique_ptr<Family> make_toy_family() {
  return std::make_unique<ToyFamily>();
}

}  // namespace zoo::testing
