#pragma once

#include "models/quality/expert.h"
#include "plugins/qe/lexicon.h"
#include "plugins/qe/settings.h"
#include "zoo/task.h"

namespace zoo::qe {

std::unique_ptr<Task> make_expert_task(const Context& context, const Assets& assets);
std::unique_ptr<Task> make_estimator_task(const Context& context, const Assets& assets);

/// Registers one in `root`, under the name that both tasks give it.
std::shared_ptr<quality::Expert> add_expert(torch::nn::Module& root, const ExpertSettings& settings,
                                            const Lexicon& lexicon);

}  // namespace zoo::qe
