//! Machine code, after registers, frames and block order are final.

use super::host::{Sink, append};
use super::{Function, Symbol};
use anyhow::{Result, bail};
use llvm_sys::prelude::LLVMValueRef;
use rustc_hash::FxHashSet;
use std::ffi::{CStr, c_char, c_uint, c_void};
use std::marker::PhantomData;
use std::ptr::{NonNull, null};

/// The shim's `AuspexBackEnd`, only ever seen behind a reference.
#[repr(C)]
pub struct BackEnd([u8; 0]);

/// The machine code of one function.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Code<'ir>(NonNull<c_void>, PhantomData<&'ir ()>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct MachineInstruction<'ir>(NonNull<c_void>, PhantomData<&'ir ()>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Label(NonNull<c_void>);

/// A symbol comes with the target's flags, which choose its relocation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand<'ir> {
    Register(u32),
    Immediate(i64),
    Global { symbol: Symbol<'ir>, offset: i64, flags: u32 },
    External { name: &'ir CStr, flags: u32 },
    Label { label: Label, flags: u32 },
}

/// An instruction as plain data, with its explicit operands.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Operation<'ir> {
    pub opcode: u32,
    pub operands: Vec<Operand<'ir>>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Facts {
    pub opcode: u32,
    /// The explicit ones, which come first.
    pub operands: u32,
    pub is_for_debugger: bool,
    pub emits_nothing: bool,
    /// It describes the frame, for unwinders or debuggers.
    pub is_frame_note: bool,
    pub starts_block: bool,
    pub builds_frame: bool,
    /// It has a label, a mark or a bundle that a copy would lack.
    pub has_extras: bool,
    pub is_pseudo: bool,
    pub has_effects: bool,
}

#[repr(C)]
pub struct Use<'ir> {
    pub user: MachineInstruction<'ir>,
    pub operand: u32,
}

#[repr(C)]
struct RawOperand {
    kind: u32,
    flags: u32,
    number: i64,
    symbol: *const c_void,
}

const REGISTER: u32 = 0;
const IMMEDIATE: u32 = 1;
const GLOBAL: u32 = 2;
const EXTERNAL: u32 = 3;
const LABEL: u32 = 4;

