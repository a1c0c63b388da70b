// A whole model family: it scores lines of text by their letters. To train, each line is SCORE<tab>TEXT.

#include <ATen/ATen.h>
#include <models/transformer/basic_layers.h>
#include <zoo/device.h>
#include <zoo/line_reader.h>
#include <zoo/plugin.h>
#include <zoo/random.h>
#include <zoo/setting_group.h>
#include <zoo/task.h>
#include <zoo/text.h>

#include <fstream>

namespace {

using namespace zoo;
using transformer::Linear;

/// [256]: how often each byte occurs in the text.
at::Tensor count_bytes(std::string_view line) {
  std::vector<float> counts(256);
  for (const unsigned char byte : line.substr(line.find('\t') + 1)) ++counts[byte];
  return at::tensor(counts);
}

struct ModelSettings {
  std::int64_t width = 0;

  void declare(const SettingBinder& bind) {
    bind(width, Setting::integer("model.width", "64", "Hidden units.").at_least(1).in(Scope::Architecture));
  }
};

struct Network : transformer::Layer {
  explicit Network(std::int64_t width)
      : hidden(add<Linear>("hidden", 256, width)), output(add<Linear>("output", width, 1)) {}
  at::Tensor operator()(const at::Tensor& counts) const {
    return (*output)((*hidden)(counts).relu()).squeeze(1);
  }
  std::shared_ptr<Linear> hidden, output;
};

struct Examples : Dataset {
  void read(const InputFile& file) {
    for (LineReader reader(file); const auto line = reader.next();) {
      if (std::istringstream(lines.emplace_back(*line)) >> scores.emplace_back()) continue;
      throw InputError(cat(file.name, ':', reader.line_number(), ": expected a score first."));
    }
  }
  std::size_t size() const override { return lines.size(); }
  Batch batch(std::span<const ExampleId> ids, const std::optional<Augmentation>& /*draws*/) const override {
    std::vector<at::Tensor> counts;
    std::vector<float> targets;
    for (const ExampleId id : ids) {
      counts.push_back(count_bytes(lines[id]));
      targets.push_back(scores[id]);
    }
    return {{{"counts", at::stack(counts)}, {"target", at::tensor(targets)}}};
  }
  std::vector<std::string> lines;
  std::vector<float> scores;
};

struct Predicting : Predictor {
  explicit Predicting(const Network& trained) : network(trained) {}
  std::unique_ptr<ItemReader> open(const Corpus& corpus) override { return read_lines(corpus.at("text")); }
  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<at::Tensor> counts;
    for (const Item& item : items) counts.push_back(count_bytes(locate(item)));
    const at::Tensor scores = network(to_device(at::stack(counts))).to(at::kCPU, at::kFloat);
    std::vector<std::any> results(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) results[i] = records::Row{scores.data_ptr<float>()[i]};
    return results;
  }
  std::string locate(const Item& item) const override { return std::any_cast<std::string>(item.value); }
  const Network& network;
};

struct Scoring : Task {
  explicit Scoring(const ModelSettings& settings) : model(settings.width) {}
  torch::nn::Module& network() override { return model; }
  TaskTraits traits() const override {
    return {.outputs = {"target", "prediction"}, .metrics = {"rmse", "r2"}};
  }
  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose /*purpose*/) override {
    auto examples = std::make_unique<Examples>();
    for (const Corpus& corpus : inputs) examples->read(corpus.at("text"));
    return examples;
  }
  Forward forward(const Batch& batch) override {
    const at::Tensor prediction = model(batch.tensors.at("counts"));
    const at::Tensor& target = batch.tensors.at("target");
    return {{{"mse", (prediction - target).square().sum()}},
            {{"target", target}, {"prediction", prediction}}};
  }
  void freeze() override { transformer::pack_weights(model); }
  std::unique_ptr<Predictor> predictor() override { return std::make_unique<Predicting>(model); }
  Network model;
};

struct MyFamily : Family {
  FamilySpec spec() const override {
    return {
        .name = "my_family",
        .inputs = {{"text", "Lines of text."}},
        .settings = declarations_of<ModelSettings>(),
        .outputs = {"target", "prediction"},
        .results = {{.name = "prediction", .type = records::Type::Real, .digits = records::Field::as_float}},
        .usual_format = ".txt"};
  }
  Assets prepare(const Context& /*context*/, const Inputs& /*train*/, const Assets* /*old*/) const override {
    return {};
  }
  std::unique_ptr<Task> create_task(const Context& context, const Assets& /*assets*/) const override {
    return std::make_unique<Scoring>(read_settings<ModelSettings>(context.settings));
  }
  Demo write_demo(const std::filesystem::path& folder, std::uint64_t seed) const override {
    Random random({seed});
    const auto write = [&](const std::filesystem::path& path, int lines) {
      for (std::ofstream out(path); lines-- > 0;) {
        std::string word(12, ' ');
        for (char& letter : word) letter = "abcde"[random.below(5)];
        out << std::ranges::count(word, 'a') - std::ranges::count(word, 'b') << '\t' << word << '\n';
      }
      return Corpus{{"text", {path, path}}};
    };
    return {write(folder / "train.tsv", 1000), write(folder / "valid.tsv", 200)};
  }
};

}  // namespace

ZOO_PLUGIN("my_family", "0.1.0", registrar) {
  registrar.add(std::make_unique<MyFamily>());
  registrar.add(zoo::Preset{"my_family.small", "Scores lines of text", {{"optimizer.lr", "0.01"}}});
}
