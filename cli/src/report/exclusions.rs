//! `AUSPEX_EXCLUDE` and `AUSPEX_EXCLUDE_FILES`, held against a whole build. No compile can do that.

use anyhow::{Context, Result};
use auspex_corpus::Module;
use auspex_policy::settings::Settings;
use auspex_training::ir::defined_symbols;
use auspex_training::measure::Setup;
use std::collections::BTreeMap;
use std::path::PathBuf;

const FILES: &str = "AUSPEX_EXCLUDE_FILES";

/// Whether each module of a build folder is an excluded file. The plugin would take a relative
/// source from this command's folder, and not from the build's.
pub struct Exclusions(BTreeMap<String, bool>);

impl Exclusions {
    pub fn of(settings: &Settings, sources: &BTreeMap<String, PathBuf>) -> Result<Exclusions> {
        let files = &settings.excluded_files;
        let decide =
            |(module, source): (&String, &PathBuf)| Ok((module.clone(), files.matches(source)?));
        let decided = sources.iter().filter(|_| !files.is_empty()).map(decide);
        decided.collect::<Result<_>>().map(Exclusions).context(FILES)
    }

    pub fn adapt(&self, module: &Module, setup: Setup) -> Setup {
        match self.0.get(&module.name).filter(|_| setup.loads_plugin) {
            Some(&is_excluded) => setup.setting(FILES, if is_excluded { "*" } else { "" }),
            None => setup,
        }
    }

    /// A sentence for each list that excludes nothing.
    pub fn idle(&self, settings: &Settings, modules: &[&Module]) -> Result<Vec<String>> {
        let mut idle = Vec::new();
        if !self.0.is_empty() && !self.0.values().any(|&is_excluded| is_excluded) {
            idle.push(format!("{FILES} matches no file of this build."));
        }
        if settings.given.contains_key("exclude") && !defines_excluded(settings, modules)? {
            idle.push("AUSPEX_EXCLUDE matches no function of this build.".into());
        }
        Ok(idle)
    }
}

fn defines_excluded(settings: &Settings, modules: &[&Module]) -> Result<bool> {
    const FILES_AT_ONCE: usize = 200;
    for modules in modules.chunks(FILES_AT_ONCE) {
        let symbols = defined_symbols(modules.iter().map(|module| &*module.bitcode))?;
        if symbols.iter().any(|symbol| settings.excluded_functions.matches(symbol)) {
            return Ok(true);
        }
    }
    Ok(false)
}
