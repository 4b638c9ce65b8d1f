//! RISC-V prologues and epilogues as calls to shared routines, as with `-msave-restore`.
//!
//! LLVM makes the calls, to routines of libgcc. They are then sent to routines of the object's own,
//! which have no global name. So the link needs no library, and no code leaves the object. A
//! routine with too few users to pay for it is written out in each of them.
//!
//!     f:  call t0, save16        save16:     addi sp, sp, -16; sw ra, 12(sp); ...; jr t0
//!         ...                    restore32:  lw s3, 12(sp); ...; addi sp, sp, 16
//!         tail restore16         restore16:  lw ra, 12(sp); ...; addi sp, sp, 16; ret
//!
//! LLVM has laid the frame out for libgcc's routines, so ours are right if they keep each register
//! in the same slot and move the stack pointer as far. Only a function whose code may leave its
//! section gets them. `auspex_policy::check::routines` runs each on symbolic registers.

use super::{backend, finish};
use anyhow::Result;
use auspex_llvm::machine::Operand::{External, Immediate, Register};
use auspex_llvm::machine::{BackEnd, Code, MachineInstruction, Operation};
use auspex_llvm::{Attribute, Function, Module};
use std::collections::BTreeMap;
use std::ops::Range;

/// From the top of the frame down.
const SAVED: [&str; 13] =
    ["X1", "X8", "X9", "X18", "X19", "X20", "X21", "X22", "X23", "X24", "X25", "X26", "X27"];

/// Once the linker has relaxed them. A jump is short if the routine is near.
const CALL_BYTES: usize = 4;
const JUMP_BYTES: usize = 3;

struct Call<'ir> {
    instruction: MachineInstruction<'ir>,
    saves: bool,
    /// `ra` among them.
    registers: usize,
}

/// By the bytes that LLVM expects the routine to take: a slot for each register, aligned as the ABI says.
type Frames<'ir> = BTreeMap<i64, Vec<Call<'ir>>>;

/// Only for a back end that will go on to [`provide`].
pub fn enable(function: Function) {
    let features = function.string_attribute("target-features").unwrap_or_default();
    function.set_string_attribute("target-features", &[features, b",+save-restore"].concat());
}

/// Whether the module changed.
pub fn provide<'ir>(back_end: &'ir BackEnd, module: Module<'ir>) -> Result<bool> {
    let hosts = module.definitions().filter(|&function| backend::saves_by_routine(function));
    let (mut has_changed, slot) = (false, module.pointer_bytes().into());
    for hosts in finish::by_processor(hosts) {
        let mut frames = calls(hosts.iter().filter_map(|&host| back_end.code(host)), slot);
        has_changed |= !frames.is_empty();
        let writer = Writer::new(back_end, slot)?;
        let instruction_bytes = if hosts[0].has_target_feature("+zca") { 2 } else { 4 };
        while let Some(bytes) = least_worth(&frames, slot, instruction_bytes) {
            frames.remove(&bytes).into_iter().flatten().for_each(|call| writer.expand(call, bytes));
        }
        if frames.is_empty() {
            continue;
        }
        let unwinding = hosts.iter().find(|host| host.has(Attribute::UnwindTable));
        let function = unwinding.unwrap_or(&hosts[0]).add_blank_like("auspex.save_restore", None);
        writer.write(back_end.add_code(function, false), &frames);
        let count = frames.values().flatten().filter(|call| call.saves).count();
        let text = format!("auspex tune: {count} functions share routines that save and restore");
        hosts[0].remark(c"auspex-tune", true, &text);
    }
    Ok(has_changed)
}

fn calls<'ir>(hosts: impl Iterator<Item = Code<'ir>>, slot: i64) -> Frames<'ir> {
    let mut frames = Frames::new();
    for code in hosts {
        for call in code.instructions().filter_map(as_call).collect::<Vec<_>>() {
            call.instruction.end_block();
            let bytes =
                (call.registers as u32 * slot as u32).next_multiple_of(code.stack_alignment());
            frames.entry(bytes.into()).or_default().push(call);
        }
    }
    frames
}

fn as_call(instruction: MachineInstruction) -> Option<Call> {
    instruction.all_operands().find_map(|operand| {
        let External { name, .. } = operand? else { return None };
        let (kind, number) = name.to_str().ok()?.strip_prefix("__riscv_")?.split_once('_')?;
        let (saves, registers) = (kind == "save", number.parse::<usize>().ok()? + 1);
        (saves || kind == "restore").then_some(Call { instruction, saves, registers })
    })
}

/// The registers that the routines for a frame keep, if the largest keeps `most`. The restore of a
/// larger frame runs on into that of a smaller, which so needs every slot.
fn held(bytes: i64, slot: i64, most: usize) -> usize {
    most.min((bytes / slot) as usize)
}

fn most_registers<'a, 'ir: 'a>(calls: impl Iterator<Item = &'a Vec<Call<'ir>>>) -> usize {
    calls.flatten().map(|call| call.registers).max().unwrap_or(0)
}

