//! What must be the same on the driver and on every worker.

use crate::measure::Compiler;
use anyhow::{Context, Result, ensure};
use auspex_corpus::{llvm_tool, process};
use auspex_policy::files::digest;
use object::{Object, ReadCache};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Only ThinLTO modules need it, so a node may lack it.
const LINKER: &str = "ld.lld";

#[derive(Serialize, Deserialize)]
pub struct Toolchain {
    clang: PathBuf,
    is_clang_chosen: bool,
    timeout: Duration,
    version: String,
    /// Of the version and every byte of the plugin.
    identity: String,
    /// The fingerprint of each file, by what it is.
    files: BTreeMap<String, String>,
}

impl Toolchain {
    pub fn of(compiler: &Compiler) -> Result<Toolchain> {
        let clang = program_path(compiler.clang().get_program().as_ref())?;
        let mut files = vec![
            ("clang".to_owned(), clang.clone()),
            ("auspex".to_owned(), std::env::current_exe()?),
        ];
        files.extend(llvm_libraries(compiler)?);
        files.extend(llvm_tool(LINKER).map(|path| (LINKER.to_owned(), path)));
        let hash = |(name, path): (_, PathBuf)| Ok((name, fingerprint(&path)?));
        Ok(Toolchain {
            clang,
            is_clang_chosen: compiler.is_clang_chosen,
            timeout: compiler.timeout,
            version: compiler.version.clone(),
            identity: compiler.identity.clone(),
            files: files.into_iter().map(hash).collect::<Result<_>>()?,
        })
    }

    /// This node's compiler with `plugin`, unless they differ from the driver's.
    pub fn reproduce(&self, plugin: PathBuf) -> Result<Compiler> {
        let clang = match (self.clang.is_file(), self.is_clang_chosen) {
            (true, true) => self.clang.clone(),
            (true, false) => llvm_tool("clang").unwrap_or_else(|_| self.clang.clone()),
            (false, _) => llvm_tool("clang")?,
        };
        let compiler = Compiler::at(clang, plugin, self.timeout)?;
        self.accept(&Toolchain::of(&compiler)?)?;
        Ok(compiler)
    }

    fn accept(&self, node: &Toolchain) -> Result<()> {
        let clang = node.clang.display();
        ensure!(
            node.version == self.version,
            "its compiler differs from the driver's: '{clang}' is '{}', not '{}'",
            node.version,
            self.version
        );
        ensure!(node.identity == self.identity, "the plugin differs from the driver's");
        for name in self.files.keys().filter(|&name| name != LINKER).chain(node.files.keys()) {
            let [found, wanted] = [node, self].map(|it| it.files.get(name).map_or("none", |it| it));
            ensure!(
                found == wanted,
                "{name} differs from the driver's: its fingerprint is {found:.12}, not {wanted:.12} \
                 (the node's compiler is '{clang}')"
            );
        }
        Ok(())
    }
}

/// A bare name is looked up on `PATH`, as running it would.
fn program_path(program: &Path) -> Result<PathBuf> {
    let is_bare = program.components().count() == 1;
    let folders = std::env::var_os("PATH").filter(|_| is_bare).unwrap_or_default();
    let found = std::env::split_paths(&folders).map(|it| it.join(program)).find(|it| it.is_file());
    Ok(std::path::absolute(found.as_deref().unwrap_or(program))?)
}

/// A distribution's clang is a few kilobytes, and the compiler is in its libraries. Unlike `ldd`,
/// the loader's own trace also sees through a wrapper script.
fn llvm_libraries(compiler: &Compiler) -> Result<Vec<(String, PathBuf)>> {
    let mut clang = compiler.clang();
    let trace = clang.arg("--version").env("LD_DEBUG", "libs").env_remove("LD_DEBUG_OUTPUT");
    let trace = process::output(trace).context("cannot run clang")?.stderr;
    let library = |line: &str| {
        let path = Path::new(line.split_once("calling init: ")?.1);
        let name = path.file_name()?.to_str()?;
        (name.starts_with("libLLVM") || name.starts_with("libclang"))
            .then(|| (name.to_owned(), path.to_owned()))
    };
    Ok(String::from_utf8_lossy(&trace).lines().filter_map(library).collect())
}

/// Every worker takes these when it starts, and LLVM is hundreds of megabytes. So where the linker
/// has already hashed a file, that stands in for its contents.
fn fingerprint(path: &Path) -> Result<String> {
    let read = || -> std::io::Result<String> {
        let file = ReadCache::new(File::open(path)?);
        Ok(match object::File::parse(&file).and_then(|it| it.build_id()) {
            Ok(Some(id)) => digest(&[id, &path.metadata()?.len().to_le_bytes()]),
            _ => digest(&[&std::fs::read(path)?]),
        })
    };
    read().with_context(|| format!("cannot read '{}'", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plugin_that_differs_by_one_byte_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let plugin = |name, contents| {
            std::fs::write(folder.path().join(name), contents).unwrap();
            folder.path().join(name)
        };
        let clang = llvm_tool("clang").unwrap();
        let compiler = Compiler::at(clang, plugin("driver", "abc"), Duration::MAX).unwrap();
        let driver = Toolchain::of(&compiler).unwrap();
        assert!(driver.reproduce(plugin("same", "abc")).is_ok());
        let refusal = driver.reproduce(plugin("other", "abd")).err().unwrap().to_string();
        assert!(refusal.contains("the plugin differs from the driver's"), "{refusal}");
    }
}
