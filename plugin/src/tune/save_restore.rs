//! RISC-V prologues and epilogues as calls to shared routines, as with `-msave-restore`.
//!
//! LLVM makes the calls, to routines of libgcc. They are then sent to routines of the object's own,
//! which have no global name. So the link needs no library, and no code leaves the object.
//!
//!     f:  call t0, save16        save16:     addi sp, sp, -16; sw ra, 12(sp); ...; jr t0
//!         ...                    restore32:  lw s3, 12(sp); ...; addi sp, sp, 16
//!         tail restore16         restore16:  lw ra, 12(sp); ...; addi sp, sp, 16; ret

use super::{backend, machine};
use crate::llvm::machine::Operand::{External, Immediate, Register};
use crate::llvm::machine::{BackEnd, Code, Label, MachineInstruction, Operation};
use crate::llvm::{Attribute, Function, Module};
use anyhow::Result;
use std::collections::BTreeMap;

/// From the top of the frame down.
const SAVED: [&str; 13] =
    ["X1", "X8", "X9", "X18", "X19", "X20", "X21", "X22", "X23", "X24", "X25", "X26", "X27"];
const SLOT: i64 = 4;

/// The calls to the routines for one size of frame.
#[derive(Default)]
struct Users<'ir> {
    saves: Vec<MachineInstruction<'ir>>,
    restores: Vec<MachineInstruction<'ir>>,
    /// The most that any of them needs.
    registers: usize,
}

pub fn is_legal(function: Function) -> bool {
    // A better way to save, or the user's own choice.
    !["+zcmp", "+save-restore", "-save-restore"].iter().any(|it| function.has_target_feature(it))
        && !function.has_attribute_named("shadowcallstack")
}

/// Only for a back end that will go on to [`provide`].
pub fn enable(function: Function) {
    let features = function.string_attribute("target-features").unwrap_or_default();
    function.set_string_attribute("target-features", &[features, b",+save-restore"].concat());
}

/// Whether the module changed.
pub fn provide<'ir>(back_end: &'ir BackEnd, module: Module<'ir>) -> Result<bool> {
    let hosts = module.definitions().filter(|&function| backend::saves_by_routine(function));
    let mut has_changed = false;
    for hosts in machine::by_processor(hosts) {
        let frames = users(hosts.iter().filter_map(|&host| back_end.code(host)));
        if frames.is_empty() {
            continue;
        }
        let unwinding = hosts.iter().find(|host| host.has(Attribute::UnwindTable));
        let function = unwinding.unwrap_or(&hosts[0]).add_blank_like("auspex.save_restore", None);
        let writer = Writer::new(back_end, back_end.add_code(function, false))?;
        writer.write(&frames);
        let count: usize = frames.values().map(|users| users.saves.len()).sum();
        let text = format!("auspex tune: {count} functions share routines that save and restore");
        hosts[0].remark(c"auspex-tune", true, &text);
        has_changed = true;
    }
    Ok(has_changed)
}

/// By the bytes that LLVM expects the routine to take: a slot for each register, aligned as the ABI says.
fn users<'ir>(hosts: impl Iterator<Item = Code<'ir>>) -> BTreeMap<i64, Users<'ir>> {
    let mut frames: BTreeMap<i64, Users> = BTreeMap::new();
    for code in hosts {
        for instruction in code.instructions() {
            let Some((kind, registers)) = routine_called_by(instruction) else { continue };
            let bytes = (registers as u32 * SLOT as u32).next_multiple_of(code.stack_alignment());
            let users = frames.entry(bytes.into()).or_default();
            users.registers = users.registers.max(registers);
            if kind == "save" { &mut users.saves } else { &mut users.restores }.push(instruction);
        }
    }
    frames
}

/// `save` or `restore`, and how many registers, `ra` among them.
fn routine_called_by(instruction: MachineInstruction<'_>) -> Option<(&str, usize)> {
    instruction.all_operands().find_map(|operand| {
        let External { name, .. } = operand? else { return None };
        let (kind, number) = name.to_str().ok()?.strip_prefix("__riscv_")?.split_once('_')?;
        ["save", "restore"].contains(&kind).then_some((kind, number.parse::<usize>().ok()? + 1))
    })
}

struct Writer<'ir> {
    code: Code<'ir>,
    opcodes: [u32; 5],
    saved: [u32; SAVED.len()],
    zero: u32,
    stack_pointer: u32,
    link: u32,
}

impl<'ir> Writer<'ir> {
    fn new(back_end: &'ir BackEnd, code: Code<'ir>) -> Result<Self> {
        let opcodes = back_end.opcodes(["ADDI", "SW", "LW", "JALR", "PseudoRET"])?;
        let [zero, stack_pointer, link] = back_end.registers(["X0", "X2", "X5"])?;
        Ok(Writer { code, opcodes, saved: back_end.registers(SAVED)?, zero, stack_pointer, link })
    }

    fn append(&self, opcode: u32, register: u32, base: u32, number: i64) {
        let operands = vec![Register(register), Register(base), Immediate(number)];
        self.code.append(&Operation { opcode, operands });
    }

    fn start(&self, calls: &[MachineInstruction]) {
        let label: Label = self.code.start_block();
        calls.iter().for_each(|call| call.redirect(label));
    }

    /// To an unwinder, a routine is a part of the function that uses it.
    fn write(&self, frames: &BTreeMap<i64, Users<'ir>>) {
        let ([add, store, load, jump, leave], code) = (self.opcodes, self.code);
        let (sp, depth) = (self.stack_pointer, |index: usize| SLOT * (index as i64 + 1));
        let most = frames.values().map(|users| users.registers).max().unwrap_or(0);
        // The restore of a larger frame runs on into that of a smaller, which so needs every slot.
        let held = |bytes: i64| most.min((bytes / SLOT) as usize);

        // Each makes the whole frame first, because a signal may use what lies below it.
        for (&bytes, users) in frames {
            self.start(&users.saves);
            self.append(add, sp, sp, -bytes);
            code.note_frame_size(bytes);
            for index in 0..held(bytes) {
                self.append(store, self.saved[index], sp, bytes - depth(index));
            }
            self.append(jump, self.zero, self.link, 0);
            code.note_frame_size(0);
        }
        let mut frames = frames.iter().rev().peekable();
        let mut is_first = true;
        while let Some((&bytes, users)) = frames.next() {
            let next = frames.peek().map_or(0, |&(&bytes, _)| bytes);
            self.start(&users.restores);
            if std::mem::take(&mut is_first) {
                code.note_frame_size(bytes);
                (0..most)
                    .for_each(|index| code.note_register(self.saved[index], Some(depth(index))));
            }
            let own = held(next)..held(bytes);
            own.clone()
                .for_each(|index| self.append(load, self.saved[index], sp, bytes - depth(index)));
            self.append(add, sp, sp, bytes - next);
            code.note_frame_size(next);
            own.for_each(|index| code.note_register(self.saved[index], None));
        }
        code.append(&Operation { opcode: leave, operands: Vec::new() });
    }
}
