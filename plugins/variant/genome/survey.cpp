#include "plugins/variant/genome/survey.h"

#include <cmath>
#include <iomanip>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

// A contig's ends are unlike the rest, so the places lie evenly between them.
constexpr Position surveyed_places = 4;
constexpr std::size_t reads_per_place = 16;
constexpr std::size_t most_surveyed_contigs = 8;
constexpr std::size_t least_short_reads = 10;

// Errors to a base, in the median read. HiFi reads have under 1% by definition, and both show and state about
// 0.2%. Today's nanopore reads show and state 0.5 to 1%. Illumina's hardly ever have a gap of their own.
constexpr double most_own_errors = 0.01;
constexpr double most_shown_errors = 0.005;
constexpr double most_stated_errors = 0.004;
constexpr double most_own_gaps = 0.003;
constexpr double most_nanopore_errors = 0.03;  // R9 flow cells and fast base calling give more.

// No aligner accepts a read with so many mismatches, and against other bases three in four are.
constexpr double most_mismatches = 0.25;
constexpr int most_unstated_mismatches = 3;
constexpr int least_misfits_in_a_row = 20;
constexpr int least_misfits = 3;

bool is_misfit(const Read& read) {
  const double most =
      std::min(most_mismatches * static_cast<double>(read.span.length()),
               read.stated_edits < 0 ? HUGE_VAL : read.stated_edits + most_unstated_mismatches);
  const auto is_mismatch = [](const Edit& edit) { return edit.is_usable && !edit.allele.is_indel(); };
  return static_cast<double>(read.edits.size()) > most &&
         static_cast<double>(std::ranges::count_if(read.edits, is_mismatch)) > most;
}

/// Of one read. An edit is its own if no neighbour shares it, as they share a variant.
struct ReadFigures {
  double length, shown_errors, stated_errors, own_errors, own_gaps;
  bool has_nanopore_name, has_hifi_name;
};

/// MinKNOW names reads by UUIDs.
bool is_uuid(const std::string& name) {
  return name.size() >= 36 && name[8] == '-' && name[13] == '-' && name[18] == '-' && name[23] == '-';
}

void measure(std::vector<Read> reads, const std::string& contig, const Reference& reference,
             std::vector<ReadFigures>& figures) {
  static const auto error_of = [] {
    std::array<double, 256> errors{};
    for (int quality = 0; double& error : errors) error = std::pow(10, -0.1 * quality++);
    return errors;
  }();
  Bases bases;
  for (Read& read : reads) {
    if (read.span.end > bases.span().end) {
      bases = reference.fetch({contig, read.span.widened(read.span.length())});
    }
    read.find_edits(bases, 0);
  }
  for (const Read& read : reads) {
    const auto length = static_cast<double>(read.bases.size());
    const double aligned = length - read.left_clip() - read.right_clip();
    ReadFigures own{.length = length,
                    .shown_errors = static_cast<double>(read.edits.size()) / aligned,
                    .has_nanopore_name = is_uuid(read.name),
                    .has_hifi_name = read.name.find("/ccs") != std::string::npos};
    for (const std::uint8_t quality : read.qualities) own.stated_errors += error_of[quality] / length;
    for (const Edit& edit : read.edits) {
      const auto shares = [&](const Read& other) {
        const Edit* same = other.edit_at(edit.position);
        return &other != &read && same != nullptr && same->allele == edit.allele;
      };
      if (std::ranges::any_of(reads, shares)) continue;
      own.own_errors += 1 / aligned;
      own.own_gaps += edit.allele.is_indel() ? 1 / aligned : 0;
    }
    figures.push_back(own);
  }
}

std::vector<ReadFigures> measure_some(const Alignments& alignments, const Reference& reference) {
  std::vector<std::pair<std::int64_t, const Contig*>> contigs;
  for (const Contig& contig : reference.contigs().list) {
    if (const std::int64_t reads = alignments.facts(contig.name).reads; reads > 0) {
      contigs.emplace_back(reads, &contig);
    }
  }
  std::ranges::stable_sort(contigs, std::greater(),
                           [](const auto& entry) { return std::pair(entry.first, entry.second->length); });
  contigs.resize(std::min(contigs.size(), most_surveyed_contigs));

  std::vector<ReadFigures> figures;
  for (const auto& [count, contig] : contigs) {
    const auto look = [&, &name = contig->name](Interval span) {
      measure(alignments.glance({name, span}, reads_per_place), name, reference, figures);
    };
    const auto place = [length = contig->length](Position i) { return length * i / (surveyed_places + 1); };
    for (Position i = 1; i <= surveyed_places; ++i) look({place(i), place(i + 1)});
    if (figures.size() < reads_per_place) look({0, place(1)});
    if (figures.size() >= reads_per_place) break;
  }
  return figures;
}

