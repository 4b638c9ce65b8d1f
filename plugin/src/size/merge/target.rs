//! What merging needs to know of a target: what may be passed or called, and rough sizes.

use crate::analysis::functions::triple;
use auspex_llvm::{Attribute, Function, Instruction, Module, Opcode, Value};
use auspex_policy::target::{self, Architecture, Triple};

/// Typical sizes in bytes, once linked. The model learns how far to trust them.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub call: i32,
    pub copy: i32,
    pub operation: i32,
    pub access: i32,
    pub small_number: i32,
    pub number: i32,
    pub address: i32,
    /// Saving and restoring what a call clobbers, and returning.
    pub frame: i32,
    /// Keeping one value across a call.
    pub saved_register: i32,
    pub unwind_entry: i32,
}

#[derive(Clone, Copy)]
pub struct Target {
    pub architecture: Architecture,
    pub sizes: Sizes,
    pub pointer_bytes: u32,
    pub argument_registers: u32,
    /// There is no operating system to speak of, and a linker script says where code goes.
    pub is_bare: bool,
    /// Stock outlines at `-Oz`.
    pub stock_outlines: bool,
    /// Indirect calls are checked, or their targets must be marked.
    pub guards_indirect_calls: bool,
}

impl Target {
    /// `None` for a target that no test runs.
    pub fn of(module: Module) -> Option<Target> {
        use Architecture::*;
        let triple @ Triple { architecture, arm, is_bare, .. } = triple(module)?;
        let (argument_registers, sizes) = match architecture {
            X86_64 => (6, [5, 3, 3, 4, 3, 5, 7, 3, 4, 28]),
            AArch64 => (8, [4, 4, 4, 4, 4, 4, 8, 12, 6, 28]),
            RiscV => (6, [4, 2, 3, 3, 2, 4, 8, 10, 6, 28]),
            Wasm => (64, [6, 2, 3, 5, 2, 3, 6, 4, 0, 0]),
            Arm if arm == Some(target::Arm::V7A) => (4, [4, 4, 4, 4, 4, 4, 8, 8, 4, 8]),
            Arm => (4, [4, 2, 3, 3, 2, 4, 6, 4, 2, 8]),
        };
        let [call, copy, operation, access, small_number, number, address, frame, saved, unwind] =
            sizes;
        let guards = [
            "kcfi",
            "cf-protection-branch",
            "branch-target-enforcement",
            "CFI Canonical Jump Tables",
            "Cross-DSO CFI",
        ];
        Some(Target {
            architecture,
            sizes: Sizes {
                call,
                copy,
                operation,
                access,
                small_number,
                number,
                address,
                frame,
                saved_register: saved,
                unwind_entry: unwind,
            },
            pointer_bytes: module.pointer_bytes(),
            argument_registers,
            is_bare,
            stock_outlines: triple.stock_outlines(),
            guards_indirect_calls: guards.iter().any(|flag| module.has_flag(flag)),
        })
    }

    pub fn is_x86(&self) -> bool {
        self.architecture == Architecture::X86_64
    }

    pub fn has_aliases(&self) -> bool {
        self.architecture != Architecture::Wasm
    }

    /// Whether `host` may gain an indirect call, without a weaker defence or a new need: a
    /// retpoline's thunk, or WebAssembly's table.
    pub fn may_call_indirectly(&self, host: Function) -> bool {
        const FEATURES: [&str; 4] = ["+retpoline", "+lvi", "+seses", "+harden-sls"];
        const ATTRIBUTES: [&str; 2] = ["speculative_load_hardening", "branch-target-enforcement"];
        self.architecture != Architecture::Wasm
            && !self.guards_indirect_calls
            && !FEATURES.iter().any(|feature| host.has_target_feature(feature))
            && !ATTRIBUTES.iter().any(|name| host.has_attribute_named(name))
    }

    /// Whether code generation outlines at `-Oz` by default, and so takes some of the same gain.
    pub fn has_machine_outliner(&self) -> bool {
        matches!(self.architecture, Architecture::AArch64 | Architecture::Arm | Architecture::RiscV)
    }

    /// The most parameters that an outlined function may have.
    pub fn outlined_parameters(&self) -> usize {
        self.argument_registers.clamp(4, 6) as usize
    }

    /// Whether a value can become an argument or a result of a function built like `host`.
    pub fn can_pass(&self, value: Value, host: Function) -> bool {
        let of = value.type_of();
        if !of.is_float_or_double() {
            return of.is_plain_pointer() || matches!(value.integer_bits(), 1 | 8 | 16 | 32 | 64);
        }
        // Without these registers, code may compute with floats but not pass them.
        let lacks = |feature| host.lists_target_feature(feature);
        match self.architecture {
            _ if host.has_attribute_named("noimplicitfloat") => false,
            Architecture::X86_64 => !lacks("-sse") && !lacks("-sse2"),
            Architecture::AArch64 => !lacks("-fp-armv8"),
            Architecture::Arm | Architecture::RiscV | Architecture::Wasm => true,
        }
    }

