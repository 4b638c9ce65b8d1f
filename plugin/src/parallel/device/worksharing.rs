//! Rewrites a copy of a `target` region so that it reads like an OpenCL kernel: forks become calls,
//! and each shared loop becomes one iteration, whose index is the work-item's.

use crate::analysis::flow::{Flow, LoopId};
use auspex_llvm::{Block, Builder, Function, Instruction, Opcode, Value};

pub const FORKS: [&[u8]; 2] = [b"__kmpc_fork_call", b"__kmpc_fork_teams"];
/// libomp's `kmp_distribute_static_chunked` and `kmp_distribute_static`.
const DISTRIBUTE: [i64; 2] = [91, 92];
/// The start of each name, which argument is the first variable, and how far on the stride's is.
const HANDOUTS: [(&[u8], usize, usize); 4] = [
    (b"__kmpc_for_static_init_", 3, 3),
    (b"__kmpc_dispatch_next_", 2, 3),
    (b"__kmpc_distribute_static_init_", 3, 3),
    (b"__kmpc_dist_for_static_init_", 3, 4),
];
const ITEM: &str = "_Z13get_global_idj";
const GROUP: &str = "_Z12get_group_idj";

/// A call that hands a thread or a team its iterations, through variables.
pub struct Handout<'ir> {
    pub call: Instruction<'ir>,
    /// Whether it has the last iteration.
    pub last: Value<'ir>,
    pub lower: Value<'ir>,
    pub upper: Value<'ir>,
    pub stride: Value<'ir>,
    pub bits: u32,
    pub is_for_teams: bool,
}

impl<'ir> Handout<'ir> {
    pub fn of(call: Instruction<'ir>) -> Option<Self> {
        let name = call.callee_name();
        let known = |&(start, first, stride): &(&[u8], usize, usize)| {
            Some((name.strip_prefix(start)?, first, stride))
        };
        let (width, first, stride) = HANDOUTS.iter().find_map(known)?;
        let slot =
            |index: usize| call.arguments().nth(first + index).filter(|slot| slot.is_pointer());
        let schedule = call.arguments().nth(2).and_then(Value::as_i64);
        Some(Handout {
            call,
            last: slot(0)?,
            lower: slot(1)?,
            upper: slot(2)?,
            stride: slot(stride)?,
            bits: if width.starts_with(b"4") { 32 } else { 64 },
            is_for_teams: schedule.is_some_and(|schedule| DISTRIBUTE.contains(&schedule)),
        })
    }

    /// In the front end's IR: the loop over the iterations that are handed out, and the variable
    /// that counts them.
    pub fn inner_loop(&self, flow: &Flow<'ir>) -> Option<(LoopId, Value<'ir>)> {
        let loads = self.lower.users().filter_map(|user| user.as_opcode(Opcode::LLVMLoad));
        let copies = loads.filter_map(|load| load.only_user()?.as_opcode(Opcode::LLVMStore));
        let counters = Vec::from_iter(copies.map(|copy| copy.operand(1)));
        let stores = |block: Block<'ir>, counter| {
            block
                .instructions()
                .any(|it| it.opcode() == Opcode::LLVMStore && it.operand(1) == counter)
        };
        flow.loops().find_map(|id| {
            let first = flow[id].header.instructions().next()?.as_opcode(Opcode::LLVMLoad)?;
            let counter = Some(first.operand(0)).filter(|it| counters.contains(it))?;
            flow[id].latches.iter().all(|&latch| stores(latch, counter)).then_some((id, counter))
        })
    }

    fn steers(&self, instruction: Instruction<'ir>) -> bool {
        let is_slot = |pointer| pointer == self.upper || pointer == self.stride;
        instruction == self.call
            || instruction.opcode() == Opcode::LLVMLoad && is_slot(instruction.operand(0))
    }

    /// `ends_loop` is for a loop that still repeats, as flang's does: it counts up to a length.
    fn give_one_index(&self, ends_loop: bool) {
        let builder = Builder::before(self.call);
        let question = if self.is_for_teams { GROUP } else { ITEM };
        let wide = Some(builder.integer_type(64));
        let index = builder.call_library(question, wide, &[builder.integer(32, 0)]);
        let index = builder.resize(index, self.bits, false);
        builder.store(index, self.lower);
        if ends_loop || !self.call.is_void() {
            builder.store(index, self.upper);
        }
        answer(self.call, 1);
    }
}

pub fn keep_one_iteration(function: Function) {
    let handouts: Vec<Handout> = function.instructions().filter_map(Handout::of).collect();
    if !handouts.is_empty() {
        let flow = Flow::of(function);
        let steers = |it| handouts.iter().any(|handout| handout.steers(it));
        let steered = flow.instructions().filter(|&it| steers(it));
        let shared: Vec<LoopId> = steered.filter_map(|it| flow.loop_of(it.block())).collect();
        // In a loop of the user's, a static handout is no more than a call.
        let has_static_handout = |id| {
            let mut calls = handouts.iter().map(|handout| handout.call);
            calls.any(|call| call.is_void() && flow.contains(id, call.block()))
        };
        for id in flow.loops().filter(|&id| shared.contains(&id) && !has_static_handout(id)) {
            never_repeat(&flow, id);
        }
        handouts.iter().for_each(|handout| handout.give_one_index(shared.is_empty()));
    }
    join_threads(function);
}

/// Turns forks into calls, and reductions into what one thread does with its part.
pub fn join_threads(function: Function) {
    for call in function.instructions().filter(|it| it.is_call()).collect::<Vec<_>>() {
        match call.callee_name() {
            name if FORKS.contains(&name) => call_directly(call),
            // 1 asks this thread to combine the results, without atomics.
            b"__kmpc_reduce" | b"__kmpc_reduce_nowait" => answer(call, 1),
            _ => {}
        }
    }
}

/// Code that has been optimised has `phi`s there, and keeps its loop.
fn never_repeat(flow: &Flow, id: LoopId) {
    let mut targets = flow.exits(id).flat_map(|exit| exit.successors());
    let Some(after) = targets.find(|&target| !flow.contains(id, target)) else { return };
    let header = flow[id].header;
    if header.phis().chain(after.phis()).next().is_some() {
        return;
    }
    for jump in flow[id].latches.iter().map(|latch| latch.terminator()) {
        if let Some(index) = jump.operands().position(|operand| operand == header.label()) {
            jump.set_operand(index, after.label());
        }
    }
}

/// Replaces a call of the runtime with its result.
pub fn answer(call: Instruction, result: i64) {
    if call.opcode() != Opcode::LLVMCall {
        return;
    }
    if let bits @ 1.. = call.integer_bits() {
        call.replace_uses_with(Builder::before(call).integer(bits, result));
    }
    if call.is_unused() {
        call.erase();
    }
}

fn call_directly(fork: Instruction) {
    let Some(outlined) = fork.arguments().nth(2).and_then(Value::as_function) else { return };
    let builder = Builder::before(fork);
    let thread = builder.slot(builder.integer(32, 0));
    let arguments: Vec<Value> =
        [thread, thread].into_iter().chain(fork.arguments().skip(3)).collect();
    if outlined.parameters().map(Value::type_of).eq(arguments.iter().map(|it| it.type_of())) {
        builder.call(outlined, &arguments);
        answer(fork, 0);
    }
}
