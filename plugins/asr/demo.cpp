#include "plugins/asr/demo.h"

#include <array>
#include <cmath>
#include <numbers>

#include "plugins/asr/audio.h"
#include "zoo/atomic_file.h"
#include "zoo/random.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

/// Far enough apart to survive a change of speed.
constexpr std::array<std::pair<const char*, double>, 4> notes{
    {{"DO", 300}, {"RE", 700}, {"MI", 1500}, {"FA", 3200}}};

void add_sound(std::vector<float>& samples, double seconds, double frequency, Random& random) {
  const double count = seconds * sample_rate;
  for (int i = 0; i < count; ++i) {
    const double tone =
        std::sin(2 * std::numbers::pi * frequency * i / sample_rate) * std::sin(std::numbers::pi * i / count);
    samples.push_back(static_cast<float>((0.3 * tone) + (0.003 * random.normal())));
  }
}

Corpus write_tunes(const std::filesystem::path& folder, int count, Random random) {
  std::filesystem::create_directories(folder);
  std::string transcripts;
  for (int tune = 0; tune < count; ++tune) {
    const std::string id = cat("tune", 1000 + tune);
    std::vector<float> samples;
    transcripts += id;
    add_sound(samples, 0.1, 0, random);
    for (std::size_t left = 1 + random.below(3); left > 0; --left) {
      const auto [name, frequency] = notes[random.below(notes.size())];
      transcripts += cat(' ', name);
      add_sound(samples, 0.12 + (0.06 * random.uniform()), frequency, random);
      add_sound(samples, 0.08, 0, random);
    }
    transcripts += '\n';
    write_audio(folder / (id + ".wav"), samples);
  }
  replace_file(folder / "tunes.trans.txt", transcripts);
  return {{"audio", {folder, folder}}};
}

}  // namespace

Demo write_demo_tunes(const std::filesystem::path& folder, std::uint64_t seed) {
  return {.train = write_tunes(folder / "train", 200, Random({seed, 0})),
          .valid = write_tunes(folder / "valid", 20, Random({seed, 1})),
          .values = {{"trainer.batch_size", "8"},
                     {"trainer.max_steps", "400"},
                     {"trainer.valid_every", "100"},
                     {"optimizer.warmup_steps", "20"},
                     {"augment.frequency_masks", "0"},
                     {"augment.time_masks", "0"}}};
}

}  // namespace zoo::asr
