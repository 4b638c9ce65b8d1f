//! The `numa` policy: advises threads, nodes, mapping, page placement and prefetchers for each
//! parallel region. It changes no code, and `auspex launch` follows the advice.
//!
//!     AUSPEX_ADVICE=advice clang -O2 -fopenmp -fpass-plugin=libauspex.so -Rpass=auspex -c a.c

mod context;
mod features;
mod loops;
mod regions;
mod remarks;

use crate::session::Session;
use crate::session::logbook::Logbook;
use anyhow::{Context, Result};
use auspex_llvm::{Host, Module};
use auspex_policy::Policy;
use auspex_policy::files::digest;
use auspex_policy::numa::advice::{Advice, Advised, SUFFIX};
use auspex_policy::numa::{Advisor, Region, SCHEMA};
use std::path::{Path, PathBuf};

/// False: it changes nothing.
pub fn run(session: &Session, host: &Host, module: Module) -> Result<bool> {
    advise(session, host, module).map(|()| false)
}

fn advise(session: &Session, host: &Host, module: Module) -> Result<()> {
    let (settings, environment) = (session.settings(), &session.environment);
    let is_named = environment.has_parameters;
    let is_asked = is_named || settings.advice.is_some() || settings.names(SCHEMA.policy);
    let applies = is_asked || environment.machine.numa_nodes > 1;
    if !applies || !settings.enables(SCHEMA.policy) || session.is_trial() {
        return Ok(());
    }
    let file = settings.advice.as_ref().map(|folder| advice_file(folder, module)).transpose()?;
    let mut roots = regions::forked(module);
    if roots.is_empty() && is_named {
        roots = regions::extracted(module);
    }
    if roots.is_empty() {
        // The file may have had regions when it was last compiled.
        let stale = file.filter(|file| file.exists());
        return stale.map_or(Ok(()), std::fs::remove_file).context("cannot remove old advice");
    }

    let regions = regions::describe(host, module, &roots)?;
    let logbook = Logbook::new(session, &SCHEMA, module, "start")?;
    if logbook.is_kept() {
        logbook.write(regions.clone())?;
    }
    let by_model = |advisor: &Advisor| {
        let advise =
            |region: Region| Ok(Advised { forecast: advisor.forecast(&region, None)?, region });
        let advised = regions.into_iter().map(advise).collect::<Result<_>>()?;
        Ok(Advice::new(advisor.identity.clone(), advisor.menu.clone(), advised))
    };
    // The plain rule is to leave everything as it is.
    let Some(advice) = session.decider(Policy::of(&SCHEMA)).ask(by_model)? else { return Ok(()) };
    remarks::emit(&roots, &advice);
    file.map_or(Ok(()), |file| advice.write(&file))
}

/// The same after an edit, so that new advice replaces old, but not for a namesake elsewhere
/// or for the same source compiled for an offload target.
fn advice_file(folder: &Path, module: Module) -> Result<PathBuf> {
    let source = std::env::current_dir()?.join(&*module.source_file());
    let source: PathBuf = source.components().collect();
    let name = source.file_name().unwrap_or_default().to_string_lossy();
    let plain = name.chars().take(100).map(|it| if it.is_ascii_alphanumeric() { it } else { '_' });
    let identity = digest(&[source.as_os_str().as_encoded_bytes(), module.triple().as_bytes()]);
    Ok(folder.join(format!("{}-{}{SUFFIX}", String::from_iter(plain), &identity[..16])))
}
