//! How much of a region's data is on the device before it starts. This is an estimate for advice:
//! a guard asks the runtime.
//!
//! Data is there if a `target data` or `enter data` always comes first and no end always follows
//! that: in the region's function, in what that calls, or before every call of it in this module.

use super::launch::Launch;
use super::maps::{self, Entry, flag};
use super::place::Place;
use crate::analysis::flow::{Flow, closure};
use auspex_llvm::{Function, Instruction, Module, Opcode, Value};
use auspex_policy::device::Kept;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// By how much each changes the number of holds on its data.
const DIRECTIVES: [(&[u8], i32); 4] = [
    (b"__tgt_target_data_begin_mapper", 1),
    (b"__tgt_target_data_begin_nowait_mapper", 1),
    (b"__tgt_target_data_end_mapper", -1),
    (b"__tgt_target_data_end_nowait_mapper", -1),
];
/// Stands for each number in a size that is not known, so that arrays outweigh scalars.
const USUAL_SIDE: f64 = 65_536.0;
const MAX_HOLDS: usize = 1024;
const MAX_CALLERS: usize = 1024;

#[derive(Clone)]
struct Hold<'ir> {
    place: Place<'ir>,
    bytes: Option<i64>,
    change: i32,
}

pub struct Residence<'ir> {
    module: Module<'ir>,
    /// The functions that have a directive, or call one that has.
    holders: HashSet<Function<'ir>>,
    /// The holds that a function leaves behind.
    left: RefCell<HashMap<Function<'ir>, Rc<[Hold<'ir>]>>>,
}

fn calls_of<'ir>(function: Function<'ir>) -> impl Iterator<Item = Instruction<'ir>> {
    function.references().filter(move |call| call.callee() == Some(function))
}

fn usual_value(number: Value, depth: u32) -> f64 {
    use Opcode::*;
    let operand = |index| usual_value(number.operand(index), depth + 1);
    match (number.as_i64(), number.as_instruction().filter(|_| depth < 8).map(|it| it.opcode())) {
        (Some(constant), _) => constant as f64,
        (_, Some(LLVMSExt | LLVMZExt)) => operand(0),
        (_, Some(LLVMMul)) => operand(0) * operand(1),
        (_, Some(LLVMAdd)) => operand(0) + operand(1),
        _ => USUAL_SIDE,
    }
}

impl<'ir> Hold<'ir> {
    fn covers(&self, place: &Place<'ir>) -> bool {
        let is_inside = match (self.place.offset(), place.offset(), self.bytes) {
            (Some(start), Some(at), Some(bytes)) => {
                (start..start.saturating_add(bytes)).contains(&at)
            }
            (Some(start), Some(at), None) => start <= at,
            _ => true,
        };
        self.place.is_beside(place) && is_inside
    }
}

impl<'ir> Residence<'ir> {
    pub fn of(module: Module<'ir>) -> Self {
        let directives = DIRECTIVES.iter().filter_map(|(name, _)| module.function(name));
        let holders = closure(directives, |it| calls_of(it).map(Instruction::function));
        Residence { module, holders: holders.into_iter().collect(), left: RefCell::default() }
    }

    pub fn kept(&self, launch: &Launch<'ir>) -> Kept {
        let Some(entries) = &launch.maps else { return Kept::NONE };
        let sections = || entries.iter().filter(|it| it.is_memory() && it.copies() > 0);
        let largest = sections().map(|it| usual_value(it.bytes, 0)).fold(USUAL_SIDE, f64::max);
        let (mut kept, mut copied) = (0.0, 0.0);
        for entry in entries.iter().filter(|it| it.is_memory() && !self.is_struct(it, entries)) {
            let bytes = usual_value(entry.bytes, 0).max(0.0);
            if entry.bytes.is_zero() {
                // A pointer without a section works only if its data is there.
                kept += largest;
            } else if self.needs_no_copy(launch, entry) {
                kept += bytes * entry.copies().max(1) as f64;
            } else {
                copied += bytes * entry.copies() as f64;
            }
        }
        let is_device_pointer = |&(index, value): &(usize, Value<'ir>)| {
            entries[index].has(flag::LITERAL) && value.is_pointer()
        };
        kept += largest
            * launch.parameters().into_iter().flatten().filter(is_device_pointer).count() as f64;
        Kept::of(kept, kept + copied)
    }

