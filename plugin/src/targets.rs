//! Keeps the policies that change code away from targets that no test runs.

use crate::llvm::Module;
use auspex_policy::target;
use std::ffi::CStr;

pub fn is_tested(module: Module) -> bool {
    target::is_tested(&module.triple())
}

/// Whether the policy of this pass may go on. If not, a missed remark says why.
pub fn admit(module: Module, pass: &'static CStr) -> bool {
    let is_tested = is_tested(module);
    if let Some(first) = module.definitions().next().filter(|_| !is_tested) {
        let (policy, triple) = (pass.to_string_lossy().replace('-', " "), module.triple());
        first.remark(pass, false, &format!("{policy}: left as stock: no test runs '{triple}'"));
    }
    is_tested
}
