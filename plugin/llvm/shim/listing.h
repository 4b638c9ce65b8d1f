#pragma once

#include <cstddef>

namespace llvm {
class MachineFunction;
class VirtRegMap;
} // namespace llvm

using AuspexSink = void (*)(void *, const char *, size_t);

// With a map, virtual registers are listed as the physical ones that they have been given.
extern "C" void auspex_code_list(const llvm::MachineFunction *, const llvm::VirtRegMap *, AuspexSink, void *);
