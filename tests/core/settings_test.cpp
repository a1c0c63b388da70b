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