/// The frame whose routines are best written out, if that makes the code smaller for any.
fn least_worth(frames: &Frames, slot: i64, instruction_bytes: usize) -> Option<i64> {
    let total = |dropped: Option<i64>| {
        let kept = || frames.iter().filter(|&(&bytes, _)| Some(bytes) != dropped);
        let most = most_registers(kept().map(|(_, calls)| calls));
        let saves: usize = kept().map(|(&bytes, _)| held(bytes, slot, most) + 2).sum();
        let restores = most + kept().count() + usize::from(most > 0);
        let expanded = dropped.iter().flat_map(|bytes| &frames[bytes]);
        let expanded: usize =
            expanded.map(|call| call.registers + if call.saves { 1 } else { 2 }).sum();
        let calls = kept().flat_map(|(_, calls)| calls);
        let calls: usize = calls.map(|call| if call.saves { CALL_BYTES } else { JUMP_BYTES }).sum();
        (saves + restores + expanded) * instruction_bytes + calls
    };
    let best = frames.keys().copied().min_by_key(|&bytes| total(Some(bytes)));
    best.filter(|&bytes| total(Some(bytes)) <= total(None))
}

struct Writer {
    /// The bytes of a register.
    slot: i64,
    /// `addi`, a store, a load, `jalr` and `ret`.
    opcodes: [u32; 5],
    saved: [u32; SAVED.len()],
    zero: u32,
    stack_pointer: u32,
    link: u32,
}

fn operation(opcode: u32, register: u32, base: u32, number: i64) -> Operation<'static> {
    Operation { opcode, operands: vec![Register(register), Register(base), Immediate(number)] }
}

impl Writer {
    fn new(back_end: &BackEnd, slot: i64) -> Result<Self> {
        let (store, load) = if slot == 8 { ("SD", "LD") } else { ("SW", "LW") };
        let opcodes = back_end.opcodes(["ADDI", store, load, "JALR", "PseudoRET"])?;
        let [zero, stack_pointer, link] = back_end.registers(["X0", "X2", "X5"])?;
        Ok(Writer { slot, opcodes, saved: back_end.registers(SAVED)?, zero, stack_pointer, link })
    }

    /// Of a register's slot, from the top of the frame.
    fn depth(&self, index: usize) -> i64 {
        self.slot * (index as i64 + 1)
    }

    /// It makes the whole frame first, because a signal may use what lies below the stack pointer.
    fn save(&self, bytes: i64, registers: usize) -> Vec<Operation<'static>> {
        let ([add, store, ..], sp) = (self.opcodes, self.stack_pointer);
        let stores =
            (0..registers).map(|it| operation(store, self.saved[it], sp, bytes - self.depth(it)));
        [operation(add, sp, sp, -bytes)].into_iter().chain(stores).collect()
    }

    /// It leaves a frame of `left` bytes.
    fn restore(&self, bytes: i64, registers: Range<usize>, left: i64) -> Vec<Operation<'static>> {
        let ([add, _, load, ..], sp) = (self.opcodes, self.stack_pointer);
        let loads = registers.map(|it| operation(load, self.saved[it], sp, bytes - self.depth(it)));
        loads.chain([operation(add, sp, sp, bytes - left)]).collect()
    }

    fn leave(&self) -> Operation<'static> {
        let [.., opcode] = self.opcodes;
        Operation { opcode, operands: Vec::new() }
    }

    fn expand(&self, call: Call, bytes: i64) {
        call.instruction.expand(&match call.saves {
            true => self.save(bytes, call.registers),
            false => [self.restore(bytes, 0..call.registers, 0), vec![self.leave()]].concat(),
        });
    }

    /// To an unwinder, a routine is a part of the function that uses it.
    fn write(&self, code: Code, frames: &Frames) {
        let ([.., jump, _], most) = (self.opcodes, most_registers(frames.values()));
        let start = |calls: &[Call], saves: bool| {
            let label = code.start_block();
            let calls = calls.iter().filter(|call| call.saves == saves);
            calls.for_each(|call| call.instruction.redirect(label));
        };
        for (&bytes, calls) in frames {
            start(calls, true);
            let save = self.save(bytes, held(bytes, self.slot, most));
            code.append(&save[0]);
            code.note_frame_size(bytes);
            save[1..].iter().for_each(|store| code.append(store));
            code.append(&operation(jump, self.zero, self.link, 0));
            code.note_frame_size(0);
        }
        for (place, (&bytes, calls)) in frames.iter().rev().enumerate() {
            let left = frames.range(..bytes).next_back().map_or(0, |(&bytes, _)| bytes);
            start(calls, false);
            if place == 0 {
                code.note_frame_size(bytes);
                (0..most).for_each(|index| {
                    code.note_register(self.saved[index], Some(self.depth(index)))
                });
            }
            let own = held(left, self.slot, most)..held(bytes, self.slot, most);
            self.restore(bytes, own.clone(), left).iter().for_each(|it| code.append(it));
            code.note_frame_size(left);
            own.for_each(|index| code.note_register(self.saved[index], None));
        }
        code.append(&self.leave());
    }
}
