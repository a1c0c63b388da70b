#include "plugins/nmt/documents/settings.h"

#include <utility>

#include "plugins/common/settings.h"
#include "plugins/nmt/documents/formats.h"

namespace zoo::nmt {

void DocumentSettings::declare(const SettingBinder& bind) {
  const SettingBinder decode = bind.in(Scope::Inference);
  std::vector<std::string> formats = document_formats();
  formats.insert(formats.begin(), {"auto", "lines"});
  decode(format,
         Setting::choice("decode.document", std::move(formats),
                         "The format of the source; auto goes by its ending, and takes a pipe for lines."));
  bind(memories,
       Setting::path("decode.memory", "TMX or XLIFF files, whose exact matches are not translated again.")
           .list()
           .in(Scope::Files));
  decode(source_locale,
         common::text_or("auto", "decode.source_locale",
                         "What documents and memories call the source's language, as en; auto is "
                         "the model's, if it names one."));
  decode(target_locale,
         common::text_or("auto", "decode.target_locale", "The same for the target, as de-CH."));
}

void refuse_document_settings(const Settings& settings, Problems& problems) {
  const auto given = read_settings<DocumentSettings>(settings);
  const auto refuse = [&](const char* key) {
    problems.add(settings.locate(key) + ": has no effect here. It is for zoo predict and zoo serve.");
  };
  if (given.format != "auto") refuse("decode.document");
  if (!given.memories.empty()) refuse("decode.memory");
}

}  // namespace zoo::nmt
