#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/io/workbook/xml.h"
#include "core/io/zip.h"
#include "zoo/error.h"
#include "zoo/inputs.h"
#include "zoo/text.h"

namespace zoo {

/// The most that a part of this workbook may unpack to. Real ones shrink 5 to 30 times.
std::uint64_t max_unpacked_bytes(const InputFile& file);

/// Runs `step`, and puts the file's name before the InputError that it may throw.
template <typename Step>
auto in_workbook(const InputFile& file, const Step& step) {
  try {
    return step();
  } catch (const InputError& error) {
    throw InputError(cat(file.name, " cannot be read as a workbook: ", error.what()));
  }
}

/// A whole number in an attribute or a cell, or `otherwise` if the text is empty.
std::uint32_t index_in(std::string_view text, std::uint32_t otherwise);

/// One XML file in a workbook's archive, parsed a piece at a time.
class WorkbookPart {
 public:
  WorkbookPart(const InputFile& file, const std::string& name, XmlHandlers handlers);

  /// Calls the handlers for the next piece. False if the part had already ended.
  bool advance();
  void read_to_end();

 private:
  InputFile _file;
  ZipFile _zip;
  XmlParser _parser;
  bool _has_ended = false;
};

}  // namespace zoo
