#include "plugins/variant/phasing/phaser.h"

#include <deque>
#include <optional>
#include <utility>

#include "plugins/variant/calls/window.h"
#include "plugins/variant/phasing/blocks.h"
#include "plugins/variant/phasing/haplotags.h"
#include "plugins/variant/phasing/settings.h"
#include "zoo/error.h"
#include "zoo/log.h"

namespace zoo::variant {
namespace {

/// A window waits until those this far behind it are in, since their reads may still join its blocks.
constexpr Position phasing_lookahead = 100'000;

bool is_heterozygous(const Call& call) {
  return !call.is_missing && call.passes() && call.genotype()[0] != call.genotype()[1];
}

class Phaser : public ResultWriter {
 public:
  Phaser(std::unique_ptr<ResultWriter> output, const Settings& settings)
      : _output(std::move(output)), _place(settings.locate("call.phase")) {
    if (const std::optional<std::string> path = read_settings<PhaseSettings>(settings).haplotags) {
      _haplotags = std::make_unique<Haplotags>(*path, settings.locate("call.haplotags"));
    }
  }

  void write(const std::any& result) override {
    const auto* next = std::any_cast<WindowCalls>(&result);
    if (next == nullptr) throw InputError(_place + ": needs the reads of one sample.");
    if (_haplotags) _haplotags->take_reads_of(next->sample);
    if (!_waiting.empty() && _waiting.back().window.contig != next->window.contig) finish_contig();
    _blocks.add(next->fragments);
    _waiting.push_back(*next);
    while (_waiting.front().window.span.end + phasing_lookahead <= next->window.span.end) release();
  }

  void finish() override {
    finish_contig();
    _output->finish();
    inform("Phased ", with_commas(_phased), " of ", count_of(_heterozygous, "heterozygous call"), ", in ",
           count_of(_sets, "block"), '.');
    if (_haplotags) _haplotags->write();
  }

  bool needs_all() const override { return true; }
  std::string describe(std::int64_t items) const override { return _output->describe(items); }
  void published(const std::filesystem::path& file) override { _output->published(file); }

 private:
  void release() {
    WindowCalls& first = _waiting.front();
    PhaseBlocks::Settled settled =
        _blocks.settle(_waiting.size() > 1 ? first.window.span.end : PhaseBlocks::contig_end);
    for (Call& call : first.calls) {
      if (!is_heterozygous(call)) continue;
      ++_heterozygous;
      const auto marker = settled.markers.extract(call.site.position);
      if (marker.empty()) continue;
      const auto [lower, higher] = call.genotype();
      const auto [block, side] = marker.mapped();
      call.phase = Phase{side > 0 ? Genotype{lower, higher} : Genotype{higher, lower}, block};
      ++_phased;
      _sets += block == call.site.position ? 1 : 0;
    }
    if (_haplotags) _haplotags->add(first.window.contig, settled.fragments);
    _output->write(std::move(first));
    _waiting.pop_front();
  }

  void finish_contig() {
    while (!_waiting.empty()) release();
    _blocks = PhaseBlocks();
  }

  std::unique_ptr<ResultWriter> _output;
  std::string _place;
  std::unique_ptr<Haplotags> _haplotags;
  PhaseBlocks _blocks;
  std::deque<WindowCalls> _waiting;
  std::int64_t _heterozygous = 0;
  std::int64_t _phased = 0;
  std::int64_t _sets = 0;
};

}  // namespace

Fragments link_calls(std::span<const Call> calls, std::span<const Read> reads, const Bases& reference) {
  std::vector<Marker> markers;
  for (const Call& call : calls) {
    const Site& site = call.site;
    if (!is_heterozygous(call) || (!markers.empty() && markers.back().position() == site.position)) continue;
    const auto [lower, higher] = call.genotype();
    markers.push_back({site.span(), {site.alleles[lower], site.alleles[higher]}, reference});
  }
  return find_fragments(reads, markers, reference);
}

std::unique_ptr<ResultWriter> with_phasing(std::unique_ptr<ResultWriter> output, const Settings& settings) {
  if (!read_settings<PhaseSettings>(settings).is_on) return output;
  return std::make_unique<Phaser>(std::move(output), settings);
}

void refuse_phasing(const Settings& settings, const char* reason) {
  if (settings.boolean("call.phase") && settings.entry("call.phase").origin.kind == Origin::Kind::Flag) {
    throw InputError(cat(settings.locate("call.phase"), ": ", reason));
  }
}

}  // namespace zoo::variant
