//! Fragments on x86-64.

use super::{InstructionSet, Reading, is_listed};
use anyhow::Result;
use auspex_llvm::machine::Operand::{Immediate, Register};
use auspex_llvm::machine::{BackEnd, Facts, MachineInstruction, Operand, Operation};
use auspex_policy::tune::fragments::Role;

/// These use the stack pointer only as an operand.
const PLAIN: &str = "ADC ADD AND ANDN BSWAP BT BTC BTR BTS CDQ CDQE CMOV CMP CQO DEC IMUL INC LEA MOV \
    MOVBE MOVSX MOVZX MUL NEG NOT OR ROL ROR SAR SARX SBB SETCC SHL SHLD SHLX SHR SHRD SHRX SUB TEST XOR \
    ADDPD ADDPS ADDSD ADDSS ANDNPD ANDNPS ANDPD ANDPS CMPPD CMPPS CMPSD CMPSS CVTDQ CVTPD CVTPS CVTSD \
    CVTSI CVTSS CVTTPD CVTTPS CVTTSD CVTTSS DIVSD DIVSS MAXCSD MAXCSS MAXPD MAXPS MAXSD MAXSS MINCSD \
    MINCSS MINPD MINPS MINSD MINSS MOVAPD MOVAPS MOVDI MOVDQA MOVDQU MOVHLPS MOVHPD MOVHPS MOVLHPS \
    MOVLPD MOVLPS MOVPDI MOVPQI MOVQI MOVSD MOVSS MOVUPD MOVUPS MULPD MULPS MULSD MULSS ORPD ORPS PADDB \
    PADDD PADDQ PADDW PAND PANDN POR PSHUFD PSHUFLW PSUBB PSUBD PSUBQ PSUBW PUNPCKLBW PUNPCKLDQ \
    PUNPCKLQDQ PUNPCKLWD PXOR SHUFPD SHUFPS SUBPD SUBPS SUBSD SUBSS UCOMISD UCOMISS UNPCKHPD UNPCKHPS \
    UNPCKLPD UNPCKLPS XORPD XORPS";
/// The starts of their names.
const REGISTERS: &str = "A B CH CL CX DH DI DL DX EA EB EC ED ES FS GS R SI SP XMM";
/// These get a form with an 8-bit immediate only when they are emitted.
const SHORTENED: [&str; 9] = ["ADC", "ADD", "AND", "CMP", "IMUL", "OR", "SBB", "SUB", "XOR"];
const CALLEE_SAVED: [&str; 6] = ["RBX", "RBP", "R12", "R13", "R14", "R15"];
const SLOT: i64 = 8;

pub struct X86<'ir> {
    back_end: &'ir BackEnd,
    call: u32,
    jump: u32,
    jump_by_register: u32,
    jump_by_memory: u32,
    leave: u32,
}

impl<'ir> X86<'ir> {
    pub fn new(back_end: &'ir BackEnd) -> Result<Self> {
        let [call, jump, jump_by_register, jump_by_memory, leave] =
            back_end.opcodes(["CALL64pcrel32", "TAILJMPd64", "JMP64r", "JMP64m", "RET64"])?;
        Ok(X86 { back_end, call, jump, jump_by_register, jump_by_memory, leave })
    }

    fn is_stack_pointer(&self, register: u32) -> bool {
        matches!(self.back_end.register_name(register), "RSP" | "ESP" | "SP" | "SPL")
    }

    /// Its registers are general ones, `xmm`, or a part of an address.
    fn is_plain(&self, name: &str, operation: &Operation) -> bool {
        let is_known = |operand: &Operand| {
            let Register(register @ 1..) = *operand else { return true };
            let name = self.back_end.register_name(register);
            REGISTERS.split(' ').any(|start| name.starts_with(start))
        };
        is_listed(PLAIN, name.trim_start_matches('V')) && operation.operands.iter().all(is_known)
    }

