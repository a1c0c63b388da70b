#pragma once

#include "tools/api/models.h"
#include "tools/api/train.h"
#include "tools/zoo/arguments.h"

namespace zoo::cli {

/// The first plain word is the model and the others are inputs. The flags come after the `--config` files.
api::ModelRequest model_request(const Arguments& arguments);

api::TrainRequest train_request(const Arguments& arguments);

/// For `eval`, `predict` and `explain`.
std::shared_ptr<const Model> load_named_model(const Arguments& arguments, api::Runtime& runtime, Use use);

}  // namespace zoo::cli
