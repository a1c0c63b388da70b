#include "core/settings/yaml.h"

#include <yaml-cpp/eventhandler.h>

#include <sstream>
#include <utility>

namespace zoo {
namespace {

// NOLINTBEGIN(readability-named-parameter)
class ProgressWatcher : public YAML::EventHandler {
 public:
  using Mark = YAML::Mark;
  using Anchor = YAML::anchor_t;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(const Mark& mark) override {
    if (std::exchange(_position, mark.pos) == mark.pos) {
      throw YAML::ParserException(mark, "a stray comma or the like");
    }
  }

  void OnDocumentEnd() override {}
  void OnNull(const Mark&, Anchor) override {}
  void OnAlias(const Mark&, Anchor) override {}
  void OnScalar(const Mark&, const std::string&, Anchor, const std::string&) override {}
  void OnSequenceStart(const Mark&, const std::string&, Anchor, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const Mark&, const std::string&, Anchor, Style) override {}
  void OnMapEnd() override {}

 private:
  int _position = -1;
};
// NOLINTEND(readability-named-parameter)

}  // namespace

std::vector<YAML::Node> load_yaml(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (ProgressWatcher watcher; parser.HandleNextDocument(watcher);) {
  }
  return YAML::LoadAll(text);
}

}  // namespace zoo
