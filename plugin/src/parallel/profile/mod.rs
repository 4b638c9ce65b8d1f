//! `AUSPEX_RECORD`: makes the program record each of its parallel regions as it runs.
//!
//!     AUSPEX_RECORD=profile clang -O2 -fopenmp -fpass-plugin=libauspex.so -c a.c
//!
//! It works on both sides of the `openmp` policy. Before, it notes the regions' names. The policy
//! then builds every version of the regions that it could change, and decides nothing. After, the
//! calls to the recorder are written, and the recorder itself is linked into the module. So a link
//! needs nothing but libomp and the C library, whoever runs it.

mod instrument;

use super::openmp::site;
use crate::session::Session;
use crate::session::exclusion::is_excluded;
use anyhow::{Context, Result, ensure};
use auspex_llvm::Module;
use auspex_llvm::plugin::{Pipeline, Stage};
use auspex_policy::files::digest;
use instrument::{ENTRY_PREFIX, Region, Source};
use std::env::consts::ARCH;

const RECORDER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/recorder.bc"));
/// A variable of the recorder, by which a module is known to have it already.
const RECORDER_STATE: &[u8] = b"__auspex_process";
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
    let regions = Vec::from_iter(sites.map(region));
    let bitcode = if regions.is_empty() { Vec::new() } else { module.to_bitcode() };
    module.attach(Original { regions, bitcode });
    Ok(())
}

pub fn add_recorder(session: &Session, module: Module) -> Result<()> {
    let Some((original, folder)) =
        module.detach::<Original>().zip(session.settings().record.as_ref())
    else {
        return Ok(());
    };
    let Original { regions, bitcode } = &*original;
    // Regions are named after their file, by which a sweep then finds their bitcode.
    let file = regions.first().and_then(|region| region.name.split_once(':')).unwrap_or_default().0;
    let bitcode_name = format!("{}-{file}.bc", &digest(&[bitcode])[..16]);
    let source = Source { folder: folder.as_os_str().as_encoded_bytes(), bitcode_name, bitcode };
    instrument::write(module, regions, &source);

    let entries = || module.functions().filter(|it| it.display_name().starts_with(ENTRY_PREFIX));
    if entries().next().is_some() {
        module.absorb(RECORDER).context("cannot add the recorder")?;
        entries().for_each(|entry| entry.make_local());
    }
    let is_broken = session.settings().verify_ir && module.is_broken(None);
    ensure!(!is_broken, "AUSPEX_RECORD left invalid IR; please report it");
    Ok(())
}
