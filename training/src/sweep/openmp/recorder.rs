//! What a sweep of OpenMP regions links into the program.

use crate::measure::Compiler;
use crate::sweep::build::{Source, link_recorder};
use anyhow::{Result, ensure};
use auspex_policy::files::write_whole;
use auspex_policy::openmp::{Config, Schedule};
use auspex_policy::timings::SLICES;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

const WRAP_DISPATCH: &str = "-Wl,--wrap=__kmpc_dispatch_init_8,--wrap=__kmpc_dispatch_next_8";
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

pub fn add_recorder(compiler: &Compiler, driver: &mut Command, scratch: &Path) -> Result<()> {
    write_whole(&scratch.join("settings.h"), settings_header().as_bytes())?;
    link_recorder(compiler, include_str!("recorder.c"), driver, scratch)?;
    driver.arg(OsString::from_iter(["-fpass-plugin=".as_ref(), compiler.plugin.as_os_str()]));
    // The user's other settings stay, as they can make more regions legal.
    driver.arg(WRAP_DISPATCH).env("AUSPEX_SURVEY", "openmp").env_remove("AUSPEX_POLICIES");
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
