//! The deepest chain of calls in a program, from whichever function it starts.

use super::code::{Gap, Usage};
use super::names::{demangle, is_shared, whole_name};
use super::program::Symbol;
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Clone, Serialize)]
pub struct Stack {
    pub bytes: u64,
    /// The outermost function first.
    pub path: Vec<String>,
    /// Anywhere in the program.
    pub not_counted: BTreeSet<Gap>,
}

impl Gap {
    pub fn in_words(self) -> &'static str {
        match self {
            Gap::Recursion => "recursion",
            Gap::CallsThroughPointers => "calls through pointers",
            Gap::VariableFrames => "frames of varying size",
        }
    }
}

/// Each function's bytes, and the callee in which it needs them.
type Depths = Vec<Option<(i64, Option<usize>)>>;

/// `usage` has one for each symbol.
pub fn deepest(symbols: &[Symbol], usage: &[Usage]) -> Option<Stack> {
    let mut not_counted = BTreeSet::from_iter(usage.iter().flat_map(|it| it.gaps.clone()));
    let (mut depths, mut is_entered): (Depths, _) =
        (vec![None; usage.len()], vec![false; usage.len()]);
    // By name, so that a cycle is cut at the same call in every build.
    let mut waiting = Vec::from_iter(0..usage.len());
    waiting.sort_by_key(|&it| std::cmp::Reverse(&symbols[it].name));
    while let Some(function) = waiting.pop() {
        let Usage { frame_bytes, calls, .. } = &usage[function];
        if !std::mem::replace(&mut is_entered[function], true) {
            waiting.push(function);
            waiting.extend(calls.iter().map(|call| call.0).filter(|&callee| !is_entered[callee]));
        } else if depths[function].is_none() {
            let mut most = (*frame_bytes, None);
            for &(callee, in_use) in calls {
                match depths[callee] {
                    Some((bytes, _)) if in_use + bytes > most.0 => {
                        most = (in_use + bytes, Some(callee))
                    }
                    Some(_) => {}
                    None => _ = not_counted.insert(Gap::Recursion),
                }
            }
            depths[function] = Some(most);
        }
    }
    let root = (0..usage.len())
        .filter(|&it| symbols[it].is_function)
        .max_by_key(|&it| depths[it].map(|it| it.0))?;
    let chain = std::iter::successors(Some(root), |&function| depths[function]?.1);
    let names = chain.map(|function| &*symbols[function].name).filter(|name| !is_shared(name));
    let path = names.map(|name| demangle(whole_name(name))).collect();
    Some(Stack { bytes: depths[root]?.0 as u64, path, not_counted })
}
