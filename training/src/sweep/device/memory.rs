//! The launches that an interrupted sweep has timed.

use super::launch::Run;
use super::opencl::{Bench, Method};
use super::source::Source;
use crate::sweep::unfinished::{Unfinished, stage};
use anyhow::{Context, Result};
use auspex_policy::files::{digest, write_whole};
use std::path::Path;

/// Part of the folder's name, so that times in another layout are simply not found.
const VERSION: u32 = 1;

/// Milliseconds and their noise on each device. `None` for a failed run.
pub type Times = Vec<Option<(f64, f64)>>;

pub struct Memory(Unfinished);

impl Memory {
    pub fn open(
        output: &Path,
        bench: &Bench,
        method: &Method,
        flags: &[String],
        sources: &[Source],
    ) -> Result<Memory> {
        let devices = Vec::from_iter(bench.devices.iter().map(|device| &device.name));
        let Method { repeats, cpu_in_place } = method;
        let method = format!("{VERSION} {devices:?} {repeats} {cpu_in_place} {flags:?}");
        let code = sources.iter().flat_map(|source| [&source.text[..], &source.bitcode]);
        let identity = Vec::from_iter(code.chain([method.as_bytes()]));
        Unfinished::take_up(stage(output)?, "unfinished-device", &identity).map(Memory)
    }

    /// A launch that fails on any device is not remembered: an interrupt may have ended it.
    pub fn recall_or(
        &self,
        source: &Source,
        run: &Run,
        time: impl FnOnce() -> Result<Times>,
    ) -> Result<Times> {
        let launch =
            source.launches.iter().position(|(launch, _)| std::ptr::eq(launch, run.launch));
        let key = format!("{} {launch:?} {} {} {}", source.program, run.size, run.group, run.kept);
        let file = self.0.path.join(digest(&[key.as_bytes()]));
        if file.exists() {
            log::debug!("remembers the launch {key}");
            let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(&file)?)?);
            return read()
                .with_context(|| format!("cannot read the times in '{}'", file.display()));
        }
        let times = time()?;
        if times.iter().all(Option::is_some) {
            write_whole(&file, &serde_json::to_vec(&times)?)?;
        }
        Ok(times)
    }

    pub fn forget(self) -> Result<()> {
        self.0.remove()
    }
}
