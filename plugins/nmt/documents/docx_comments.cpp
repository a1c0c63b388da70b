#include "plugins/nmt/documents/docx_comments.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "plugins/nmt/documents/xml_editor.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

const std::string comments_part = "word/comments.xml";
const std::string word_namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
const std::string types_namespace = "http://schemas.openxmlformats.org/package/2006/content-types";
const std::string relationships_namespace = "http://schemas.openxmlformats.org/package/2006/relationships";

}  // namespace

DocxComments::DocxComments(Archive& archive, std::string main_part)
    : _archive(archive), _main_part(std::move(main_part)) {
  const ArchiveEntry* old = find_entry(archive, comments_part);
  if (old == nullptr) return;
  const XmlFile xml(old->bytes, comments_part);
  for (const XmlNode* comment : xml.root().children_named("comment")) {
    const std::string id((*comment)[cat(comment->prefix(), "id")]);
    _next_id =
        std::max<std::int64_t>(_next_id, std::min(std::strtol(id.c_str(), nullptr, 10), long{INT32_MAX}) + 1);
  }
}

std::string DocxComments::add(const std::string& comment, const std::string& runs) {
  const XmlAttributes id{{"xmlns:w", word_namespace}, {"w:id", std::to_string(_next_id++)}};
  _comments += xml_element("w:comment", {id[0], id[1], {"w:author", "zoo"}},
                           "<w:p><w:r><w:t>" + escape_xml(comment) + "</w:t></w:r></w:p>");
  return xml_element("w:commentRangeStart", id, "") + runs + xml_element("w:commentRangeEnd", id, "") +
         xml_element("w:r", {id[0]}, xml_element("w:commentReference", {id[1]}, ""));
}

void DocxComments::finish() {
  if (_comments.empty()) return;
  if (find_entry(_archive, comments_part) == nullptr) {
    const std::string type = "application/vnd.openxmlformats-officedocument.wordprocessingml.comments+xml";
    append_to("[Content_Types].xml", xml_element("Types", {{"xmlns", types_namespace}}, ""),
              xml_element("Override", {{"PartName", '/' + comments_part}, {"ContentType", type}}, ""));
    const std::string role = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/comments";
    append_to(
        cat("word/_rels", _main_part.substr(_main_part.find('/')), ".rels"),
        xml_element("Relationships", {{"xmlns", relationships_namespace}}, ""),
        xml_element("Relationship", {{"Id", "zooComments"}, {"Type", role}, {"Target", "comments.xml"}}, ""));
  }
  append_to(comments_part, xml_element("w:comments", {{"xmlns:w", word_namespace}}, ""), _comments);
}

void DocxComments::append_to(const std::string& part, const std::string& empty_part,
                             const std::string& markup) {
  ArchiveEntry* entry = find_entry(_archive, part);
  if (entry == nullptr) entry = &_archive.emplace_back(ArchiveEntry{part, empty_part});
  const XmlFile xml(entry->bytes, part);
  XmlEditor editor(xml);
  editor.append(xml.root(), markup);
  entry->bytes = editor.result();
}

}  // namespace zoo::nmt
