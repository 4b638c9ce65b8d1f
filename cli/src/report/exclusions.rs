//! `AUSPEX_EXCLUDE_FILES` for the modules of a build folder.

use anyhow::{Context, Result};
use auspex_corpus::Module;
use auspex_corpus::command::database::Entry;
use auspex_policy::settings::Settings;
use auspex_training::measure::Setup;
use std::collections::BTreeMap;

const FILES: &str = "AUSPEX_EXCLUDE_FILES";

/// Whether each module of a build folder is an excluded file. The plugin would take a relative
/// source from this command's folder, and not from the build's.
pub struct Exclusions(BTreeMap<String, bool>);

impl Exclusions {
    pub fn of(settings: &Settings, entries: &BTreeMap<String, Entry>) -> Result<Exclusions> {
        let files = &settings.excluded_files;
        let decide =
            |(module, entry): (&String, &Entry)| Ok((module.clone(), files.matches(&entry.file)?));
        let decided = entries.iter().filter(|_| !files.is_empty()).map(decide);
        decided.collect::<Result<_>>().map(Exclusions).context(FILES)
    }

    pub fn adapt(&self, module: &Module, setup: Setup) -> Setup {
        match self.0.get(&module.name).filter(|_| setup.loads_plugin) {
            Some(&is_excluded) => setup.setting(FILES, if is_excluded { "*" } else { "" }),
            None => setup,
        }
    }
}
