//! Merges functions that are identical, or differ only in constants and callees.
//!
//!     int a(int x) { ...; return g(x, 1); }        int a(int x) { return body(x, 1); }
//!     int b(int x) { ...; return g(x, 2); }   =>   int b(int x) { return body(x, 2); }
//!                                                  int body(int x, int k) { ...; return g(x, k); }
//!
//! The body does what each member did, if all of these hold:
//!
//! - The members have one `shape`: the same instructions and binding attributes. Hints, which may be
//!   true of one member alone, are dropped.
//! - The linker cannot replace a member, and none is variadic or tied to its frame (`Rules::may_merge`).
//! - A constant becomes a parameter only where that adds no helper and no branch (`Rules::may_vary`).
//! - A member whose address can be seen keeps one of its own, as a thunk (`plan`).
//! - The body lies where the members' code may go (`placement`).

mod apply;
mod order;
mod plan;
mod shape;

use super::clusters::{self, group_by};
use super::rules::Rules;
use super::{features, name_of, touches};
use crate::session::bisect;
use crate::session::chooser::{Chooser, Offer};
use anyhow::Result;
use auspex_llvm::Function;
use plan::Plan;
use shape::Shape;

/// A group is offered if it is estimated to lose fewer bytes than this.
const SLACK: i32 = 12;

pub fn merge(rules: &Rules, chooser: &mut Chooser) -> Result<bool> {
    let mut changed = false;
    for mut bucket in order::buckets(rules) {
        bucket.retain(|&function| rules.may_merge(function));
        if chooser.allows("merge-identical") {
            let mut spent = Vec::new();
            for group in identical_groups(&bucket, rules) {
                spent.extend(offer(&group, rules, chooser)?);
            }
            changed |= !spent.is_empty();
            let spent = rustc_hash::FxHashSet::from_iter(spent);
            bucket.retain(|function| !spent.contains(function));
        }
        if chooser.allows("merge-similar") {
            for group in similar_groups(&bucket, rules) {
                changed |= !offer(&group, rules, chooser)?.is_empty();
            }
        }
    }
    Ok(changed)
}

fn shapes<'ir>(functions: &[Function<'ir>], rules: &Rules<'ir>) -> Vec<Shape<'ir>> {
    let compared = if functions.len() > 1 { functions } else { &[] };
    compared.iter().map(|&function| Shape::of(function, rules)).collect()
}

fn members<'ir>(group: &[&Shape<'ir>]) -> Vec<Function<'ir>> {
    group.iter().map(|shape| shape.function).collect()
}

fn identical_groups<'ir>(bucket: &[Function<'ir>], rules: &Rules<'ir>) -> Vec<Vec<Function<'ir>>> {
    let shapes = shapes(bucket, rules);
    let mut groups = group_by(&shapes, |&shape| (&shape.tokens, &shape.constants));
    groups.retain(|group| Plan::of(group, rules).is_some_and(|plan| plan.is_identical()));
    groups.iter().map(|group| members(group)).collect()
}

fn similar_groups<'ir>(bucket: &[Function<'ir>], rules: &Rules<'ir>) -> Vec<Vec<Function<'ir>>> {
    let shapes = shapes(bucket, rules);
    let worth = |group: &[&Shape<'ir>]| {
        let plan = Plan::of(group, rules).filter(|plan| !plan.is_identical())?;
        Some(plan.features.estimated_saving + SLACK)
    };
    group_by(&shapes, |&shape| &shape.tokens)
        .into_iter()
        .flat_map(|class| clusters::best(class, &|shape: &Shape| &shape.constants[..], &worth))
        .map(|(group, _)| members(&group))
        .collect()
}

/// The functions that gave up their bodies, which may no longer exist.
fn offer<'ir>(
    group: &[Function<'ir>],
    rules: &Rules<'ir>,
    chooser: &mut Chooser,
) -> Result<Vec<Function<'ir>>> {
    // The merge of another group may have rewritten calls in these since they were compared.
    let shapes = shapes(group, rules);
    let shapes: Vec<&Shape> = shapes.iter().collect();
    let still_match = shapes.iter().all(|shape| shape.tokens == shapes[0].tokens);
    let plan = still_match.then(|| Plan::of(&shapes, rules)).flatten();
    let Some(plan) = plan.filter(|plan| plan.features.estimated_saving > -SLACK) else {
        return Ok(Vec::new());
    };
    let Some(name) = plan.body_name(rules) else { return Ok(Vec::new()) };

    let first = group[0];
    let (action, kind) = match plan.is_identical() {
        true => ("merge-identical", "identical"),
        false => ("merge-similar", "similar"),
    };
    let offer = Offer {
        function: name_of(first),
        action,
        features: features::complete(
            plan.features.clone(),
            first.instructions(),
            first,
            &rules.target,
        ),
        rule: plan.pays(),
        load: plan.added_load(),
        touches: touches(group.iter().copied().chain(plan.growing_callers()), &name),
    };
    if !chooser.choose(offer)? || !chooser.admits(rules.module, || bisect::merge(group, action))? {
        return Ok(Vec::new());
    }
    let names: Vec<String> = group.iter().map(|&member| format!("'{}'", name_of(member))).collect();
    chooser.remark(first, &format!("merged {kind} functions {} into '{name}'", names.join(", ")));
    let body = apply::apply(&plan, &name, rules);
    chooser.verify(rules.module, Some(body))?;
    Ok(group.iter().copied().filter(|&member| Some(member) != plan.survivor).collect())
}
