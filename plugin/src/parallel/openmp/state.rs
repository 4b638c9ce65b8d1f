//! Legality, third part: no value passes from one iteration to another, or out of a loop, by way
//! of the thread that happened to run it.

use super::layout::{Layout, OUTSIDE, Parallel};
use super::library::{Known, known, written};
use super::sketch::Marker;
use super::{Verdict, reduction, require};
use crate::analysis::flow::closure;
use auspex_llvm::{Instruction, Opcode, Value};
use std::collections::HashSet;

pub struct State<'ir> {
    pub reductions: usize,
    /// Whether some reduction rounds differently with any other sharing of the iterations.
    pub depends_on_order: bool,
    /// Every pointer into a thread's own stack.
    pub private: HashSet<Value<'ir>>,
}

pub fn check<'ir>(layout: &Layout<'ir>, reassociate: bool) -> Verdict<State<'ir>> {
    let (mut reductions, mut reducing, mut depends_on_order) = (0, HashSet::new(), false);
    for parallel in &layout.loops {
        let is_inside = |user: Instruction<'ir>| layout.flow.contains(parallel.id, user.block());
        for carried in layout.flow[parallel.id].header.phis() {
            let is_read = *carried != parallel.index && layout.users(*carried).any(is_inside);
            if is_read && !reducing.contains(&carried) {
                let reduction = reduction::chain(layout, carried, reassociate)?;
                reducing.extend(reduction.members);
                depends_on_order |= reduction.depends_on_order;
                reductions += 1;
            }
        }
    }
    for &parallel in &layout.loops {
        require(
            only_last_values_leave(layout, parallel, &reducing),
            "a private variable's value is used after the loop",
        )?;
    }
    let mut private = HashSet::new();
    for variable in layout.live_instructions().filter(|it| it.opcode() == Opcode::LLVMAlloca) {
        private.extend(private_pointers(layout, variable)?);
    }
    let is_outside = |it: &Instruction<'ir>| layout.parallel_around(it.block()).is_none();
    let mut outside = layout.live_instructions().filter(is_outside);
    require(outside.all(|it| reducing.contains(&it) || is_idle(layout, it)), OUTSIDE)?;
    Ok(State { reductions, depends_on_order, private })
}

/// What a loop leaves in its variables may be acted on only as `lastprivate` does.
fn only_last_values_leave<'ir>(
    layout: &Layout<'ir>,
    parallel: Parallel<'ir>,
    reducing: &HashSet<Instruction<'ir>>,
) -> bool {
    let after = |value: Instruction<'ir>| {
        let users = layout.users(*value).filter(|user| !reducing.contains(user));
        users.filter(|user| !layout.flow.contains(parallel.id, user.block())).collect::<Vec<_>>()
    };
    let inside = layout.flow[parallel.id].blocks.iter().flat_map(|block| block.instructions());
    let leaving = inside.chain([parallel.start]).flat_map(after);
    let is_last_test = |branch: Instruction<'ir>| {
        let test = branch.condition().and_then(Value::as_instruction);
        let flag = test.and_then(|test| test.operands().next()).and_then(Value::as_instruction);
        flag.is_some() && flag == parallel.is_last()
    };
    let is_harmless = |user: Instruction<'ir>| {
        let is_silent = !user.has_side_effects() && user != user.block().terminator();
        layout.parallel_around(user.block()).is_none()
            && (is_silent
                || Some(user) == parallel.is_last()
                || is_last_test(user)
                || layout.is_for_last_thread(parallel, user.block()))
    };
    // A reduction's first value must be the same on every thread.
    let feeds_reduction = |value: Instruction<'ir>| {
        let mut users = layout.users(*value);
        users.any(|user| reducing.contains(&user))
    };
    closure(leaving, after).into_iter().all(|user| is_harmless(user) && !feeds_reduction(user))
}

/// Whether it makes no difference how many threads run an instruction outside the loops.
fn is_idle<'ir>(layout: &Layout<'ir>, instruction: Instruction<'ir>) -> bool {
    let is_once = |&it: &Parallel<'ir>| layout.is_for_last_thread(it, instruction.block());
    match written(instruction) {
        Some(address) => {
            address.base_pointer().as_opcode(Opcode::LLVMAlloca).is_some()
                || layout.loops.iter().any(is_once)
        }
        None if Marker::of(instruction).is_some() => true,
        None => match known(instruction) {
            Some(Known::Quick | Known::Slow) => !instruction.arguments().any(Value::is_pointer),
            kind => kind.is_some() || !instruction.is_call(),
        },
    }
}

/// The pointers into a variable that is still in memory, such as an array.
fn private_pointers<'ir>(
    layout: &Layout<'ir>,
    variable: Instruction<'ir>,
) -> Verdict<Vec<Value<'ir>>> {
    use Opcode::*;
    let derives =
        |user: &Instruction| matches!(user.opcode(), LLVMGetElementPtr | LLVMPHI | LLVMSelect);
    let pointers = closure([*variable], |at| {
        layout.users(at).filter(derives).map(|it| *it).collect::<Vec<_>>()
    });
    let in_loop = |it: Instruction<'ir>| layout.parallel_around(it.block()).is_some();
    let is_birth = |user: &Instruction| user.callee_name().starts_with(b"llvm.lifetime.start");
    let births: Vec<Instruction> = layout.users(*variable).filter(is_birth).collect();
    let is_fresh = in_loop(variable) || (!births.is_empty() && births.into_iter().all(in_loop));

    for &pointer in &pointers {
        for user in layout.users(pointer).filter(|user| !derives(user)) {
            let may_write = match (user.opcode(), known(user)) {
                (LLVMLoad | LLVMICmp, _) | (_, Some(Known::Note | Known::Scan)) => false,
                (_, Some(Known::Fill)) => user.operand(0) == pointer,
                (LLVMStore, _) if user.operand(0) != pointer => true,
                (_, Some(Known::Quick | Known::Slow)) => true,
                _ if is_fresh && user.callee().is_some_and(|callee| callee.is_defined()) => true,
                _ => return Err("the address of a private variable is kept".into()),
            };
            require(
                is_fresh || !may_write || !in_loop(user),
                "a private array may keep values from one iteration to the next",
            )?;
        }
    }
    Ok(pointers)
}
