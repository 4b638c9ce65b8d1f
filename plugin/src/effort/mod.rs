//! `verify` and `search`: before the host's pipeline does anything, compile copies of the module
//! under several plans. The real compile then follows the best plan, so its remarks, diagnostics
//! and files are those of the winner alone, and when stock wins it is the stock compile.
//!
//!     AUSPEX_EFFORT=search clang -Oz -fpass-plugin=libauspex.so -Rpass=auspex-effort -c a.c

mod bench;
mod inlining;
mod merging;
mod parity;
mod tuning;

use crate::environment::Environment;
use crate::exclusion::is_open_for_size;
use crate::inline::Build;
use crate::llvm::{Host, Module};
use crate::run::{Bound, Findings, Plan, Run, Step};
use crate::tune::early;
use anyhow::{Result, ensure};
use auspex_policy::schema::SIZE_POLICIES;
use auspex_policy::settings::{Effort, Settings};
use bench::{Bench, Object};

/// The first of a pipeline's passes.
pub fn start(host: &Host, module: Module, optimises: bool, awaits_link: bool) -> Result<()> {
    let environment = Environment::get("")?;
    let settings = &environment.settings;
    early::finish();
    if optimises && applies(module, settings) {
        Build::note(host);
    }
    if !Run::current().is_trial() {
        Run::set_real(None);
        let surveys = matches!(settings.survey.as_deref(), Some("tune" | "merge"));
        let measures = settings.effort != Effort::Predict || surveys;
        let is_whole = optimises && !awaits_link && applies(module, settings);
        if is_whole && !(measures && host.can_emit()) {
            Run::set_real(Some(predict(host, module, settings)?));
        } else if is_whole {
            let replays_folder = settings.replay.as_ref().is_some_and(|path| path.is_dir());
            ensure!(
                !replays_folder,
                "a folder of logs can be replayed only with the effort 'predict'"
            );
            Run::set_real(Some(plan(host, module, settings)?));
        }
    }
    match (optimises, awaits_link) {
        (true, false) => early::choose(module),
        (true, true) => {
            if applies(module, settings) {
                crate::merge::carry_to_link(host, module);
            }
            finish(module, "")
        }
        (false, _) => Ok(()),
    }
}

/// The same at the link, where nothing is measured.
pub fn start_link(host: &Host, module: Module) -> Result<()> {
    let environment = Environment::get("")?;
    let settings = &environment.settings;
    if Run::current().is_trial() {
        return Ok(());
    }
    Run::set_real(None);
    if settings.enables("inline") && applies(module, settings) {
        Build::note(host);
        Run::set_real(Some(predict(host, module, settings)?));
    }
    Ok(())
}

fn predict(host: &Host, module: Module, settings: &Settings) -> Result<Run> {
    let simplifies = settings.enables("inline") || settings.enables("tune");
    let bound = if simplifies { parity::where_in_doubt(host, module)? } else { Bound::default() };
    Ok(Run { plan: Plan { bound, ..Plan::default() }, ..Run::default() })
}

/// Ends the real run, and says so if it could not be measured.
pub fn finish(module: Module, parameters: &str) -> Result<()> {
    let environment = Environment::get(parameters)?;
    let settings = &environment.settings;
    if !Run::current().is_trial()
        && !Run::set_real(None)
        && settings.effort != Effort::Predict
        && applies(module, settings)
    {
        remark(module, "used 'predict': only a whole compile, without LTO, can be measured");
    }
    Ok(())
}

fn applies(module: Module, settings: &Settings) -> bool {
    SIZE_POLICIES.iter().any(|schema| settings.enables(schema.policy))
        && crate::targets::is_tested(module)
        && module.definitions().any(is_open_for_size)
}

fn remark(module: Module, text: &str) {
    if let Some(function) = module.definitions().next() {
        function.remark(c"auspex-effort", true, &format!("auspex effort: {text}"));
    }
}

fn plan(host: &Host, module: Module, settings: &Settings) -> Result<Run> {
    let (mut bench, mut findings) =
        (Bench::new(host, module, settings.budget()), Findings::default());
    match settings.survey.as_deref() {
        Some("tune") => tuning::survey(&mut bench, &mut findings)?,
        Some("merge") => merging::survey(&mut bench, &mut findings)?,
        _ => {}
    }
    let predicted = predict(host, module, settings)?;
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
    let mut base = predicted.plan;
    let mut object = bench.exact(&base)?;
    if object.as_ref().is_some_and(needs_more) {
        base.bound = parity::exactly(host, module)?;
        object = bench.exact(&base)?;
    }
    if !consider(object, "the models' choices", &base) && settings.enables("inline") {
        let plan = Plan { as_stock: vec![Step::Inline], ..base.clone() };
        if consider(bench.exact(&plan)?, "stock inlining with the models' other choices", &plan) {
            base = plan;
        }
    }
    if settings.effort == Effort::Search {
        let plan = search(&mut bench, base, settings, &mut findings)?;
        consider(bench.exact(&plan)?, "the result of the search", &plan);
    }
    let (bytes, name, plan) = best;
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
    if settings.enables("tune") {
        bench.allot(30);
        tuning::search_early(bench, &mut plan, findings)?;
    }
    if settings.enables("merge") {
        bench.allot(if settings.enables("tune") { 25 } else { 100 });
        merging::search(bench, &mut plan, findings)?;
    }
    if settings.enables("tune") {
        bench.allot(100);
        tuning::search_late(bench, &mut plan, findings)?;
    }
    Ok(plan)
}
