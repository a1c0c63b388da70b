// Built once per fault. A library with a wrong stamp aborts if any of its code runs.

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>

#ifndef FAULT_NO_STAMP
#include "zoo/stamp.h"
#endif

#if defined(FAULT_THROWS) || defined(FAULT_REPEATS_NAME) || defined(FAULT_BAD_PRESET)
#include "zoo/plugin.h"

ZOO_PLUGIN("bad", "1", registrar) {
  registrar.add(zoo::Preset{"tabular.half_registered"});
#ifdef FAULT_THROWS
  throw std::runtime_error("no licence file");
#elif defined(FAULT_REPEATS_NAME)
  registrar.add(zoo::Preset{"tabular.half_registered"});
#else
  registrar.add(zoo::Preset{"tabular.misspelt", "", {{"model.n_dd", "4"}}});
#endif
}

#else

#ifdef FAULT_NEWER_SDK
ZOO_STAMP(.sdk_minor = 99);
#elif defined(FAULT_OTHER_SDK)
ZOO_STAMP(.sdk_major = 7);
#elif defined(FAULT_OTHER_TORCH)
ZOO_STAMP(.torch_version = "1.13.1");
#elif defined(FAULT_OTHER_ABI)
ZOO_STAMP(.abi = "libstdc++ pre-cxx11", .compiler = "GCC 4.8.5");
#elif !defined(FAULT_NO_STAMP)
ZOO_STAMP(.name = "bad");
#endif

extern "C" void defined_nowhere();

namespace {

[[gnu::constructor]] void on_load() {
#ifdef FAULT_UNDEFINED_SYMBOL
  if (getpid() == 0) defined_nowhere();
#elif defined(FAULT_THROWS_ON_LOAD)
  throw std::runtime_error("static trouble");
#elif defined(FAULT_CRASHES)
  (void)std::raise(SIGSEGV);
#elif defined(FAULT_EXITS)
  std::_Exit(0);
#elif defined(FAULT_HANGS)
  while (true) pause();
#elif !defined(FAULT_NO_ENTRY)
  std::abort();
#endif
}

}  // namespace

#endif