unsafe extern "C" {
    safe fn auspex_backend_has_function_sections(back_end: &BackEnd) -> bool;
    safe fn auspex_backend_is_plain(back_end: &BackEnd) -> bool;
    safe fn auspex_backend_opcodes(back_end: &BackEnd) -> c_uint;
    fn auspex_backend_opcode_name(back_end: &BackEnd, opcode: c_uint) -> *const c_char;
    fn auspex_backend_register_name(back_end: &BackEnd, register: c_uint) -> *const c_char;
    fn auspex_backend_encoded_bytes(
        back_end: &BackEnd,
        opcode: c_uint,
        operands: *const RawOperand,
        count: usize,
    ) -> usize;
    safe fn auspex_backend_registers(back_end: &BackEnd) -> c_uint;
    fn auspex_backend_label(back_end: &BackEnd, function: LLVMValueRef) -> Label;
    fn auspex_backend_code(back_end: &BackEnd, function: LLVMValueRef) -> Option<Code<'_>>;
    fn auspex_backend_add_code(
        back_end: &BackEnd,
        function: LLVMValueRef,
        own_section: bool,
    ) -> Code<'_>;
    safe fn auspex_code_may_use_red_zone(code: Code) -> bool;
    safe fn auspex_code_has_section_prefix(code: Code) -> bool;
    safe fn auspex_code_next<'ir>(
        code: Code<'ir>,
        previous: Option<MachineInstruction<'ir>>,
    ) -> Option<MachineInstruction<'ir>>;
    fn auspex_code_where_dead(
        code: Code,
        registers: *const u32,
        count: usize,
        to: *mut c_void,
        add: unsafe extern "C" fn(*mut c_void, MachineInstruction),
    );
    safe fn auspex_code_stack_alignment(code: Code) -> c_uint;
    safe fn auspex_code_report_stack(code: Code, bytes: u64);
    safe fn auspex_code_is_broken(code: Code) -> bool;
    fn auspex_code_list(code: Code, registers: *const c_void, append: Sink, to: *mut c_void);
    safe fn auspex_code_start_block(code: Code) -> Label;
    fn auspex_code_append(code: Code, opcode: c_uint, operands: *const RawOperand, count: usize);
    fn auspex_code_note_frame_size(code: Code, bytes: i64);
    fn auspex_code_note_register(code: Code, register: c_uint, offset: i64);
    safe fn auspex_machine_name(instruction: MachineInstruction) -> *const c_char;
    safe fn auspex_machine_is_call(instruction: MachineInstruction) -> bool;
    fn auspex_machine_repeat(original: MachineInstruction, uses: *const Use, count: usize) -> bool;
    safe fn auspex_machine_facts(instruction: MachineInstruction) -> Facts;
    safe fn auspex_machine_operand_count(instruction: MachineInstruction) -> c_uint;
    fn auspex_machine_operand(instruction: MachineInstruction, index: c_uint) -> RawOperand;
    safe fn auspex_machine_source_block(
        instruction: MachineInstruction,
    ) -> llvm_sys::prelude::LLVMBasicBlockRef;
    safe fn auspex_machine_slot(instruction: MachineInstruction, slot: &mut i32) -> bool;
    safe fn auspex_machine_bytes(instruction: MachineInstruction) -> c_uint;
    safe fn auspex_machine_redirect(instruction: MachineInstruction, label: Label);
    safe fn auspex_machine_end_block(instruction: MachineInstruction);
    fn auspex_machine_insert(
        before: MachineInstruction,
        opcode: c_uint,
        operands: *const RawOperand,
        count: usize,
    );
    fn auspex_machine_erase(instruction: MachineInstruction);
    fn auspex_machine_replace(
        old: *const MachineInstruction,
        old_count: usize,
        last: MachineInstruction,
        opcode: c_uint,
        operands: *const RawOperand,
        count: usize,
    );
}

pub(super) fn name<'a>(text: *const c_char) -> &'a str {
    unsafe { CStr::from_ptr(text) }.to_str().unwrap_or_default()
}

/// The place of each of `names` in one of LLVM's tables.
fn places<'a, const COUNT: usize>(
    table: impl Iterator<Item = &'a str>,
    names: [&str; COUNT],
) -> Result<[u32; COUNT]> {
    let mut found = [0; COUNT];
    for (place, text) in table.enumerate() {
        if let Some(index) = names.iter().position(|&name| name == text) {
            found[index] = place as u32;
        }
    }
    match found.iter().position(|&place| place == 0) {
        Some(index) => bail!("this LLVM has no '{}'; please report it", names[index]),
        None => Ok(found),
    }
}

impl Operand<'_> {
    /// A virtual register.
    pub fn as_value(self) -> Option<u32> {
        let Operand::Register(number) = self else { return None };
        (number >> 31 == 1).then_some(number)
    }
}

impl Operation<'_> {
    fn raw_operands(&self) -> Vec<RawOperand> {
        let raw = |operand: &Operand| {
            let (kind, flags, number, symbol) = match *operand {
                Operand::Register(register) => (REGISTER, 0, register.into(), null()),
                Operand::Immediate(number) => (IMMEDIATE, 0, number, null()),
                Operand::Global { symbol, offset, flags } => {
                    (GLOBAL, flags, offset, symbol.0.raw().cast_const().cast())
                }
                Operand::External { name, flags } => (EXTERNAL, flags, 0, name.as_ptr().cast()),
                Operand::Label { label, flags } => (LABEL, flags, 0, label.0.as_ptr().cast_const()),
            };
            RawOperand { kind, flags, number, symbol }
        };
        self.operands.iter().map(raw).collect()
    }
}

impl BackEnd {
    pub fn has_function_sections(&self) -> bool {
        auspex_backend_has_function_sections(self)
    }

