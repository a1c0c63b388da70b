#pragma once

#include "zoo/preparer.h"

namespace zoo::nmt {

/// `zoo prepare` for parallel text.
class CorpusCleaner : public Preparer {
 public:
  std::vector<Setting> preparation_settings() const override;
  std::function<void()> survey(const Preparation& preparation) const override;
};

}  // namespace zoo::nmt
