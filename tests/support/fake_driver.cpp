// A libcuda.so.1 that reports what FAKE_GPU says: "CUDA_VERSION COUNT MAJOR MINOR".

#include <cstdlib>
#include <cstring>
#include <sstream>

namespace {

int fact(int position) {
  std::istringstream words(std::getenv("FAKE_GPU"));
  int value = 0;
  while (position-- >= 0) words >> value;
  return value;
}

int answer(int* place, int value) {
  *place = value;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int cuInit(unsigned /*flags*/) {
  return fact(1) == 0 ? 100 : 0;
}
extern "C" int cuDriverGetVersion(int* version) {
  return answer(version, fact(0));
}
extern "C" int cuDeviceGetCount(int* count) {
  return answer(count, fact(1));
}
extern "C" int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  return answer(value, fact(attribute == 75 ? 2 : 3));
}
extern "C" int cuDeviceGetName(char* name, int length, int /*device*/) {
  std::strncpy(name, "Fake card", length);
  return 0;
}
// NOLINTEND(readability-identifier-naming)
