//! Keeps the policies that change code away from targets that no test runs.

use super::remark;
use crate::analysis::functions::triple;
use auspex_llvm::Module;

pub fn is_tested(module: Module) -> bool {
    triple(module).is_some()
}

/// Whether the policy may go on. If not, a missed remark says why.
pub fn admit(module: Module, policy: &str) -> bool {
    let is_tested = is_tested(module);
    if let Some(first) = module.definitions().next().filter(|_| !is_tested) {
        remark(policy, first, false, &format!("left as stock: no test runs '{}'", module.triple()));
    }
    is_tested
}
