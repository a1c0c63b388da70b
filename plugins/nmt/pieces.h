#pragma once

// An item is one segment, so that a line which holds a whole book is batched as any other text, and so is a
// document, each of whose units is a line.

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "plugins/nmt/documents/bare_unit.h"
#include "plugins/nmt/memory.h"
#include "plugins/nmt/segments.h"
#include "plugins/nmt/translation.h"
#include "zoo/log.h"
#include "zoo/predictor.h"

namespace zoo::nmt {

struct SourceLine {
  std::string text;
  std::string place;
  std::optional<BareUnit> unit;  ///< That of a document, whose tagged line it is.
};

/// An item, and with its segment translated also a result.
struct Piece {
  std::shared_ptr<const SourceLine> line;
  std::variant<Segment, Translation> content;
  bool is_attached = false;
  bool ends_line = false;
  bool is_remembered = false;
  bool needs_review = true;
};

/// The item and the result before a document's pieces.
struct DocumentStart {
  std::string name;
  std::shared_ptr<const Document> document;  ///< Null if it cannot be read.
  std::string error;
};

/// Cuts a line into pieces. What the memory has, of the line or of a sentence, is translated already.
class LineCutter {
 public:
  /// It refers to both.
  LineCutter(const Segmenter& segmenter, const TranslationMemory& memory, bool is_upload)
      : _segmenter(segmenter), _memory(memory), _is_upload(is_upload) {}

  bool has_more() const { return !_pieces.empty() || !_sentences.empty(); }
  void begin(SourceLine line);
  Item next();

 private:
  bool recall(std::string_view text, bool is_attached);

  const Segmenter& _segmenter;
  const TranslationMemory& _memory;
  bool _is_upload;
  std::shared_ptr<const SourceLine> _line;
  std::deque<Segment> _sentences;  // What is left of the line.
  std::deque<Piece> _pieces;       // The same of a sentence.
};

std::unique_ptr<ItemReader> read_source_lines(const InputFile& file, LineCutter cutter);

struct TranslatedLine {
  Translation translation;
  bool is_remembered = true;  ///< All of it.
  bool needs_review = false;
};

/// Joins the pieces of each line for a derived writer, and reports their flags.
class LineJoiner : public ResultWriter {
 public:
  void write(const std::any& result) final;
  void finish() override;
  std::string describe(std::int64_t items) const final;

 private:
  virtual void begin(const std::shared_ptr<const Document>& /*document*/) {}
  virtual void add(const SourceLine& source, const TranslatedLine& line) = 0;

  TranslatedLine _line;
  std::int64_t _lines = 0;
  std::int64_t _remembered = 0;
  std::int64_t _documents = 0;
  std::vector<std::string> _errors;
  std::array<Tally, flag_specs.size()> _flagged;
};

}  // namespace zoo::nmt
