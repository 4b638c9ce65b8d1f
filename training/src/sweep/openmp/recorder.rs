//! What a sweep of OpenMP regions links into the program, or has it load.

use crate::measure::Compiler;
use crate::sweep::build::{COMPILE_FLAGS, PROGRAM, Source, load_plugin};
use crate::sweep::built::{self, BITCODE, BITCODE_VARIABLE};
use crate::sweep::unfinished::CANNOT_WRITE;
use anyhow::{Context, Result, ensure};
use auspex_corpus::process;
use auspex_policy::files::{create_folder, write_whole};
use auspex_policy::openmp::{Config, Schedule};
use auspex_policy::timings::SLICES;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

const WRAP_DISPATCH: &str = "-Wl,--wrap=__kmpc_dispatch_init_8,--wrap=__kmpc_dispatch_next_8";
/// In a library, nothing is wrapped.
const REAL_DISPATCH: [&str; 2] = [
    "-D__real___kmpc_dispatch_init_8=__kmpc_dispatch_init_8",
    "-D__real___kmpc_dispatch_next_8=__kmpc_dispatch_next_8",
];
const LIBRARY: &str = "recorder.so";
const SHAPE_BURSTS: u32 = 3;

fn settings() -> impl Iterator<Item = Config> {
    [Config::DEFAULT].into_iter().chain(Config::CHOICES)
}

/// The runs that it takes to sample a region that each of them calls once.
pub fn runs_for_one_call(repeats: u32) -> u32 {
    settings().count() as u32 * repeats + SHAPE_BURSTS
}

fn settings_header() -> String {
    let entry = |Config { schedule, team_divisor }| {
        format!("{{{}, \"{}\", {team_divisor}}},", schedule as u8, schedule.name())
    };
    format!(
        "enum {{ DEFAULT = {}, SERIAL = {}, DYNAMIC_FINE = {} }};\n\
         enum {{ SLICES = {SLICES}, SHAPE_BURSTS = {SHAPE_BURSTS} }};\n\
         static const Setting SETTINGS[] = {{{}}};\n",
        Schedule::Default as u8,
        Schedule::Serial as u8,
        Schedule::DynamicFine as u8,
        settings().map(entry).collect::<String>()
    )
}

fn compile(compiler: &Compiler, scratch: &Path, flags: &[&str], output: &Path) -> Result<()> {
    let source = scratch.join("recorder.c");
    write_whole(&scratch.join("settings.h"), settings_header().as_bytes())?;
    write_whole(&source, include_bytes!("recorder.c"))?;
    let mut clang = compiler.clang();
    clang.arg(format!("-DCANNOT_WRITE={CANNOT_WRITE}")).args(COMPILE_FLAGS);
    clang.arg(source).args(flags).arg("-o").arg(output);
    process::unless_disk_is_full(process::run(&mut clang, compiler.timeout))?
        .context("cannot build the recorder, which needs clang with libomp")
}

/// Writes the recorder as a library in `folder`. The sweep's program is then a script, which has
/// `command` load it.
pub fn wrap_built(compiler: &Compiler, command: &[String], folder: &Path) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let flags = [&["-shared", "-fPIC", "-lm"][..], &REAL_DISPATCH].concat();
    compile(compiler, scratch.path(), &flags, &folder.join(LIBRARY))?;
    create_folder(&folder.join(BITCODE))?;
    let script = format!(
        "#!/bin/sh\n# {}\n\
         export AUSPEX_SWEEP_RECORDER=\"${{0%/*}}/{LIBRARY}\" {BITCODE_VARIABLE}=\"${{0%/*}}/{BITCODE}\"\n\
         exec {} \"$@\"\n",
        built::identity(command),
        shlex::try_join(command.iter().map(String::as_str))?
    );
    write_whole(&folder.join(PROGRAM), script.as_bytes())?;
    Ok(std::fs::set_permissions(folder.join(PROGRAM), Permissions::from_mode(0o755))?)
}

pub fn add_recorder(compiler: &Compiler, driver: &mut Command, scratch: &Path) -> Result<()> {
    let object = scratch.join("recorder.o");
    compile(compiler, scratch, &["-c"], &object)?;
    load_plugin(compiler, driver.args(["-x", "none"]).arg(object).arg("-lm"));
    // The user's other settings stay, as they can make more regions legal.
    driver.arg(WRAP_DISPATCH).env("AUSPEX_SURVEY", "openmp").env_remove("AUSPEX_POLICIES");
    driver.env_remove("AUSPEX_RECORD");
    Ok(())
}

/// The file and the function in `FILE:FUNCTION#ORDINAL`.
pub fn place_of(region: &str) -> Option<(&str, &str)> {
    region.rsplit_once('#')?.0.rsplit_once(':')
}

/// A surveyed region leaves its name among the program's strings.
pub fn check_has_regions(program: &[u8], sources: &[Source]) -> Result<()> {
    let names_region = |text: &[u8]| {
        // Other constants can come right before the name, with no zero between.
        let is_source = |file: &str| sources.iter().any(|source| file.ends_with(&source.file_name));
        place_of(&String::from_utf8_lossy(text)).is_some_and(|(file, _)| is_source(file))
    };
    ensure!(
        program.split(|&byte| byte == 0).any(names_region),
        "the program has no parallel region that may be changed; \
         add -Rpass-missed=auspex to the arguments for clang to see why"
    );
    Ok(())
}
