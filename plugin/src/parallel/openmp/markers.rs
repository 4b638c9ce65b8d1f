//! Puts markers in place of a sketch's calls to the runtime. Under any schedule and from either
//! front end, a worksharing loop then reads:
//!
//!     for (index = start(0, last); index <= last; index++) ...

use super::runtime::{Call, LoopStart, Sharing, Slots};
use crate::analysis::flow::{Flow, LoopId, closure};
use auspex_llvm::{Block, Builder, Function, Instruction, Opcode, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Marker {
    /// Takes a loop's bounds and whether they are signed, and gives this thread's first index.
    Start,
    /// Takes that index, and tells whether this thread ran the last iteration.
    IsLast,
    Barrier,
    Reduce,
    EndReduce,
    /// These two tell whether this thread runs the section.
    Master,
    Single,
    EndSection,
    Critical,
    EndCritical,
    Flush,
}

const NAMES: [(Marker, &str); 11] = [
    (Marker::Start, "start"),
    (Marker::IsLast, "is_last"),
    (Marker::Barrier, "barrier"),
    (Marker::Reduce, "reduce"),
    (Marker::EndReduce, "end_reduce"),
    (Marker::Master, "master"),
    (Marker::Single, "single"),
    (Marker::EndSection, "end_section"),
    (Marker::Critical, "critical"),
    (Marker::EndCritical, "end_critical"),
    (Marker::Flush, "flush"),
];

impl Marker {
    fn name(self) -> String {
        format!("auspex.{}", NAMES[self as usize].1)
    }

    pub fn of(instruction: Instruction) -> Option<Marker> {
        let name = instruction.callee_name().strip_prefix(b"auspex.")?;
        NAMES.iter().find(|(_, start)| name.starts_with(start.as_bytes())).map(|row| row.0)
    }
}

/// Of a [`Marker::Start`], whose name ends in its number.
pub fn sharing_of(start: Instruction) -> Sharing {
    Sharing::ALL[usize::from(start.callee_name().last().expect("it has a name") - b'0')]
}

/// A loop that it cannot make out keeps its calls.
pub fn place(function: Function) {
    let flow = Flow::of(function);
    let instructions: Vec<Instruction> = flow.instructions().collect();
    let starts = instructions.iter().filter_map(|&call| LoopStart::of(call));
    let loops: Vec<SharedLoop> = starts.filter_map(|it| SharedLoop::of(&flow, it)).collect();
    instructions.into_iter().for_each(replace);
    loops.into_iter().for_each(|shared| shared.straighten(&flow));
}

fn replace(instruction: Instruction) {
    let Some(call) = Call::of(instruction) else { return };
    let out = Builder::before(instruction);
    let mark = |marker: Marker| _ = out.call_library(&marker.name(), None, &[]);
    let ask = |marker: Marker| {
        let flag = out.call_library(&marker.name(), Some(instruction.type_of()), &[]);
        instruction.replace_uses_with(flag);
    };
    match call {
        Call::LoopStart | Call::NextChunk => return,
        Call::LoopEnd => {}
        Call::Barrier => mark(Marker::Barrier),
        Call::EndReduce => mark(Marker::EndReduce),
        Call::Master => ask(Marker::Master),
        Call::Single => ask(Marker::Single),
        Call::EndSection => mark(Marker::EndSection),
        Call::Critical => mark(Marker::Critical),
        Call::EndCritical => mark(Marker::EndCritical),
        Call::Flush => mark(Marker::Flush),
        Call::Reduce => {
            mark(Marker::Reduce);
            instruction.replace_uses_with(out.integer(32, 1));
        }
        Call::ThreadId => instruction.replace_uses_with(out.integer(32, 0)),
    }
    instruction.erase();
}

struct SharedLoop<'ir> {
    start: LoopStart<'ir>,
    sharing: Sharing,
    /// The call that writes the bounds.
    writer: Instruction<'ir>,
    chunks: Option<Chunks<'ir>>,
    /// Flang counts from zero, and adds the thread's first index in the body.
    counter: Option<Instruction<'ir>>,
}

/// The loop around that takes chunk after chunk.
struct Chunks<'ir> {
    id: LoopId,
    test: Block<'ir>,
    exit: Block<'ir>,
}

