//! Finds the LLVM tools of the version that the plugin is built for.

use anyhow::{Result, bail};
use auspex_policy::LLVM_VERSION;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The path of an LLVM tool such as `clang` or `ld.lld`, in the right major version.
pub fn llvm_tool(name: &str) -> Result<PathBuf> {
    let versioned = format!("{name}-{LLVM_VERSION}");
    let found =
        on_path(&versioned).next().or_else(|| on_path(name).find(|tool| has_our_version(tool)));
    if let Some(tool) = found {
        // Not canonicalised: clang and lld choose their mode by the name of the link.
        return Ok(std::path::absolute(tool)?);
    }
    let package = match name {
        "clang" | "clang++" => "clang",
        "lld" | "ld.lld" | "wasm-ld" => "lld",
        _ => "llvm",
    };
    bail!(
        "found neither {versioned} nor a {name} of LLVM {LLVM_VERSION} on PATH; \
         install it (on Debian: apt-get install {package}-{LLVM_VERSION})"
    )
}

fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let candidates = folders.into_iter().map(move |folder| folder.join(name));
    candidates.filter(|path| path.is_file())
}

fn has_our_version(tool: &Path) -> bool {
    Command::new(tool).arg("--version").output().is_ok_and(|output| {
        major_version(&String::from_utf8_lossy(&output.stdout)) == Some(LLVM_VERSION)
    })
}

/// The part before the dot of the first dotted number in a `--version` text.
pub(crate) fn major_version(text: &str) -> Option<&str> {
    text.split_whitespace()
        .filter_map(|word| Some(word.split_once('.')?.0))
        .find(|major| major.parse::<u32>().is_ok())
}
