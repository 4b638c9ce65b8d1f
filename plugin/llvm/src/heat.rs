//! What LLVM knows of how often blocks run, the marks that carry heat, and counters for a survey.

use super::{Block, Function, Host, Module};
use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMModuleRef, LLVMValueRef};
use std::path::Path;

unsafe extern "C" {
    fn auspex_block_frequencies(host: &Host, function: LLVMValueRef, out: *mut f32);
    fn auspex_profiled_calls(function: LLVMValueRef) -> f64;
    fn auspex_mean_profile_count(module: LLVMModuleRef) -> f64;
    fn auspex_drop_note(
        module: LLVMModuleRef,
        name: *const std::ffi::c_char,
        text: *const u8,
        length: usize,
    );
    fn auspex_drop_module_flag(module: LLVMModuleRef, name: *const u8, length: usize);
    fn auspex_edge_weight(from: LLVMBasicBlockRef, to: LLVMBasicBlockRef) -> f32;
    fn auspex_mark_block(block: LLVMBasicBlockRef, level: i32);
    fn auspex_block_mark(block: LLVMBasicBlockRef, level: &mut i32) -> bool;
    fn auspex_count_blocks(
        module: LLVMModuleRef,
        blocks: *const LLVMBasicBlockRef,
        count: usize,
        path: *const u8,
        length: usize,
    );
}

impl Host {
    /// Each block with its runs for one call: from a profile, or else LLVM's static estimate.
    pub fn frequencies<'ir>(&self, function: Function<'ir>) -> Vec<(Block<'ir>, f32)> {
        let mut frequencies = vec![0.0; function.blocks().count()];
        if function.is_defined() {
            unsafe { auspex_block_frequencies(self, function.raw(), frequencies.as_mut_ptr()) }
        }
        function.blocks().zip(frequencies).collect()
    }
}

impl<'ir> Module<'ir> {
    /// Over the counters of the whole program.
    pub fn mean_profile_count(self) -> Option<f64> {
        Some(unsafe { auspex_mean_profile_count(self.raw()) }).filter(|&mean| mean > 0.0)
    }

    pub fn drop_flag(self, name: &str) {
        unsafe { auspex_drop_module_flag(self.raw(), name.as_ptr(), name.len()) }
    }

    /// Takes `text` from the list of the tools that made the module.
    pub fn drop_maker(self, text: &str) {
        unsafe { auspex_drop_note(self.raw(), c"llvm.ident".as_ptr(), text.as_ptr(), text.len()) }
    }

    /// Makes the program count the runs of `blocks`, and append the counts to `file` as it exits.
    pub fn count_runs(self, blocks: &[Block<'ir>], file: &Path) {
        let blocks = Vec::from_iter(blocks.iter().map(|block| block.raw()));
        let path = file.as_os_str().as_encoded_bytes();
        let (start, length) = (path.as_ptr(), path.len());
        unsafe { auspex_count_blocks(self.raw(), blocks.as_ptr(), blocks.len(), start, length) }
    }
}

impl Function<'_> {
    /// `None` unless a profile matches it.
    pub fn profiled_calls(self) -> Option<f64> {
        Some(unsafe { auspex_profiled_calls(self.raw()) }).filter(|&calls| calls >= 0.0)
    }
}

impl Block<'_> {
    /// The share of the runs that go on to `next`, if a hint or a profile says.
    pub fn weight_towards(self, next: Self) -> Option<f32> {
        Some(unsafe { auspex_edge_weight(self.raw(), next.raw()) }).filter(|&share| share >= 0.0)
    }

    /// As metadata on each instruction, so that it outlives most passes.
    pub fn mark(self, level: i32) {
        unsafe { auspex_mark_block(self.raw(), level) }
    }

    pub fn marked(self) -> Option<i32> {
        let mut level = 0;
        unsafe { auspex_block_mark(self.raw(), &mut level) }.then_some(level)
    }
}
