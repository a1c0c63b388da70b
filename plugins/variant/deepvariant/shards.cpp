#include "plugins/variant/deepvariant/shards.h"

#include <glob.h>
#include <deque>
#include <iomanip>
#include <regex>
#include <utility>

#include "plugins/variant/settings.h"
#include "zoo/atomic_file.h"
#include "zoo/line_reader.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/outputs.h"

namespace zoo::variant {
namespace {

namespace fs = std::filesystem;

const std::string info_ending = ".example_info.json";
constexpr std::size_t max_written_shards = 512;

/// NAME@3 and NAME@3.gz stand for NAME-00000-of-00003 and so on. Empty for any other name.
std::vector<fs::path> numbered_shards(const fs::path& pattern) {
  std::smatch parts;
  const std::string name = pattern.filename();
  if (name.size() > 255 || !std::regex_match(name, parts, std::regex(R"((.*)@([1-9]\d{0,4})(\..*)?)"))) {
    return {};
  }
  std::vector<fs::path> files;
  for (int i = 0, count = std::stoi(parts[2]); i < count; ++i) {
    files.push_back(pattern.parent_path() / cat(parts[1], '-', std::setfill('0'), std::setw(5), i, "-of-",
                                                std::setw(5), count, parts[3]));
  }
  return files;
}

std::vector<fs::path> expand(const fs::path& pattern) {
  if (fs::exists(pattern)) return {pattern};
  std::vector<fs::path> files = numbered_shards(pattern);
  if (glob_t found{}; files.empty() && glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    files.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    std::erase_if(files, [](const fs::path& file) {
      return file.extension() == ".json" || file.extension() == ".pbtxt";
    });
  }
  if (files.empty()) throw InputError(cat("no file is named or matches ", quote(pattern.native()), '.'));
  std::smatch parts;
  const std::string first = files[0].filename();
  if (std::regex_search(first, parts, std::regex(R"(-\d{5}-of-(\d{5}))")) &&
      files.size() < std::stoul(parts[1])) {
    throw InputError(cat(pattern.native(), " matches ", files.size(), " of ", std::stoul(parts[1]),
                         " shards, so some are missing."));
  }
  for (const fs::path& file : files) {
    if (!fs::exists(file)) throw InputError(cat("the shard ", file.native(), " does not exist."));
  }
  return files;
}

std::string whole_text(const fs::path& file) {
  std::string text;
  LineReader lines({file, file});
  for (auto line = lines.next(); line && text.size() < LineReader::max_line_bytes; line = lines.next()) {
    text += *line;
  }
  return text;
}

[[noreturn]] void refuse_format(const std::string& place, const std::string& found,
                                const ImageFormat& wanted) {
  throw InputError(
      cat(place, " has images of ", found, ", and the model's are ", wanted.describe(),
          ". Make the examples again for this model, with zoo export, or train a new one on them."));
}

}  // namespace

Shards::Shards(const InputFile& input) : name(input.name) {
  if (input.path.extension() != ".pbtxt") {
    files = expand(input.path);
    return;
  }
  LineReader lines(input);
  while (const auto line = lines.next()) {
    const std::string text(trim(line->substr(0, 4096)));
    std::smatch parts;
    if (text.empty() || text.starts_with('#')) continue;
    if (!std::regex_match(
            text, parts,
            std::regex(
                R"re((name|tfrecord_path)\s*:\s*["'](.*)["']\s*(#.*)?|num_examples\s*:\s*(\d{1,15})\s*(#.*)?)re"))) {
      throw InputError(cat(name, ':', lines.line_number(),
                           ": expected name, tfrecord_path or num_examples with its value; found ",
                           quote(text), '.'));
    }
    if (parts[4].matched) stated_count = std::stoll(parts[4]);
    for (const std::string& pattern :
         parts[1] == "tfrecord_path" ? split(parts.str(2), ',') : std::vector<std::string>()) {
      std::ranges::copy(expand(input.path.parent_path() / trim(pattern)), std::back_inserter(files));
    }
  }
  if (files.empty()) throw InputError(name + " has no tfrecord_path.");
}

std::optional<ImageFormat> Shards::format() const {
  std::optional<ImageFormat> stated;
  for (const fs::path& file : files) {
    const std::string info = file.native() + info_ending;
    if (!fs::exists(info)) continue;
    const ImageFormat own = ImageFormat::from_json(whole_text(info), info);
    if (stated && own != *stated) {
      throw InputError(cat(info, " describes images of ", own.describe(), ", and the shards before it of ",
                           stated->describe(), ". Give examples that were made alike."));
    }
    stated = own;
  }
  if (stated) return stated;
  for (const fs::path& file : files) {
    TfRecordReader reader({file, file});
    const std::optional<std::string> bytes = reader.next();
    if (!bytes) continue;
    const Record record = parse_record(*bytes, reader.locate());
    const auto [height, width, depth] = record.shape;
    if (depth == 0) return std::nullopt;
    using enum Channel;
    ImageFormat format{
        height,
        width,
        {Base, BaseQuality, MappingQuality, Strand, SupportsVariant, DiffersFromReference, InsertSize}};
    // Of DeepVariant's usual seventh channels, only the insert size is lit in the reference's rows.
    if (depth != 6 && (depth != 7 || record.image[6] != '\xFE')) {
      throw InputError(cat(file.native(), info_ending, " is missing, so its ", depth,
                           " channels are unknown. Copy it from where the examples were made."));
    }
    format.channels.resize(depth);
    warn(file.native(), info_ending, " is missing, so its images are taken to be ", format.describe(), '.');
    return format;
  }
  return std::nullopt;
}

ShardReader::ShardReader(Shards shards, ImageFormat format)
    : _shards(std::move(shards)), _format(std::move(format)), _account(_shards.name, "examples") {
  if (const auto own = _shards.format(); own && *own != _format) {
    refuse_format(_shards.name, own->describe(), _format);
  }
}

std::optional<Record> ShardReader::next() {
  std::optional<std::string> bytes;
  while (!_reader || !(bytes = _reader->next())) {
    if (_next_file == _shards.files.size()) {
      const std::int64_t stated = _shards.stated_count.value_or(_count);
      const std::string finding =
          cat(_shards.name, " gives num_examples ", stated, ", but its files hold ", _count);
      if (_count < stated) {
        throw InputError(finding + ". Find those that are missing, or correct the number.");
      }
      if (_count > stated) warn(finding, ". All of those are used.");
      return std::nullopt;
    }
    const fs::path& file = _shards.files[_next_file++];
    _reader = std::make_unique<TfRecordReader>(InputFile{file, file});
  }
  ++_count;
  _account.use();
  Record record = parse_record(*bytes, locate());
  if (record.probabilities) return record;
  const auto [height, width, depth] = record.shape;
  if (height != _format.height || width != _format.width || depth != std::ssize(_format.channels)) {
    refuse_format(locate(), cat(height, " x ", width, " x ", depth), _format);
  }
  record.example.pileup = from_full_image(std::exchange(record.image, {}), _format);
  return record;
}

void export_shards(const Settings& settings, const Inputs& inputs, const fs::path& output) {
  const ImageFormat format = ImageFormat::from_settings(settings);
  std::vector<fs::path> files = numbered_shards(output);
  const std::string name = output.filename();
  const std::string pattern = files.empty()
                                  ? name
                                  : std::regex_replace(files[0].filename().native(), std::regex("-00000-of-"),
                                                       "-????"
                                                       "?-of-");
  if (files.empty()) files = {output};
  if (name.find(".tfrecord") == std::string::npos || files.size() > max_written_shards) {
    throw InputError(cat("-o: expected a name such as train.tfrecord.gz, or train.tfrecord.gz@8 for up to ",
                         max_written_shards, " shards."));
  }
  const std::string stem = name.substr(0, std::min(name.find(".tfrecord"), name.find('@')));
  const fs::path config = output.parent_path() / (stem + ".dataset_config.pbtxt");
  declare_output(config);
  std::deque<AtomicFile> shards;
  for (const fs::path& file : files) {
    declare_output(file);
    declare_output(file.native() + info_ending);
    require_memory(0);  // Each has a buffer.
    shards.emplace_back(file, /*is_compressed=*/name.find(".gz") != std::string::npos);
  }

  std::int64_t count = 0;
  bool is_labelled = true;
  for (const Corpus& corpus : inputs.empty() ? Inputs(1) : inputs) {
    if (examples_of(corpus, false)) {
      throw InputError("zoo export makes examples from reads, and these are examples already.");
    }
    const Sample sample(corpus, settings);
    sample.require_all_contigs();
    is_labelled = is_labelled && sample.truth() != nullptr;
    // The preset's shares are for its own training. An export has them only if asked.
    const bool downsamples = settings.entry("data.depth_shares").origin.is_users();
    const std::vector<double> shares =
        downsamples ? read_settings<ModelSettings>(settings).depth_shares : std::vector{1.0};
    for_each_example(sample, format, shares, [&](const Example& example) {
      shards[count++ % shards.size()].stream()
          << frame_tfrecord(serialize_example(example, format, sample.name()));
    }).require(corpus);
  }
  for (AtomicFile& shard : shards) shard.commit();
  for (const fs::path& file : files) replace_file(file.native() + info_ending, format.to_json());
  if (is_labelled) {
    replace_file(config,
                 cat("name: \"", stem, "\"\ntfrecord_path: \"", pattern, "\"\nnum_examples: ", count, '\n'));
  }
  inform("Wrote ", count_of(count, "example"), " to ", count_of(std::ssize(files), "file"),
         is_labelled ? ", listed in " + config.native() : "");
}

}  // namespace zoo::variant
