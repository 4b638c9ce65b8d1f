//! `verify` and `search`: before the host's pipeline does anything, compile copies of the module
//! under several plans. The real compile then follows the best plan, so its remarks, diagnostics
//! and files are those of the winner alone, and when stock wins it is the stock compile.
//!
//!     AUSPEX_EFFORT=search clang -Oz -fpass-plugin=libauspex.so -Rpass=auspex-effort -c a.c

mod allocation;
mod bench;
pub mod goal;
mod inlining;
pub mod link;
mod mistakes;
mod offers;
mod parity;
mod tuning;

use crate::session::exclusion::is_open_for_size;
use crate::session::run::{Findings, Plan, Run, Step};
use crate::session::{self, HostOptions, Session, targets};
use anyhow::{Result, ensure};
use auspex_llvm::plugin::{Pipeline, Stage};
use auspex_llvm::{Attribute, Host, Module};
use auspex_policy::search::spending;
use auspex_policy::settings::{Effort, Goal, Settings};
use auspex_policy::{Policy, Trainer};
use bench::{Bench, Object};
use std::rc::Rc;

const SEARCHED: &str = "the result of the search";

/// Gives the session the run that the rest of the pipeline follows.
pub fn start(session: &mut Session, host: &Host, module: Module, pipeline: Pipeline) -> Result<()> {
    session.run = Rc::default();
    let is_link = pipeline.stage != Stage::Compile;
    if is_link && pipeline.optimises() {
        link::open(session, module, pipeline.stage)?;
    }
    mistakes::look(session, module, pipeline);
    if !pipeline.optimises() || !applies(session, module) {
        return Ok(());
    }
    session.host_options = HostOptions::of(host, is_link);
    if pipeline.awaits_link {
        return Ok(());
    }
    let settings = session.settings();
    let measures = settings.effort != Effort::Predict || surveyed(settings).is_some();
    let run = match measures && host.can_emit() {
        _ if is_link => link::run(session, host, module)?,
        true => measure(session, host, module)?,
        false => predict(session, host, module)?,
    };
    session.run = Rc::new(run);
    Ok(())
}

/// Ends the real run, and says so if it could not be measured.
pub fn finish(session: &Session, module: Module) {
    if session.is_trial() {
        return;
    }
    mistakes::unmark(module);
    if let Some(mut own) = module.attached::<Session>().as_deref().cloned() {
        own.run = Rc::default();
        module.attach(own);
    }
    let was_asked = session.settings().effort != Effort::Predict && applies(session, module);
    if was_asked && !session.run.is_measured {
        remark(
            module,
            "used 'predict': LTO is measured only by the linker of `auspex flags --link`",
        );
    }
}

/// Whether a size policy has anything to work on.
pub fn applies(session: &Session, module: Module) -> bool {
    session.settings().enables_size()
        && targets::is_tested(module)
        && module.definitions().any(is_open_for_size)
}

fn surveyed(settings: &Settings) -> Option<&'static Policy> {
    Policy::named(settings.survey?).filter(|policy| policy.is_for_size())
}

fn predict(session: &Session, host: &Host, module: Module) -> Result<Run> {
    let (mut plan, settings) = (Plan::default(), session.settings());
    if (settings.enables("inline") || settings.enables("tune")) && !settings.is_for_training {
        plan.bound = parity::where_in_doubt(session, host, module, &plan)?;
    }
    Ok(Run { plan, ..Run::default() })
}

fn remark(module: Module, text: &str) {
    log::info!("{}: {text}", module.name());
    if let Some(function) = module.definitions().next() {
        session::remark("effort", function, true, text);
    }
}

