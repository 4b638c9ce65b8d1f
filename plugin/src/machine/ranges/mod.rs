//! Advises LLVM's greedy allocator on what each live range weighs, and in which order it takes them.
//! LLVM's own advice is for speed, and favours short ranges. Each spill costs bytes wherever it is.
//!
//!     weight  = LLVM's weight * length^a * reads^b * ...     a range evicts only lighter ones
//!     order   = length        * length^c * reads^d * ...     the first get the short encodings
//!
//! Any weights and any order are legal, as they are for LLVM's own learned advisors. LLVM still
//! tests every interference, and its cascades end each chain of evictions. What it relies on stays:
//!
//! - A range that cannot be spilled is never asked about, and no other gets an infinite weight.
//! - The high bits of a priority, which put narrow classes first and failed ranges last.
//!
//! Under `AUSPEX_VERIFY_IR`, `auspex_policy::check::allocation` tests the allocation that results.

mod features;

use crate::analysis::{heat, marks};
use crate::session::docket::Docket;
use crate::session::{Session, remark};
use anyhow::Result;
use auspex_llvm::Function;
use auspex_llvm::machine::Code;
use auspex_llvm::ranges::{self, Range, RangeAdvisor, Ranges};
use auspex_policy::Policy;
use auspex_policy::decider::Decider;
use auspex_policy::regalloc::{ADVISE_RANGES, Advice, FACTS, SCHEMA};
use auspex_policy::tune::Effect;

/// The bits of LLVM's priority: the length, and above it the marks of a range that is ordered by its
/// length, and of one that has not yet failed to get a register.
const LENGTH: u32 = (1 << 24) - 1;
const IS_GLOBAL: u32 = 1 << 29;
const IS_FRESH: u32 = 1 << 31;
const STEPS_PER_DOUBLING: f32 = 65_536.0;
/// Keeps every weight finite.
const MAX_DOUBLINGS: f32 = 32.0;
/// LLVM pads a length too, so that a gap of an instruction or two counts for little.
const LENGTH_PADDING: i32 = 10;

pub fn advisor(
    session: &Session,
    ranges: &Ranges,
    function: Function,
) -> Result<Option<RangeAdvisor>> {
    if !marks::allocates_by(function, ADVISE_RANGES) {
        return Ok(None);
    }
    let (name, features) = (function.display_name(), features::extract(ranges, function).to_vec());
    let docket = function.module().attached::<Docket>();
    let (advice, by) = match &docket {
        Some(docket) => decide(&mut docket.decider.borrow_mut(), function, &features)?,
        // The module has come as bitcode, as it does to `llc` and to each partition of a link.
        None => decide(&mut session.decider(Policy::of(&SCHEMA)), function, &features)?,
    };
    if let Some(mut line) = docket.as_ref().and_then(|it| it.line(&name, ADVISE_RANGES)) {
        (line.features, line.advice, line.by) = (Some(features), Some(advice.named()), by.into());
    }
    remark(
        SCHEMA.policy,
        function,
        true,
        &format!("the live ranges of '{name}' get advice: chosen by {by}"),
    );
    Ok(Some(Box::new(move |range, stock| follow(advice, range, stock))))
}

fn decide(
    decider: &mut Decider,
    function: Function,
    features: &[i32],
) -> Result<(Advice, &'static str)> {
    if let Some(given) = decider.given_advice(&function.display_name()) {
        return Ok(given);
    }
    let nudged = marks::actions(function).actions().fold(Advice::plain_rule(), |advice, action| {
        if let Effect::Nudge(steps) = action.effect { advice.with(steps) } else { advice }
    });
    let scores = decider.score(|scorer| scorer.scores(features))?;
    Ok(scores.map_or((nudged, "rule"), |scores| (nudged.moved(&scores), "model")))
}

fn facts(range: &Range) -> [f32; FACTS] {
    let doublings = |count: i32| libm::log2f(1.0 + count as f32);
    [
        doublings(range.length + LENGTH_PADDING),
        doublings(range.reads),
        doublings(range.writes),
        doublings(range.copies),
        doublings(range.fixed_copies),
        doublings(range.calls),
        f32::from(range.calls > 0),
        f32::from(range.is_repeatable),
        f32::from(range.is_split),
        f32::from(range.is_in_one_block),
    ]
}

fn follow(advice: Advice, range: &Range, stock: ranges::Advice) -> ranges::Advice {
    let [weight, order] = advice.doublings(facts(range));
    let weight = stock.weight * libm::exp2f(weight.clamp(-MAX_DOUBLINGS, MAX_DOUBLINGS));
    // The short ranges of one block go in the order of the code, which colours them best.
    let priority = match stock.priority & (IS_FRESH | IS_GLOBAL) == IS_FRESH {
        true => stock.priority,
        false => {
            let doublings = libm::log2f(1.0 + (stock.priority & LENGTH) as f32) + order;
            let rank = (LENGTH / 2) as f32 + STEPS_PER_DOUBLING * doublings;
            stock.priority & !LENGTH | (rank as u32).min(LENGTH)
        }
    };
    ranges::Advice { weight: weight.min(f32::MAX), priority }
}

/// For a survey: notes what the time of a function's finished code is worth, in bytes.
pub fn note_toll(session: &Session, code: Code, function: Function) {
    let docket = function.module().attached::<Docket>();
    let Some(mut line) =
        docket.as_ref().and_then(|it| it.line(&function.display_name(), ADVISE_RANGES))
    else {
        return;
    };
    line.toll = session.settings().scales().bytes(heat::of_machine_code(code)) as u32;
}
