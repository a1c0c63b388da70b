#include "plugins/variant/pileup/painter.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>
#include <tuple>
#include <utility>

#include "zoo/text.h"

namespace zoo::variant {
namespace {

constexpr Position overlap_margin = 5;
/// More reads than this with the same ends are an amplicon's, and each counts.
constexpr std::size_t max_chance_copies = 4;
constexpr std::uint64_t deepvariant_seed = 2101079370;

std::uint8_t base_pixel(char base) {
  switch (base) {
    case 'A':
      return 250;
    case 'G':
      return 180;
    case 'T':
      return 100;
    case 'C':
      return 30;
    default:
      return 0;
  }
}

std::uint8_t scaled(std::int64_t value, std::int64_t cap) {
  return static_cast<std::uint8_t>(254 * std::min(value, cap) / cap);
}

/// 128 for none. A single base is the largest step, since it matters most.
std::uint8_t length_pixel(std::int64_t change) {
  const double size = std::min(20 * std::log2(1 + static_cast<double>(std::abs(change))), 126.0);
  return static_cast<std::uint8_t>(128 + std::copysign(size, static_cast<double>(change)));
}

/// DeepVariant's rule, which also looks at the first base of an insertion there. A spliced read that
/// skips the position says nothing of it.
bool is_poor_at(const Read& read, Position wanted, int min_quality) {
  bool is_poor = false;
  read.walk({wanted, wanted + 1}, [&](const CigarStep& step, Position position, std::int64_t index) {
    if (step.kind == CigarStep::Kind::Match && Interval{position, position + step.length}.contains(wanted)) {
      is_poor = is_poor || std::cmp_less(read.qualities[index + wanted - position], min_quality);
    } else if (step.kind == CigarStep::Kind::Insertion && position - 1 == wanted) {
      is_poor = is_poor || std::cmp_less(read.qualities[index], min_quality);
    } else if (step.kind == CigarStep::Kind::Skip) {
      is_poor = is_poor || Interval{position, position + step.length}.contains(wanted);
    }
  });
  return is_poor;
}

/// The one with more reads of the alternatives, or else that of the first read that has one; 0 if none has.
int leading_haplotype(std::span<const Read* const> reads, const Candidate& candidate) {
  int first = 0;
  int lead = 0;
  for (const Read* read : reads) {
    if (read->haplotype == 0) continue;
    if (first == 0) first = read->haplotype;
    const Edit* edit = read->edit_at(candidate.site.position);
    if (edit != nullptr && std::ranges::count(candidate.alternatives, edit->allele) > 0) {
      lead += std::cmp_equal(read->haplotype, first) ? 1 : -1;
    }
  }
  return lead >= 0 ? first : 3 - first;
}

}  // namespace

Painter::Painter(const Candidate& candidate, std::span<const Read> reads, Position longest_read,
                 const Bases& reference, const ImageFormat& format, int min_base_quality)
    : _candidate(candidate), _reference(reference), _format(format), _min_base_quality(min_base_quality) {
  static const std::map<Channel, std::uint8_t Pixel::*> fields{
      {Channel::Base, &Pixel::base},
      {Channel::BaseQuality, &Pixel::base_quality},
      {Channel::MappingQuality, &Pixel::mapping_quality},
      {Channel::Strand, &Pixel::strand},
      {Channel::SupportsVariant, &Pixel::supports},
      {Channel::DiffersFromReference, &Pixel::differs},
      {Channel::Haplotype, &Pixel::haplotype},
      {Channel::InsertSize, &Pixel::insert_size},
      {Channel::Evidence, &Pixel::evidence},
      {Channel::IndelLength, &Pixel::indel_length},
      {Channel::Divergence, &Pixel::divergence}};
  for (const Channel channel : format.channels) {
    if (!fields.contains(channel)) {
      throw InputError(cat("the model's images have DeepVariant's channel ", static_cast<int>(channel),
                           ", which zoo cannot draw. Give it examples in place of reads."));
    }
    _fields.push_back(fields.at(channel));
  }
  const Site& site = candidate.site;
  _shown.begin = site.position - ((format.width - 1) / 2);
  _shown.end = _shown.begin + format.width;

  const Interval wanted = site.span().widened(overlap_margin);
  const auto start_of = [](const Read& read) { return read.span.begin; };
  for (auto read = std::ranges::lower_bound(reads, wanted.begin - longest_read, {}, start_of);
       read != reads.end() && read->span.begin < wanted.end; ++read) {
    if (read->span.overlaps(wanted) && read->counts_at(site.position)) _rows.push_back(&*read);
  }
  const auto room = static_cast<std::size_t>(format.height - ImageFormat::reference_rows);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same reads must be chosen every time.
  if (_rows.size() > room) std::ranges::shuffle(_rows, std::mt19937_64(deepvariant_seed));
  std::erase_if(_rows, [&](const Read* read) { return is_poor_at(*read, site.position, min_base_quality); });
  // A deep pile that ends just short of the site must not take the rows of those that cover it.
  const auto covers = [&](const Read* read) { return read->span.contains(site.position); };
  if (_rows.size() > room && 2 * std::ranges::count_if(_rows, covers) < std::ssize(_rows)) {
    std::erase_if(_rows, std::not_fn(covers));
  }
  _rows.resize(std::min(_rows.size(), room));
  std::ranges::stable_sort(
      _rows, {}, [](const Read* read) { return std::tie(read->span.begin, read->name, read->is_second); });
  _leading_haplotype = leading_haplotype(_rows, candidate);
  if (_leading_haplotype > 0) {
    std::ranges::stable_sort(_rows, {}, [&](const Read* read) { return shown_haplotype(*read); });
  }
}

Support Painter::support(const Read& read, const AlleleSet& asked) const {
  const Position position = _candidate.site.position;
  if (const Edit* edit = read.edit_at(position)) {
    const auto found = std::ranges::find(_candidate.alternatives, edit->allele);
    if (found == _candidate.alternatives.end() || !edit->is_usable) return Support::Noise;
    return std::ranges::count(asked, found - _candidate.alternatives.begin() + 1) > 0
               ? Support::Asked
               : Support::OtherAlternative;
  }
  if (!read.span.contains(position)) return Support::Undecided;
  if (read.quality_at(position) < _min_base_quality) return Support::OtherAlternative;  // It is deleted here.
  // A read that ends inside a repeat looks the same with and without the indel.
  return _candidate.site.is_snp() || (read.span.begin < position && read.span.end > _candidate.reach + 1)
             ? Support::Reference
             : Support::Undecided;
}

bool Painter::repeats_another(const Read& read, const AlleleSet& asked) const {
  std::size_t copies = 0;
  bool is_repeat = false;
  for (const Read* other : _rows) {
    const auto outer_end = [](const Read& r) {
      return r.is_reverse ? r.span.end + r.right_clip() : r.span.begin - r.left_clip();
    };
    const bool is_duplicate = read.insert_size > 0 && other->insert_size == read.insert_size &&
                              other->is_reverse == read.is_reverse && outer_end(*other) == outer_end(read);
    if (!is_duplicate && other->lot != read.lot) continue;
    ++copies;
    is_repeat = is_repeat || (other < &read && support(*other, asked) == support(read, asked));
  }
  return is_repeat && copies <= max_chance_copies;
}

int Painter::shown_haplotype(const Read& read) const {
  if (read.haplotype == 0) return 0;
  return std::cmp_equal(read.haplotype, _leading_haplotype) ? 1 : 2;
}

void Painter::paint(char* row, Position position, const Pixel& pixel) const {
  char* bytes = row + ((position - _shown.begin) * _fields.size());
  for (const auto field : _fields) *bytes++ = static_cast<char>(pixel.*field);
}

void Painter::draw_reference(char* row, const AlleleSet& asked) const {
  const Position site = _candidate.site.position;
  const Allele& first = _candidate.alternatives[asked.front() - 1];
  const Allele& last = _candidate.alternatives[asked.back() - 1];
  const std::uint8_t repeat = scaled(std::max(reach_of(site, first, _reference) - first.deleted,
                                              reach_of(site, last, _reference) - last.deleted) -
                                         site - 1,
                                     40);
  for (Position position = _shown.begin; position < _shown.end; ++position) {
    // The first allele stands at the site, and the second of a pair behind it.
    const Allele* allele = position == site ? &first : nullptr;
    if (position == site + 1 && asked.size() > 1) allele = &last;
    paint(row, position,
          {base_pixel(_reference[position]), 254, 254, 70, 152, 50, 254, repeat,
           length_pixel(allele == nullptr ? 0 : allele->length_change()),
           base_pixel(allele == nullptr ? 'N' : allele->base)});
  }
}

void Painter::draw_read(char* row, const Read& read, const AlleleSet& asked) const {
  const Support verdict = support(read, asked);
  const std::int64_t flaws = (4 * std::ssize(read.edits)) + read.left_clip() + read.right_clip();
  Pixel pixel{.mapping_quality = scaled(read.mapping_quality, 60),
              .strand = static_cast<std::uint8_t>(read.is_reverse ? 240 : 70),
              .supports = static_cast<std::uint8_t>(verdict == Support::Asked ? 254 : 152),
              .insert_size = scaled(read.insert_size, 1000),
              .evidence = pixel_of(repeats_another(read, asked) ? Support::Undecided : verdict),
              .divergence = scaled(3 * flaws, std::ssize(read.bases)),
              .haplotype = scaled(shown_haplotype(read), 2)};
  const auto put = [&](Position position, char base, std::int64_t index, std::int64_t change) {
    pixel.base = base_pixel(base);
    pixel.base_quality = scaled(read.qualities[index], 40);
    pixel.differs = _reference.matches(position, base) ? 50 : 254;
    pixel.indel_length = change == 0 ? 128 : length_pixel(change);
    paint(row, position, pixel);
  };
  read.walk(_shown, [&](const CigarStep& step, Position position, std::int64_t index) {
    if (step.kind == CigarStep::Kind::Match) {
      for (Position at = std::max(position, _shown.begin); at < std::min(position + step.length, _shown.end);
           ++at) {
        put(at, read.bases[index + at - position], index + at - position, 0);
      }
    } else if (step.kind == CigarStep::Kind::Insertion && _shown.contains(position - 1)) {
      put(position - 1, '*', index, step.length);
    } else if (step.kind == CigarStep::Kind::Deletion && _shown.contains(position - 1) && index > 0) {
      put(position - 1, '*', index - 1, -step.length);
    }
  });
}

Pileup Painter::draw(const AlleleSet& asked) const {
  Pileup pileup((1 + _rows.size()) * _format.row_bytes(), '\0');
  draw_reference(pileup.data(), asked);
  for (std::size_t row = 0; row < _rows.size(); ++row) {
    draw_read(&pileup[(row + 1) * _format.row_bytes()], *_rows[row], asked);
  }
  return pileup;
}

}  // namespace zoo::variant