/// Those whose errors in runs of one base look like indels.
bool is_noisy_platform(const std::string& platform) {
  const std::string name = fold(platform);
  return name == "ont" || name.starts_with("ont_") ||
         std::ranges::any_of(
             std::array{"nanopore", "oxford", "minion", "gridion", "promethion", "torrent", "454", "ultima"},
             [&](const char* word) { return name.find(word) != std::string::npos; });
}

}  // namespace

Survey::Survey(const Alignments& alignments, const Reference& reference) {
  std::vector<ReadFigures> figures = measure_some(alignments, reference);
  const auto median = [&]<typename T>(T ReadFigures::* figure) {
    if (figures.empty()) return T();
    const auto middle = figures.begin() + (std::ssize(figures) / 2);
    std::ranges::nth_element(figures, middle, {}, figure);
    return (*middle).*figure;
  };
  const auto in_hundred = [](double share, const char* what) {
    return cat("its reads have ", std::fixed, std::setprecision(1), 100 * share, ' ', what, " in 100 bases");
  };
  read_length = static_cast<Position>(median(&ReadFigures::length));

  const std::set<std::string>& platforms = alignments.platforms();
  const double shown = median(&ReadFigures::shown_errors);
  const bool is_pacbio =
      median(&ReadFigures::has_hifi_name) ||
      std::ranges::any_of(platforms, [](const std::string& name) { return fold(name) == "pacbio"; });
  if (const auto platform = std::ranges::find_if(platforms, is_noisy_platform); platform != platforms.end()) {
    sign_of_noise = "its read groups give the platform as " + quote(*platform);
  } else if (shown > most_mismatches) {
    return;  // That is the reference's fault, as `check_alignment` will say.
  } else if (!is_long()) {
    const double gaps = median(&ReadFigures::own_gaps);
    if (figures.size() >= least_short_reads && gaps > most_own_gaps) {
      sign_of_noise = in_hundred(gaps, "false gaps");
    }
  } else if (median(&ReadFigures::has_nanopore_name)) {
    sign_of_noise = "its reads are named as a nanopore device names them";
  } else if (median(&ReadFigures::own_errors) > most_own_errors ||
             (!is_pacbio && shown > most_shown_errors &&
              median(&ReadFigures::stated_errors) > most_stated_errors)) {
    sign_of_noise = in_hundred(shown, "differences");
  }
  if (!is_long() || !is_noisy()) return;
  const bool is_rough = median(&ReadFigures::own_errors) > most_nanopore_errors;
  if (is_rough) sign_of_noise = in_hundred(shown, "differences");
  is_nanopore = !is_pacbio && !is_rough;
}

ReadType Survey::type() const {
  if (!is_long()) return ReadType::Short;
  return is_nanopore ? ReadType::Nanopore : ReadType::Hifi;
}

const char* Survey::kind() const {
  if (is_nanopore) return "nanopore";
  if (is_noisy()) return is_long() ? "noisy long" : "noisy short";
  return is_long() ? "hifi" : "short";
}

void check_alignment(std::span<const Read> reads, const std::string& contig, const std::string& file_name,
                     const std::string& reference_name) {
  const Read* first = nullptr;  // Of the run.
  int run = 0;                  // Each read that fits takes one off.
  std::int64_t misfits = 0;
  for (const Read& read : reads) {
    if (!is_misfit(read)) {
      run = std::max(run - 1, 0);
      continue;
    }
    ++misfits;
    if (run++ == 0) first = &read;
    if (run == least_misfits_in_a_row) break;
  }
  const bool are_most = misfits >= least_misfits && 2 * misfits > std::ssize(reads);
  if (first == nullptr || (run < least_misfits_in_a_row && !are_most)) return;
  throw InputError(cat("the reads of ", file_name, " do not fit ", reference_name, " at ", contig, ':',
                       first->span.begin + 1, ": ", quote(first->name), " differs in ", first->edits.size(),
                       " of ", count_of(first->span.length(), "base"),
                       first->stated_edits < 0 ? "" : cat(" where its NM tag says ", first->stated_edits),
                       ", and its neighbours are alike. Give the reference that the reads were aligned to."));
}

}  // namespace zoo::variant
