//! The `device` policy: says at which sizes each OpenCL kernel and OpenMP `target` region is better
//! run on a GPU. It studies a copy of the module, and changes nothing.
//!
//!     AUSPEX_ADVICE=advice clang -fpass-plugin=libauspex.so -Rpass=auspex -c kernels.cl

mod builtins;
mod features;
mod files;
mod loops;
mod memory;
mod origins;
mod site;
mod sketch;
mod work;
mod worksharing;

use crate::session::logbook::Logbook;
use crate::session::{self, Session};
use anyhow::{Context, Result};
use auspex_llvm::{Host, Module};
use auspex_policy::Policy;
use auspex_policy::decider::Decider;
use auspex_policy::device::{Advisor, Kernel, SCHEMA, UNKNOWN_GROUP};
use site::Site;

/// False: it changes nothing.
pub fn run(session: &Session, host: &Host, module: Module) -> Result<bool> {
    let (settings, policy) = (session.settings(), Policy::of(&SCHEMA));
    let wants_remarks = module.wants_remarks(c"auspex-device");
    let is_heard = wants_remarks || settings.advice.is_some() || settings.log.is_some();
    let applies = is_heard && session.enables(policy) && !session.is_trial();
    let sites = if applies { site::find(module) } else { Vec::new() };
    if sites.is_empty() {
        return Ok(false);
    }
    let kernels = study(host, module, &sites)?;
    let decider = Decider::without_rule(policy, session.environment.models.clone());
    for (site, kernel) in sites.iter().zip(&kernels).filter(|_| wants_remarks) {
        decider.ask(|advisor| remark(site, kernel, advisor))?;
    }
    if let Some(folder) = &settings.advice {
        decider.ask(|advisor| files::write(folder, &module.source_file(), &kernels, advisor))?;
    }
    Logbook::new(session, &SCHEMA, module, "start")?.write(kernels).map(|()| false)
}

fn study(host: &Host, module: Module, sites: &[Site]) -> Result<Vec<Kernel>> {
    let names: Vec<&[u8]> = sites.iter().map(|site| site.function.name()).collect();
    let mut draft = host.draft(module, &module.to_bitcode()).context("cannot copy the module")?;
    sketch::draw(&mut draft, &names);
    let describe = |(site, name): (&Site, _)| {
        let sketch = draft.module().function(name).context("a kernel has no usable name")?;
        Ok(features::describe(&site.name, sketch))
    };
    sites.iter().zip(names).map(describe).collect()
}

fn remark(site: &Site, kernel: &Kernel, advisor: &Advisor) -> Result<()> {
    let group = kernel.required_group.unwrap_or(UNKNOWN_GROUP);
    let basis = match kernel.is_parallel() {
        true => format!("work-groups of {group}, by {}", advisor.labels.description()),
        false => "one thread runs it".to_owned(),
    };
    let kind = if site.is_target_region { "target region" } else { "kernel" };
    let (name, rule) = (site.name.escape_debug(), advisor.rule(kernel, group)?);
    let text = format!("{kind} '{name}': {rule} ({basis})");
    session::remark(SCHEMA.policy, site.function, true, &text);
    Ok(())
}
