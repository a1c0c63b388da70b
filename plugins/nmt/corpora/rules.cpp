#include "plugins/nmt/corpora/rules.h"

#include <algorithm>
#include <functional>

#include "plugins/nmt/corpora/scripts.h"
#include "plugins/nmt/passage.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// Added to both lengths, so that "OK" may be "Einverstanden".
constexpr double slack_letters = 10;
constexpr std::size_t exclusions_between_checks = 4096;

std::uint64_t hash_of_letters(std::u32string_view text) {
  std::u32string letters = lower_case(text);
  std::erase_if(letters, std::not_fn(is_word_character));
  return std::hash<std::u32string>()(letters);
}

}  // namespace

void CleaningSettings::declare(const SettingBinder& bind) {
  const SettingBinder command = bind.in(Scope::Command);
  command(max_length, Setting::integer("prepare.max_length", "1000", "The most characters on a side.")
                          .at_least(1)
                          .at_most(100'000));
  command(max_ratio,
          Setting::real("prepare.max_ratio", "2",
                        "How many times longer a side may be than is usual for the other's length.")
              .above(1)
              .or_word("none"));
  command(scripts,
          Setting::text("prepare.scripts", "auto",
                        "The source's and the target's, as Latin,Cyrillic, or any; auto takes the commonest.")
              .or_word("auto")
              .list());
  command(keeps_copies,
          Setting::boolean("prepare.keep_copies", false, "Keep pairs whose sides are the same."));
  command(keeps_duplicates,
          Setting::boolean("prepare.keep_duplicates", false, "Keep the repeats of a pair."));
}

CleaningRules::CleaningRules(const Settings& settings)
    : _settings(read_settings<CleaningSettings>(settings)) {
  const std::vector<std::string>& names = _settings.scripts;
  for (std::size_t side = 0; side < names.size(); ++side) {
    const std::optional<UScriptCode> script = script_named(names[side]);
    if (side > 1 || (fold(names[side]) != "any" && (!script || names.size() == 1))) {
      throw InputError(
          cat(settings.locate("prepare.scripts"),
              ": expected any, or two of Unicode's scripts, as Latin,Han or any,Cyrillic; found ",
              quote(join(names, ",")), '.'));
    }
    _scripts[side] = script;
  }
}

void CleaningRules::exclude(std::string_view text) {
  if (_excluded.size() % exclusions_between_checks == 0) require_memory(_excluded.size() * 2 * sizeof(void*));
  _excluded.insert(hash_of_letters(to_code_points(tidy(text))));
}

CleaningRules::Traits CleaningRules::traits_of(const LinePair& pair) const {
  const std::string source_text = tidy(pair.source);
  const std::string target_text = tidy(pair.target);
  const std::u32string source = to_code_points(source_text);
  const std::u32string target = to_code_points(target_text);
  if (source.empty() || target.empty()) return {"a blank side"};
  if (std::max(source.size(), target.size()) > _settings.max_length) return {"too long"};
  const std::array scripts{main_script(source, target), main_script(target, source)};
  if (std::ranges::count(scripts, USCRIPT_COMMON) > 0) return {"no letters"};
  const std::uint64_t source_letters = hash_of_letters(source);
  const std::uint64_t target_letters = hash_of_letters(target);
  if (_excluded.contains(source_letters) || _excluded.contains(target_letters)) return {"excluded"};
  if (source_letters == target_letters && !_settings.keeps_copies) return {"a copy"};
  return {.hash = std::hash<std::string>()(source_text + '\n' + target_text),
          .scripts = scripts,
          .extents = {extent_of(source_text), extent_of(target_text)}};
}

void CleaningRules::learn(const Traits& traits) {
  if (!traits.flaw.empty()) return;
  ++_sound_pairs;
  for (std::size_t side = 0; side < 2; ++side) ++_script_votes[side][traits.scripts[side]];
  _sum_of_log_ratios += std::log(traits.extents[1] / traits.extents[0]);
  if (!_settings.keeps_duplicates) _finder.add(traits.hash);
}

void CleaningRules::end_learning() {
  if (_sound_pairs == 0) return;
  _is_duplicate = _finder.finish();
  _usual_ratio = std::exp(_sum_of_log_ratios / static_cast<double>(_sound_pairs));
  std::array<UScriptCode, 2> commonest{};
  for (std::size_t side = 0; side < 2; ++side) {
    const auto count = [](const auto& vote) { return vote.second; };
    commonest[side] = std::ranges::max_element(_script_votes[side], {}, count)->first;
    if (_settings.scripts.empty()) _scripts[side] = commonest[side];
  }
  inform("The usual pair goes from ", uscript_getName(commonest[0]), " script to ",
         uscript_getName(commonest[1]), ", and its target is ", std::round(100 * _usual_ratio) / 100,
         " times as long");
}

bool CleaningRules::is_uneven(const Traits& traits) const {
  const double source = (traits.extents[0] * _usual_ratio) + slack_letters;
  const double target = traits.extents[1] + slack_letters;
  return std::max(source, target) > _settings.max_ratio * std::min(source, target);
}

std::string_view CleaningRules::flaw_of(const Traits& traits) {
  if (!traits.flaw.empty()) return traits.flaw;
  const bool is_duplicate = !_settings.keeps_duplicates && _is_duplicate.at(_judged++);
  for (std::size_t side = 0; side < 2; ++side) {
    if (_scripts[side].value_or(traits.scripts[side]) != traits.scripts[side]) return "wrong script";
  }
  if (is_uneven(traits)) return "uneven lengths";
  return is_duplicate ? "a duplicate" : "";
}

}  // namespace zoo::nmt
