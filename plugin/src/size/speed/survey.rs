//! `AUSPEX_SURVEY=speed`: measures what inlining does to copies of each caller, for the log alone.

use super::passes;
use crate::analysis::{bytes, heat};
use crate::session::chooser::{Chooser, Verdict};
use crate::size::inline::late::Referee;
use anyhow::Result;
use auspex_llvm::{Function, Host, Instruction, Module};
use auspex_policy::speed::{Effect, INLINE_HOT};

const MOST_CALLER_INSTRUCTIONS: usize = 400;
const MOST_CALLS: usize = 6;
/// At a rarer call, what changes elsewhere would drown what is saved each time.
const LEAST_FREQUENCY: f32 = 0.2;

pub fn measure(
    host: &Host,
    module: Module,
    free: &[Function],
    chooser: &mut Chooser,
) -> Result<()> {
    let mut referee = Referee::new(chooser.session, module);
    let can_be_copied = |it: &Function| free.contains(it) && !it.symbol().has_extras();
    let is_small = |it: &Function| it.instructions().nth(MOST_CALLER_INSTRUCTIONS).is_none();
    for &caller in free.iter().filter(|it| can_be_copied(it) && is_small(it)) {
        let frequencies = host.frequencies(caller).into_iter();
        let all =
            frequencies.flat_map(|(block, runs)| block.instructions().map(move |it| (it, runs)));
        let is_fit = |(_, (call, runs)): &(usize, (Instruction, f32))| {
            *runs >= LEAST_FREQUENCY && call.callee().is_some_and(|it| can_be_copied(&it))
        };
        let describe =
            |(place, (call, runs))| Some((place, call, runs, referee.features(host, call)?));
        let sites =
            Vec::from_iter(all.enumerate().filter(is_fit).filter_map(describe).take(MOST_CALLS));
        let Some(before) = (!sites.is_empty()).then(|| built(host, caller, None)).transpose()?
        else {
            continue;
        };
        for (place, call, runs, features) in sites {
            let callee = call.callee().expect("it has features");
            let (own, after) = (built(host, callee, None)?, built(host, caller, Some(place))?);
            let frame = 2 * features.callee_values_across_calls.min(6) + 1;
            let instructions = (before.0 - after.0) / runs + own.0 + frame as f32;
            let site = format!("{} > {} at {place}", caller.display_name(), callee.display_name());
            let verdict =
                Verdict { decision: false, by: "survey", rule: false, score: None, toll: 0 };
            if let Some(line) = chooser.note(&site, INLINE_HOT, verdict) {
                line.features = Some(features.to_vec());
                line.effect = Some(Effect { instructions, bytes: (after.1 - before.1) as f32 });
            }
        }
    }
    Ok(())
}

/// The instructions run for each call, and the bytes, of a copy that is built for speed. The call at
/// `place` is inlined first.
fn built(host: &Host, function: Function, place: Option<usize>) -> Result<(f32, i32)> {
    let copy = host.weighted_copy(function);
    if let Some(call) = place.and_then(|place| copy.instructions().nth(place)) {
        let callee = host.weighted_copy(call.callee().expect("the call is direct"));
        call.set_operand(call.operands().len() - 1, *callee);
        if host.inline(call) {
            host.forget(callee);
            callee.erase();
        }
    }
    host.drop_attribute(copy, "minsize");
    passes::simplify(host, copy, true)?;
    let runs = host.frequencies(copy).into_iter();
    let work = runs.map(|(block, runs)| runs * heat::work_in(block) as f32).sum();
    let size = bytes::of(copy.blocks());
    host.forget(copy);
    copy.erase();
    Ok((work, size))
}
