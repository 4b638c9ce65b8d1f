//! The `openmp` policy: picks threads, schedule and chunk for each parallel region. It runs before
//! any other pass, while the loops are still as the front end wrote them.
//!
//!     fork(region, n)   =>   if (work(n) < bound)        region(SERIAL, n);
//!                            else if (premises hold)     fork(region.dynamic, n);
//!                            else                        fork(region, n);
//!
//! Proofs and estimates read a `sketch`, which is a copy, so a region that is left alone is
//! untouched. One that changes keeps a single outlined function (`body`), and gets the attribute
//! `auspex-openmp`, which stops a second run from changing it again.
//!
//! One thread, or a team that folds the full one, gives a result that stock may give if:
//!
//! 1. Nothing that the region runs can see its team (`effects`), or wait for a thread (`waiting`).
//! 2. Each loop that is shared in blocks is as the front end writes it (`shape`).
//! 3. No value depends on how many threads there are (`state`, `private`, `reduction`).
//!
//! For then the run is one in which stock's threads happen to take turns. Another schedule also
//! needs that no iteration touches what another writes (`independence`). What only the running
//! program can tell, the `guard` tests. So does the `veto`, for what would only cost time.

mod analysis;
mod body;
mod captures;
mod ceiling;
mod comparisons;
pub mod cost;
mod decide;
mod effects;
mod eligibility;
mod extent;
mod features;
mod foresight;
mod guard;
mod halving;
mod independence;
mod launch;
mod layout;
mod length;
mod library;
mod link;
mod markers;
mod memory;
mod nest;
mod object;
mod polynomial;
mod premise;
mod private;
pub mod record;
mod reduction;
mod remarks;
mod runtime;
mod shape;
pub mod site;
pub mod sketch;
mod state;
mod veto;
mod waiting;

use crate::session::logbook::Logbook;
use crate::session::{Session, exclusion, targets};
use analysis::Analysis;
use anyhow::{Context, Result};
use auspex_llvm::{Draft, Host, Module};
use auspex_policy::Policy;
use auspex_policy::fusion::graph::Named;
use auspex_policy::openmp::{Region, SCHEMA};
use launch::Launch;
use site::Site;
pub use sketch::CLEAN_UP;

/// An error is the reason to leave a region alone.
type Verdict<T> = std::result::Result<T, String>;

const UNFAMILIAR: &str = "its code is not as a front end writes it before optimising";

fn require(holds: bool, reason: &str) -> Verdict<()> {
    if holds { Ok(()) } else { Err(reason.to_owned()) }
}

pub fn is_asked(session: &Session, module: Module) -> bool {
    session.settings().enables(SCHEMA.policy) && !site::find(module).is_empty()
}

/// Whether the module changed.
pub fn run(session: &Session, host: &Host, module: Module) -> Result<bool> {
    let sites = if applies(session) { site::find(module) } else { Vec::new() };
    if sites.is_empty() || !targets::admit(module, SCHEMA.policy) {
        return Ok(false);
    }
    exclusion::mark(session, module)?;
    let changes = decide_all(session, host, module, &Vec::from_iter(&sites), "start")?;
    session.verify(Policy::of(&SCHEMA), module, None)?;
    Ok(changes.contains(&true))
}

/// Decides for the regions that a compile has put off. Says whether the module changed.
pub fn run_at_link(session: &Session, host: &Host, module: Module) -> Result<bool> {
    let resumed = if applies(session) { link::resume(module) } else { Vec::new() };
    if resumed.is_empty() {
        return Ok(false);
    }
    exclusion::mark(session, module)?;
    let sites = Vec::from_iter(resumed.iter().map(|it| &it.site));
    let changes = decide_all(session, host, module, &sites, "link")?;
    resumed.into_iter().zip(changes).try_for_each(|(it, changed)| it.finish(host, changed))?;
    session.verify(Policy::of(&SCHEMA), module, None).map(|()| true)
}

/// A trial compiles a copy of the module after this pass has seen it.
fn applies(session: &Session) -> bool {
    session.settings().enables(SCHEMA.policy) && !session.is_trial()
}

/// Which of the regions changed.
fn decide_all(
    session: &Session,
    host: &Host,
    module: Module,
    sites: &[&Site],
    phase: &str,
) -> Result<Vec<bool>> {
    let (reassociate, cores) = (session.settings().reassociate, session.environment.machine.cores);
    let logbook = Logbook::new(session, &SCHEMA, module, phase)?;
    let eligible = eligibility::check(host, module);
    let screen = |site| eligible.clone().and_then(|()| Launch::of(site, reassociate, cores));
    let screened: Vec<Verdict<Launch>> = sites.iter().copied().map(screen).collect();
    let draft = sketches(host, module, screened.iter().flatten().map(|launch| launch.site))?;

    // Thread-local data lasts from one region to the next only while the team stays the same.
    let keeps_team = module.variables().any(|variable| variable.is_thread_local())
        || module.function(b"__kmpc_threadprivate_cached").is_some();
    let (mut regions, mut changes) = (Vec::new(), Vec::new());
    for (site, verdict) in sites.iter().zip(screened) {
        let outcome = verdict.and_then(|launch| {
            let sketch = draft.as_ref().and_then(|it| it.module().function(site.outlined.name()));
            let act = |analysis: &Analysis, mut region: Region| {
                region.allowed.smaller_teams &= !keeps_team;
                let acted = decide::act(session, &launch, analysis, &mut region);
                regions.extend(logbook.is_kept().then_some(region));
                acted
            };
            analysis::study(&launch, sketch.ok_or(UNFAMILIAR)?, reassociate, act)
        });
        changes.push(outcome.unwrap_or_else(|reason| Ok(decide::refuse(session, site, &reason)))?);
    }
    logbook.write(regions)?;
    Ok(changes)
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
