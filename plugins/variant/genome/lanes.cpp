#include "plugins/variant/genome/lanes.h"

#include <algorithm>

#include "plugins/variant/genome/alignment_file.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::variant {

std::vector<SampleLanes> group_lanes(std::span<const InputFile> files, const Reference& reference) {
  std::vector<SampleLanes> samples;
  std::set<std::string> made_up;
  for (const InputFile& file : files) {
    std::set<std::string> names = AlignmentFile(file, reference).sample_names();
    if (names.empty()) made_up.insert(*names.insert(file.path.stem()).first);
    for (const std::string& name : names) {
      const auto known = std::ranges::find(samples, name, &SampleLanes::name);
      if (known == samples.end()) {
        samples.push_back({name, {file}});
      } else if (made_up.contains(name)) {
        throw InputError(cat(known->files[0].name, " and ", file.name, " would both be called ", quote(name),
                             ", though not both name their sample. Name it with: samtools addreplacerg"));
      } else {
        known->files.push_back(file);
      }
    }
  }
  return samples;
}

}  // namespace zoo::variant
