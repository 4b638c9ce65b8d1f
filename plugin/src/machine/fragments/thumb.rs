//! Fragments on Cortex-M0 and M23, for which LLVM has no outliner. No jump there reaches another
//! function, so a run holds no call. Nor does it load a literal, which lies beside its host.

use super::{InstructionSet, Reading};
use anyhow::Result;
use auspex_llvm::machine::Operand::{Immediate, Register};
use auspex_llvm::machine::{BackEnd, Facts, MachineInstruction, Operand, Operation};
use auspex_policy::tune::fragments::Role;

/// These use no register but their operands and the flags, which a call and a return both keep.
const PLAIN: &str = "tADC tADDhirr tADDi3 tADDi8 tADDrSPi tADDrr tAND tASRri tASRrr tBIC tCMNz \
    tCMPhir tCMPi8 tCMPr tEOR tLDRBi tLDRBr tLDRHi tLDRHr tLDRSB tLDRSH tLDRi tLDRr tLDRspi tLSLri \
    tLSLrr tLSRri tLSRrr tMOVi8 tMOVr tMUL tMVN tORR tREV tREV16 tREVSH tROR tRSB tSBC tSTRBi tSTRBr \
    tSTRHi tSTRHr tSTRi tSTRr tSTRspi tSUBi3 tSUBi8 tSUBrr tSXTB tSXTH tTST tUXTB tUXTH";
/// The condition "always", which reads no register.
const ALWAYS: [Operand; 2] = [Immediate(14), Register(0)];
const INSTRUCTION_BYTES: i32 = 2;
const CALL_BYTES: i32 = 4;

pub struct Thumb<'ir> {
    back_end: &'ir BackEnd,
    plain: Vec<u32>,
    call: u32,
    leave: u32,
    /// The link register, and that of a linker's veneer.
    lost: [u32; 2],
}

impl<'ir> Thumb<'ir> {
    pub fn new(back_end: &'ir BackEnd) -> Result<Self> {
        let [call, leave] = back_end.opcodes(["tBL", "tBX_RET"])?;
        let plain = PLAIN.split(' ').map(|name| Ok(back_end.opcodes([name])?[0]));
        let (plain, lost) = (plain.collect::<Result<_>>()?, back_end.registers(["LR", "R12"])?);
        Ok(Thumb { back_end, plain, call, leave, lost })
    }

    fn may_move(&self, index: usize, operand: &Operand) -> bool {
        match *operand {
            Register(register) => match self.back_end.register_name(register) {
                "PC" => false,
                "SP" => index > 0,
                _ => !self.lost.contains(&register),
            },
            Immediate(_) => true,
            _ => false,
        }
    }
}

impl InstructionSet for Thumb<'_> {
    fn read<'ir>(
        &self,
        _: MachineInstruction<'ir>,
        _: Facts,
        operation: &Operation<'ir>,
    ) -> Option<Reading<'ir>> {
        let mut operands = operation.operands.iter().enumerate();
        let is_plain = self.plain.contains(&operation.opcode)
            && operation.operands.ends_with(&ALWAYS)
            && operands.all(|(index, operand)| self.may_move(index, operand));
        is_plain.then(|| Reading::fixed(Role::Plain, operation.clone(), INSTRUCTION_BYTES))
    }

    fn call<'ir>(&self, target: Operand<'ir>) -> Operation<'ir> {
        Operation { opcode: self.call, operands: [&ALWAYS[..], &[target]].concat() }
    }

    fn jump<'ir>(&self, _: Operand<'ir>) -> Operation<'ir> {
        unreachable!("no run ends in a call or an exit")
    }

    fn leave(&self) -> Operation<'static> {
        Operation { opcode: self.leave, operands: ALWAYS.into() }
    }

    fn call_flags(&self) -> u32 {
        0
    }

    fn call_and_return_bytes(&self) -> (i32, i32) {
        (CALL_BYTES, INSTRUCTION_BYTES)
    }

    fn lost_in_a_call(&self) -> &[u32] {
        &self.lost
    }
}