fn measure(session: &Session, host: &Host, module: Module) -> Result<Run> {
    let settings = session.settings();
    let replays_folder = settings.replay.as_ref().is_some_and(|path| path.is_dir());
    ensure!(!replays_folder, "a folder of logs can be replayed only with the effort 'predict'");
    let (mut bench, mut findings) = (Bench::new(session, host, module), Findings::default());
    match surveyed(settings) {
        Some(policy) if policy.trainer == Trainer::Offers => {
            offers::survey(&mut bench, policy, &mut findings)?
        }
        Some(policy) if policy.trainer == Trainer::Exponents => {
            allocation::survey(&mut bench, &mut findings)?
        }
        Some(_) => tuning::survey(&mut bench, &mut findings)?,
        None => {}
    }
    let predicted = predict(session, host, module)?;
    if settings.effort == Effort::Predict {
        return Ok(Run { findings, ..predicted });
    }

    // The real compile will report whatever error the stock one meets.
    let Some(stock) = bench.exact(&Plan::stock())? else {
        remark(module, "kept stock: the module could not be measured");
        return Ok(Run { plan: Plan::stock(), is_measured: true, ..Run::default() });
    };
    let needs_more = |object: &Object| !object.undefined.is_subset(&stock.undefined);
    let mut best = (stock.bytes, "stock", Plan::stock());
    let mut consider = |object: Option<Object>, name, plan: &Plan| {
        if let Some(object) = object.filter(|it| it.bytes < best.0 && !needs_more(it)) {
            best = (object.bytes, name, plan.clone());
        }
        best.0 < stock.bytes
    };
    // Bytes are earned first, and spent last.
    let is_balanced = settings.goal == Goal::Balanced;
    let mut base = Plan { spending: is_balanced.then_some(0), ..predicted.plan };
    // A small budget goes to the search alone, unless that fails to beat stock.
    let is_short = settings.effort == Effort::Search && settings.is_budget_short();
    let mut has_won = false;
    if is_short {
        let plan = search(&mut bench, base.clone(), settings, &mut findings)?;
        has_won = consider(bench.exact(&plan)?, SEARCHED, &plan);
    }
    if !has_won {
        let mut object = bench.exact(&base)?;
        if object.as_ref().is_some_and(needs_more) {
            base.bound = parity::exactly(session, host, module, &Plan::default())?;
            object = bench.exact(&base)?;
        }
        if !consider(object, "the models' choices", &base) && settings.enables("inline") {
            let plan = Plan { as_stock: vec![Step::INLINE], ..base.clone() };
            if consider(bench.exact(&plan)?, "stock inlining with the models' other choices", &plan)
            {
                base = plan;
            }
        }
    }
    if settings.effort == Effort::Search && !is_short {
        let plan = search(&mut bench, base, settings, &mut findings)?;
        consider(bench.exact(&plan)?, SEARCHED, &plan);
    }
    let (mut bytes, name, mut plan) = best;
    if is_balanced && bytes < stock.bytes {
        let is_at_os = module.definitions().any(|it| !it.has(Attribute::MinSize));
        let at_oz = is_at_os.then(|| bench.exact(&Plan { at_minimum_size: true, ..Plan::stock() }));
        let limit =
            at_oz.transpose()?.flatten().map_or(stock.bytes, |it| it.bytes.min(stock.bytes));
        let thrifty = bytes;
        let percent = spending::most(thrifty, limit, |percent| {
            let object = bench.exact(&Plan { spending: Some(percent), ..plan.clone() })?;
            let size = object.filter(|it| !needs_more(it)).map(|it| it.bytes);
            bytes = size.filter(|&size| size <= limit).unwrap_or(bytes);
            Ok(size)
        })?;
        plan.spending = Some(percent);
    }
    remark(module, &format!("kept {name}: {bytes} bytes, where stock has {}", stock.bytes));
    Ok(Run { plan, findings, is_measured: true, ..Run::default() })
}

/// Takes the steps in the order of the pipeline's dependencies. Each gets a share of what is left.
fn search(
    bench: &mut Bench,
    mut plan: Plan,
    settings: &Settings,
    findings: &mut Findings,
) -> Result<Plan> {
    if settings.enables("inline") && plan.as_stock.is_empty() {
        bench.allot(if settings.enables("tune") { 35 } else { 90 });
        inlining::search(bench, &mut plan, settings.seed, findings)?;
    }
    if settings.enables("tune") && !settings.is_for_training {
        bench.allot(30);
        tuning::search_early(bench, &mut plan, findings)?;
    }
    let makes_offers = |it: &&Policy| it.trainer == Trainer::Offers && settings.enables(it.name);
    for policy in Policy::in_order().filter(makes_offers) {
        bench.allot(if settings.enables("tune") { 25 } else { 100 });
        offers::search(bench, policy, &mut plan, findings)?;
    }
    if settings.enables("tune") {
        bench.allot(100);
        tuning::search_late(bench, &mut plan, findings)?;
    }
    Ok(plan)
}
