//! Moves repeated straight runs of instructions into functions of their own.
//!
//!     f:  p->n = 0; log(p, "a"); flush(p);        f:  shared(p, "a");
//!     g:  q->n = 0; log(q, "b"); flush(q);   =>   g:  shared(q, "b");
//!
//! A call does what the run did, if all of these hold:
//!
//! - The run lies in one block, and each instruction does the same in any function
//!   (`Mobility::Portable`). So it holds no `invoke`, no stack object and no call that may be a jump.
//! - Its inputs and its result can be passed on this target, and only constants that
//!   `Rules::may_vary` differ between the copies.
//! - Its hosts are built alike, and their code may go where the new function lies (`placement`).

mod extract;
mod plan;
mod search;
mod stream;

use super::rules::Rules;
use super::{features, name_of, names, touches};
use crate::analysis::heat;
use crate::session::bisect;
use crate::session::chooser::{Chooser, Offer};
use anyhow::Result;
use auspex_llvm::Reach;
use extract::Extractor;
use plan::Plan;
use std::collections::BinaryHeap;
use stream::Stream;

/// What a call, its frame and its return cost, beside the arguments.
const CALL_INSTRUCTIONS: i32 = 8;

pub fn outline(rules: &Rules, chooser: &mut Chooser) -> Result<bool> {
    let stream = Stream::of(rules);
    // Every decision is made before any change, so that none depends on another.
    let mut chosen = Vec::new();
    for plan in disjoint_plans(&stream, rules) {
        let (first, host) = (plan.steps(0), plan.host(0));
        let position = plan.starts[0] - host.first_step;
        let suffix = format!(".outlined.{position}");
        let site = name_of(host.function) + &suffix;
        let private = || (names::derived(host.function, &suffix), Reach::Object);
        let (name, reach) = plan.shared_name(rules).unwrap_or_else(private);
        if reach == Reach::Object && plan.names_shared_body() {
            continue;
        }
        let mut features = plan.features(&rules.target);
        features.shared_body = (reach != Reach::Object).into();
        let code = first.iter().map(|step| step.instruction);
        let heat_of = |run| heat::of_block(plan.steps(run)[0].instruction.block());
        let instructions = (CALL_INSTRUCTIONS + features.inputs) as f32;
        let offer = Offer {
            function: site.clone(),
            action: "outline",
            rule: plan::pays(&features, &rules.target),
            features: features::complete(features, code, host.function, &rules.target),
            load: (0..plan.starts.len()).map(heat_of).sum::<f32>() * instructions,
            touches: touches(plan.hosts(), &name),
        };
        let choice = || bisect::outline(first[0].instruction, position, &site, plan.hosts());
        if chooser.choose(offer)? && chooser.admits(rules.module, choice)? {
            chosen.push((plan, name, reach));
        }
    }

    let mut extractor = Extractor::new(rules);
    for (plan, name, reach) in &chosen {
        let (length, copies) = (plan.length, plan.starts.len());
        let text = format!("outlined {copies} runs of {length} instructions into '{name}'");
        chooser.remark(plan.host(0).function, &text);
        let body = extractor.extract(plan, name, *reach);
        chooser.verify(rules.module, Some(body))?;
    }
    Ok(!chosen.is_empty())
}

/// The most promising groups, no two of which share an instruction.
fn disjoint_plans<'a, 'ir>(stream: &'a Stream<'ir>, rules: &Rules<'ir>) -> Vec<Plan<'a, 'ir>> {
    let mut waiting = BinaryHeap::from(search::repeats(stream, &rules.target));
    let mut taken = vec![false; stream.steps.len()];
    let mut plans = Vec::new();
    while let Some(mut group) = waiting.pop() {
        let (length, copies) = (group.length, group.starts.len());
        group.starts.retain(|&start| !taken[start..start + length].contains(&true));
        if group.starts.len() < copies {
            waiting.extend(search::groups(stream, &group.starts, length, &rules.target));
            continue;
        }
        group.starts.iter().for_each(|&start| taken[start..start + length].fill(true));
        plans.push(Plan::of(stream, group.starts, length));
    }
    plans
}
