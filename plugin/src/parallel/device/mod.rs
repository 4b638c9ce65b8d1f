//! The `device` policy: says at which sizes each OpenCL kernel and OpenMP `target` region is better
//! run on a GPU. It studies a copy of the module. Only `offload` changes code, and only on request.
//!
//!     AUSPEX_ADVICE=advice clang -fpass-plugin=libauspex.so -Rpass=auspex -c kernels.cl

mod builtins;
mod features;
mod fields;
mod files;
mod loops;
mod memory;
mod offload;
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
use auspex_policy::demangle;
use auspex_policy::device::{Advisor, Kept, Kernel, SCHEMA, UNKNOWN_GROUP};
use offload::{Constructs, Residence};
use site::Site;

pub fn run(session: &Session, host: &Host, module: Module) -> Result<bool> {
    let (settings, policy) = (session.settings(), Policy::of(&SCHEMA));
    if !session.enables(policy) || session.is_trial() {
        return Ok(false);
    }
    if site::is_for_device(module) {
        return Ok(settings.applies_device && offload::sign(module));
    }
    let wants_remarks = module.wants_remarks(c"auspex-device");
    let surveys = settings.survey == Some(policy.name);
    let is_heard = wants_remarks || settings.advice.is_some() || settings.log.is_some();
    let is_asked = is_heard || surveys || settings.applies_device;
    let sites = if is_asked { site::find(module) } else { Vec::new() };
    if sites.is_empty() {
        return Ok(false);
    }
    let constructs = Constructs::of(module);
    let kernels = study(host, module, &sites, &constructs)?;
    let decider = Decider::without_rule(policy, session.environment.models.clone());
    for (site, kernel) in sites.iter().zip(&kernels).filter(|_| wants_remarks) {
        decider.ask(|advisor| remark(site, kernel, advisor))?;
    }
    if let Some(folder) = &settings.advice {
        decider.ask(|advisor| files::write(folder, &module.source_file(), &kernels, advisor))?;
    }
    Logbook::new(session, &SCHEMA, module, "start")?.write(kernels.clone())?;

    let regions = Vec::from_iter(sites.iter().zip(&kernels).filter(|it| it.0.is_target_region));
    let apply = |advisor: &Advisor| offload::apply(session, host, &regions, &constructs, advisor);
    let has_changed = match () {
        () if regions.is_empty() => false,
        () if surveys => offload::survey(&sites, &constructs),
        () => settings.applies_device && decider.ask(apply)? == Some(true),
    };
    if has_changed {
        session.verify(policy, module, None)?;
    }
    Ok(has_changed)
}

fn study<'ir>(
    host: &Host,
    module: Module<'ir>,
    sites: &[Site<'ir>],
    constructs: &Constructs<'ir>,
) -> Result<Vec<Kernel>> {
    let names: Vec<&[u8]> = sites.iter().map(|site| site.function.name()).collect();
    let mut draft = host.draft(module, &module.to_bitcode()).context("cannot copy the module")?;
    sketch::draw(&mut draft, &names);
    let residence = Residence::of(module);
    let describe = |(site, name): (&Site<'ir>, _)| {
        let sketch = draft.module().function(name).context("a kernel has no usable name")?;
        let kept = constructs.launches(site).map(|launch| residence.kept(launch)).min();
        Ok(features::describe(site, sketch, kept.unwrap_or(Kept::NONE)))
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
    let (name, rule) = (site.name.escape_debug(), advisor.rule(kernel, group, kernel.kept)?);
    let advice = match kernel.kept {
        Kept::NONE => format!("{rule} ({basis})"),
        kept => format!("{rule:#} ({basis}); {kept} of its data is already on the device"),
    };
    let text = format!("{kind} '{name}': {advice}{}", caveat(&kernel.unseen));
    session::remark(SCHEMA.policy, site.function, true, &text);
    Ok(())
}

/// A symbol as its source spells it.
fn quoted_name(symbol: &str) -> String {
    const LONGEST: usize = 200;
    format!("'{}'", demangle::cpp(symbol, LONGEST).as_deref().unwrap_or(symbol).escape_debug())
}

fn caveat(unseen: &[String]) -> String {
    let quoted = |name: &String| match name.is_empty() {
        true => "a function called through a pointer".to_owned(),
        false => quoted_name(name),
    };
    match unseen.iter().map(quoted).reduce(|left, right| format!("{left}, {right}")) {
        Some(names) => format!("; it may do far more work, as no body is seen for {names}"),
        None => String::new(),
    }
}
