//! A module at a link. Nothing is measured here: the driver of `auspex flags --link` runs the whole
//! link once for each plan, and tells the plugin which to follow.

use super::{goal, parity};
use crate::analysis::prints;
use crate::session::Session;
use crate::session::run::{Plan, Run, Step};
use anyhow::Result;
use auspex_llvm::plugin::Stage;
use auspex_llvm::{Attribute, Function, Host, Module};
use auspex_policy::files::{digest, write_whole};
use auspex_policy::link::PRINTS;
use auspex_policy::settings::Goal;

pub fn open(session: &mut Session, module: Module, stage: Stage) -> Result<()> {
    let environment = session.environment.clone();
    if let Some(orders) = &environment.orders {
        // rustc's own LTO leaves this summary of a profile, and lld cannot bear to add a second.
        if stage == Stage::FullLink {
            module.drop_flag("CG Profile");
        }
        session.is_whole_link = stage == Stage::FullLink && orders.has_one_partition;
        session.is_placed_alike = stage == Stage::FullLink && orders.treats_alike(sections(module));
        if let Some(folder) = &orders.trial {
            let prints = serde_json::to_vec(&prints::of(module))?;
            write_whole(&folder.join(digest(&[&prints]) + PRINTS), &prints)?;
        }
    }
    let is_stock = environment.plan.as_ref().is_some_and(|plan| plan.is_stock());
    if environment.settings.goal == Goal::Smallest && !is_stock {
        goal::ask_for_size(session, module);
    }
    Ok(())
}

/// Those that LLVM may give the functions that have none of their own.
fn sections(module: Module<'_>) -> impl Iterator<Item = String> {
    let has_profile = module.has_flag("ProfileSummary");
    let of = move |function: Function| {
        let has_heat =
            has_profile || function.has(Attribute::Cold) || function.has_attribute_named("hot");
        let starts = if has_heat { &["", "hot.", "unlikely."][..] } else { &[""] };
        let name = function.display_name();
        Vec::from_iter(starts.iter().map(|start| format!(".text.{start}{name}")))
    };
    module.definitions().filter(|function| function.section().is_empty()).flat_map(of)
}

pub fn run(session: &Session, host: &Host, module: Module) -> Result<Run> {
    let (environment, mut plan) = (&session.environment, Plan::default());
    if let Some(saved) = &environment.plan {
        plan.as_stock = Step::all(|policy| saved.as_stock.iter().any(|name| name == policy.name));
        let prints = (!saved.prints.is_empty()).then(|| prints::of(module));
        plan.spending = saved.spending;
        plan.given = saved.given_for(&prints.unwrap_or_default());
    }
    if session.settings().enables("inline") && !plan.as_stock.contains(&Step::INLINE) {
        plan.bound = parity::where_in_doubt(session, host, module, &plan)?;
    }
    plan.at_minimum_size = environment.orders.as_ref().is_some_and(|it| it.at_minimum_size);
    let is_measured = environment.orders.as_ref().is_some_and(|orders| orders.plan.is_some());
    Ok(Run { plan, is_measured, ..Run::default() })
}

/// After the last pass.
pub fn finish(session: &Session, module: Module) {
    if session.environment.orders.as_ref().is_some_and(|orders| orders.is_independent) {
        module.definitions().for_each(|function| function.set_string_attribute("nooutline", b""));
    }
}
