//! Finds the plugin that belongs to this command.

use crate::store::Store;
use anyhow::{Context, Result, ensure};
use auspex_policy::frozen::is_frozen;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub const PLUGIN: &str = "libauspex.so";
const ELF_MAGIC: &[u8] = b"\x7fELF";

/// Empty, except after `cargo install --git`.
static CARRIED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/carried-plugin"));

/// The absolute path of the chosen plugin, or else of the installed one.
pub fn find(chosen: Option<&Path>) -> Result<PathBuf> {
    find_or_unpack(chosen, None)
}

/// A carried plugin is unpacked into `store`.
pub fn find_or_unpack(chosen: Option<&Path>, store: Option<&Path>) -> Result<PathBuf> {
    let path = match chosen {
        Some(path) => path.to_owned(),
        None if CARRIED.is_empty() => beside_command()?,
        None => Store::open(store)?.keep_plugin(CARRIED)?,
    };
    let mut start = Vec::new();
    let plugin = File::open(&path)
        .and_then(|file| file.take(ELF_MAGIC.len() as u64).read_to_end(&mut start))
        .and_then(|_| path.canonicalize())
        .with_context(|| format!("cannot read the plugin '{}'", path.display()))?;
    ensure!(start == ELF_MAGIC, "the plugin '{}' is no library", path.display());
    ensure!(
        !is_frozen(&plugin),
        "the plugin '{}' is frozen, and would ignore this command's settings; name the installed one",
        path.display()
    );
    Ok(plugin)
}

/// In the same folder after a build, and in `../lib` once installed.
fn beside_command() -> Result<PathBuf> {
    let command = std::env::current_exe()?;
    let places = [".", "../lib"].map(|folder| command.with_file_name(folder).join(PLUGIN));
    places.into_iter().find(|place| place.exists()).with_context(|| {
        format!(
            "found no {PLUGIN} beside '{}' or in ../lib; install both with \
             `make install PREFIX=DIR` in a checkout, or name the plugin with --plugin",
            command.display()
        )
    })
}
