#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "core/io/workbook/part.h"
#include "core/io/workbook/workbook.h"
#include "zoo/spool.h"

namespace zoo {

/// Gathers a cell's or a shared string's text from its XML: the runs of a formatted one, without the
/// phonetic guides of Japanese.
class CellText {
 public:
  void open(std::string_view element);
  void add(std::string_view piece);
  void close(std::string_view element);

  /// All since the last call, with escapes such as _x000D_ undone.
  std::string take();

 private:
  std::string _text;
  bool _is_in_text = false;
  bool _is_in_guide = false;
};

/// The texts that a workbook's cells refer to by number. They mostly stand in the order of their first use,
/// so they are read only as far as they are needed. Memory holds 8 bytes for each.
class SharedStrings {
 public:
  explicit SharedStrings(const Workbook& workbook);

  std::string at(std::size_t index);
  /// Only their end shows whether they were damaged.
  void verify();

 private:
  bool advance();

  const Workbook& _workbook;
  CellText _text;
  std::string _unspooled;
  Spool _spool;
  std::deque<std::uint64_t> _offsets{0};
  std::unique_ptr<WorkbookPart> _part;
};

}  // namespace zoo
