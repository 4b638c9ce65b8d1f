//! The folder that keeps frozen plugins. All that is in it is named by its content.

use crate::plugin::PLUGIN;
use anyhow::{Context, Result};
use auspex_policy::files::{create_folder, digest, write_whole};
use auspex_policy::frozen::{FROZEN_PLUGIN, MANIFEST, folder_name};
use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

const PIECE_BYTES: usize = 1 << 16;

pub struct Store(PathBuf);

impl Store {
    /// The chosen folder, or else `auspex` in the user's cache.
    pub fn open(chosen: Option<&Path>) -> Result<Store> {
        let folder = match chosen {
            Some(folder) => std::path::absolute(folder)?,
            None => cache().context("there is no home folder; set XDG_CACHE_HOME")?.join("auspex"),
        };
        Ok(Store(folder))
    }

    /// The one copy of this plugin, which is not frozen.
    pub fn keep_plugin(&self, code: &[u8]) -> Result<PathBuf> {
        let file = self.plugin_file(code);
        if !holds(&file, code) {
            self.change(|| put(&file, code))?;
        }
        Ok(file)
    }

    /// Writes what the frozen folder lacks, and returns its plugin. A file that is right is never
    /// touched, since compilers may be reading it.
    pub fn keep_frozen(
        &self,
        code: &[u8],
        manifest: &[u8],
        inputs: &BTreeMap<String, Vec<u8>>,
    ) -> Result<PathBuf> {
        let folder = self.0.join(folder_name(manifest));
        let inputs = inputs.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()));
        let mut lacking: Vec<_> = inputs.chain([(MANIFEST, manifest)]).collect();
        lacking.retain(|(name, bytes)| !holds(&folder.join(name), bytes));
        let plugin = folder.join(FROZEN_PLUGIN);
        log::debug!("{} lacks {} files", folder.display(), lacking.len());
        if !lacking.is_empty() || !holds(&plugin, code) {
            self.change(|| {
                lacking.iter().try_for_each(|(name, bytes)| put(&folder.join(name), bytes))?;
                hard_link(code, &self.plugin_file(code), &plugin)
            })?;
        }
        Ok(plugin)
    }

    /// Puts this very command beside a frozen plugin, under each of `names`. Gives their folder.
    pub fn keep_command(&self, plugin: &Path, names: &[&str]) -> Result<PathBuf> {
        // It is still there after an upgrade has replaced its name.
        let code = fs::read("/proc/self/exe").context("cannot read this command")?;
        let name = format!("linker-{}", &digest(&[&code])[..24]);
        let (shared, folder) = (self.0.join(&name).join("auspex"), plugin.with_file_name(name));
        let links = || names.iter().map(|name| folder.join(name));
        let runs =
            |file: &Path| file.metadata().is_ok_and(|it| it.permissions().mode() & 0o100 != 0);
        // The names are normally of one file, which need be read only once.
        let mut files = Vec::from_iter(links());
        files.dedup_by(|one, other| is_same_file(one, other));
        if !files.iter().all(|link| holds(link, &code) && runs(link)) {
            self.change(|| {
                create_folder(&folder)?;
                links().try_for_each(|link| {
                    hard_link(&code, &shared, &link)?;
                    Ok(fs::set_permissions(link, Permissions::from_mode(0o755))?)
                })
            })?;
        }
        Ok(folder)
    }

    /// A folder of these executable `files` and symbolic `links`, each by its name.
    pub fn keep_tools(
        &self,
        files: &BTreeMap<String, String>,
        links: &BTreeMap<String, PathBuf>,
    ) -> Result<PathBuf> {
        let name = format!("toolchain-{}", &digest(&[&serde_json::to_vec(&(files, links))?])[..24]);
        let folder = self.0.join(name);
        self.change(|| {
            for (name, text) in files {
                put(&folder.join(name), text.as_bytes())?;
                fs::set_permissions(folder.join(name), Permissions::from_mode(0o755))?;
            }
            let mut lacking = links.iter().filter(|(name, _)| !folder.join(name).is_symlink());
            Ok(lacking.try_for_each(|(name, tool)| symlink(tool, folder.join(name)))?)
        })?;
        Ok(folder)
    }

    fn plugin_file(&self, code: &[u8]) -> PathBuf {
        self.0.join(format!("plugin-{}", &digest(&[code])[..24])).join(PLUGIN)
    }

    /// Writers take turns.
    fn change(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let locked = || {
            create_folder(&self.0)?;
            let lock = File::options().append(true).create(true).open(self.0.join("lock"))?;
            lock.lock()?;
            work()
        };
        locked().with_context(|| {
            let folder = self.0.display();
            format!("cannot store the plugin in '{folder}' (XDG_CACHE_HOME or --store moves it)")
        })
    }
}

/// The XDG specification has a relative path ignored.
fn cache() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    named.filter(|it| it.is_absolute()).or_else(|| Some(std::env::home_dir()?.join(".cache")))
}

/// So that one more set of settings costs next to no space.
fn hard_link(code: &[u8], shared: &Path, link: &Path) -> Result<()> {
    if holds(link, code) {
        return Ok(());
    }
    put(shared, code)?;
    if link.symlink_metadata().is_ok() {
        fs::remove_file(link)?;
    }
    fs::hard_link(shared, link).with_context(|| format!("cannot link '{}'", link.display()))
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |file: &Path| file.metadata().ok().map(|it| (it.dev(), it.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

fn holds(file: &Path, bytes: &[u8]) -> bool {
    // Piece by piece, because fresh memory for a whole command costs more than reading it.
    let mut held = vec![0; PIECE_BYTES];
    let Ok(mut file) = File::open(file) else { return false };
    let is_next = |piece: &[u8]| {
        file.read_exact(&mut held[..piece.len()]).is_ok() && held[..piece.len()] == *piece
    };
    bytes.chunks(PIECE_BYTES).all(is_next) && file.read(&mut [0]).is_ok_and(|more| more == 0)
}

fn put(file: &Path, bytes: &[u8]) -> Result<()> {
    if holds(file, bytes) {
        return Ok(());
    }
    create_folder(file.parent().unwrap_or(file))?;
    write_whole(file, bytes)
}
