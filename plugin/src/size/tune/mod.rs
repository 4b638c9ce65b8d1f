//! The `tune` policy: which passes and which choices of code generation each function gets. What
//! is smaller on average is larger for some functions, so a model picks from one table of actions.
//!
//!     define void @f() minsize { ... }   =>   define void @f() minsize "no-jump-tables"="true" { ... }
//!
//! An action rewrites some code, sets an attribute, runs some of LLVM's passes on the function, or
//! leaves a mark by which `machine::backend` skips a pass or sets an option. LLVM must keep a
//! program's meaning under each. The rest is kept here:
//!
//! - `legality` admits only functions whose attributes and target features the tests cover, and
//!   yields to any option that the user has set.
//! - `needs` bars the actions that could call a helper which stock's code does without.
//! - `branches` keeps a recipe from splitting a condition that stock tests at once.

pub mod branches;
mod constant_loops;
pub mod early;
mod features;
mod late_steps;
mod layout;
pub mod legality;
pub mod needs;
mod spare_helpers;
mod tolls;

use crate::analysis::functions::{HASTENED, emitted, may_leave};
use crate::analysis::marks;
use crate::session::chooser::{Chooser, Verdict};
use crate::session::exclusion::is_open_for_size;
use crate::session::{Session, bisect};
use crate::size::merge;
use anyhow::Result;
use auspex_llvm::{Function, Host, Module};
use auspex_policy::bisect::Step;
use auspex_policy::decider::{Forecast, is_given};
use auspex_policy::schema::bytes_per_score;
use auspex_policy::settings::Effort;
use auspex_policy::target::Target;
use auspex_policy::tune::{
    ACTIONS, Action, Effect, Features, LATE, MARGIN, Need, SCHEMA, Scope, Set, WHOLE_MODULE,
    bytes_from_score, swing_of,
};
use spare_helpers::Spared;
use tolls::Tolls;

/// Sharing fragments keeps the machine code of all functions in memory, which on x86 nothing else
/// does. Past this many instructions, that adds more than 30% to a compile's peak. A link has no
/// such limit.
const MAX_INSTRUCTIONS_HELD: usize = 40_000;

/// Whether the module changed.
pub fn run(session: &Session, host: &Host, module: Module) -> Result<bool> {
    Chooser::run(session, &SCHEMA, module, |chooser| tune(host, module, chooser))
}

fn tune(host: &Host, module: Module, chooser: &mut Chooser) -> Result<bool> {
    let session = chooser.session;
    let functions: Vec<Function> = emitted(module).collect();
    let Some(target) = Target::of(&module.triple()) else {
        for &function in functions.iter().take(1) {
            chooser
                .remark_missed(function, "nothing is known to be safe and useful on this target");
        }
        return Ok(false);
    };
    let offered = offered(target, chooser);
    let mut tunable = Vec::new();
    for &function in functions.iter().filter(|&&function| is_open_for_size(function)) {
        match legality::check(function, target) {
            Ok(()) => tunable.push(function),
            Err(reason) => chooser.remark_missed(
                function,
                &format!("'{}' left alone: {reason}", function.display_name()),
            ),
        }
    }

    let mut shared = Set::default();
    if let Some(&first) = tunable.first() {
        let legal = offered.retain(|action| {
            action.scope == Scope::Module
                && legality::suits_module(action, session, module, tunable.len() == functions.len())
        });
        let spares_memory = target == Target::X86
            && session.settings().effort == Effort::Predict
            && !session.host_options.is_link
            && is_large(&functions);
        let rule = |action: &Action| {
            action.usual.contains(&target)
                && !(spares_memory && matches!(action.effect, Effect::Fragments))
        };
        shared = by_rule(chooser, WHOLE_MODULE, legal, rule);
        if !shared.is_empty() {
            chooser.remark(first, &format!("the module gets {}", shared.names()));
        }
    }
    // A bisection can narrow these down to single functions.
    let separable = shared.retain(|action| !action.binds_all());
    let others = admitted(session, Step::Tune, module, None, shared.retain(Action::binds_all))?;
    let mut all = shared;
    let (spared, lets_go) = (Spared::of(module), merge::lets_go(session, host, module));
    let movers = Set::matching(|it| {
        matches!(it.effect, Effect::Fragments | Effect::SaveRestore | Effect::NearCalls)
    });
    for function in tunable {
        let may_leave = lets_go(function) && may_leave(function);
        let mut barred =
            needs::risky_actions(function).union(if may_leave { Set::default() } else { movers });
        // They would undo the work of `speed`.
        if function.string_attribute(HASTENED).is_some() {
            let undoes = |it: &Action| it.kind == "recipes" || it.effect == Effect::DelaySteps;
            barred = barred.union(Set::matching(undoes));
        }
        let chosen = choose(host, function, offered.without(barred), target, chooser)?;
        let chosen = chosen.union(separable.without(barred));
        let chosen = admitted(session, Step::Tune, module, Some(function), chosen)?;
        apply(host, function, chosen.union(others), spared, chooser)?;
        all = all.union(chosen);
    }
    Ok(!all.is_empty())
}

