#pragma once

// LibreTranslate's routes are a family's. This is what its clients expect of the server around them.

#include <string>
#include <vector>

#include "tools/serve/downloads.h"
#include "tools/serve/served_model.h"

namespace zoo::serve::libre {

inline constexpr const char* languages_path = "/languages";

/// Whether it is such a client's request. nmt-wizard has a /translate too.
bool is_asked(const HttpRequest& request);

/// Whether its body may hold the token, as `api_key`, and is small enough to be read without one.
bool may_bring_key(const HttpRequest& request);

/// The first that translates between the request's languages. Throws an InputError if none does.
ServedModel& model_for(const HttpRequest& request, const std::vector<ServedModel*>& models);

/// The languages of all.
Response list_languages(const std::vector<ServedModel*>& models);

/// Makes an error a plain string, and a file the address of its download.
Reply reply_for(const HttpRequest& request, Reply reply, Downloads& downloads);

}  // namespace zoo::serve::libre
