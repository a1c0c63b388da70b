// A library of its own, so that LightGBM is loaded only to train trees.

#include <cstdint>
#include <stdexcept>

#include "plugins/tabular/trees/library.h"

// The part of LightGBM's C interface that is used. Its makers' wheel has the library without the header.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
const char* LGBM_GetLastError();
int LGBM_RegisterLogCallback(void (*)(const char*));
int LGBM_DatasetCreateFromMat(const void* values, int type, std::int32_t rows, std::int32_t columns,
                              int is_by_row, const char* parameters, void* reference, void** dataset);
int LGBM_DatasetSetField(void* dataset, const char* name, const void* values, int count, int type);
int LGBM_DatasetFree(void* dataset);
int LGBM_BoosterCreate(void* dataset, const char* parameters, void** booster);
int LGBM_BoosterUpdateOneIter(void* booster, int* is_finished);
int LGBM_BoosterSaveModelToString(void* booster, int first, int count, int importance, std::int64_t room,
                                  std::int64_t* length, char* text);
int LGBM_BoosterFree(void* booster);
}
// NOLINTEND(readability-identifier-naming)

namespace zoo::tabular {
namespace {

constexpr int float32 = 0;
constexpr int float64 = 1;

using Handle = std::unique_ptr<void, int (*)(void*)>;

void require_success(int status) {
  if (status != 0) throw std::runtime_error(std::string("LightGBM: ") + LGBM_GetLastError());
}

class LightGbmRows : public BinnedRows {
 public:
  LightGbmRows(std::span<const float> inputs, std::span<const float> labels, std::span<const float> weights,
               const std::string& parameters) {
    LGBM_RegisterLogCallback([](const char*) {});  // For this thread. Errors come back as statuses.
    const auto rows = static_cast<int>(labels.size());
    void* dataset = nullptr;
    require_success(LGBM_DatasetCreateFromMat(inputs.data(), float32, rows,
                                              static_cast<int>(inputs.size() / rows), 1, parameters.c_str(),
                                              nullptr, &dataset));
    _dataset.reset(dataset);
    require_success(LGBM_DatasetSetField(dataset, "label", labels.data(), rows, float32));
    if (!weights.empty()) {
      require_success(LGBM_DatasetSetField(dataset, "weight", weights.data(), rows, float32));
    }
  }

  std::string boost(std::span<const double> scores, const std::string& parameters, int rounds) override {
    require_success(LGBM_DatasetSetField(_dataset.get(), "init_score", scores.data(),
                                         static_cast<int>(scores.size()), float64));
    void* made = nullptr;
    require_success(LGBM_BoosterCreate(_dataset.get(), parameters.c_str(), &made));
    const Handle booster(made, LGBM_BoosterFree);
    // A round may find no split in its draw of rows and columns, and the next one may.
    for (int round = 0, is_finished = 0; round < rounds; ++round) {
      require_success(LGBM_BoosterUpdateOneIter(made, &is_finished));
    }
    std::string text;
    std::int64_t length = 0;
    do {
      _room = std::max(_room, 2 * length);
      text.resize(_room);
      require_success(LGBM_BoosterSaveModelToString(made, 0, -1, 0, _room, &length, text.data()));
    } while (length > _room);
    text.resize(length - 1);
    return text;
  }

 private:
  Handle _dataset{nullptr, LGBM_DatasetFree};
  std::int64_t _room = 1 << 17;
};

std::unique_ptr<BinnedRows> bin_with_lightgbm(std::span<const float> inputs, std::span<const float> labels,
                                              std::span<const float> weights, const std::string& parameters) {
  return std::make_unique<LightGbmRows>(inputs, labels, weights, parameters);
}

}  // namespace

extern "C" const BoostingLibrary zoo_lightgbm{bin_with_lightgbm};

}  // namespace zoo::tabular
