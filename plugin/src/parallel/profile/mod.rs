//! `AUSPEX_RECORD`: makes the program record each of its parallel regions as it runs.
//!
//!     AUSPEX_RECORD=profile clang -O2 -fopenmp -fpass-plugin=libauspex.so -c a.c
//!
//! It works on both sides of the `openmp` policy. Before, it notes the regions' names. The policy
//! then builds every version of the regions that it could change, and decides nothing. After, the
//! calls to the recorder are written, and the recorder itself is linked into the module. So a link
//! needs nothing but libomp and the C library, whoever runs it.
//!
//! A region whose callee only LTO shows is recorded as it is. If the link has the plugin too, it
//! builds that region's versions, and they get a recorder of their own.

mod instrument;

use super::openmp::record;
use super::openmp::site::{self, CHANGED};
use crate::session::Session;
use crate::session::exclusion::is_excluded;
use anyhow::{Context, Result, ensure};
use auspex_llvm::plugin::{Pipeline, Stage};
use auspex_llvm::{Function, Instruction, Module, Value};
use auspex_policy::files::digest;
use instrument::{ENTRY_PREFIX, Region, Source};
use std::env::consts::ARCH;

const RECORDER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/recorder.bc"));
/// A variable of the recorder, by which a module is known to have it already.
const RECORDER_STATE: &[u8] = b"__auspex_process";
/// On the copy of a region that waits for the link. Its value is the region's name.
const FOR_THE_LINK: &str = "auspex-record";
/// Flang's fork for a region with an `if` clause, which no policy knows.
const CONDITIONAL_FORK: &[u8] = b"__kmpc_fork_call_if";
const GPUS: [&str; 3] = ["nvptx", "amdgcn", "spir"];

/// The module as the front end wrote it.
struct Original {
    regions: Vec<Region>,
    /// Empty if it has no region.
    bitcode: Vec<u8>,
}

pub fn note(session: &Session, module: Module, pipeline: Pipeline) -> Result<()> {
    let triple = module.triple();
    let applies = session.settings().record.is_some()
        && pipeline.stage == Stage::Compile
        && !session.is_trial()
        && module.functions().any(|function| function.name().starts_with(b"__kmpc_"))
        && module.variable(RECORDER_STATE).is_none()
        && !GPUS.iter().any(|gpu| triple.starts_with(gpu));
    if !applies {
        return Ok(());
    }
    ensure!(!RECORDER.is_empty(), "AUSPEX_RECORD needs a plugin that was built with clang at hand");
    ensure!(
        triple.starts_with(ARCH) && triple.ends_with("linux-gnu") && module.pointer_bytes() == 8,
        "AUSPEX_RECORD needs the target {ARCH}-linux-gnu, not '{triple}'"
    );
    let sites = site::find(module).into_iter().filter(|site| !is_excluded(site.fork.function()));
    let region =
        |site: site::Site| Region { outlined: site.outlined.name().into(), name: site.name };
    let regions = Vec::from_iter(sites.map(region).chain(conditional_regions(module)));
    let bitcode = if regions.is_empty() { Vec::new() } else { module.to_bitcode() };
    module.attach(Original { regions, bitcode });
    Ok(())
}

fn conditional_regions(module: Module) -> Vec<Region> {
    let (path, mut regions) = (module.source_file(), Vec::new());
    let file = path.rsplit('/').next().unwrap_or_default();
    for holder in module.definitions().filter(|&function| !is_excluded(function)) {
        let forks = holder.instructions().filter(|call| call.callee_name() == CONDITIONAL_FORK);
        let outlined =
            |fork: Instruction| Some(fork.arguments().find_map(Value::as_function)?.name().into());
        regions.extend(forks.filter_map(outlined).enumerate().map(|(ordinal, outlined)| Region {
            name: format!("{file}:{}#if{ordinal}", holder.display_name()),
            outlined,
        }));
    }
    regions
}

pub fn add_recorder(session: &Session, module: Module, pipeline: Pipeline) -> Result<()> {
    let Some(folder) = &session.settings().record else { return Ok(()) };
    let folder = folder.as_os_str().as_encoded_bytes();
    match module.detach::<Original>() {
        Some(original) => instrument_compile(session, module, folder, &original),
        None if pipeline.stage != Stage::Compile => instrument_link(module, folder),
        None => {}
    }
    let entries = || module.functions().filter(|it| it.display_name().starts_with(ENTRY_PREFIX));
    if entries().next().is_some() {
        module.absorb(RECORDER).context("cannot add the recorder")?;
        // Passes may change their parameters, so a link must not find them by their old names.
        entries().for_each(|entry| entry.make_local(&entry.display_name().replacen("__", "", 1)));
    }
    let is_broken = session.settings().verify_ir && module.is_broken(None);
    ensure!(!is_broken, "AUSPEX_RECORD left invalid IR; please report it");
    Ok(())
}

fn instrument_compile(session: &Session, module: Module, folder: &[u8], original: &Original) {
    let Original { regions, bitcode } = original;
    let functions = Vec::from_iter(module.definitions().filter(|&it| !is_excluded(it)));
    for site in site::find(module) {
        if let Some(copy) = record::put_off(session, &site) {
            copy.set_string_attribute(FOR_THE_LINK, site.name.as_bytes());
        }
    }
    // Regions are named after their file, by which a sweep then finds their bitcode.
    let file = regions.first().and_then(|region| region.name.split_once(':')).unwrap_or_default().0;
    let bitcode_name = format!("{}-{file}.bc", &digest(&[bitcode])[..16]);
    instrument::write(module, &functions, regions, &Source { folder, bitcode_name, bitcode });
}

fn instrument_link(module: Module, folder: &[u8]) {
    let region = |function: &Function| {
        function.string_attribute(CHANGED)?;
        let name = String::from_utf8_lossy(function.string_attribute(FOR_THE_LINK)?).into();
        Some(Region { name, outlined: function.name().into() })
    };
    let functions = Vec::from_iter(module.definitions().filter(|it| region(it).is_some()));
    let regions = Vec::from_iter(functions.iter().filter_map(region));
    let source = Source { folder, bitcode_name: String::new(), bitcode: &[] };
    instrument::write(module, &functions, &regions, &source);
}