    /// Its members and the arrays that it points to have entries of their own.
    fn is_struct(&self, entry: &Entry<'ir>, entries: &[Entry<'ir>]) -> bool {
        entries.iter().any(|other| {
            let is_member = other
                .parent()
                .and_then(|it| entries.get(it))
                .is_some_and(|it| std::ptr::eq(it, entry));
            let is_held =
                || Place::of(self.module, other.base).is_beside(&entry.place(self.module));
            is_member || entry.bytes.is_zero() && other.has(flag::ATTACH) && is_held()
        })
    }

    fn needs_no_copy(&self, launch: &Launch<'ir>, entry: &Entry<'ir>) -> bool {
        let place = entry.place(self.module);
        !entry.has(flag::ALWAYS | flag::PRIVATE)
            && (entry.has(flag::PRESENT)
                || self.is_declared(&place)
                || self.is_held(launch.call, place))
    }

    /// By `declare target`.
    fn is_declared(&self, place: &Place<'ir>) -> bool {
        let variable = place.root.as_symbol().filter(|_| place.offsets.len() == 1);
        variable.is_some_and(|it| {
            self.module.variable(&[b".offloading.entry.", it.name()].concat()).is_some()
        })
    }

    /// On every way to `at` that starts in this module.
    fn is_held(&self, at: Instruction<'ir>, place: Place<'ir>) -> bool {
        let (mut waiting, mut seen) = (vec![(at, place, 0)], HashSet::new());
        while let Some((at, place, later)) = waiting.pop().filter(|_| seen.len() < MAX_CALLERS) {
            if !seen.insert((at, place.clone())) {
                continue;
            }
            let holds = self.holds_before(&[at]);
            let count = later
                + holds.iter().filter(|it| it.covers(&place)).map(|it| it.change).sum::<i32>();
            if count > 0 {
                continue;
            }
            let outer = |call| Some((call, place.seen_from(call)?, count));
            match calls_of(at.function()).map(outer).collect::<Option<Vec<_>>>() {
                Some(callers) if !callers.is_empty() => waiting.extend(callers),
                _ => return false,
            }
        }
        seen.len() < MAX_CALLERS
    }

    /// Those of the calls that always come before each of `ends`, which are in one function.
    fn holds_before(&self, ends: &[Instruction<'ir>]) -> Vec<Hold<'ir>> {
        let function =
            ends.first().map(|end| end.function()).filter(|it| self.holders.contains(it));
        let Some(flow) = function.map(Flow::of) else { return Vec::new() };
        let precedes =
            |call: Instruction<'ir>, end: Instruction<'ir>| match call.block() == end.block() {
                true => call.following().any(|it| it == end),
                false => flow.dominates(call.block(), end.block()),
            };
        let calls = flow
            .instructions()
            .filter(|it| it.callee().is_some_and(|it| self.holders.contains(&it)));
        let earlier = calls.filter(|&call| ends.iter().all(|&end| precedes(call, end)));
        earlier.flat_map(|call| self.holds_of(call)).take(MAX_HOLDS).collect()
    }

    fn holds_of(&self, call: Instruction<'ir>) -> Vec<Hold<'ir>> {
        let Some(&(_, change)) = DIRECTIVES.iter().find(|(name, _)| *name == call.callee_name())
        else {
            let left = call.callee().map(|callee| self.left_by(callee)).unwrap_or_default();
            let outer =
                |hold: &Hold<'ir>| Some(Hold { place: hold.place.seen_from(call)?, ..*hold });
            return left.iter().filter_map(outer).collect();
        };
        let entries = match Vec::from_iter(call.arguments())[..] {
            [_, _, count, bases, starts, sizes, flags, ..] => {
                maps::read(call, count, [bases, starts, sizes, flags])
            }
            _ => None,
        };
        let sections =
            entries.into_iter().flatten().filter(|it| it.is_memory() && it.parent().is_none());
        // An `exit data` may name its array by a section of no length.
        let bytes = |entry: &Entry| entry.bytes.as_i64().filter(|&bytes| bytes > 0 || change > 0);
        sections
            .map(|it| Hold { place: it.place(self.module), bytes: bytes(&it), change })
            .collect()
    }

    fn left_by(&self, function: Function<'ir>) -> Rc<[Hold<'ir>]> {
        if let Some(known) = self.left.borrow().get(&function) {
            return known.clone();
        }
        // A recursive call finds nothing.
        self.left.borrow_mut().insert(function, Rc::default());
        let returns = function.instructions().filter(|it| it.opcode() == Opcode::LLVMRet);
        let holds: Rc<[Hold]> = self.holds_before(&Vec::from_iter(returns)).into();
        self.left.borrow_mut().insert(function, holds.clone());
        holds
    }
}
