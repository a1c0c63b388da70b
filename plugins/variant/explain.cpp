#include "plugins/variant/explain.h"

#include <iomanip>
#include <nlohmann/json.hpp>

#include "plugins/variant/calls/caller.h"
#include "plugins/variant/calls/vcf_writer.h"
#include "plugins/variant/pileup/picture.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

using Json = nlohmann::ordered_json;

const std::array<const char*, 5> support_names{"reference", "undecided", "noise", "other allele",
                                               "first allele"};

std::string describe(const Allele& allele) {
  return cat(allele.base, allele.deleted > 0 ? cat(" -", allele.deleted) : "",
             allele.inserted.empty() ? "" : " +" + allele.inserted);
}

Json describe_alleles(const Sample& sample, const Evidence& evidence, Position position) {
  const int depth = evidence.counts.depth(position);
  Json alleles = Json::array();
  for (const AlleleCounts::Seen& seen : evidence.counts.alleles({position, position + 1})) {
    const char* threshold = failed_threshold(seen, depth, sample.thresholds());
    alleles.push_back({{"allele", describe(seen.allele)},
                       {"reads", seen.reads},
                       {"below", threshold == nullptr ? Json() : Json(threshold)}});
  }
  return alleles;
}

Json describe_rows(const Painter& painter) {
  Json rows = Json::array();
  for (const Read* read : painter.rows()) {
    rows.push_back({{"name", read->name},
                    {"mate", read->is_second ? 2 : 1},
                    {"alignment", read->alignment()},
                    {"realigned_from", read->first_alignment.empty() ? Json() : Json(read->first_alignment)},
                    {"shows", support_names.at(static_cast<std::size_t>(painter.support(*read, {1})))}});
  }
  return rows;
}

void print(const Json& site, std::ostream& out) {
  const auto text = [](const Json& value) { return value.get<std::string>(); };
  const Json& left_out = site["left_out"];
  out << text(site["site"]) << ": reference " << text(site["reference"]) << ", " << site["depth"]
      << " usable reads, " << site["reference_reads"] << " of them with the reference\n\nReads left out\n  "
      << left_out["flags"] << " by their flags, " << left_out["mapping_quality"]
      << " below reads.min_mapping_quality, " << left_out["base_quality"] << " below reads.min_base_quality, "
      << left_out["no_qualities"] << " without qualities, " << left_out["max_starts"]
      << " beyond reads.max_starts\n\nOther alleles\n"
      << (site["alleles"].empty() ? "  none\n" : "");
  for (const Json& allele : site["alleles"]) {
    out << "  " << std::left << std::setw(12) << text(allele["allele"]) << ' '
        << count_of(allele["reads"], "read") << ", "
        << (allele["below"].is_null() ? "a candidate" : "below " + text(allele["below"])) << '\n';
  }
  if (site["images"].empty()) out << "\nThere is no candidate here, so the network is not asked.\n";
  if (!site["images"].empty()) out << "\nProbabilities of 0, 1 and 2 copies\n";
  for (const Json& image : site["images"]) {
    out << "  " << std::setw(12) << join(image["alleles"], " or ");
    for (const double probability : image["probabilities"]) {
      out << ' ' << std::fixed << std::setprecision(6) << probability;
    }
    out << '\n';
  }
  if (site.contains("record")) {
    out << "\nThe call, before any that overlap it are considered\n  " << text(site["record"]) << '\n';
  }
  out << "\nThe picture's channels, from the left\n  " << join(site["channels"])
      << "\n\nIts rows, below the reference's\n";
  for (const Json& row : site["rows"]) {
    out << "  " << std::setw(13) << text(row["shows"]) << quote(text(row["name"])) << '/' << row["mate"]
        << "  " << text(row["alignment"])
        << (row["realigned_from"].is_null() ? "" : ", realigned from " + text(row["realigned_from"])) << '\n';
  }
}

}  // namespace

void explain_site(const Sample& sample, const Settings& settings, const ImageFormat& format,
                  const std::function<CopyProbabilities(std::string_view)>& classify,
                  const Destination& report, const std::filesystem::path& picture) {
  const std::vector<Locus>& windows = sample.windows();
  if (windows.size() != 1 || windows[0].span.end != windows[0].span.begin + 1) {
    throw InputError("zoo explain looks at one position. Name it as in --regions chr20:10000117.");
  }
  const Locus& locus = windows[0];
  const Position position = locus.span.begin;
  ReadCounts unused;
  const Evidence evidence = sample.examine(sample.fetch(locus, unused));
  const ReadCounts here = sample.count_overlapping(locus);
  const auto covering = std::ranges::count_if(evidence.reads, [&](const Read& read) {
    return read.counts_at(position) && read.quality_at(position) >= 0;
  });

  Json site{{"site", cat(locus.contig, ':', position + 1)},
            {"reference", cat(evidence.reference[position])},
            {"depth", evidence.counts.depth(position)},
            {"reference_reads", evidence.counts.reference_reads(position)},
            {"left_out",
             {{"flags", here.flagged()},
              {"mapping_quality", here[Omission::PoorlyMapped]},
              {"base_quality", covering - evidence.counts.depth(position)},
              {"no_qualities", here[Omission::NoQualities]},
              {"max_starts", here[Omission::BeyondDepth]}}},
            {"alleles", describe_alleles(sample, evidence, position)},
            {"images", Json::array()},
            {"channels", format.names()}};

  // Without a candidate the reads are still drawn, for an allele that none of them has.
  const auto found = std::ranges::find(evidence.candidates, position,
                                       [](const Candidate& candidate) { return candidate.site.position; });
  const bool is_candidate = found != evidence.candidates.end();
  const Candidate candidate =
      is_candidate
          ? *found
          : Candidate{
                {locus.contig, position, {cat(evidence.reference[position]), "*"}}, {{'*'}}, position + 1};
  const Painter painter = sample.painter(evidence, candidate, format);
  std::vector<Pileup> pileups;
  std::vector<ScoredImage> images;
  for (const AlleleSet& asked : allele_sets(candidate.site)) {
    pileups.push_back(painter.draw(asked));
    if (!is_candidate) break;
    images.push_back({asked, classify(pileups.back())});
    Json& image = site["images"].emplace_back(
        Json{{"alleles", Json::array()}, {"probabilities", images.back().probabilities}});
    for (const int allele : asked) image["alleles"].push_back(candidate.site.alleles[allele]);
  }
  if (is_candidate) {
    site["record"] =
        vcf_record(Caller(settings, &sample.reference().contigs())(candidate.site, images), false);
  }
  site["rows"] = describe_rows(painter);

  if (!picture.empty()) write_picture(pileups, format, picture);
  if (report.extension == ".jsonl") {
    report.stream << site.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
  } else {
    print(site, report.stream);
  }
}

}  // namespace zoo::variant
