//! Fragments on RISC-V. LLVM's own outliner runs afterwards, but it takes no calls, and prices each of its
//! own at eight bytes, twice what the linker leaves.

use super::{InstructionSet, Reading};
use crate::machine::near_calls;
use anyhow::Result;
use auspex_llvm::Function;
use auspex_llvm::machine::Operand::{External, Global, Register};
use auspex_llvm::machine::{BackEnd, Facts, MachineInstruction, Operand, Operation};
use auspex_policy::tune::fragments::Role;

const PLAIN: &str = "ADD ADDI AND ANDI DIV DIVU LB LBU LH LHU LUI LW MUL MULH MULHU OR ORI REM REMU SB SH SLL SLLI \
    SLT SLTI SLTIU SLTU SRA SRAI SRL SRLI SUB SW XOR XORI \
    ADDIW ADDW DIVUW DIVW LD LWU MULW REMUW REMW SD SLLIW SLLW SRAIW SRAW SRLIW SRLW SUBW";
/// `RISCVII::MO_CALL`, and `MO_LO` and `MO_HI`: the parts of an absolute address.
const CALL_FLAGS: u32 = 1;
const ADDRESS_FLAGS: [u32; 2] = [3, 4];

pub struct RiscV<'ir> {
    back_end: &'ir BackEnd,
    call: u32,
    jump: u32,
    leave: u32,
    link_register: [u32; 1],
    call_bytes: i32,
    return_bytes: i32,
}

impl<'ir> RiscV<'ir> {
    pub fn new(back_end: &'ir BackEnd, host: Function) -> Result<Self> {
        let [call, jump, leave] = back_end.opcodes(["PseudoCALL", "PseudoTAIL", "PseudoRET"])?;
        let call_bytes = match host.has_target_feature("+relax") {
            true if near_calls::shortens_calls(host) => near_calls::CALL_BYTES,
            true => 4,
            false => 8,
        };
        let return_bytes = if host.has_target_feature("+zca") { 2 } else { 4 };
        let link_register = back_end.registers(["X1"])?;
        Ok(RiscV { back_end, call, jump, leave, link_register, call_bytes, return_bytes })
    }

    fn may_move(&self, index: usize, operand: &Operand) -> bool {
        match *operand {
            Register(register) => match self.back_end.register_name(register) {
                "X1" => false,
                "X2" => index > 0,
                _ => true,
            },
            Global { flags, .. } | External { flags, .. } => ADDRESS_FLAGS.contains(&flags),
            _ => true,
        }
    }
}

impl InstructionSet for RiscV<'_> {
    fn mnemonics(&self) -> &'static str {
        PLAIN
    }

    fn read<'ir>(
        &self,
        instruction: MachineInstruction<'ir>,
        _: Facts,
        operation: &Operation<'ir>,
    ) -> Option<Reading<'ir>> {
        let name = self.back_end.opcode_name(operation.opcode);
        let may_move = operation
            .operands
            .iter()
            .enumerate()
            .all(|(index, operand)| self.may_move(index, operand));
        let (role, form, bytes) = match operation.operands[..] {
            [callee] if operation.opcode == self.call => {
                (Role::Call, self.jump(callee), self.call_bytes)
            }
            _ if may_move && PLAIN.split(' ').any(|known| known == name) => {
                (Role::Plain, operation.clone(), instruction.bytes() as i32)
            }
            _ => return None,
        };
        Some(Reading::fixed(role, form, bytes))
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
        CALL_FLAGS
    }

    fn call_and_return_bytes(&self) -> (i32, i32) {
        (self.call_bytes, self.return_bytes)
    }

    fn lost_in_a_call(&self) -> &[u32] {
        &self.link_register
    }
}
