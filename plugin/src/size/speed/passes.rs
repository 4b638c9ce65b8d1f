//! The passes of `-O2` that a hot function gets again, less those that could break a promise in it.

use crate::analysis::heat;
use crate::analysis::helpers::{Family, Processor};
use crate::size::inline::branches::handles_mask;
use crate::size::tune::{branches, needs};
use anyhow::Result;
use auspex_llvm::{Block, Function, Host, Instruction};
use auspex_policy::tune::Risk;

#[derive(Clone, Copy, PartialEq)]
enum Hazard {
    None,
    /// It can make a product or a quotient, which may need a helper. Or it copies the calls of
    /// helpers, each of which may get room of its own on the stack.
    Arithmetic,
    /// It can turn the masks of constant-time code into a choice.
    Masks,
    /// It can add in another order, where `-ffast-math` allows that, and so round otherwise.
    Order,
}

type Stage = (&'static str, &'static [Hazard]);

const COMBINE: Stage = ("instcombine<no-verify-fixpoint>", &[Hazard::Masks, Hazard::Order]);
const THREAD: Stage = ("jump-threading,correlated-propagation", &[Hazard::Masks]);
const TIDY: Stage = ("instsimplify,simplifycfg", &[Hazard::None]);

const AFTER_INLINING: &[Stage] = &[("sroa,early-cse<memssa>", &[Hazard::None]), COMBINE, TIDY];
const FOR_SPEED: &[Stage] = &[
    THREAD,
    (
        "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm,simple-loop-unswitch)",
        &[Hazard::Order],
    ),
    TIDY,
    ("loop(indvars,loop-deletion,loop-unroll-full),sroa", &[Hazard::Arithmetic]),
    ("gvn", &[Hazard::None]),
    COMBINE,
    THREAD,
    ("adce,dse,loop-mssa(licm),loop-sink", &[Hazard::Order]),
    TIDY,
];
const WIDENING: &[Stage] = &[
    ("loop-vectorize,loop-unroll<O2>", &[Hazard::Arithmetic, Hazard::Order]),
    COMBINE,
    ("loop-mssa(licm)", &[Hazard::Order]),
    TIDY,
];

pub fn simplify(host: &Host, function: Function, is_for_speed: bool) -> Result<()> {
    run(host, function, &[AFTER_INLINING, if is_for_speed { FOR_SPEED } else { &[] }].concat())
}

pub fn widen(host: &Host, function: Function, headers: &[Block]) -> Result<()> {
    host.confine_loop_passes(function, headers);
    run(host, function, WIDENING)
}

fn run(host: &Host, function: Function, stages: &[Stage]) -> Result<()> {
    let risky = needs::risky_actions(function);
    if risky.actions().any(|it| it.kind == "recipes" && it.risk == Risk::None) {
        return Ok(());
    }
    let processor = Processor::of(function);
    let calls_helper = |it| processor.helper(it).is_some_and(|it| it.family != Family::Memory);
    let may_add = risky.actions().any(|it| it.risk == Risk::AddsArithmetic);
    let hazards = [
        (Hazard::Arithmetic, may_add || function.instructions().any(calls_helper)),
        (Hazard::Masks, function.instructions().any(handles_mask)),
        (Hazard::Order, function.instructions().any(Instruction::may_reassociate)),
    ];
    let is_safe = |stage: &&Stage| !hazards.iter().any(|(it, is)| *is && stage.1.contains(it));
    let passes = Vec::from_iter(stages.iter().filter(is_safe).map(|stage| stage.0)).join(",");

    branches::keep_joined(function);
    // Without `optsize`, LLVM would swap some calls of the C library for others.
    let knew_library = function.string_attribute(NO_LIBRARY).is_none();
    function.set_string_attribute(NO_LIBRARY, b"");
    host.forget(function);
    host.run_recipe(function, &passes)?;
    if knew_library {
        host.drop_attribute(function, NO_LIBRARY);
    }
    heat::refresh(function);
    Ok(())
}

const NO_LIBRARY: &str = "no-builtins";
