// A user's family on any pretrained encoder, from the SDK alone. It learns a number for each line from the
// mean of the states, and predicts the states themselves. A line is NUMBER<tab>TEXT, or
// NUMBER<tab>TEXT<tab>TEXT.

#include <ATen/ATen.h>

#include <span>

#include "zoo/backbone.h"
#include "zoo/device.h"
#include "zoo/line_reader.h"
#include "zoo/packing.h"
#include "zoo/plugin.h"
#include "zoo/task.h"
#include "zoo/text.h"
#include "zoo/text_encoder.h"
#include "zoo/tokenizer.h"

namespace {

using namespace zoo;

Batch pack(const Tokenizer& tokenizer, const std::vector<std::string>& lines) {
  PackedTokens tokens;
  std::vector<std::int64_t> types;
  std::vector<std::int64_t> owners;
  std::vector<float> targets;
  for (const std::string& line : lines) {
    const std::vector<std::string> cells = split(line, '\t');
    const Encoding last = tokenizer.encode(cells.back());
    const Encoding framed = cells.size() > 2 ? tokenizer.frame(tokenizer.encode(cells[1]), &last)
                                             : tokenizer.frame(last, nullptr);
    tokens.add(framed.tokens);
    tokens.end_sequence();
    types.insert(types.end(), framed.types.begin(), framed.types.end());
    owners.resize(types.size(), std::ssize(targets));
    targets.push_back(std::stof(cells[0]));
  }
  Batch batch{
      {{"types", at::tensor(types)}, {"owners", at::tensor(owners)}, {"target", at::tensor(targets)}}};
  tokens.store("tokens", batch);
  return batch;
}

PackedSequences encode(const Backbone& backbone, const Batch& batch) {
  const at::Tensor& lengths = batch.on_cpu.at("tokens_lengths");
  const std::span all(lengths.const_data_ptr<std::int64_t>(), lengths.numel());
  return backbone.encode({{batch.tensors.at("tokens"), {all.begin(), all.end()}}, batch.tensors.at("types")})
      .states;
}

struct Lines : Dataset {
  explicit Lines(const Tokenizer& own) : tokenizer(own) {}
  std::size_t size() const override { return lines.size(); }
  Batch batch(std::span<const ExampleId> ids, const std::optional<Augmentation>& /*draws*/) const override {
    std::vector<std::string> chosen;
    chosen.reserve(ids.size());
    for (const ExampleId id : ids) chosen.push_back(lines[id]);
    return pack(tokenizer, chosen);
  }

  const Tokenizer& tokenizer;
  std::vector<std::string> lines;
};

struct StatePredictor : Predictor {
  explicit StatePredictor(const TextEncoder& own) : encoder(own) {}
  std::unique_ptr<ItemReader> open(const Corpus& corpus) override { return read_lines(corpus.at("text")); }
  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<std::string> lines;
    lines.reserve(items.size());
    for (const Item& item : items) lines.push_back(locate(item));
    Batch batch = pack(*encoder.tokenizer, lines);
    for (auto& [name, tensor] : batch.tensors) tensor = to_device(tensor);
    const auto [states, lengths] = encode(*encoder.backbone, batch);
    std::vector<std::any> results;
    results.reserve(items.size());
    for (const at::Tensor& own : states.to(at::kCPU, at::kFloat).split_with_sizes(lengths)) {
      results.emplace_back(records::Row{std::span(own.const_data_ptr<float>(), own.numel())});
    }
    return results;
  }
  std::string locate(const Item& item) const override { return std::any_cast<std::string>(item.value); }

  const TextEncoder& encoder;
};

struct ProbeTask : Task {
  ProbeTask(const Context& context, const Assets& assets)
      : encoder(add_encoder(root, context, assets)),
        head(root.register_parameter("head", at::zeros({encoder.backbone->width()}))) {}
  torch::nn::Module& network() override { return root; }
  TaskTraits traits() const override { return {.replaceable = {"head"}}; }
  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose /*purpose*/) override {
    auto data = std::make_unique<Lines>(*encoder.tokenizer);
    for (LineReader reader(inputs[0].at("text")); const auto line = reader.next();) {
      data->lines.emplace_back(*line);
    }
    return data;
  }
  Forward forward(const Batch& batch) override {
    const at::Tensor& target = batch.tensors.at("target");
    const at::Tensor by_token = (encode(*encoder.backbone, batch).values * head).sum(1);
    const at::Tensor means = at::zeros_like(target).index_add(0, batch.tensors.at("owners"), by_token) /
                             to_device(batch.on_cpu.at("tokens_lengths"));
    return {{{"mse", (means - target).square().sum()}}};
  }
  void freeze() override { encoder.backbone->freeze(); }
  std::unique_ptr<Predictor> predictor() override { return std::make_unique<StatePredictor>(encoder); }

  torch::nn::Module root;
  TextEncoder encoder;
  at::Tensor head;
};

struct ProbeFamily : Family {
  FamilySpec spec() const override {
    return {.name = "probe",
            .inputs = {{"text", "Lines of text, each behind a number."}},
            .settings = declarations_of<EncoderSettings>(),
            .has_int8 = true,
            .results = {records::Field::list("states", records::Type::Real)},
            .usual_format = ".jsonl"};
  }
  Assets prepare(const Context& /*context*/, const Inputs& /*train*/,
                 const Assets* inherited) const override {
    return encoder_assets(inherited);
  }
  std::unique_ptr<Task> create_task(const Context& context, const Assets& assets) const override {
    return std::make_unique<ProbeTask>(context, assets);
  }
  Demo write_demo(const std::filesystem::path& /*folder*/, std::uint64_t /*seed*/) const override {
    throw InputError("the probe has no demo.");
  }
};

}  // namespace

ZOO_PLUGIN("probe", "0.1.0", registrar) {
  registrar.add(std::make_unique<ProbeFamily>());
  registrar.add(zoo::Preset{"probe.mean", "Shows an encoder's states"});
}
