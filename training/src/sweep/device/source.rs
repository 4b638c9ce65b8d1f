//! An OpenCL source: its IR, its kernels, and how to launch them.

use super::launch::{Launch, MARKER};
use crate::ir::Reader;
use crate::table::plain;
use anyhow::{Context, Result, ensure};
use auspex_corpus::{process, without_side_outputs};
use auspex_policy::device::Kernel;
use std::path::{Path, PathBuf};

pub struct Source {
    pub program: String,
    pub text: Vec<u8>,
    pub bitcode: Vec<u8>,
    pub launches: Vec<(Launch, Kernel)>,
    pub for_driver: PathBuf,
    /// The source's own folder, and that of each `-I`.
    pub include_folders: Vec<PathBuf>,
    pub other_flags: Vec<String>,
}

impl Source {
    /// `flags` go to clang and to the drivers.
    pub fn read(path: &Path, program: String, flags: &[String], reader: &Reader) -> Result<Source> {
        let text = std::fs::read(path)?;
        let launches = Launch::all_in(&String::from_utf8_lossy(&text))?;
        ensure!(
            !launches.is_empty(),
            "it has no comment such as `// {MARKER} scale[n](float 2, inout float[n])`"
        );
        let flags = &without_side_outputs(flags, ".".as_ref())?;
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let ir = scratch.path().join("kernels.bc");
        let mut clang = reader.compiler.clang();
        clang.args(["-x", "cl", "-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"]);
        process::run(clang.args(flags).arg(path).arg("-o").arg(&ir), reader.compiler.timeout)?;
        let kernels = reader.kernels(&ir)?;
        let with_kernel = |launch: Launch| {
            let (name, given) = (&launch.kernel, launch.arguments.len());
            let kernel = kernels.iter().find(|kernel| kernel.name == *name);
            let kernel = kernel.with_context(|| format!("it has no kernel '{name}'"))?;
            let wanted = (kernel.feature("buffers") + kernel.feature("scalars")) as usize;
            ensure!(
                given == wanted,
                "'{name}' takes {wanted} arguments, and its launch has {given}"
            );
            Ok((launch, kernel.clone()))
        };
        let for_driver = path.canonicalize()?;
        let mut include_folders = Vec::from_iter(for_driver.parent().map(PathBuf::from));
        let (mut flags, mut other_flags) = (flags.iter(), Vec::new());
        while let Some(flag) = flags.next() {
            match flag.strip_prefix("-I") {
                Some("") => include_folders.extend(flags.next().map(PathBuf::from)),
                Some(folder) => include_folders.push(folder.into()),
                None => other_flags.push(flag.clone()),
            }
        }
        Ok(Source {
            program,
            text,
            bitcode: std::fs::read(&ir)?,
            launches: launches.into_iter().map(with_kernel).collect::<Result<_>>()?,
            include_folders,
            other_flags,
            for_driver,
        })
    }

    pub fn name_of(&self, kernel: &Kernel) -> String {
        plain(&format!("kernel '{}' of {}", kernel.name, self.program))
    }
}
