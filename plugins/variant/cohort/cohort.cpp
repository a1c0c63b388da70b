#include "plugins/variant/cohort/cohort.h"

#include <sys/resource.h>
#include <algorithm>
#include <map>
#include <utility>

#include "plugins/variant/cohort/gvcf_file.h"
#include "plugins/variant/genome/lanes.h"
#include "plugins/variant/genome/region_file.h"
#include "plugins/variant/genome/windows.h"
#include "zoo/error.h"
#include "zoo/input_parts.h"
#include "zoo/memory.h"
#include "zoo/parallel.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::variant {
namespace {

/// A file of reads stays open for each thread that has been at it, and so does its sample's reference.
void require_handles(std::size_t files) {
  const rlim_t needed = (4 * files) + (4 * thread_count()) + 32;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed) return;
  limit.rlim_cur = limit.rlim_max;
  if (limit.rlim_max >= needed && setrlimit(RLIMIT_NOFILE, &limit) == 0) return;
  throw InputError(cat(count_of(static_cast<std::int64_t>(files), "file"), " of reads need ", needed,
                       " open files, and the limit (ulimit -n) is ", limit.rlim_max,
                       ". Call each sample with -o NAME.g.vcf.gz, and give those in their place."));
}

void refuse_settings_of_reads(const Settings& settings) {
  for (const Settings::Entry& entry : settings.entries()) {
    const std::string& key = entry.setting.key;
    if (entry.origin.is_users() &&
        (key.starts_with("reads.") || key.starts_with("candidates.") || key == "call.merge")) {
      throw InputError(settings.locate(key) + ": has no effect on gVCFs, which are already called.");
    }
  }
}

std::vector<Cohort::Member> open_members(const Corpus& corpus, const Reference& reference,
                                         const std::optional<Regions>& regions, const Settings& settings,
                                         const ReadKinds& kinds) {
  const std::vector<InputFile> files = parts_of(corpus, "reads");
  std::multimap<std::ptrdiff_t, Cohort::Member> by_place;
  std::vector<InputFile> reads;
  for (std::ptrdiff_t place = 0; place < std::ssize(files); ++place) {
    if (holds_calls(files[place])) {
      const auto gvcf = std::make_shared<const GvcfFile>(files[place], reference);
      by_place.emplace(place, Cohort::Member{.name = gvcf->sample(), .gvcf = gvcf});
    } else {
      reads.push_back(files[place]);
    }
  }
  if (reads.empty()) refuse_settings_of_reads(settings);
  if (!reads.empty()) require_handles(reads.size());
  auto own = read_settings<SampleSettings>(settings);
  for (const auto& [name, lanes] : group_lanes(reads, reference)) {
    own.reads.sample = name;
    const auto sample = std::make_shared<const Sample>(with_parts(corpus, "reads", lanes), own, regions);
    kinds.check(*sample, settings);
    sample->require_all_contigs();
    const auto first = std::ranges::find(files, lanes[0].path, &InputFile::path);
    by_place.emplace(first - files.begin(), Cohort::Member{.name = tidy(name), .sample = sample});
  }

  std::vector<Cohort::Member> members;
  members.reserve(by_place.size());
  for (std::map<std::string, std::string> file_of; auto& [place, member] : by_place) {
    if (const auto [other, is_new] = file_of.emplace(member.name, files[place].name); !is_new) {
      throw InputError(cat(other->second, " and ", files[place].name, " are both of the sample ",
                           quote(member.name), ". Give one of them, or rename it with bcftools reheader."));
    }
    members.push_back(std::move(member));
  }
  return members;
}

}  // namespace

Cohort::Cohort(const Corpus& corpus, const Settings& settings, const ReadKinds& kinds)
    : _reference(corpus.at("reference")),
      _regions(regions_of(corpus, _reference.contigs(), read_settings<SampleSettings>(settings).padding)),
      _members(open_members(corpus, _reference, _regions, settings, kinds)),
      _pedigree(settings, names()),
      _states_ploidy(settings.has("call.haploid_contigs") || settings.integer("call.ploidy") == 1 ||
                     settings.entry("call.ploidy").origin.is_users()) {
  std::map<std::vector<std::string>, std::shared_ptr<const Caller>> callers;  // By their haploid contigs.
  for (std::size_t i = 0; i < _members.size(); ++i) {
    const Settings own = _pedigree.settings_for(i);
    std::shared_ptr<const Caller>& caller = callers[own.list("call.haploid_contigs")];
    if (!caller) caller = std::make_shared<const Caller>(own, &_reference.contigs());
    _members[i].caller = caller;
  }
  for (const Contig& contig : _reference.contigs().list) {
    for (const Interval& span : windows_of(contig, _regions ? &*_regions : nullptr)) {
      _windows.push_back({contig.name, span});
    }
  }
}

std::vector<std::string> Cohort::names() const {
  std::vector<std::string> names(_members.size());
  std::ranges::transform(_members, names.begin(), &Member::name);
  return names;
}

std::optional<Position> Cohort::first_wanted(const Locus& window, Interval span) const {
  const std::optional<Position> first = _regions ? _regions->first_in(window.contig, span) : span.begin;
  return first && window.span.contains(*first) ? first : std::nullopt;
}

MemberWindow Cohort::look_at(std::size_t index, const Locus& window, const ImageJudge& judge) const {
  const Member& member = _members[index];
  MemberWindow seen{index, window};
  Track& track = seen.track;
  if (member.gvcf) {
    track = member.gvcf->read(window);
    for (const SampleCall& call : track.calls) seen.records += first_wanted(window, call.site.span()) ? 1 : 0;
    for (const ReferenceBlock& block : track.blocks) seen.records += first_wanted(window, block.span) ? 1 : 0;
  } else if (member.sample->has_windows_on(window.contig)) {
    WindowCalls called = WindowJob{member.sample, member.caller, window}.run(judge, /*is_gvcf=*/true);
    track.calls.reserve(called.reaching_in.size() + called.calls.size());
    for (const Call& call : called.reaching_in) track.calls.push_back(SampleCall::from(call));
    for (const Call& call : called.calls) track.calls.push_back(SampleCall::from(call));
    track.blocks = std::move(called.blocks);
    seen.counts = called.counts;
  }
  if (_pedigree.lacks(index, window.contig)) track = {};
  if (member.gvcf && _states_ploidy) check_ploidy_of(member, seen);
  require_memory(0);  // Each member's is held until the last one's has come.
  return seen;
}

void Cohort::check_ploidy_of(const Member& member, const MemberWindow& seen) {
  const auto check = [&](Position position, std::ptrdiff_t found) {
    const int wanted = member.caller->ploidy().at(seen.window.contig, position);
    if (found == wanted) return;
    throw InputError(cat(member.gvcf->name(), " has a ploidy of ", found, " at ", seen.window.contig, ':',
                         position + 1, ", where the settings give its sample ", wanted,
                         ". Call it again with the ",
                         "same call.ploidy, call.haploid_contigs, call.par_regions and call.pedigree."));
  };
  for (const SampleCall& call : seen.track.calls) check(call.site.position, std::ssize(call.genotype));
  for (const ReferenceBlock& block : seen.track.blocks) check(block.span.begin, block.ploidy);
}

}  // namespace zoo::variant