impl<'ir> SharedLoop<'ir> {
    fn of(flow: &Flow<'ir>, start: LoopStart<'ir>) -> Option<Self> {
        let (sharing, block) = (start.sharing()?, start.call.block());
        let first_inside = |parent| {
            let follows = |&id: &LoopId| flow.dominates(block, flow[id].header);
            flow.children(parent).find(follows)
        };
        let outer = first_inside(flow.loop_of(block))?;
        let inner = first_inside(Some(outer));
        let is_next = |call: &Instruction| Call::of(*call) == Some(Call::NextChunk);
        let writer = match start.is_dispatched() {
            true => flow[outer].header.instructions().find(is_next)?,
            false => start.call,
        };
        let (chunks, iterations) = match start.has_chunks() {
            true => (Some(Chunks::of(flow, outer)?), inner?),
            false => (None, outer),
        };
        let lower = Slots::of(writer).lower;
        let counter = flow[iterations].header.phis().find(|&phi| is_counter(flow, phi, lower));
        Some(SharedLoop { start, sharing, writer, chunks, counter })
    }

    /// The first index is opaque. Were it zero, a counter of the user's could merge with the index.
    fn straighten(self, flow: &Flow<'ir>) {
        let (start, slots) = (self.start, Slots::of(self.writer));
        let (out, index) = (Builder::before(start.call), start.bits);
        let load = |slot| out.load(out.integer_type(index), slot);
        let (lower, upper) = match start.is_dispatched() {
            true => (start.call.operand(3), start.call.operand(4)),
            false => (load(slots.lower), load(slots.upper)),
        };
        // Flang has the runtime count from one.
        let base = out.integer(index, (lower.as_i64() == Some(1)).into());
        let [from, to] = [lower, upper].map(|bound| out.binary(Opcode::LLVMSub, bound, base));
        let name = format!("{}.{index}.{}", Marker::Start.name(), self.sharing as u8);
        let arguments = [from, to, out.integer(1, start.is_signed.into())];
        let first = out.call_library(&name, Some(out.integer_type(index)), &arguments);
        match self.counter {
            Some(counter) => {
                let place = counter.operands().position(Value::is_zero).expect("it starts at zero");
                counter.set_operand(place, first);
            }
            None => out.store(out.binary(Opcode::LLVMAdd, first, base), slots.lower),
        }
        out.store(upper, slots.upper);
        let name = format!("{}.{index}", Marker::IsLast.name());
        out.store(out.call_library(&name, Some(out.integer_type(32)), &[first]), slots.is_last);
        if let Some(chunks) = self.chunks {
            chunks.take_one(flow, &out);
        }
        if self.writer != start.call {
            self.writer.replace_uses_with(out.integer(32, 1));
            self.writer.erase();
        }
        start.call.erase();
    }
}

/// Whether it counts from zero, and only to end its loop and to be added to the first index.
fn is_counter<'ir>(flow: &Flow<'ir>, phi: Instruction<'ir>, lower: Value<'ir>) -> bool {
    let inputs = |it: Value<'ir>| {
        Vec::from_iter(it.as_opcode(Opcode::LLVMAdd).into_iter().flat_map(|it| it.operands()))
    };
    let is_first =
        |it: &Value| it.as_opcode(Opcode::LLVMLoad).is_some_and(|it| it.operand(0) == lower);
    let is_index = |user: &Value<'ir>| closure([*user], inputs).iter().any(is_first);
    let is_step =
        |user: &Value<'ir>| flow.next_value(*phi) == Some(*user) && user.only_user().is_some();
    let is_test = |user: &Value<'ir>| {
        let branch = user.only_user().filter(|it| it.condition() == Some(*user));
        branch.zip(flow.carrier(*phi)).is_some_and(|(it, id)| flow.exits(id).eq([it.block()]))
    };
    flow.first_value(*phi).is_some_and(Value::is_zero)
        && phi.users().any(|user| is_test(&user))
        && phi.users().all(|user| is_step(&user) || is_test(&user) || is_index(&user))
}

impl<'ir> Chunks<'ir> {
    fn of(flow: &Flow<'ir>, id: LoopId) -> Option<Self> {
        let [test] = flow.exits(id).collect::<Vec<_>>()[..] else { return None };
        test.terminator().as_opcode(Opcode::LLVMBr)?.condition()?;
        let leaves = test.successors().nth(1).filter(|&next| !flow.contains(id, next))?;
        let is_counted = |phi: Instruction<'ir>| flow.first_value(*phi).is_some();
        let is_familiar = leaves.phis().next().is_none() && flow[id].header.phis().all(is_counted);
        is_familiar.then_some(Chunks { id, test, exit: leaves })
    }

    fn take_one(self, flow: &Flow<'ir>, out: &Builder<'ir>) {
        let header = flow[self.id].header;
        for phi in header.phis().collect::<Vec<_>>() {
            phi.replace_uses_with(flow.first_value(*phi).expect("it has one"));
            phi.erase();
        }
        self.test.terminator().set_operand(0, out.integer(1, 1));
        flow[self.id].latches.iter().for_each(|latch| latch.redirect(header, self.exit));
    }
}