    /// Whether a call reaches any function, and nothing keeps a map of the code's blocks or calls.
    pub fn is_plain(&self) -> bool {
        auspex_backend_is_plain(self)
    }

    pub fn opcode_name(&self, opcode: u32) -> &str {
        assert!(opcode < auspex_backend_opcodes(self));
        name(unsafe { auspex_backend_opcode_name(self, opcode) })
    }

    pub fn opcode_names(&self) -> impl Iterator<Item = &str> {
        (0..auspex_backend_opcodes(self)).map(|opcode| self.opcode_name(opcode))
    }

    pub fn opcodes<const COUNT: usize>(&self, names: [&str; COUNT]) -> Result<[u32; COUNT]> {
        places(self.opcode_names(), names)
    }

    pub fn registers<const COUNT: usize>(&self, names: [&str; COUNT]) -> Result<[u32; COUNT]> {
        places((0..auspex_backend_registers(self)).map(|it| self.register_name(it)), names)
    }

    /// `register` came from an operand.
    pub fn register_name(&self, register: u32) -> &str {
        name(unsafe { auspex_backend_register_name(self, register) })
    }

    /// `operation` came from an instruction that is not a pseudo-instruction.
    pub fn encoded_bytes(&self, operation: &Operation) -> usize {
        let operands = operation.raw_operands();
        unsafe {
            auspex_backend_encoded_bytes(self, operation.opcode, operands.as_ptr(), operands.len())
        }
    }

    /// As an operand, it names the function and hides its attributes.
    pub fn label(&self, function: Function) -> Label {
        unsafe { auspex_backend_label(self, function.raw()) }
    }

    pub fn code(&self, function: Function) -> Option<Code<'_>> {
        unsafe { auspex_backend_code(self, function.raw()) }
    }

    /// Empty code for a new function.
    pub fn add_code(&self, function: Function, own_section: bool) -> Code<'_> {
        unsafe { auspex_backend_add_code(self, function.raw(), own_section) }
    }
}

impl<'ir> Code<'ir> {
    pub fn may_use_red_zone(self) -> bool {
        auspex_code_may_use_red_zone(self)
    }

    /// The instructions after which none of `registers` holds anything.
    pub fn where_dead(self, registers: &[u32]) -> FxHashSet<MachineInstruction<'ir>> {
        unsafe extern "C" fn add(found: *mut c_void, instruction: MachineInstruction) {
            unsafe { &mut *found.cast::<FxHashSet<MachineInstruction>>() }.insert(instruction);
        }
        let mut found = FxHashSet::default();
        let to = (&raw mut found).cast();
        unsafe { auspex_code_where_dead(self, registers.as_ptr(), registers.len(), to, add) };
        found
    }

    pub fn stack_alignment(self) -> u32 {
        auspex_code_stack_alignment(self)
    }

    /// Adds to what `-fstack-usage` and `.stack_sizes` say of it.
    pub fn report_stack(self, bytes: u64) {
        auspex_code_report_stack(self, bytes)
    }

    /// Runs LLVM's machine verifier, which prints what is wrong.
    pub fn is_broken(self) -> bool {
        auspex_code_is_broken(self)
    }

    /// As JSON, for the checkers.
    pub fn listing(self) -> Vec<u8> {
        let mut json = Vec::new();
        unsafe { auspex_code_list(self, null(), append, (&raw mut json).cast()) };
        json
    }

    /// As in `.text.unlikely`.
    pub fn has_section_prefix(self) -> bool {
        auspex_code_has_section_prefix(self)
    }

    pub fn instructions(self) -> impl Iterator<Item = MachineInstruction<'ir>> {
        std::iter::successors(auspex_code_next(self, None), move |&previous| {
            auspex_code_next(self, Some(previous))
        })
    }

    /// What follows goes into this block. The last one runs on into it, unless it has left.
    pub fn start_block(self) -> Label {
        auspex_code_start_block(self)
    }

    pub fn append(self, operation: &Operation<'ir>) {
        let operands = operation.raw_operands();
        unsafe { auspex_code_append(self, operation.opcode, operands.as_ptr(), operands.len()) }
    }

    /// The distance from the stack pointer to the top of the frame.
    pub fn note_frame_size(self, bytes: i64) {
        unsafe { auspex_code_note_frame_size(self, bytes) }
    }

    /// How far below the top of the frame a register is saved, or that it no longer is.
    pub fn note_register(self, register: u32, depth: Option<i64>) {
        unsafe { auspex_code_note_register(self, register, -depth.unwrap_or(0)) }
    }
}

