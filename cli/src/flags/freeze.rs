//! Gathers the plugin, its settings and the files that they name into a frozen folder.

use crate::store::Store;
use anyhow::{Context, Result, anyhow, ensure};
use auspex_policy::POLICIES;
use auspex_policy::files::{create_folder, digest};
use auspex_policy::frozen::{self, FROZEN_PLUGIN, Manifest};
use auspex_policy::settings::{self, Role, Settings, variable};
use auspex_policy::timings::{self, recording};
use auspex_policy::{link::Plan, machine::Machine, replay::Replay};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

/// Settings as text, by name.
pub type Values = BTreeMap<String, String>;

pub struct Frozen {
    pub plugin: PathBuf,
    /// The files and folders that it was made from.
    pub sources: Vec<PathBuf>,
}

/// The environment's settings, and then `overrides`. An empty value unsets one.
pub fn values(overrides: &[(String, String)]) -> Result<Values> {
    let mut values = Values::new();
    for name in settings::names() {
        let value = std::env::var_os(variable(name)).unwrap_or_default().into_string();
        let value = value.map_err(|_| anyhow!("{} is not UTF-8", variable(name)))?;
        values.insert(name.to_owned(), value);
    }
    values.extend(overrides.iter().cloned());
    values.retain(|_, value| !value.is_empty());
    Ok(values)
}

pub fn freeze(plugin: &Path, values: &Values, store: &Store) -> Result<Frozen> {
    check_inputs(&frozen::parse(values)?)?;
    let mut gathered = Gathered { sources: vec![plugin.to_owned()], ..Gathered::default() };
    for (name, value) in values {
        gathered.add(name, value).context(variable(name))?;
    }
    let Gathered { mut manifest, inputs, sources } = gathered;
    let code = read(plugin)?;
    let files =
        inputs.iter().map(|(name, bytes)| (name.as_str(), bytes)).chain([(FROZEN_PLUGIN, &code)]);
    manifest.files = files.map(|(name, bytes)| (name.to_owned(), digest(&[bytes]))).collect();
    let text = serde_json::to_string_pretty(&manifest)? + "\n";
    Ok(Frozen { plugin: store.keep_frozen(&code, text.as_bytes(), &inputs)?, sources })
}

#[derive(Default)]
struct Gathered {
    manifest: Manifest,
    /// By their paths in the frozen folder.
    inputs: BTreeMap<String, Vec<u8>>,
    sources: Vec<PathBuf>,
}

impl Gathered {
    fn add(&mut self, name: &str, value: &str) -> Result<()> {
        let path = std::path::absolute(value)?;
        let frozen = match settings::role(name)? {
            Role::Value => value.trim().to_owned(),
            Role::Input(_) if name == "profile" && path.is_dir() => self.add_recordings(&path)?,
            Role::Input(extension) if path.is_dir() => self.add_folder(name, &path, extension)?,
            Role::Input(extension) => self.add_file(format!("{name}.{extension}"), &path)?,
            Role::Output => self.add_output(name, &path)?,
            Role::Destination => path.to_str().context("its path is not UTF-8")?.to_owned(),
        };
        self.manifest.settings.insert(name.to_owned(), frozen);
        Ok(())
    }

    fn add_file(&mut self, copy: String, file: &Path) -> Result<String> {
        self.inputs.insert(copy.clone(), read(file)?);
        self.sources.push(file.to_owned());
        Ok(copy)
    }

    /// Other files, such as a model's dated card, must not change the flags.
    fn add_folder(&mut self, name: &str, folder: &Path, extension: &str) -> Result<String> {
        let entries = folder.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let entries = entries.with_context(|| format!("cannot read '{}'", folder.display()))?;
        let mut files: Vec<PathBuf> = entries.iter().map(|entry| entry.path()).collect();
        files.retain(|file| file.extension().is_some_and(|it| it == extension));
        files.sort();
        self.sources.push(folder.to_owned());
        for file in &files {
            let file_name = file.file_name().unwrap_or_default().display();
            self.add_file(format!("{name}/{file_name}"), file)?;
        }
        // It keeps the copy of an empty folder in being.
        self.inputs.insert(format!("{name}/.keep"), Vec::new());
        Ok(name.to_owned())
    }

    /// Merged, so that no compile has to read the files of a thousand ranks.
    fn add_recordings(&mut self, folder: &Path) -> Result<String> {
        let copy = String::from("profile.csv");
        self.inputs.insert(copy.clone(), recording::to_csv(&recording::read(folder)?)?);
        self.sources.push(folder.to_owned());
        Ok(copy)
    }

    fn add_output(&mut self, name: &str, folder: &Path) -> Result<String> {
        create_folder(folder)?;
        // Not every file system records it.
        if let Ok(created) = folder.metadata()?.created() {
            let nanoseconds = created.duration_since(UNIX_EPOCH)?.as_nanos() as u64;
            self.manifest.created.insert(name.to_owned(), nanoseconds);
        }
        let folder = folder.canonicalize()?;
        let text = folder.to_str().with_context(|| format!("'{}' is not UTF-8", folder.display()));
        text.map(str::to_owned)
    }
}

fn read(file: &Path) -> Result<Vec<u8>> {
    std::fs::read(file).with_context(|| format!("cannot read '{}'", file.display()))
}

/// The plugin would find the same mistakes, but later, and would name the copies.
fn check_inputs(settings: &Settings) -> Result<()> {
    ensure!(
        !settings.minimises_compressed || settings.leaves_all_to_the_link(),
        "AUSPEX_MINIMISE=compressed needs the effort 'search' or 'verify', at a link with LTO"
    );
    if let Some(folder) = &settings.models {
        ensure!(folder.is_dir(), "there is no models folder '{}'", folder.display());
        for policy in POLICIES {
            policy.model_file(folder).map(|file| policy.check_file(&file)).transpose()?;
        }
    }
    settings.plan.as_deref().map(Plan::read).transpose()?;
    settings.machine.as_deref().map(Machine::read).transpose()?;
    settings.profile.as_deref().map(timings::read_profile).transpose()?;
    settings.replay.as_deref().filter(|path| !path.is_dir()).map(Replay::read).transpose()?;
    Ok(())
}
