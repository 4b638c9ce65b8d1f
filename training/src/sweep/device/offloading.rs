//! Builds a program with `target` regions so that it times them, and reads its regions' IR.

use super::slots::{SAMPLES, SLOTS};
use crate::ir::Reader;
use crate::measure::{Compiler, Setup};
use crate::sweep::build::{COMPILE_FLAGS, load_plugin};
use crate::sweep::unfinished::CANNOT_WRITE;
use anyhow::{Context, Result, ensure};
use auspex_corpus::{process, without_side_outputs};
use auspex_policy::device::{Kernel, region_id};
use auspex_policy::files::write_whole;
use auspex_policy::settings::variable;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const C_ENDINGS: [&str; 1] = ["c"];
const CPP_ENDINGS: [&str; 5] = ["cc", "cpp", "cxx", "c++", "C"];
const DEVICE_FLAGS: [&str; 3] = ["-fopenmp-targets=", "--offload-targets=", "--offload-arch="];
const OWN_GPU: &str = "--offload-arch=native";

/// A source that has regions.
pub struct Unit {
    pub bitcode: Vec<u8>,
    pub regions: Vec<(u64, Kernel)>,
}

pub struct Offloading {
    pub folder: TempDir,
    pub units: Vec<Unit>,
    /// The flags that say which it is.
    pub device: String,
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|it| ending == *it))
}

/// And not of OpenCL kernels.
pub fn is_program_source(path: &Path) -> bool {
    ends_in(path, &C_ENDINGS) || ends_in(path, &CPP_ENDINGS)
}

/// Its object, compiled apart so that the user's flags and the device do not reach it.
fn recorder(compiler: &Compiler, folder: &Path) -> Result<PathBuf> {
    let [source, object] = ["recorder.c", "recorder.o"].map(|name| folder.join(name));
    write_whole(&source, include_bytes!("recorder.c"))?;
    let mut clang = compiler.clang();
    clang.arg(format!("-DSLOTS={SLOTS}")).arg(format!("-DSAMPLES={SAMPLES}"));
    clang.arg(format!("-DCANNOT_WRITE={CANNOT_WRITE}")).args(COMPILE_FLAGS);
    clang.arg("-c").arg(source).arg("-o").arg(&object);
    process::unless_disk_is_full(process::run(&mut clang, compiler.timeout))?
        .context("cannot build the recorder, which needs clang with libomp")?;
    Ok(object)
}

impl Offloading {
    pub fn build(sources: &[PathBuf], flags: &[String], reader: &Reader) -> Result<Offloading> {
        let compiler = &reader.compiler;
        let mut flags = without_side_outputs(flags, ".".as_ref())?;
        let names_device = |flag: &&String| DEVICE_FLAGS.iter().any(|it| flag.starts_with(it));
        let mut hint = String::new();
        if !flags.iter().any(|flag| names_device(&flag)) {
            flags.push(OWN_GPU.into());
            hint = format!(
                "\nit was built with {OWN_GPU}; without a GPU, -fopenmp-targets={}-pc-linux-gnu \
                 after -- lets the host stand in for one",
                std::env::consts::ARCH
            );
        }
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        let driver = |sources: &[PathBuf]| {
            let mut clang = compiler.clang();
            Setup::default().configure(&mut clang, folder.path())?;
            clang.args(COMPILE_FLAGS).args(sources).args(&flags);
            anyhow::Ok(clang)
        };
        let run = |clang: &mut Command| {
            let (status, messages) = process::capture(clang, compiler.timeout)?;
            ensure!(status.success(), "cannot build the program:\n{}{hint}", messages.trim_end());
            Ok(())
        };

        let mut units = Vec::<Unit>::new();
        for source in sources {
            let ir = folder.path().join("unit.bc");
            let mut clang = driver(std::slice::from_ref(source))?;
            clang.args(["--offload-host-only", "-Xclang", "-disable-llvm-passes", "-emit-llvm"]);
            run(clang.args(["-Qunused-arguments", "-c", "-o"]).arg(&ir))?;
            let file_name = source.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let with_id = |kernel: Kernel| (region_id(&file_name, &kernel.name), kernel);
            let regions = Vec::from_iter(reader.kernels(&ir)?.into_iter().map(with_id));
            let mut known = units.iter().flat_map(|unit| &unit.regions);
            ensure!(
                !known.any(|(id, _)| regions.iter().any(|(own, _)| own == id)),
                "two sources named '{file_name}' have a region of the same name; rename one"
            );
            if !regions.is_empty() {
                units.push(Unit { bitcode: std::fs::read(&ir)?, regions });
            }
        }
        ensure!(!units.is_empty(), "the program has no `omp target` region");

        let mut clang = driver(sources)?;
        load_plugin(compiler, &mut clang);
        clang.env(variable("survey"), "device").env(variable("policies"), "device");
        clang.args(["-x", "none"]).arg(recorder(compiler, folder.path())?).arg("-lm");
        clang.arg("-Wl,--wrap=__tgt_target_data_begin_mapper");
        // The driver turns this into the library that -stdlib names.
        clang.args(sources.iter().any(|it| ends_in(it, &CPP_ENDINGS)).then_some("-lstdc++"));
        let device =
            Vec::from_iter(flags.iter().filter(names_device).map(String::as_str)).join(" ");
        run(clang.arg("-o").arg(folder.path().join("program")))?;
        Ok(Offloading { folder, units, device })
    }

    pub fn command(&self) -> Command {
        Command::new(self.folder.path().join("program"))
    }

    pub fn name_of(&self, region: u64) -> &str {
        let mut regions = self.units.iter().flat_map(|unit| &unit.regions);
        regions.find(|(id, _)| *id == region).map_or("?", |(_, kernel)| &kernel.name)
    }
}
