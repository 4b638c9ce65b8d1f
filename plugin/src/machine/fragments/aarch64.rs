//! Fragments on AArch64. LLVM's own outliner runs afterwards, but gives each of its functions an
//! unwind entry, which costs more than a short run saves.

use super::{InstructionSet, Reading, is_listed};
use anyhow::Result;
use auspex_llvm::machine::Operand::{External, Global, Register};
use auspex_llvm::machine::{BackEnd, Facts, MachineInstruction, Operand, Operation};
use auspex_policy::tune::fragments::Role;

/// These use no register but their operands and the flags.
const PLAIN: &str = "ADDSW ADDSX ADDW ADDX AND ANDSW ANDSX ANDW ANDX ASRVW ASRVX BFMW BFMX BICSW BICSX \
    BICW BICX CCMNW CCMNX CCMPW CCMPX CSELW CSELX CSINCW CSINCX CSINVW CSINVX CSNEGW CSNEGX EOR EORW \
    EORX FMOVD FMOVDX FMOVS FMOVSW FMOVWS FMOVXD LDPD LDPQ LDPS LDPSW LDPW LDPX LDRB LDRBB LDRD LDRH \
    LDRHH LDRQ LDRS LDRSBW LDRSBX LDRSHW LDRSHX LDRSW LDRW LDRX LDURBB LDURD LDURHH LDURQ LDURS \
    LDURSBW LDURSBX LDURSHW LDURSHX LDURSW LDURW LDURX LSLVW LSLVX LSRVW LSRVX MADDW MADDX MOVI MOVID \
    MOVKW MOVKX MOVNW MOVNX MOVZW MOVZX MSUBW MSUBX ORNW ORNX ORR ORRW ORRX SBFMW SBFMX SDIVW SDIVX \
    SMADDL STPD STPQ STPS STPW STPX STRB STRBB STRD STRH STRHH STRQ STRS STRW STRX STURBB STURD STURHH \
    STURQ STURS STURW STURX SUBSW SUBSX SUBW SUBX UBFMW UBFMX UDIVW UDIVX UMADDL";
/// A call overwrites the link register, and a veneer that the linker adds may use the other two.
const LOST_IN_A_CALL: [&str; 6] = ["LR", "W30", "X16", "W16", "X17", "W17"];
/// `AArch64II::MO_PAGE` and `MO_PAGEOFF`, and with them `MO_GOT` and `MO_NC`.
const PAGE: u32 = 1;
const OFFSET_IN_PAGE: u32 = 2;
const MODIFIERS: u32 = 0x10 | 0x20;
const INSTRUCTION_BYTES: i32 = 4;

pub struct AArch64<'ir> {
    back_end: &'ir BackEnd,
    call: u32,
    jump: u32,
    leave: u32,
    /// The link register first.
    lost: [u32; 6],
}

impl<'ir> AArch64<'ir> {
    pub fn new(back_end: &'ir BackEnd) -> Result<Self> {
        let [call, jump, leave] = back_end.opcodes(["BL", "TCRETURNdi", "RET"])?;
        Ok(AArch64 { back_end, call, jump, leave, lost: back_end.registers(LOST_IN_A_CALL)? })
    }

    fn may_move(&self, index: usize, operand: &Operand) -> bool {
        let Register(register) = *operand else { return true };
        match self.back_end.register_name(register) {
            "SP" | "WSP" => index > 0,
            _ => !self.lost.contains(&register),
        }
    }
}

impl InstructionSet for AArch64<'_> {
    fn mnemonics(&self) -> &'static str {
        PLAIN
    }

    fn read<'ir>(
        &self,
        _: MachineInstruction<'ir>,
        facts: Facts,
        operation: &Operation<'ir>,
    ) -> Option<Reading<'ir>> {
        let (name, operands) = (self.back_end.opcode_name(operation.opcode), &operation.operands);
        let part_of_address = operands.iter().find_map(|operand| match *operand {
            Global { flags, .. } | External { flags, .. } => Some(flags & !MODIFIERS),
            _ => None,
        });
        let is_plain = !facts.is_pseudo && !facts.has_effects && is_listed(PLAIN, name);
        // The linker may rewrite the two halves of an address together, so nothing may come between.
        let (role, form) = match (name, part_of_address) {
            ("BL", Some(0)) => (Role::Call, self.jump(operands[0])),
            _ if !operands
                .iter()
                .enumerate()
                .all(|(index, operand)| self.may_move(index, operand)) =>
            {
                return None;
            }
            ("ADRP", Some(PAGE)) => (Role::Opens, operation.clone()),
            (_, Some(OFFSET_IN_PAGE)) if is_plain => (Role::Closes, operation.clone()),
            (_, None) if is_plain => (Role::Plain, operation.clone()),
            _ => return None,
        };
        Some(Reading::fixed(role, form, INSTRUCTION_BYTES))
    }

    fn call<'ir>(&self, target: Operand<'ir>) -> Operation<'ir> {
        Operation { opcode: self.call, operands: vec![target] }
    }

    fn jump<'ir>(&self, target: Operand<'ir>) -> Operation<'ir> {
        Operation { opcode: self.jump, operands: vec![target, Operand::Immediate(0)] }
    }

    fn leave(&self) -> Operation<'static> {
        Operation { opcode: self.leave, operands: vec![Register(self.lost[0])] }
    }

    fn call_flags(&self) -> u32 {
        0
    }

    fn call_and_return_bytes(&self) -> (i32, i32) {
        (INSTRUCTION_BYTES, INSTRUCTION_BYTES)
    }

    fn lost_in_a_call(&self) -> &[u32] {
        &self.lost
    }
}
