#include <cstdlib>

#include "core/settings/builder.h"
#include "core/settings/declarations.h"
#include "tests/support/scratch.h"

namespace zoo::testing {
namespace {

class Configs : public ScratchTest {
 protected:
  Settings resolve(const std::string& yaml, const SettingValues& flags = {}) const {
    Problems problems;
    SettingsBuilder builder(model_settings({.inputs = {{"text"}}, .cost_unit = CostUnit::Tokens}), problems);
    builder.alternatives({"trainer.batch_size", "trainer.batch_tokens"});
    builder.replaces_preset({"trainer.max_steps", "trainer.max_epochs", "trainer.max_time"});
    builder.apply(preset_assignments(
        {{"optimizer.lr", "0.5"}, {"trainer.batch_tokens", "99"}, {"trainer.max_epochs", "3"}}, "preset"));
    Assignments file = read_assignments(write("sub/run.yaml", yaml).path, Origin::Kind::File, problems);
    take_model_name(file);
    builder.apply(file);
    Assignments typed = preset_assignments(flags, "");
    for (Assignment& flag : typed) flag.origin = {Origin::Kind::Flag, "--" + flag.key};
    builder.apply(typed);
    Settings settings = builder.finish();
    problems.raise();
    return settings;
  }

  std::string mistakes(const std::string& yaml) const {
    return mistake_in([&] { resolve(yaml); });
  }
};

struct DrawSettings {
  enum class Method : std::uint8_t { Greedy, Random };

  Method method = Method::Random;
  int top_k = -1;
  std::optional<double> temperature;
  std::optional<double> timeout;
  bool echoes = false;
  std::vector<std::string> stops;
  std::vector<int> lengths;

