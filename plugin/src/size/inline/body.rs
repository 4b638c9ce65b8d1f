//! A summary of one function's instructions.

use super::uses::PointerUses;
use super::{asm, branches};
use crate::analysis::bytes;
use auspex_llvm::{Attribute, Function, Instruction, Opcode, Value, viability_refusal};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Body {
    pub viability_refusal: Option<&'static str>,
    pub defines_asm_symbols: bool,
    pub sees_its_frame: bool,
    pub handles_masks: bool,
    pub parameters: Vec<PointerUses>,
    pub stack_bytes: u64,
    pub bytes: i32,
    pub instructions: i32,
    pub blocks: i32,
    pub conditional_targets: i32,
    pub back_edges: i32,
    pub calls: i32,
    pub calls_to_defined: i32,
    pub calls_to_deletable: i32,
    pub indirect_calls: i32,
    pub tail_calls: i32,
    pub noreturn_calls: i32,
    pub throwing_calls: i32,
    pub invokes: i32,
    pub landing_pads: i32,
    pub memory_intrinsics: i32,
    pub loads: i32,
    pub stores: i32,
    pub phis: i32,
    pub global_operands: i32,
    pub float_values: i32,
    pub wide_values: i32,
    pub wide_constants: i32,
    pub unaligned_accesses: i32,
    pub multiplications: i32,
    pub other_intrinsics: i32,
    pub values_across_calls: i32,
    pub return_paths: i32,
    pub constant_returns: i32,
}

impl Body {
    pub fn of(function: Function) -> Body {
        let mut body = Body {
            viability_refusal: viability_refusal(function),
            parameters: function.parameters().map(PointerUses::of).collect(),
            ..Body::default()
        };
        let mut earlier_blocks = FxHashSet::default();
        // For each value not yet seen to outlive a call: how many calls came before it.
        let mut calls_before: FxHashMap<Value, i32> =
            function.parameters().map(|parameter| (parameter, 0)).collect();
        for block in function.blocks() {
            body.blocks += 1;
            earlier_blocks.insert(block);
            body.back_edges +=
                block.successors().filter(|target| earlier_blocks.contains(target)).count() as i32;
            for instruction in
                block.instructions().filter(|&instruction| !bytes::is_marker(instruction))
            {
                for operand in instruction.operands() {
                    if calls_before.get(&operand).is_some_and(|&calls| calls < body.calls) {
                        calls_before.remove(&operand);
                        body.values_across_calls += 1;
                    }
                }
                body.count(instruction);
                if !instruction.is_void() && instruction.opcode() != Opcode::LLVMAlloca {
                    calls_before.insert(*instruction, body.calls);
                }
            }
        }
        body
    }

    /// Accounts for one call replaced by `callee`, in the counts that are read of a caller.
    pub fn absorb(&mut self, callee: &Body) {
        self.stack_bytes = self.stack_bytes.saturating_add(callee.stack_bytes);
        self.bytes += callee.bytes - 5;
        self.instructions += callee.instructions - 2;
        self.blocks += callee.blocks - 1;
        self.conditional_targets += callee.conditional_targets;
        self.back_edges += callee.back_edges;
        self.calls += callee.calls - 1;
        self.calls_to_defined += callee.calls_to_defined - 1;
        self.landing_pads += callee.landing_pads;
        self.values_across_calls += callee.values_across_calls;
    }

    fn count(&mut self, instruction: Instruction) {
        self.instructions += 1;
        self.handles_masks |= branches::handles_mask(instruction);
        self.bytes += bytes::estimate(instruction);
        self.float_values += i32::from(instruction.is_float_or_vector());
        self.wide_values += i32::from(instruction.integer_bits() >= 64);
        self.wide_constants += bytes::wide_constants(instruction);
        self.unaligned_accesses += i32::from(instruction.is_unaligned_access());
        let globals = instruction.operands().filter(|operand| operand.is_global_address()).count();
        self.global_operands += globals as i32 - i32::from(instruction.callee().is_some());
        if instruction.condition().is_some() {
            self.conditional_targets += instruction.block().successors().len() as i32;
        }
        match instruction.opcode() {
            Opcode::LLVMAlloca => {
                self.stack_bytes = self.stack_bytes.saturating_add(instruction.alloca_bytes())
            }
            Opcode::LLVMLoad => self.loads += 1,
            Opcode::LLVMStore => self.stores += 1,
            Opcode::LLVMPHI => self.phis += 1,
            Opcode::LLVMMul
            | Opcode::LLVMUDiv
            | Opcode::LLVMSDiv
            | Opcode::LLVMURem
            | Opcode::LLVMSRem => self.multiplications += 1,
            Opcode::LLVMLandingPad => self.landing_pads += 1,
            Opcode::LLVMRet => self.count_return(instruction),
            _ if instruction.is_call() => self.count_call(instruction),
            _ => {}
        }
    }

    fn count_return(&mut self, exit: Instruction) {
        let Some(result) = exit.operands().next() else {
            self.return_paths += exit.block().predecessors().count().max(1) as i32;
            return;
        };
        let paths: Vec<Value> =
            match result.as_instruction().map(|source| (source, source.opcode())) {
                Some((phi, Opcode::LLVMPHI)) => phi.operands().collect(),
                Some((select, Opcode::LLVMSelect)) => select.operands().skip(1).collect(),
                _ => vec![result],
            };
        self.return_paths += paths.len() as i32;
        self.constant_returns += paths.iter().filter(|path| path.is_constant()).count() as i32;
    }

    fn count_call(&mut self, call: Instruction) {
        const FRAME_INTRINSICS: [&[u8]; 7] = [
            b"returnaddress",
            b"frameaddress",
            b"stackaddress",
            b"addressofreturnaddress",
            b"sponentry",
            b"eh.dwarf.cfa",
            b"eh.unwind.init",
        ];
        self.sees_its_frame |= call
            .intrinsic()
            .is_some_and(|name| FRAME_INTRINSICS.iter().any(|known| name.starts_with(known)));
        self.defines_asm_symbols |= asm::may_define_symbols(call);
        self.memory_intrinsics += i32::from(bytes::is_memory_intrinsic(call));
        if !bytes::is_real_call(call) {
            self.other_intrinsics += i32::from(!bytes::is_memory_intrinsic(call));
            return;
        }
        let callee_is = |test: fn(Function) -> bool| i32::from(call.callee().is_some_and(test));
        self.calls += 1;
        self.calls_to_defined += callee_is(|callee| callee.is_defined());
        self.calls_to_deletable += callee_is(|callee| callee.is_deletable());
        self.noreturn_calls += callee_is(|callee| callee.has(Attribute::NoReturn));
        self.indirect_calls += i32::from(call.callee().is_none());
        self.tail_calls += i32::from(bytes::is_last(call));
        self.throwing_calls += i32::from(call.may_throw());
        self.invokes += i32::from(call.opcode() == Opcode::LLVMInvoke);
    }
}
