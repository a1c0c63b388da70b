#pragma once

#include <cstdint>
#include <string>

#include "plugins/nmt/documents/archive.h"

namespace zoo::nmt {

/// Adds comments to those that a Word file has.
class DocxComments {
 public:
  /// It refers to the archive. `main_part` is the entry that they comment on.
  DocxComments(Archive& archive, std::string main_part);

  /// Returns the runs, with what ties the comment to them.
  std::string add(const std::string& comment, const std::string& runs);
  void finish();

 private:
  void append_to(const std::string& part, const std::string& empty_part, const std::string& markup);

  Archive& _archive;
  std::string _main_part;
  std::int64_t _next_id = 0;
  std::string _comments;
};

}  // namespace zoo::nmt
