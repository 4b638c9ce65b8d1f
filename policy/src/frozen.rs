//! A frozen plugin: a copy in a folder that is named by its content, with the settings and the files
//! that it follows. `auspex flags` writes the folder, and the plugin reads it.

use crate::files::digest;
use crate::settings::{self, Role, Settings, names, role};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

/// Meson takes any flag that ends in `.so` for a library, and puts linker options around it.
pub const FROZEN_PLUGIN: &str = "libauspex.so.frozen";
pub const MANIFEST: &str = "settings.json";
const FORMAT: &str = "auspex-frozen";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: String,
    version: u32,
    /// An input is a path within the frozen folder, and an output is an absolute one.
    pub settings: BTreeMap<String, String>,
    /// The digest of each file in the frozen folder.
    pub files: BTreeMap<String, String>,
    /// When each output folder was created, so that a cache cannot leave a new one empty.
    pub created: BTreeMap<String, u64>,
}

impl Default for Manifest {
    fn default() -> Manifest {
        let (settings, files, created) = Default::default();
        Manifest { format: FORMAT.into(), version: VERSION, settings, files, created }
    }
}

/// The name of the folder that holds this text of a manifest.
pub fn folder_name(manifest: &[u8]) -> String {
    format!("{FORMAT}-{}", &digest(&[manifest])[..24])
}

/// By its name, so that a lost manifest is an error and not a change of settings.
pub fn is_frozen(plugin: &Path) -> bool {
    plugin.ends_with(FROZEN_PLUGIN)
}

/// The settings of the plugin at this path: the frozen ones, or else the environment's.
pub fn settings_of(plugin: &Path) -> Result<Settings> {
    let Some(folder) = plugin.parent().filter(|_| is_frozen(plugin)) else {
        return Settings::from_environment();
    };
    let damaged = || format!("'{}' is damaged, and `auspex flags` restores it", folder.display());
    let mut settings = Settings::default();
    for (name, value) in &read(folder).with_context(damaged)?.settings {
        match role(name)? {
            Role::Input(_) => settings.set(name, folder.join(value).as_os_str())?,
            _ => settings.set(name, value.as_ref())?,
        }
    }
    for name in names().into_iter().filter(|name| matches!(role(name), Ok(Role::Output))) {
        if let Some(value) = std::env::var_os(settings::variable(name)).filter(|it| !it.is_empty())
        {
            settings.set(name, &value)?;
        }
    }
    Ok(settings)
}

/// The settings with these names and values, which must all be valid.
pub fn parse(values: &BTreeMap<String, String>) -> Result<Settings> {
    let mut settings = Settings::default();
    for (name, value) in values {
        settings.set(name, value.as_ref()).context(settings::variable(name))?;
    }
    Ok(settings)
}

fn read(folder: &Path) -> Result<Manifest> {
    let text = std::fs::read(folder.join(MANIFEST)).context(MANIFEST)?;
    let is_unchanged = folder.file_name() == Some(OsStr::new(&folder_name(&text)));
    ensure!(is_unchanged, "{MANIFEST} has changed, or the folder was renamed");
    let manifest: Manifest = serde_json::from_slice(&text).context(MANIFEST)?;
    let Manifest { format, version, .. } = &manifest;
    ensure!(
        format == FORMAT && *version == VERSION,
        "it is {format} version {version}, and this plugin reads {FORMAT} version {VERSION}"
    );
    // Without its file, a policy would quietly take its embedded model.
    for file in manifest.files.keys() {
        ensure!(folder.join(file).exists(), "{file} is missing");
    }
    Ok(manifest)
}