    /// With a return address on the stack. `None` if it uses the stack pointer as more than a base.
    fn under_return_address<'a>(&self, operation: &Operation<'a>) -> Option<Operation<'a>> {
        let mut moved = operation.clone();
        for index in 0..moved.operands.len() {
            if matches!(moved.operands[index], Register(register) if self.is_stack_pointer(register))
            {
                let [_, Immediate(_), Register(_), Immediate(offset), Register(_), ..] =
                    &mut moved.operands[index..]
                else {
                    return None;
                };
                *offset = Some(*offset + SLOT)
                    .filter(|&offset| (SLOT..=i32::MAX.into()).contains(&offset))?;
            }
        }
        Some(moved)
    }

    fn bytes(&self, name: &str, operation: &Operation) -> i32 {
        let has_immediate = ["ri", "mi", "ri32", "mi32"].iter().any(|form| name.ends_with(form));
        let is_short = has_immediate
            && SHORTENED.iter().any(|stem| name.starts_with(stem))
            && matches!(operation.operands.last(), Some(Immediate(-128..128)));
        let spared = match () {
            _ if is_short && (name.contains("32") || name.contains("64")) => 3,
            _ if is_short && name.contains("16") => 1,
            _ => 0,
        };
        self.back_end.encoded_bytes(operation) as i32 - spared
    }
}

impl InstructionSet for X86<'_> {
    fn mnemonics(&self) -> &'static str {
        PLAIN
    }

    fn read<'ir>(
        &self,
        _: MachineInstruction<'ir>,
        facts: Facts,
        operation: &Operation<'ir>,
    ) -> Option<Reading<'ir>> {
        let name = self.back_end.opcode_name(operation.opcode);
        let fixed = |role, bytes, popped_bytes, form| Reading {
            popped_bytes,
            ..Reading::fixed(role, form, bytes)
        };
        let movable = |role, opcode| {
            let called = Operation { opcode, ..self.under_return_address(operation)? };
            let called_bytes = self.bytes(name, &called);
            Some(Reading {
                called,
                called_bytes,
                ..fixed(role, self.bytes(name, operation), 0, operation.clone())
            })
        };
        let same = operation.clone();
        match (name, &operation.operands[..]) {
            ("RET64", _) => Some(fixed(Role::Exit, 1, 0, self.leave())),
            ("TAILJMPd64", _) => Some(fixed(Role::Exit, 5, 0, same)),
            ("CALL64pcrel32", &[callee @ (Operand::Global { .. } | Operand::External { .. })]) => {
                Some(fixed(Role::Call, 5, 0, self.jump(callee)))
            }
            ("CALL64r", _) => movable(Role::Call, self.jump_by_register),
            ("CALL64m", _) => movable(Role::Call, self.jump_by_memory),
            ("PUSH64i32" | "PUSH64i8", [Immediate(-128..128)]) => {
                Some(fixed(Role::Opens, 2, -SLOT, same))
            }
            ("POP64r", &[Register(register)]) if !self.is_stack_pointer(register) => {
                let restores = CALLEE_SAVED
                    .contains(&self.back_end.register_name(register))
                    .then_some(register);
                Some(Reading {
                    restores,
                    ..fixed(Role::Pop, self.bytes(name, operation), SLOT, same)
                })
            }
            ("ADD64ri32" | "ADD64ri8", &[Register(register), _, Immediate(bytes @ 1..)])
                if self.is_stack_pointer(register) =>
            {
                Some(fixed(Role::Release, self.bytes(name, operation), bytes, same))
            }
            _ if facts.is_pseudo || facts.has_effects => None,
            _ if self.is_plain(name, operation) => movable(Role::Plain, operation.opcode),
            _ => None,
        }
    }

    fn call<'ir>(&self, target: Operand<'ir>) -> Operation<'ir> {
        Operation { opcode: self.call, operands: vec![target] }
    }

    fn jump<'ir>(&self, target: Operand<'ir>) -> Operation<'ir> {
        Operation { opcode: self.jump, operands: vec![target] }
    }

    fn leave(&self) -> Operation<'static> {
        Operation { opcode: self.leave, operands: Vec::new() }
    }

    fn call_flags(&self) -> u32 {
        0
    }

    fn call_and_return_bytes(&self) -> (i32, i32) {
        (5, 1)
    }

    fn lost_in_a_call(&self) -> &[u32] {
        &[]
    }
}
