#include <sndfile.h>

#include <cmath>
#include <mutex>

#include "plugins/asr/audio.h"
#include "plugins/asr/audio/decoder.h"

namespace zoo::asr {
namespace {

using SoundFile = std::unique_ptr<SNDFILE, decltype(&sf_close)>;

class SndfileDecoder : public Decoder {
 public:
  SndfileDecoder(ByteRange bytes, bool is_wav_file) : _bytes(std::move(bytes)), _is_wav(is_wav_file) {}

  bool open(double from) {
    static SF_VIRTUAL_IO io{
        .get_filelen = [](void* bytes) { return static_cast<ByteRange*>(bytes)->size(); },
        .seek = [](sf_count_t offset, int whence,
                   void* bytes) { return static_cast<ByteRange*>(bytes)->seek(offset, whence); },
        .read =
            [](void* into, sf_count_t count, void* bytes) {
              return std::max<sf_count_t>(static_cast<ByteRange*>(bytes)->read(into, count), 0);
            },
        .tell = [](void* bytes) { return static_cast<ByteRange*>(bytes)->position(); }};
    {
      static std::mutex mutex;  // libsndfile keeps the reason for a failed open in a global.
      const std::scoped_lock lock(mutex);
      _file.reset(sf_open_virtual(&io, SFM_READ, &_info, &_bytes));
    }
    if (!_file || _info.samplerate < Block::least_rate || _info.frames == SF_COUNT_MAX ||
        (_info.format & SF_FORMAT_SUBMASK) == SF_FORMAT_MPEG_LAYER_III) {
      return false;
    }
    _frame = std::llround(from * _info.samplerate);
    return _frame == 0 || sf_seek(_file.get(), _frame, SEEK_SET) == _frame;
  }

  Block next() override {
    const sf_count_t wanted = std::min(Block::usual_frames, _info.frames - _frame);
    Block block{.begin = static_cast<double>(_frame) / _info.samplerate,
                .rate = _info.samplerate,
                .channels = _info.channels,
                .samples = std::vector<float>(wanted * _info.channels)};
    if (wanted == 0) {
      constexpr std::int64_t most_tag_bytes = 1024;
      block.follows_loss = !_is_wav && _bytes.position() + most_tag_bytes < _bytes.size();
    } else if (sf_readf_float(_file.get(), block.samples.data(), wanted) < wanted ||
               sf_error(_file.get()) != SF_ERR_NO_ERROR) {
      return {.follows_loss = true};
    }
    _frame += wanted;
    return block;
  }

 private:
  ByteRange _bytes;
  bool _is_wav;
  SF_INFO _info{};
  SoundFile _file{nullptr, &sf_close};
  sf_count_t _frame = 0;
};

}  // namespace

std::unique_ptr<Decoder> open_with_sndfile(const ByteRange& file, double from, bool is_segment) {
  const std::string start = file.peek(0, 12);
  if (!is_wav(start) && !is_flac(start)) return nullptr;
  // To find a FLAC file's end is to read all of it, which would be too slow for each of its segments.
  const bool has_unknown_end = is_segment && is_flac(start);
  if (!has_unknown_end) {
    const Part part = first_part(file);
    if (part.rest.size() > 0 || part.outgrows_header || part.missing_seconds > 0) return nullptr;
  }
  auto decoder = std::make_unique<SndfileDecoder>(file, is_wav(start));
  return decoder->open(from) ? std::move(decoder) : nullptr;
}

void write_audio(const std::filesystem::path& file, const std::vector<float>& samples) {
  SF_INFO info{.samplerate = sample_rate, .channels = 1, .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
  const SoundFile sound(sf_open(file.c_str(), SFM_WRITE, &info), &sf_close);
  if (!sound || sf_writef_float(sound.get(), samples.data(), std::ssize(samples)) != std::ssize(samples)) {
    throw std::runtime_error("cannot write " + file.native());
  }
}

}  // namespace zoo::asr
