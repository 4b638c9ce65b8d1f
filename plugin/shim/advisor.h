#pragma once

#include "llvm/IR/PassManager.h"

void registerAuspexAdvisor(llvm::ModuleAnalysisManager &);

struct AuspexInlinePass : llvm::PassInfoMixin<AuspexInlinePass> {
  std::string Parameters;

  llvm::PreservedAnalyses run(llvm::Module &, llvm::ModuleAnalysisManager &);
};