    /// At most how many registers it takes to pass `value`, the padding of a pair included.
    pub fn registers(&self, value: Value) -> u32 {
        match value.integer_bits() {
            _ if value.is_pointer() => 1,
            0 if !value.type_of().is_float_or_double() => 64,
            0 if self.pointer_bytes == 8 => 1,
            0 => 3,
            bits if bits <= 8 * self.pointer_bytes => 1,
            bits => bits.div_ceil(8 * self.pointer_bytes) + 1,
        }
    }

    /// At most how many words of these arguments go on the stack.
    pub fn stack_words<'ir>(&self, arguments: impl Iterator<Item = Value<'ir>>) -> i32 {
        let registers: u32 = arguments.map(|argument| self.registers(argument)).sum();
        registers.saturating_sub(self.argument_registers) as i32
    }

    /// Putting a value into the register of an argument.
    pub fn argument_bytes(&self, value: Value) -> i32 {
        let sizes = &self.sizes;
        if !value.is_constant() {
            let is_address = value.as_instruction().is_some_and(|source| {
                matches!(source.opcode(), Opcode::LLVMAlloca | Opcode::LLVMGetElementPtr)
            });
            return sizes.copy + i32::from(is_address && self.is_x86());
        }
        match value.as_i64() {
            _ if value.is_undefined() => 0,
            _ if value.is_zero() => sizes.small_number.min(sizes.copy.max(3) - 1).max(2),
            Some(-128..128) => sizes.small_number,
            Some(-0xffff..0x1_0000) => sizes.number,
            Some(number) if i32::try_from(number).is_ok() && self.is_x86() => sizes.number,
            _ if value.is_global_address() => sizes.address,
            _ => sizes.address + 3,
        }
    }

    /// What a constant operand adds to an instruction.
    pub fn constant_bytes(&self, user: Instruction, constant: Value) -> i32 {
        let is_real_call = user.is_call() && user.intrinsic().is_none();
        match constant.as_i64() {
            _ if user.called() == Some(constant) => 0,
            _ if is_real_call => self.argument_bytes(constant),
            _ if constant.is_undefined() => 0,
            _ if user.opcode() == Opcode::LLVMStore && !constant.is_global_address() => {
                self.argument_bytes(constant) - i32::from(self.is_x86())
            }
            Some(-128..128) => 0,
            _ if constant.is_zero() => 0,
            _ if self.is_x86() => 3,
            _ => self.argument_bytes(constant),
        }
    }

    /// An instruction without its constant operands.
    pub fn operation_bytes(&self, instruction: Instruction) -> i32 {
        use Opcode::*;
        let sizes = &self.sizes;
        match instruction.opcode() {
            LLVMCall | LLVMInvoke => match instruction.intrinsic() {
                Some(name) if name.starts_with(b"lifetime.") => 0,
                Some(name) if name.starts_with(b"mem") => sizes.call + 3 * sizes.copy,
                Some(_) => 2 * sizes.operation,
                None => {
                    // A value that is made for this call is made in the right register.
                    let is_made_here = |argument: &Value| {
                        argument.as_opcode(LLVMLoad).is_some() && argument.only_user().is_some()
                    };
                    let copies = instruction
                        .arguments()
                        .filter(|argument| !argument.is_constant() && !is_made_here(argument));
                    sizes.call + copies.map(|argument| self.argument_bytes(argument)).sum::<i32>()
                }
            },
            LLVMAlloca | LLVMBitCast | LLVMPtrToInt | LLVMIntToPtr | LLVMTrunc | LLVMFreeze => 0,
            LLVMExtractValue | LLVMRet | LLVMUnreachable => 0,
            LLVMGetElementPtr if instruction.operands().skip(1).all(Value::is_constant) => 0,
            LLVMZExt | LLVMSExt if instruction.operand(0).as_opcode(LLVMLoad).is_some() => 0,
            LLVMLoad | LLVMStore => sizes.access,
            LLVMBr if instruction.condition().is_none() => 1,
            LLVMBr | LLVMPHI => sizes.copy.max(3) - 1,
            LLVMSwitch => 5 * instruction.block().successors().len() as i32,
            LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem | LLVMSelect => 2 * sizes.operation,
            LLVMLandingPad | LLVMResume => 8,
            _ if instruction.is_float_or_vector() => sizes.operation + 1,
            _ => sizes.operation,
        }
    }

    pub fn instruction_bytes(&self, instruction: Instruction) -> i32 {
        let constants = instruction.operands().filter(|operand| operand.is_constant());
        self.operation_bytes(instruction)
            + constants.map(|constant| self.constant_bytes(instruction, constant)).sum::<i32>()
    }

    /// The unwind entry of a function built like `host`, or zero.
    pub fn unwind_bytes(&self, host: Function) -> i32 {
        let has_entry = host.has(Attribute::UnwindTable) || !host.has(Attribute::NoUnwind);
        if has_entry { self.sizes.unwind_entry } else { 0 }
    }
}
