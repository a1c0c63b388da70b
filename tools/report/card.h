#pragma once

#include <string>

#include "registry/listing.h"
#include "tools/api/describe.h"

namespace zoo::report {

/// A saved model's README.md for Hugging Face's hub. It is meant to be published, so of all that its user
/// wrote it holds only the names of columns and labels.
std::string write_card(const std::string& name, const api::Description& model, const Listing& listing);

}  // namespace zoo::report
