//! Finds the functions that may match, and the order in which to compare them.

use crate::size::merge::clusters::group_by;
use crate::size::merge::rules::{Rules, is_hint};
use auspex_llvm::{Function, Instruction};
use rustc_hash::FxHashMap;

/// Functions with the same opcodes. Callees come first, as merging them makes their callers match.
pub fn buckets<'ir>(rules: &Rules<'ir>) -> Vec<Vec<Function<'ir>>> {
    let opcodes = |function: &Function| -> Vec<u8> {
        function.instructions().filter(|&it| !is_hint(it)).map(|it| it.opcode() as u8).collect()
    };
    let candidates = rules.module.definitions().filter(|&function| rules.may_change(function));
    let mut buckets = group_by(candidates, opcodes);
    buckets.retain(|bucket| bucket.len() > 1);
    let heights = heights(buckets.iter().flatten().copied());
    buckets.sort_by_cached_key(|bucket| bucket.iter().map(|function| heights[function]).min());
    buckets
}

/// The length of the longest chain of calls among these functions from each, cycles cut short.
fn heights<'ir>(
    functions: impl Iterator<Item = Function<'ir>> + Clone,
) -> FxHashMap<Function<'ir>, Option<u32>> {
    let mut heights: FxHashMap<_, _> = functions.clone().map(|function| (function, None)).collect();
    let callees = |function: Function<'ir>| function.instructions().filter_map(Instruction::callee);
    for root in functions {
        let mut waiting = vec![(root, false)];
        while let Some((function, callees_done)) = waiting.pop() {
            if callees_done {
                let highest = callees(function).filter_map(|callee| *heights.get(&callee)?).max();
                heights.insert(function, Some(highest.map_or(0, |height| height + 1)));
            } else if heights.get(&function) == Some(&None) {
                heights.insert(function, Some(0));
                waiting.push((function, true));
                waiting.extend(callees(function).map(|callee| (callee, false)));
            }
        }
    }
    heights
}
