#pragma once

#include <functional>
#include <map>
#include <string>

#include "zoo/records.h"

namespace zoo {

using Fields = std::map<std::string, std::string, std::less<>>;

struct Request {
  std::string body;  ///< Empty if it was a form.
  Fields form;       ///< The parts of a multipart form, files included.
};

struct Response {
  std::string body;
  std::string content_type = "application/json";
  unsigned status = 200;
};

/// What a request asks of the model, in the terms of `zoo predict`.
struct Query {
  Fields inputs;   ///< The content of each, by the family's input names. With none at all, no model runs.
  Fields options;  ///< Settings by their keys, and others for Predictor::open_with.
  std::string extension = ".jsonl";
  /// Makes the answer from what the ResultWriter wrote.
  std::function<Response(const std::string& written)> respond;
  /// In place of those two: makes it from the results' records. With neither, what is written is streamed.
  std::function<Response(const records::Batch& results)> answer;
  std::map<std::string, std::shared_ptr<const records::Batch>> tables;  ///< Inputs that come as rows.
};

/// An address of `zoo serve` that a family adds, to speak another server's protocol.
struct Route {
  std::string method;  ///< "POST", or "GET", which is answered at once and must give no inputs.
  std::string path;
  /// An InputError becomes a 400 with its message.
  std::function<Query(const Request& request)> read;

  /// The rest is for /openapi.json.
  std::string summary;
  records::Schema request;  ///< It is a form if a field is of Bytes, and else JSON.
  records::Schema response;
};

}  // namespace zoo
