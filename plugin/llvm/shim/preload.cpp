// Gives the plugin to a linker that has no option to load one.

#include "llvm/LTO/Config.h"

extern "C" void auspex_add_to_link(llvm::lto::Config *Config, const char *Path, size_t Length) {
  Config->PassPlugins.emplace_back(Path, Length);
}
