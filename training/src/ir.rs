//! What the plugin sees in a file of IR, by running one of its passes under `opt`.

use crate::folders::files_below;
use crate::measure::{Compiler, Setup};
use crate::table::plain;
use anyhow::{Context, Result, ensure};
use auspex_corpus::{llvm_tool, process};
use auspex_policy::device::{self, Kernel};
use auspex_policy::fusion::graph::{self, Graph, MAX_NODES, Named};
use auspex_policy::log::Log;
use auspex_policy::openmp::{self, Region};
use auspex_policy::schema::Schema;
use rayon::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Reader {
    pub compiler: Compiler,
    opt: PathBuf,
}

impl Reader {
    pub fn new(compiler: Compiler) -> Result<Reader> {
        Ok(Reader { compiler, opt: llvm_tool("opt")? })
    }

    /// The parallel regions that may be changed.
    pub fn regions(&self, file: &Path) -> Result<Vec<Region>> {
        self.logged(file, "auspex-openmp<log=log;reassociate=1;decider=stock>", &openmp::SCHEMA)
    }

    pub fn kernels(&self, file: &Path) -> Result<Vec<Kernel>> {
        self.logged(file, "auspex-device<log=log>", &device::SCHEMA)
    }

    /// One for each function and each parallel region.
    pub fn graphs(&self, file: &Path) -> Result<Vec<Named>> {
        self.logged(file, "auspex-graph<log=log>", &graph::SCHEMA)
    }

    /// Of all IR under `folder`. A file that cannot be read is reported and left out.
    pub fn all_graphs(&self, folder: &Path) -> Result<Vec<Graph>> {
        let files = ir_files(folder)?;
        let read = |file: &PathBuf| process::unless_disk_is_full(self.graphs(file));
        let read: Vec<_> = files.par_iter().map(read).collect::<Result<_>>()?;
        let report = |error| eprintln!("warning: {}", plain(&format!("{error:#}")));
        let named = read.into_iter().filter_map(|graphs| graphs.map_err(report).ok()).flatten();
        let graphs: Vec<Graph> =
            named.map(|named| named.graph).filter(|graph| graph.nodes.len() <= MAX_NODES).collect();
        ensure!(
            !graphs.is_empty(),
            "no .ll or .bc file in '{}' defines a function",
            folder.display()
        );
        Ok(graphs)
    }

    pub fn logged<Line>(&self, file: &Path, pass: &str, schema: &Schema) -> Result<Vec<Line>>
    where
        Line: Serialize + DeserializeOwned,
    {
        let read = || -> Result<Vec<Line>> {
            let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
            let logs = scratch.path().join("log");
            std::fs::create_dir(&logs)?;
            let mut opt = Command::new(&self.opt);
            opt.current_dir(&scratch).arg("-load-pass-plugin").arg(&self.compiler.plugin);
            opt.args(["-disable-output", "-passes", pass]).arg(file.canonicalize()?);
            Setup::default().configure(&mut opt, scratch.path())?;
            process::run(&mut opt, self.compiler.timeout)?;
            let Some(log) = logs.read_dir()?.next() else { return Ok(Vec::new()) };
            Ok(Log::read(&log?.path(), schema)?.decisions)
        };
        read().with_context(|| format!("cannot read the IR '{}'", file.display()))
    }
}

pub fn is_ir(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "ll" || extension == "bc")
}

pub fn ir_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = files_below(folder, "cannot list")?;
    files.retain(|file| is_ir(file));
    Ok(files)
}

/// The symbols that these files of bitcode define.
pub fn defined_symbols<'a>(files: impl IntoIterator<Item = &'a Path>) -> Result<Vec<String>> {
    let mut nm = Command::new(llvm_tool("llvm-nm")?);
    nm.args(["--defined-only", "--just-symbol-name"]).args(files);
    let listing = process::output(&mut nm)?.stdout;
    let listing = String::from_utf8_lossy(&listing);
    Ok(listing.lines().filter(|line| !line.ends_with(".bc:")).map(String::from).collect())
}