/// Those of `actions` that a bisection lets through. Without a function, they are the module's.
fn admitted(
    session: &Session,
    step: Step,
    module: Module,
    function: Option<Function>,
    actions: Set,
) -> Result<Set> {
    let mut kept = Vec::new();
    for index in actions.indices() {
        let choice = || bisect::action(step, function, ACTIONS[index].name);
        kept.extend(bisect::admits(session, SCHEMA.policy, module, choice)?.then_some(index));
    }
    Ok(Set::from_iter(kept))
}

fn is_large(functions: &[Function]) -> bool {
    functions
        .iter()
        .flat_map(|function| function.instructions())
        .nth(MAX_INSTRUCTIONS_HELD)
        .is_some()
}

/// The actions that this target, this host and the user's settings leave.
fn offered(target: Target, chooser: &Chooser) -> Set {
    Set::matching(|action| {
        action.targets.contains(&target)
            && chooser.allows(action.name)
            && chooser.allows(action.kind)
            && legality::suits_host(action, chooser.session)
    })
}

fn by_rule(
    chooser: &mut Chooser,
    function: &str,
    legal: Set,
    rule: impl Fn(&Action) -> bool,
) -> Set {
    let mut taken = |&index: &usize| {
        let name = ACTIONS[index].name;
        let verdict = chooser.weigh(function, name, rule(&ACTIONS[index]), None, 0.0);
        chooser.note(function, name, verdict);
        verdict.decision
    };
    legal.indices().filter(&mut taken).collect()
}

/// The best plain rule for each late action.
fn rule(action: &Action, features: &Features, target: Target) -> bool {
    let on_thumb1 = action.on_thumb1.filter(|_| features.target_is_thumb1 == 1);
    let is_usual = on_thumb1.unwrap_or(action.usual.contains(&target));
    match action.effect {
        // Without a frame pointer, each push and pop needs an entry in the unwind table.
        _ if matches!(action.needs, Need::NoFramePointer) => {
            features.has_unwind_entry == 1 && features.most_across_one_call >= 2
        }
        Effect::Attribute("no-jump-tables", _) => is_usual || has_sparse_tables(features, target),
        _ => is_usual,
    }
}

/// Whether its jump tables take more bytes than a comparison for each range of cases would.
fn has_sparse_tables(features: &Features, target: Target) -> bool {
    /// The code that reads a table, in entries.
    const DISPATCH: i32 = 8;
    let entries_per_comparison = match target {
        Target::X86 | Target::RiscV => 2,
        Target::Thumb => 3,
        Target::AArch64 => 4,
        Target::Wasm => return false,
    };
    let entries = features.table_entries.saturating_add(DISPATCH * features.table_switches);
    entries > entries_per_comparison * features.table_ranges
}

