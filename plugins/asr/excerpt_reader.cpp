#include "plugins/asr/excerpt_reader.h"

#include <optional>
#include <utility>

#include "plugins/asr/accounts.h"
#include "zoo/error.h"

namespace zoo::asr {
namespace {

class ExcerptReader : public ItemReader {
 public:
  ExcerptReader(const InputFile& input, Listing listing, ReadingPlan plan)
      : _input(input), _listing(std::move(listing)), _plan(std::move(plan)), _accounts(input.name) {}

  std::optional<Item> next() override {
    if (_next == _listing.utterances.size()) return std::nullopt;
    if (_next == 0 && !_splitter) _listing.report(_input);
    if (!_splitter && _plan.before_reading) _plan.before_reading();
    const Utterance& utterance = _listing.utterances[_next];
    Excerpt excerpt = read(utterance.clip);
    Transcript& transcript = excerpt.transcript;
    transcript.id = utterance.id;
    // An upload or a pipe has no path that would mean anything to the reader.
    if (!_input.is_upload && _input.path != "/dev/stdin") transcript.path = utterance.clip.file;
    transcript.begin += utterance.clip.offset;
    transcript.end += utterance.clip.offset;
    if (_plan.is_verbose) {
      transcript.verbose_language = _plan.listener.transcriber->presumed_language(_plan.options);
    }
    if (transcript.is_last) {
      _splitter.reset();
      ++_next;
    }
    const std::size_t count = excerpt.samples.size();
    return Item{std::move(excerpt), static_cast<double>(count + 1) / sample_rate, count * sizeof(float),
                _splitter.has_value()};
  }

  bool skip() override {
    if (_next == _listing.utterances.size()) return false;
    ++_next;
    return true;
  }

 private:
  Excerpt read(const Clip& clip) {
    try {
      if (!_splitter) {
        _splitter.emplace(_plan.speakers.open(_plan.listener, clip,
                                              _listing.is_single_file ? _input.name : clip.file.native()));
      }
      Excerpt excerpt = _splitter->next(_plan.options);
      if (excerpt.transcript.is_last) {
        const Coverage coverage = _splitter->coverage();
        excerpt.transcript.failure = coverage.fault;
        _accounts.use(coverage);
      }
      return excerpt;
    } catch (const InputError& error) {
      if (_plan.stops_at_unreadable) throw;
      _accounts.leave_out("unreadable");
      return {{.failure = error.what(), .is_unreadable = true}};
    }
  }

  InputFile _input;
  Listing _listing;
  ReadingPlan _plan;
  AudioAccounts _accounts;
  std::size_t _next = 0;
  std::optional<ChannelSplitter> _splitter;
};

}  // namespace

std::unique_ptr<ItemReader> read_excerpts(const InputFile& input, Listing listing, ReadingPlan plan) {
  return std::make_unique<ExcerptReader>(input, std::move(listing), std::move(plan));
}

}  // namespace zoo::asr
