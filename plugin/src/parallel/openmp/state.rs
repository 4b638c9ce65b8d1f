//! Legality, third part: what the region computes does not depend on how many threads run it.
//!
//! Common code must compute the same on every thread, and change nothing that they share. So a
//! value that only one thread has, from a loop or a section, must stay in the part that made it.
//! It may leave only through a reduction or `lastprivate`.

use super::layout::{Layout, Parallel, Part};
use super::library::{Known, known, written};
use super::markers::Marker;
use super::private::{self, Private};
use super::reduction::{self, is_in_combiner};
use super::runtime::Sharing;
use super::{Verdict, require};
use crate::analysis::flow::closure;
use auspex_llvm::{Instruction, Opcode, Value};
use std::collections::HashSet;

pub struct State<'ir> {
    pub reductions: usize,
    /// Whether some reduction rounds differently with any other sharing of the iterations.
    pub depends_on_order: bool,
    /// Whether an iteration may read what an earlier one of its block left in a private variable.
    pub needs_blocks: bool,
    /// Every pointer into a thread's own memory.
    pub private: HashSet<Value<'ir>>,
}

pub fn check<'ir>(layout: &Layout<'ir>, reassociate: bool) -> Verdict<State<'ir>> {
    let Private { pointers: private, mut needs_blocks } = private::check(layout)?;
    let (mut reductions, mut reducing, mut depends_on_order) = (0, HashSet::new(), false);
    for parallel in &layout.loops {
        let is_inside = |user: Instruction<'ir>| layout.flow.contains(parallel.id, user.block());
        for carried in layout.flow[parallel.id].header.phis() {
            let is_read = *carried != parallel.index && layout.users(*carried).any(is_inside);
            if !is_read || reducing.contains(&carried) {
                continue;
            }
            // Each block has to set such a variable before it reads it, whatever ran before.
            let is_unset = layout.flow.first_value(*carried).is_some_and(Value::is_undefined);
            if is_unset && parallel.sharing() != Sharing::Chunks {
                needs_blocks = true;
                continue;
            }
            let reduction = reduction::chain(layout, carried, reassociate)?;
            reducing.extend(reduction.members);
            depends_on_order |= reduction.depends_on_order;
            reductions += 1;
        }
    }
    for &parallel in &layout.loops {
        require(
            stays_in_loop(layout, parallel, &reducing),
            "a private variable's value is used after the loop",
        )?;
    }
    let is_flag =
        |it: &Instruction| matches!(Marker::of(*it), Some(Marker::Master | Marker::Single));
    require(
        layout.live_instructions().filter(is_flag).all(|flag| stays_in_section(layout, flag)),
        "a private variable is set by one thread, and used by all",
    )?;
    let is_common = |it: &Instruction<'ir>| layout.part(it.block()) == Part::Common;
    let mut common = layout.live_instructions().filter(is_common);
    require(
        common.all(|it| reducing.contains(&it) || is_idle(layout, it, &private, &reducing)),
        "each thread does work outside the worksharing loops",
    )?;
    Ok(State { reductions, depends_on_order, needs_blocks, private })
}

/// What a loop leaves in its variables may be acted on only as `lastprivate` does.
fn stays_in_loop<'ir>(
    layout: &Layout<'ir>,
    parallel: Parallel<'ir>,
    reducing: &HashSet<Instruction<'ir>>,
) -> bool {
    let is_outside = |user: &Instruction<'ir>| !layout.flow.contains(parallel.id, user.block());
    let inside = layout.flow[parallel.id].blocks.iter().flat_map(|block| block.instructions());
    let own = inside.chain([parallel.start]).filter(|value| !reducing.contains(value));
    let leaving = own.flat_map(|value| layout.users(*value)).filter(is_outside);
    let last = parallel.is_last();
    let seeds = leaving.chain(last.into_iter().flat_map(|flag| joins(layout, flag)));
    // A reduction's first value must be the same on every thread.
    let is_owner = |part| last.is_some_and(|flag| part == Part::Section(flag));
    spread(layout, seeds, is_owner).into_iter().all(|user| {
        !reducing.contains(&user) && (Some(user) == last || is_harmless(layout, user, last))
    })
}

/// The thread of one `master` section also runs the next.
fn stays_in_section<'ir>(layout: &Layout<'ir>, flag: Instruction<'ir>) -> bool {
    let is_master = |flag| Marker::of(flag) == Some(Marker::Master);
    let is_owner = |part| match part {
        Part::Section(other) => other == flag || (is_master(flag) && is_master(other)),
        _ => false,
    };
    let seeds = layout.users(*flag).chain(joins(layout, flag));
    spread(layout, seeds, is_owner).into_iter().all(|user| is_harmless(layout, user, Some(flag)))
}

/// The variables whose value tells whether a thread ran a section.
fn joins<'ir>(layout: &Layout<'ir>, flag: Instruction<'ir>) -> Vec<Instruction<'ir>> {
    let is_in = |block| layout.part(block) == Part::Section(flag);
    let blocks = layout.flow.blocks.iter().copied().filter(|&block| is_in(block));
    let after = blocks.flat_map(|block| block.successors());
    let after = after.filter(|&next| !is_in(next) && !layout.flow.is_doomed(next));
    after.flat_map(|block| block.phis()).collect()
}

/// All that is computed from `seeds`, outside the parts that their thread has to itself.
fn spread<'ir>(
    layout: &Layout<'ir>,
    seeds: impl Iterator<Item = Instruction<'ir>>,
    is_owner: impl Fn(Part<'ir>) -> bool,
) -> Vec<Instruction<'ir>> {
    let is_foreign = |user: &Instruction<'ir>| !is_owner(layout.part(user.block()));
    closure(seeds.filter(is_foreign), |value| layout.users(*value).filter(is_foreign))
}

fn is_harmless<'ir>(
    layout: &Layout<'ir>,
    user: Instruction<'ir>,
    flag: Option<Instruction<'ir>>,
) -> bool {
    let is_silent = !user.has_side_effects() && user != user.block().terminator();
    // A loop may pass on a value that it never reads.
    let is_placed = layout.part(user.block()) == Part::Common || user.opcode() == Opcode::LLVMPHI;
    is_placed && (is_silent || flag.is_some_and(|flag| layout.enters_section(user, flag)))
}

/// Whether it makes no difference how many threads run an instruction of the common code.
fn is_idle<'ir>(
    layout: &Layout<'ir>,
    instruction: Instruction<'ir>,
    private: &HashSet<Value<'ir>>,
    reducing: &HashSet<Instruction<'ir>>,
) -> bool {
    let pointers = || instruction.arguments().filter(|argument| argument.is_pointer());
    match written(instruction) {
        Some(address) => private.contains(&address),
        None if Marker::of(instruction).is_some() => true,
        // There, a thread could see how far the others have got with a reduction.
        None if instruction.opcode() == Opcode::LLVMLoad && is_in_combiner(layout, instruction) => {
            instruction.is_pointer() || layout.users(*instruction).all(|it| reducing.contains(&it))
        }
        None => match known(instruction) {
            Some(Known::Quick | Known::Slow | Known::Release) => {
                pointers().all(|pointer| private.contains(&pointer))
            }
            Some(kind) => kind != Known::Service,
            None => !instruction.is_call(),
        },
    }
}