impl<'ir> MachineInstruction<'ir> {
    pub fn facts(self) -> Facts {
        auspex_machine_facts(self)
    }

    pub fn name(self) -> &'ir str {
        name(auspex_machine_name(self))
    }

    /// `None` in a block that the back end has made.
    pub fn source_block(self) -> Option<super::Block<'ir>> {
        super::ir::present(auspex_machine_source_block(self)).map(super::ir::block)
    }

    pub fn is_call(self) -> bool {
        auspex_machine_is_call(self)
    }

    /// Gives some uses of its result, which lie in one block and in order, a copy of their own.
    /// None is a phi. Whether there was a place at which that overwrites nothing. With its last
    /// use, this instruction may be erased.
    pub fn repeat_for(self, uses: &[Use<'ir>]) -> bool {
        !uses.is_empty() && unsafe { auspex_machine_repeat(self, uses.as_ptr(), uses.len()) }
    }

    /// The implicit ones too. `None` for one that belongs to the function, as a block does.
    pub fn all_operands(self) -> impl Iterator<Item = Option<Operand<'ir>>> {
        (0..auspex_machine_operand_count(self)).map(move |index| {
            let RawOperand { kind, flags, number, symbol } =
                unsafe { auspex_machine_operand(self, index) };
            match kind {
                REGISTER => Some(Operand::Register(number as u32)),
                IMMEDIATE => Some(Operand::Immediate(number)),
                GLOBAL => Some(Operand::Global {
                    symbol: Symbol(super::ir::value(symbol.cast_mut().cast())),
                    offset: number,
                    flags,
                }),
                EXTERNAL => Some(Operand::External {
                    name: unsafe { CStr::from_ptr(symbol.cast()) },
                    flags,
                }),
                _ => None,
            }
        })
    }

    /// `None` if an explicit operand belongs to the function.
    pub fn operation(self, facts: Facts) -> Option<Operation<'ir>> {
        let operands = self.all_operands().take(facts.operands as usize);
        Some(Operation { opcode: facts.opcode, operands: operands.collect::<Option<_>>()? })
    }

    /// The stack object that it names, until the frame is laid out.
    pub fn slot(self) -> Option<i32> {
        let mut slot = 0;
        auspex_machine_slot(self, &mut slot).then_some(slot)
    }

    /// As the target reckons it, which on x86 is not at all.
    pub fn bytes(self) -> u32 {
        auspex_machine_bytes(self)
    }

    /// Makes a direct call go to `label`.
    pub fn redirect(self, label: Label) {
        auspex_machine_redirect(self, label)
    }

    /// If this returns, erases a jump that follows it.
    pub fn end_block(self) {
        auspex_machine_end_block(self)
    }

    /// Writes out this call to a routine that makes or ends the frame.
    pub fn expand(self, operations: &[Operation<'ir>]) {
        for operation in operations {
            let operands = operation.raw_operands();
            unsafe {
                auspex_machine_insert(self, operation.opcode, operands.as_ptr(), operands.len())
            }
        }
        unsafe { auspex_machine_erase(self) }
    }

    /// Puts `operation` here, and erases `old`, which holds this instruction too.
    pub fn replace(self, old: &[MachineInstruction<'ir>], operation: &Operation<'ir>) {
        let operands = operation.raw_operands();
        unsafe {
            auspex_machine_replace(
                old.as_ptr(),
                old.len(),
                self,
                operation.opcode,
                operands.as_ptr(),
                operands.len(),
            )
        }
    }
}