  void declare(const SettingBinder& bind) {
    const SettingBinder decode = bind.in(Scope::Inference);
    const SettingBinder random = decode.only_with("decode.method", {"random"});
    decode.choice(method, "decode.method", {{"greedy", Method::Greedy}, {"random", Method::Random}}, "");
    random(top_k, Setting::integer("decode.top_k", "all", "").at_least(1).or_word("all"));
    random(temperature,
           Setting::real("decode.temperature", "auto", "").or_word("auto").only_with("decode.top_k"));
    decode(timeout, Setting::duration("decode.timeout", "2m", "").in(Scope::Command));
    bind(echoes, Setting::boolean("decode.echo", true, ""));
    bind(stops, Setting::text("decode.stops", "a,b", "").list());
    bind(lengths, Setting::integer("decode.lengths", "3,5", "").list());
  }
};

DrawSettings read_sampling(const SettingValues& values) {
  Problems problems;
  SettingsBuilder builder(declarations_of<DrawSettings>(), problems);
  builder.apply(preset_assignments(values, "test"));
  const Settings settings = builder.finish();
  problems.raise();
  return read_settings<DrawSettings>(settings);
}

TEST(SettingGroups, DeclareWithTheBindersScopeAndConditionUnlessASettingHasItsOwn) {
  const std::vector<Setting> declared = declarations_of<DrawSettings>();
  ASSERT_EQ(declared.size(), 7);
  EXPECT_EQ(declared[0].choices, (std::vector<std::string>{"greedy", "random"}));
  EXPECT_EQ(declared[0].scope, Scope::Inference);
  EXPECT_EQ(declared[1].condition_key, "decode.method");
  EXPECT_EQ(declared[2].condition_key, "decode.top_k");
  EXPECT_TRUE(declared[2].condition_values.empty());
  EXPECT_EQ(declared[3].scope, Scope::Command);
  EXPECT_EQ(declared[4].scope, Scope::Training);
}

TEST(SettingGroups, FillMembersAndLeaveThoseWithoutAValue) {
  const DrawSettings usual = read_sampling({});
  EXPECT_EQ(usual.method, DrawSettings::Method::Greedy);
  EXPECT_EQ(usual.top_k, -1);
  EXPECT_EQ(usual.temperature, std::nullopt);
  EXPECT_EQ(usual.timeout, 120);
  EXPECT_TRUE(usual.echoes);
  EXPECT_EQ(usual.stops, (std::vector<std::string>{"a", "b"}));
  EXPECT_EQ(usual.lengths, (std::vector{3, 5}));

  const DrawSettings given =
      read_sampling({{"decode.method", "Random"}, {"decode.top_k", "1e2"}, {"decode.temperature", "0.5"}});
  EXPECT_EQ(given.method, DrawSettings::Method::Random);
  EXPECT_EQ(given.top_k, 100);
  EXPECT_EQ(given.temperature, 0.5);
}

TEST(SettingGroups, RefuseAMemberThatCannotHoldItsSetting) {
  std::vector<Setting> declared;
  const SettingBinder bind(declared);
  DrawSettings sampling;
  EXPECT_THROW(bind(sampling.top_k, Setting::real("a", "0.5", "")), std::logic_error);
  EXPECT_THROW(bind(sampling.top_k, Setting::integer("a", "1", "").list()), std::logic_error);
  EXPECT_THROW(bind(sampling.echoes, Setting::integer("a", "1", "")), std::logic_error);
}

TEST_F(Configs, LaterSourcesWinAndRememberTheirPlace) {
  const Settings settings =
      resolve("seed: 1\ntrainer:\n  patience: 1e3\n  max_time: 1h30m\n", {{"seed", "2"}});
  EXPECT_EQ(settings.integer("seed"), 2);
  EXPECT_EQ(settings.integer("trainer.patience"), 1000);
  EXPECT_EQ(settings.real("trainer.max_time"), 5400);
  EXPECT_EQ(settings.locate("seed"), "--seed");
  EXPECT_THAT(settings.locate("trainer.patience"), HasSubstr("run.yaml:3: trainer.patience"));
  EXPECT_EQ(settings.locate("optimizer.lr"), "preset: optimizer.lr");
}

TEST_F(Configs, ABatchSizeOrALimitReplacesThePresets) {
  const Settings settings =
      resolve("trainer: {max_steps: 5}", {{"trainer.batch_size", "8"}, {"trainer.max_time", "9s"}});
  EXPECT_FALSE(settings.has("trainer.batch_tokens"));
  EXPECT_FALSE(settings.has("trainer.max_epochs"));
  EXPECT_EQ(settings.integer("trainer.max_steps"), 5);
  EXPECT_THAT(mistakes("trainer: {batch_size: 8, batch_tokens: 9}"), HasSubstr("cannot be given together"));
}

TEST_F(Configs, PathsStartAtTheFileAndExpandVariables) {
  const InputFile data = write("sub/corpus/a b.txt", "");
  setenv("ZOO_TEST_CORPUS", "corpus", 1);
  const Settings settings = resolve(R"({"data": {"train": {"text": "${ZOO_TEST_CORPUS}/a b.txt"}}})");
  EXPECT_EQ(settings.text("data.train.text"), data.path);
}

TEST_F(Configs, EveryMistakeIsReportedTogether) {
  EXPECT_THAT(mistakes("optimizer:\n  lrr: 1\n  name: adamm\n  momentum: 0.5\n  patience: 3\n"
                       "trainer:\n  max_epochs: 0\n  max_time: 90\n  valid_examples: 0\nseed: 1\nseed: 2\n"),
              AllOf(HasSubstr(":2: optimizer.lrr: no such setting. Did you mean 'optimizer.lr'?"),
                    HasSubstr("found 'adamm'. Did you mean 'adamw' or 'adam'?"),
                    HasSubstr(":5: optimizer.patience: no such setting. Did you mean 'trainer.patience'?"),
                    HasSubstr(":7: trainer.max_epochs: expected a whole number, at least 1, or none"),
                    HasSubstr(":8: trainer.max_time: expected a time such as 90s"),
                    HasSubstr(":9: trainer.valid_examples: expected a whole number, at least 1, or all"),
                    HasSubstr(":11: seed: given twice")));
}

TEST_F(Configs, AValueWithoutEffectIsRefused) {
  EXPECT_THAT(mistakes("optimizer: {momentum: 0.5}"),
              HasSubstr("has no effect while optimizer.name is adamw"));
  EXPECT_EQ(mistakes("optimizer: {momentum: 0.5, name: sgd}"), "no error");
}

TEST_F(Configs, EndlessAliasesAndBrokenSyntaxAreRefused) {
  EXPECT_THAT(mistakes("a: &a {b: *a}"), HasSubstr("nested deeper"));
  EXPECT_THAT(mistakes("a: [1, 2\nb: 3\n"), HasSubstr("not valid YAML"));
  EXPECT_THAT(mistakes("{\n\"seed\": 1\n},\n"), HasSubstr(":3: not valid YAML or JSON (a stray comma"));
}

TEST_F(Configs, WrittenSettingsReadBackTheSame) {
  const InputFile data = write("it's ${odd}: #1, é", "");
  const Settings first = resolve("trainer: {freeze: ['a,b', none, '*', '“q”'], monitor: [auto]}",
                                 {{"data.train.text", data.path}});
  const Settings second = resolve(to_yaml("m", first, true));
  for (const Settings::Entry& entry : first.entries()) {
    EXPECT_EQ(entry.values, second.list(entry.setting.key)) << entry.setting.key;
  }
}

}  // namespace
}  // namespace zoo::testing