fn choose(
    host: &Host,
    function: Function,
    offered: Set,
    target: Target,
    chooser: &mut Chooser,
) -> Result<Set> {
    let has_own_section = host.has_function_sections() || function.symbol().comdat_members() > 0;
    let features = features::extract(function.module(), function, target);
    let features = Features { has_own_section: has_own_section.into(), ..features };
    let name = function.display_name();
    let legal = offered.retain(|action| {
        matches!(action.scope, Scope::Late | Scope::Unscored)
            && legality::suits_function(action, function, &features)
    });
    let values = features.to_vec();
    let scores = chooser.decider.score(|scorer| scorer.scores(&values))?;
    let unit = bytes_per_score(&values);
    let tolls = Tolls::of(function, chooser.session.settings().scales());
    let weigh = |index: usize| {
        let forecast =
            |scores: &Vec<f32>| Forecast { gain: scores[index] * unit, margin: MARGIN * unit };
        let action = &ACTIONS[index];
        let forecast = scores.as_ref().filter(|_| index < LATE).map(forecast);
        let rule = rule(action, &features, target);
        let toll = tolls.on(action);
        let rule = rule && (forecast.is_some() || toll < tolls.usual_saving);
        (index, chooser.weigh(&name, action.name, rule, forecast, toll))
    };
    let verdicts: Vec<(usize, Verdict)> = legal.indices().map(weigh).collect();

    // Of rivals, the last added stays: one that was given, or else the most promising.
    let mut wanted: Vec<_> = verdicts.iter().filter(|(_, verdict)| verdict.decision).collect();
    let rank = |verdict: &Verdict| match is_given(verdict.by) {
        true => f32::INFINITY,
        false => verdict.score.unwrap_or(0.0),
    };
    wanted.sort_by(|one, other| rank(&one.1).total_cmp(&rank(&other.1)));
    let chosen = wanted.iter().fold(Set::default(), |set, (index, _)| set.with(*index));

    let predicted_bytes = scores.as_ref().map(|scores| bytes_from_score(scores[LATE], &values));
    let measured_bytes = chooser.session.run.findings.bytes.get(&*name).copied();
    let mut header = Some((values, predicted_bytes, measured_bytes));
    for &(index, verdict) in &verdicts {
        let verdict = Verdict { decision: chosen.contains(index), ..verdict };
        let Some(line) = chooser.note(&name, ACTIONS[index].name, verdict) else { continue };
        let swing = scores.as_ref().and_then(|scores| scores.get(swing_of(index)));
        line.swing = swing.filter(|it| it.is_finite()).map(|it| it.max(0.0) * unit);
        if let Some((values, predicted_bytes, bytes)) = header.take() {
            (line.features, line.predicted_bytes, line.bytes) =
                (Some(values), predicted_bytes, bytes);
        }
    }
    if let Some((_, Verdict { by, .. })) = wanted.last() {
        chooser.remark(function, &format!("'{name}' gets {}: chosen by {by}", chosen.names()));
    }
    Ok(chosen)
}

fn apply(
    host: &Host,
    function: Function,
    actions: Set,
    spared: Spared,
    chooser: &Chooser,
) -> Result<()> {
    let (module, name) = (function.module(), function.display_name());
    if actions.actions().any(|action| matches!(action.effect, Effect::Recipe(_))) {
        branches::keep_joined(function);
    }
    for action in actions.actions() {
        match action.effect {
            Effect::Attribute(name, value) => function.set_string_attribute(name, value.as_bytes()),
            Effect::Recipe(passes) => host.run_recipe(function, passes)?,
            Effect::FoldLoops => {
                let count @ 1.. = constant_loops::fold(function) else { continue };
                host.run_recipe(function, "instsimplify,adce")?;
                chooser.remark(function, &format!("{count} loops of '{name}' fold to constants"));
            }
            Effect::SpareHelpers => {
                let count @ 1.. = spared.apply(function) else { continue };
                chooser
                    .remark(function, &format!("{count} places in '{name}' do without a helper"));
            }
            Effect::DelaySteps => {
                let count @ 1.. = late_steps::delay(function) else { continue };
                chooser.remark(function, &format!("{count} loops of '{name}' step later"));
            }
            _ => continue,
        }
        chooser.verify(module, Some(function))?;
    }
    marks::mark(function, actions);
    Ok(())
}
