//! The `openmp` policy: picks threads, schedule and chunk for each parallel loop. It runs before
//! any other pass, while the loops are still as clang wrote them.
//!
//!     fork(region, n)   =>   if (work(n) < bound)        region(SERIAL, n);
//!                            else if (premises hold)     fork(region.dynamic, n);
//!                            else                        fork(region, n);
//!
//! Proofs and estimates read a `sketch`, which is a copy, so a region that is left alone is
//! untouched. One that changes keeps a single outlined function (`body`), and gets the attribute
//! `auspex-openmp`, which stops a second run, as under LTO, from changing it again.
//!
//! The result is one that stock gives for some number of threads, if all of these hold:
//!
//! 1. Nothing that the region runs can see its team or wait for another thread (`effects`).
//! 2. Each worksharing loop is as clang writes it (`shape`).
//! 3. No value passes between iterations by way of the thread that ran them (`state`).
//! 4. For a schedule that moves iterations: none touches what another writes (`independence`).
//!    What only the running program can tell, the `guard` tests.

mod analysis;
mod body;
mod captures;
mod comparisons;
pub mod cost;
mod effects;
mod eligibility;
mod extent;
mod features;
mod foresight;
mod guard;
mod independence;
mod launch;
mod layout;
mod length;
mod library;
mod memory;
mod nest;
mod object;
mod polynomial;
mod premise;
mod record;
mod reduction;
mod remarks;
mod runtime;
mod shape;
pub mod site;
pub mod sketch;
mod state;

use crate::session::logbook::Logbook;
use crate::session::{Session, bisect, exclusion, targets};
use analysis::Analysis;
use anyhow::{Context, Result, ensure};
use auspex_llvm::{Draft, Function, Host, Instruction, Module};
use auspex_policy::Policy;
use auspex_policy::fusion::graph::Named;
use auspex_policy::openmp::{Config, Plan, Region, SCHEMA, Tuner, work_threshold};
use launch::Launch;
use site::Site;
pub use sketch::CLEAN_UP;

/// An error is the reason to leave a region alone.
type Verdict<T> = std::result::Result<T, String>;

const UNFAMILIAR: &str = "its code is not as clang writes it before optimising";

fn require(holds: bool, reason: &str) -> Verdict<()> {
    if holds { Ok(()) } else { Err(reason.to_owned()) }
}

pub fn is_asked(session: &Session, module: Module) -> bool {
    session.settings().enables(SCHEMA.policy) && !site::find(module).is_empty()
}

/// Whether the module changed.
pub fn run(session: &Session, host: &Host, module: Module) -> Result<bool> {
    let settings = session.settings();
    // A trial compiles a copy of the module after this pass has seen it.
    let applies = settings.enables(SCHEMA.policy) && !session.is_trial();
    let sites = if applies { site::find(module) } else { Vec::new() };
    if sites.is_empty() || !targets::admit(module, SCHEMA.policy) {
        return Ok(false);
    }
    exclusion::mark(session, module)?;
    let logbook = Logbook::new(session, &SCHEMA, module, "start")?;
    let eligible = eligibility::check(host, module);
    let screen = |site| {
        eligible.clone()?;
        Site::check(site)?;
        let functions = effects::check(site, settings.reassociate)?;
        shape::find(site.body())?;
        let mut code = functions.into_iter().flat_map(Function::instructions);
        let has_fast_math = !settings.reassociate && code.any(Instruction::may_reassociate);
        let (captures, cores) = (captures::describe(site), session.environment.machine.cores);
        Ok(Launch { site, captures, has_fast_math, cores })
    };
    let screened: Vec<Verdict<Launch>> = sites.iter().map(screen).collect();
    let passed = sites.iter().zip(&screened).filter(|(_, verdict)| verdict.is_ok());
    let draft = sketches(host, module, passed.map(|(site, _)| site))?;

    // Thread-local data lasts from one region to the next only while the team stays the same.
    let keeps_team = module.variables().any(|variable| variable.is_thread_local())
        || module.function(b"__kmpc_threadprivate_cached").is_some();
    let (mut regions, mut changed) = (Vec::new(), false);
    for (site, verdict) in sites.iter().zip(screened) {
        let outcome = verdict.and_then(|launch| {
            let sketch = draft.as_ref().and_then(|it| it.module().function(site.outlined.name()));
            let act = |analysis: &Analysis, mut region: Region| {
                region.allowed.smaller_teams &= !keeps_team;
                let acted = act(session, &launch, analysis, &region);
                regions.extend(logbook.is_kept().then_some(region));
                acted
            };
            let sketch = sketch.ok_or(UNFAMILIAR)?;
            analysis::study(&site.name, sketch, &launch.captures, settings.reassociate, act)
        });
        match outcome {
            Ok(acted) => changed |= acted?,
            Err(reason) => remarks::left_alone(site, &reason),
        }
    }
    logbook.write(regions)?;
    session.verify(Policy::of(&SCHEMA), module, None)?;
    Ok(changed)
}

/// The graph of each region, as the model would see it.
pub fn graphs(host: &Host, module: Module) -> Result<Vec<Named>> {
    let sites = site::find(module);
    let Some(draft) = sketches(host, module, sites.iter())? else { return Ok(Vec::new()) };
    let graph = |site: &Site| {
        let graph = crate::analysis::graph::of(draft.module().function(site.outlined.name())?)?;
        Some(Named { name: site.name.clone(), graph })
    };
    Ok(sites.iter().filter_map(graph).collect())
}

fn sketches<'a, 'host>(
    host: &'host Host,
    module: Module,
    sites: impl Iterator<Item = &'a Site<'a>>,
) -> Result<Option<Draft<'host>>> {
    let names: Vec<&[u8]> = sites.map(|site| site.outlined.name()).collect();
    if names.is_empty() {
        return Ok(None);
    }
    let mut draft = host.draft(module, &module.to_bitcode()).context("cannot copy the module")?;
    sketch::draw(&mut draft, &names);
    Ok(Some(draft))
}

/// Whether it changed the region.
fn act(session: &Session, launch: &Launch, analysis: &Analysis, region: &Region) -> Result<bool> {
    let machine = &session.environment.machine;
    if record::is_asked(session) {
        return launch.survey(region, analysis).map(|()| true);
    }
    let profile = launch.profile(session, region);
    let by_model = |tuner: &Tuner| tuner.plan(region, machine, &profile);
    let plan = session.decider(Policy::of(&SCHEMA)).ask(by_model)?;
    let plan = plan.unwrap_or_else(|| work_threshold(region, machine));
    let is_legal =
        |config: Config| region.allowed.includes(config) && config.exists_on(machine.cores);
    ensure!(plan.configs().all(is_legal), "internal error: a plan for {} is illegal", region.name);
    if plan == Plan::always(Config::DEFAULT) {
        let reason = match region.work_is_bounded {
            true => "nothing is sure to beat the default",
            false => {
                "its work is unknown until it has run, and no schedule is sure to beat the default"
            }
        };
        remarks::left_alone(launch.site, &format!("{reason}{}", remarks::restraint(analysis)));
        return Ok(false);
    }
    let text = remarks::describe_plan(&plan, analysis, machine.cores);
    let Site { fork, name, .. } = launch.site;
    let choice = || bisect::region(*fork, name, &text);
    if !bisect::admits(session, SCHEMA.policy, fork.function().module(), choice)? {
        return Ok(false);
    }
    remarks::changed(launch.site, &text);
    launch.follow(&plan, analysis).map(|()| true)
}
