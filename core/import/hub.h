#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace zoo {

inline bool is_on_hub(std::string_view model) {
  return model.starts_with("hf:");
}

/// One commit of a model on Hugging Face's hub, kept in the cache that Hugging Face's own tools use. What is
/// there already is used without asking the hub, so a model never changes under its user.
class HubModel {
 public:
  /// hf:OWNER/NAME, or hf:OWNER/NAME@REVISION. Every failure, here and below, says what to do.
  explicit HubModel(const std::string& spelling);

  /// hf:OWNER/NAME@COMMIT
  std::string pinned_name() const { return "hf:" + _repository + '@' + _commit; }

  /// Downloads the file if need be. Nothing if the model has none of that name.
  std::optional<std::filesystem::path> find(const std::string& name) const;
  bool is_cached(const std::string& name) const;

 private:
  std::string address_of(const std::string& revision, const std::string& name) const;

  std::string _repository;
  std::filesystem::path _folder;
  std::string _commit;
};

}  // namespace zoo
