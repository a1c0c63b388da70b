#include "plugins/nmt/writers.h"

#include <iomanip>
#include <utility>

#include "plugins/nmt/documents/formats.h"
#include "plugins/nmt/documents/tmx.h"
#include "plugins/nmt/pieces.h"
#include "zoo/sources_format.h"

namespace zoo::nmt {
namespace {

const FlagSpec& spec_of(Flag flag) {
  return flag_specs[static_cast<std::size_t>(flag)];
}

class RowWriter : public LineJoiner {
 public:
  RowWriter(records::Sink& sink, bool has_quality) : _sink(sink), _has_quality(has_quality) {}

 private:
  void add(const SourceLine& /*source*/, const TranslatedLine& line) override {
    const Translation& translation = line.translation;
    records::Row n_best;
    for (const Translation::Candidate& candidate : translation.candidates) {
      n_best.emplace_back(records::Row{candidate.text, candidate.score});
    }
    records::Row flags;
    for (const Flag flag : translation.flags) flags.emplace_back(spec_of(flag).name);
    const Translation::Candidate& best = translation.candidates[0];
    records::Row row{best.text, best.score, best.tokens, n_best, flags};
    if (_has_quality) row.emplace_back(translation.quality);
    _sink.add(row);
  }

  records::Sink& _sink;
  bool _has_quality;
};

class LineWriter : public LineJoiner {
 public:
  LineWriter(std::ostream& out, bool writes_scores) : _out(out), _writes_scores(writes_scores) {}

 private:
  void add(const SourceLine& /*source*/, const TranslatedLine& line) override {
    std::vector<std::string> fields;
    fields.reserve(line.translation.candidates.size());
    for (const Translation::Candidate& one : line.translation.candidates) {
      fields.push_back(_writes_scores ? cat(std::fixed, std::setprecision(6), one.score, " ||| ", one.text)
                                      : one.text);
    }
    _out << join(fields, "\t") << '\n';
  }

  std::ostream& _out;
  bool _writes_scores;
};

class MemoryWriter : public LineJoiner {
 public:
  MemoryWriter(std::ostream& out, LanguagePair languages) : _tmx(out, std::move(languages)) {}

  bool needs_all() const override { return true; }

  void finish() override {
    _tmx.finish();
    LineJoiner::finish();
  }

 private:
  void add(const SourceLine& source, const TranslatedLine& line) override {
    const std::string& text = line.translation.candidates[0].text;
    if (text.empty()) return;
    const BareUnit unit = source.unit.value_or(BareUnit(RichText{{Inline::Kind::Text, source.text}}));
    _tmx.add({.source = unit.text(), .target = unit.read(text).text, .needs_review = line.needs_review});
  }

  TmxWriter _tmx;
};

std::vector<std::string> doubts_about(const Translation& translation) {
  std::vector<std::string> doubts;
  for (const Flag flag : translation.flags) {
    if (flag != Flag::InParts) doubts.emplace_back(spec_of(flag).what);
    if (flag == Flag::Poor && translation.quality) {
      doubts.back() += cat(" (", std::fixed, std::setprecision(2), *translation.quality, ')');
    }
  }
  return doubts;
}

class DocumentWriter : public LineJoiner {
 public:
  DocumentWriter(std::ostream& out, std::string language, bool is_one_of_many)
      : _out(out), _language(std::move(language)), _is_one_of_many(is_one_of_many) {}

  bool needs_all() const override { return !_is_one_of_many; }

  void finish() override {
    _mended.report("markup", misplaced_markup, "text");
    LineJoiner::finish();
  }

 private:
  static constexpr const char* misplaced_markup = "the markup may be around the wrong words";

  void begin(const std::shared_ptr<const Document>& document) override {
    _document = document;
    write_if_whole();
  }

  void add(const SourceLine& source, const TranslatedLine& line) override {
    const std::string& text = line.translation.candidates[0].text;
    TranslatedUnit unit{.is_remembered = !line.needs_review, .doubts = doubts_about(line.translation)};
    if (text == source.text) {
      unit.text = _document->units()[_units.size()].source;  // With its white space.
    } else if (source.unit && !text.empty()) {
      const BareUnit::Reading reading = source.unit->read(text);
      unit.text = source.unit->dressed(reading.text);
      if (reading.is_mended) {
        unit.doubts.emplace_back(misplaced_markup);
        _mended.add([&] { return source.place; });
      }
    }
    _units.push_back(std::move(unit));
    write_if_whole();
  }

  void write_if_whole() {
    if (_units.size() < _document->units().size()) return;
    std::exchange(_document, nullptr)->write(std::exchange(_units, {}), _language, _out);
  }

  std::ostream& _out;
  std::string _language;
  bool _is_one_of_many;
  std::shared_ptr<const Document> _document;
  std::vector<TranslatedUnit> _units;
  Tally _mended;
};

}  // namespace

std::vector<std::string> output_formats() {
  std::vector<std::string> formats = document_endings();
  formats.insert(formats.begin(), {std::string(sources_format), ".tsv", ".tmx"});
  return formats;
}

std::unique_ptr<ResultWriter> make_row_writer(records::Sink& sink, bool has_quality) {
  return std::make_unique<RowWriter>(sink, has_quality);
}

std::unique_ptr<ResultWriter> make_line_writer(std::ostream& out, bool writes_scores) {
  return std::make_unique<LineWriter>(out, writes_scores);
}

std::unique_ptr<ResultWriter> make_memory_writer(std::ostream& out, LanguagePair languages) {
  return std::make_unique<MemoryWriter>(out, std::move(languages));
}

std::unique_ptr<ResultWriter> make_document_writer(std::ostream& out, std::string language,
                                                   bool is_one_of_many) {
  return std::make_unique<DocumentWriter>(out, std::move(language), is_one_of_many);
}

}  // namespace zoo::nmt
