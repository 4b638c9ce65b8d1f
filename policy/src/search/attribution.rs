//! Works out what each flip of one compile did to the size.
//!
//! The two logs show how a change spread: through decisions that differ, and into the functions
//! that hold a copy of a changed one. Functions linked in this way form a region, and a region
//! with exactly one flip owes its whole change in size to it.

use super::Measurement;
use crate::log::Decision;
use crate::sizes::FunctionSize;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Assumed where the other modules cannot be seen.
const TYPICAL_COPIES: u32 = 2;

/// How many of a project's modules know each function.
#[derive(Default)]
pub struct Sharing<'a>(HashMap<&'a str, u32>);

impl<'a> Sharing<'a> {
    pub fn of(modules: impl IntoIterator<Item = &'a Measurement>) -> Sharing<'a> {
        let mut sharing = Sharing::default();
        for module in modules {
            let callees = module.decisions.iter().map(|site| &site.callee);
            for name in callees.chain(module.functions.keys()).collect::<BTreeSet<_>>() {
                *sharing.0.entry(name).or_default() += 1;
            }
        }
        sharing
    }

    /// The linker keeps one copy of a shared function, so each module answers for a part of it.
    pub fn bytes(&self, name: &str, size: Option<&FunctionSize>) -> f32 {
        size.map_or(0.0, |size| {
            size.bytes as f32
                / if size.shared {
                    *self.0.get(name).unwrap_or(&TYPICAL_COPIES) as f32
                } else {
                    1.0
                }
        })
    }
}

/// Calls from one function to another, as `[declined, inlined]`, in the base and in the trial.
type Counts = [[u32; 2]; 2];

/// For each flipped decision of `base`, the bytes that flipping it added, where that can be told.
pub fn growth(
    base: &Measurement,
    trial: &Measurement,
    flipped: &[&Decision],
    sharing: &Sharing,
) -> Vec<Option<f32>> {
    let mut calls: BTreeMap<(&str, &str), Counts> = BTreeMap::new();
    for (side, run) in [base, trial].into_iter().enumerate() {
        for site in &run.decisions {
            calls.entry((&site.caller, &site.callee)).or_default()[side]
                [usize::from(site.decision)] += 1;
        }
    }
    let resized = |name: &str| base.functions.get(name) != trial.functions.get(name);
    let rewritten = rewritten(&calls);

    let mut neighbours: HashMap<&str, Vec<&str>> = HashMap::new();
    for (&(caller, callee), [before, after]) in &calls {
        let copied = before[1] + after[1] > 0;
        let appears_or_goes =
            base.functions.contains_key(callee) != trial.functions.contains_key(callee);
        if before[1] != after[1]
            || (copied && rewritten.contains(callee))
            || (before != after && appears_or_goes)
        {
            neighbours.entry(caller).or_default().push(callee);
            neighbours.entry(callee).or_default().push(caller);
        }
    }

    let replayed: BTreeSet<_> =
        trial.decisions.iter().filter(|site| crate::decider::is_given(&site.by)).map(key).collect();
    let happened: Vec<&Decision> =
        flipped.iter().copied().filter(|site| replayed.contains(&key(site))).collect();
    let growth_of = |site: &&Decision| {
        let region = reachable([site.caller.as_str(), site.callee.as_str()], &neighbours);
        let alone = replayed.contains(&key(site))
            && happened.iter().filter(|other| region.contains(other.caller.as_str())).count() == 1;
        let change = |name: &&str| {
            sharing.bytes(name, trial.functions.get(*name))
                - sharing.bytes(name, base.functions.get(*name))
        };
        alone.then(|| region.iter().filter(|name| resized(name)).map(change).sum())
    };
    flipped.iter().map(growth_of).collect()
}

fn key(site: &Decision) -> (&str, &str, u32) {
    (&site.caller, &site.callee, site.ordinal)
}

/// The functions with other decisions in them, and those that hold a copy of one.
fn rewritten<'a>(calls: &BTreeMap<(&'a str, &'a str), Counts>) -> BTreeSet<&'a str> {
    let mut inlined_into: HashMap<&str, Vec<&str>> = HashMap::new();
    for (&(caller, callee), _) in
        calls.iter().filter(|(_, [before, after])| before[1] + after[1] > 0)
    {
        inlined_into.entry(callee).or_default().push(caller);
    }
    reachable(
        calls.iter().filter(|(_, [before, after])| before != after).map(|(&(caller, _), _)| caller),
        &inlined_into,
    )
}

fn reachable<'a>(
    starts: impl IntoIterator<Item = &'a str>,
    edges: &HashMap<&str, Vec<&'a str>>,
) -> BTreeSet<&'a str> {
    let mut found: BTreeSet<&str> = starts.into_iter().collect();
    let mut waiting: Vec<&str> = found.iter().copied().collect();
    while let Some(next) = waiting.pop() {
        waiting.extend(edges.get(next).into_iter().flatten().filter(|&&name| found.insert(name)));
    }
    found
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// `sites` is like `"f<g f-h"`: `g` inlined into `f`, `h` not. A `!` marks a replayed site.
    /// Functions with a capital letter are shared.
    pub fn run(sites: &str, sizes: &[(&str, u64)]) -> Measurement {
        let decision = |site: &str| Decision {
            caller: site[..1].into(),
            callee: site[2..3].into(),
            ordinal: 0,
            stock: false,
            decision: site.contains('<'),
            by: if site.ends_with('!') { "replay" } else { "model" }.into(),
            score: Some(0.0),
            features: None,
            saved: None,
        };
        let size = |&(name, bytes): &(&str, u64)| {
            (name.to_owned(), FunctionSize { bytes, shared: name != name.to_lowercase() })
        };
        Measurement {
            bytes: 0,
            functions: sizes.iter().map(size).collect(),
            decisions: sites.split(' ').map(decision).collect(),
        }
    }

    fn growth_of(
        flips: &[usize],
        base: &Measurement,
        trial: &Measurement,
        sharing: &Sharing,
    ) -> Vec<Option<f32>> {
        growth(
            base,
            trial,
            &flips.iter().map(|&index| &base.decisions[index]).collect::<Vec<_>>(),
            sharing,
        )
    }

    #[test]
    fn separate_flips_get_separate_labels_that_count_hosts_and_dead_callees() {
        let base = run("w-g f<w h-k", &[("f", 100), ("g", 50), ("h", 70), ("k", 60)]);
        let trial = run("w<g! f<w h<k!", &[("f", 120), ("h", 95), ("k", 60)]);
        assert_eq!(
            growth_of(&[0, 2], &base, &trial, &Sharing::default()),
            [Some(-30.0), Some(25.0)]
        );
    }

    #[test]
    fn a_later_decision_that_follows_from_a_flip_is_charged_to_it() {
        let base = run("f-g h-g", &[("f", 100), ("g", 50), ("h", 70)]);
        let trial = run("f<g! h<g", &[("f", 110), ("h", 80)]);
        assert_eq!(growth_of(&[0], &base, &trial, &Sharing::default()), [Some(-30.0)]);
    }

    #[test]
    fn flips_that_meet_or_never_happen_get_no_label() {
        let base =
            run("a-g b-k f-a f-b x-y", &[("f", 100), ("a", 30), ("b", 30), ("g", 9), ("k", 9)]);
        let trial = run("a<g! b<k! f<a f<b", &[("f", 120)]);
        assert_eq!(growth_of(&[0, 1, 4], &base, &trial, &Sharing::default()), [None, None, None]);
    }

    #[test]
    fn a_function_that_another_module_has_too_saves_only_its_share() {
        let (base, other) =
            (run("f-G", &[("f", 100), ("G", 60)]), run("h-G", &[("h", 10), ("G", 60)]));
        let trial = run("f<G!", &[("f", 140)]);
        assert_eq!(growth_of(&[0], &base, &trial, &Sharing::of([&base, &other])), [Some(10.0)]);
    }
}
