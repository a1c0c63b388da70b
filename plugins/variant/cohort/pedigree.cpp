#include "plugins/variant/cohort/pedigree.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <utility>

#include "zoo/account.h"
#include "zoo/error.h"
#include "zoo/line_reader.h"
#include "zoo/log.h"
#include "zoo/memory.h"

namespace zoo::variant {
namespace {

constexpr const char* haploid_key = "call.haploid_contigs";
constexpr std::size_t ped_columns = 5;  // The sixth, a phenotype, has no use here.
constexpr std::size_t max_people = 10'000'000;

struct Person {
  std::string father;
  std::string mother;
  Sex sex;
};

using People = std::map<std::string, Person>;

bool is_x_chromosome(std::string_view contig) {
  return fold(contig) == "x" || fold(contig) == "chrx";
}

/// With tabs, or a spreadsheet's separators, a name may hold blanks.
std::vector<std::string> ped_fields(std::string_view line) {
  for (const char separator : {'\t', ',', ';'}) {
    std::vector<std::string> fields = split(line, separator);
    if (fields.size() < ped_columns) continue;
    for (std::string& field : fields) field = std::string(trim(field));
    return fields;
  }
  std::vector<std::string> fields;
  std::istringstream words{std::string(line)};
  for (std::string word; fields.size() < ped_columns && words >> word;) fields.push_back(word);
  return fields;
}

std::optional<Sex> sex_of(const std::string& word) {
  static const std::set<std::string> unknown{"", "-9", ".", "0", "0.0", "na", "other", "u", "unknown"};
  if (word == "1" || word == "1.0" || word == "m" || word == "male") return Sex::Male;
  if (word == "2" || word == "2.0" || word == "f" || word == "female") return Sex::Female;
  return unknown.contains(word) ? std::optional(Sex::Unknown) : std::nullopt;
}

People read_people(const std::string& path) {
  People people;
  LineReader lines({path, path});
  while (const std::optional<std::string_view> line = lines.next()) {
    if (trim(*line).empty() || trim(*line).starts_with('#')) continue;
    const auto mistake = [&](const auto&... parts) {
      return InputError(cat(path, ':', lines.line_number(), ": ", parts...));
    };
    std::vector<std::string> fields = ped_fields(*line);
    for (std::string& field : fields) std::erase(field, '"');  // R quotes every name.
    if (fields.size() < ped_columns) {
      throw mistake("expected a PED file's columns: family, name, father, mother and sex.");
    }
    const std::string word = fold(fields[4]);
    if (people.empty() && (word == "sex" || word == "gender")) continue;
    const std::optional<Sex> sex = sex_of(word);
    if (!sex) throw mistake("expected a sex of 1 (male), 2 (female) or 0; found ", quote(fields[4]), '.');
    if (fields[1] == fields[2] || fields[1] == fields[3]) {
      throw mistake(quote(fields[1]), " is their own parent.");
    }
    if (!people.emplace(fields[1], Person{fields[2], fields[3], *sex}).second) {
      throw mistake(quote(fields[1]), " is listed twice. Give each person a name of their own.");
    }
    if (people.size() > max_people) throw mistake("more than ", with_commas(max_people), " people.");
    if (people.size() % 4096 == 0) require_memory(std::size_t{1} << 20U);
  }
  return people;
}

void check_parents(const People& people, const std::string& path) {
  const auto has_sex = [&](const std::string& name, Sex sex) {
    return people.contains(name) && people.at(name).sex == sex;
  };
  for (const auto& [name, person] : people) {
    if (has_sex(person.father, Sex::Female) || has_sex(person.mother, Sex::Male)) {
      throw InputError(cat(path, ": ", quote(name), " has a female father or a male mother. ",
                           "The father is column 3, and the mother column 4."));
    }
  }
}

}  // namespace

bool is_y_chromosome(std::string_view contig) {
  return fold(contig) == "y" || fold(contig) == "chry";
}

Pedigree::Pedigree(const Settings& settings, std::span<const std::string> samples) : _settings(settings) {
  if (!settings.has("call.pedigree")) return;
  const std::string& path = settings.text("call.pedigree");
  const People people = read_people(path);
  check_parents(people, path);
  const bool sex_matters = std::ranges::any_of(settings.list(haploid_key), [](const std::string& contig) {
    return is_x_chromosome(contig) || is_y_chromosome(contig);
  });

  std::map<std::string, std::size_t> indices;
  for (std::size_t i = 0; i < samples.size(); ++i) indices[samples[i]] = i;
  for (const std::string& sample : samples) {
    if (!people.contains(sample)) {
      throw InputError(
          cat(path, " does not list the sample ", quote(sample), " in column 2. Add a line for it."));
    }
    const auto& [father, mother, sex] = people.at(sample);
    _sexes.push_back(sex);
    if (sex == Sex::Unknown && sex_matters) {
      warn(path, " gives no sex for ", quote(sample), ", who is called with two X and a Y.");
    }
    for (const std::string& parent : {father, mother}) {
      if (people.contains(parent) || sex_of(fold(parent)) == Sex::Unknown) continue;
      warn(path, " has no line for ", quote(parent), ", a parent of ", quote(sample),
           ", so that trio is not checked.");
    }
    if (father != mother && indices.contains(father) && indices.contains(mother)) {
      _trios.push_back({indices.at(sample), indices.at(father), indices.at(mother)});
    }
  }
  if (_trios.empty() && !sex_matters) {
    throw InputError(cat(settings.locate("call.pedigree"),
                         ": has no effect, since no sample has both parents ",
                         "among the samples, and call.haploid_contigs names neither X nor Y."));
  }
  const Account account(path, "people");
  account.use(static_cast<double>(samples.size()));
  if (people.size() > samples.size()) {
    account.leave_out("not among the samples", static_cast<double>(people.size() - samples.size()));
  }
}

Settings Pedigree::settings_for(std::size_t sample) const {
  if (_sexes.empty() || _sexes[sample] == Sex::Male) return _settings;
  std::vector<Settings::Entry> entries = _settings.entries();
  for (Settings::Entry& entry : entries) {
    if (entry.setting.key == haploid_key) std::erase_if(entry.values, is_x_chromosome);
  }
  return Settings(std::move(entries));
}

bool Pedigree::lacks(std::size_t sample, const std::string& contig) const {
  return !_sexes.empty() && _sexes[sample] == Sex::Female && is_y_chromosome(contig) &&
         std::ranges::count(_settings.list(haploid_key), contig) > 0;
}

}  // namespace zoo::variant
