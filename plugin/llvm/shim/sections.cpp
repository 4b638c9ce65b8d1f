// What the host was told about where code goes, which IR does not say.

#include "host.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/CGPassBuilderOption.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

extern "C" {
// Without a back end, a later one may have them.
bool auspex_host_has_function_sections(const AuspexHost *Host) {
  TargetMachine *Machine = auspex_host_machine(Host);
  return !Machine || Machine->getFunctionSections() || Machine->getBBSectionsType() != BasicBlockSection::None;
}

// Clang hands -mno-outline to its back end and to the linker as this option.
bool auspex_host_forbids_outlining() {
  cl::Option *Found = cl::getRegisteredOptions().lookup("enable-machine-outliner");
  return static_cast<cl::opt<RunOutliner> *>(Found)->getValue() == RunOutliner::NeverOutline;
}
}
