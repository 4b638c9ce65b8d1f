//! Times OpenCL kernels over sizes and work-group sizes, on each device present or on a simulated
//! pair, and the `target` regions of OpenMP programs on the host and on their device.

mod archive;
mod expression;
mod launch;
mod memory;
mod offloading;
mod opencl;
mod plan;
mod regions;
mod roofline;
mod slots;
mod source;

pub use archive::{Archive, Part};
pub use memory::Memory;
pub use offloading::{Offloading, is_program_source};
pub use opencl::{Bench, Method};
pub use plan::Reach;
pub use regions::Runs;
pub use roofline::{CPU_NAME, GPU_NAME};
pub use source::Source;

use crate::table::plain;
use anyhow::Result;
use archive::Measurement;
use auspex_policy::device::Kernel;
use launch::Run;
use memory::Times;
use plan::Plan;

pub struct Sweep<'a> {
    pub reach: &'a Reach<'a>,
    pub method: Method,
    /// None in a simulation.
    pub bench: Option<(&'a Bench, &'a Memory)>,
}

impl Sweep<'_> {
    /// Sizes grow for each work-group size until a run is slow or fails.
    pub fn kernel(
        &self,
        source: &Source,
        kernel: &Kernel,
        plan: &Plan,
    ) -> Result<Vec<Measurement>> {
        let mut measured = Vec::new();
        for ladder in plan {
            for run in ladder {
                let times = self.time(source, kernel, run)?;
                let is_quick = times.iter().flatten().any(|time| time.0 < self.reach.limit_ms);
                let transfer = run.kept.copied(run.transfer());
                measured.push(Measurement {
                    kernel: kernel.name.clone(),
                    size: run.size,
                    transfer,
                    kept: run.transfer() - transfer,
                    group: run.group,
                    times,
                });
                if self.reach.sizes.is_empty() && !is_quick {
                    break;
                }
            }
        }
        Ok(measured)
    }

    fn time(&self, source: &Source, kernel: &Kernel, run: &Run) -> Result<Times> {
        let Some((bench, memory)) = self.bench else {
            return Ok(roofline::times(kernel, run).map(|ms| Some((ms, 0.0))).into());
        };
        let report = |(device, timing): (usize, Result<opencl::Timing>)| {
            let warn = |problem: &str| {
                let place =
                    format!("{} at n = {} and group = {}", kernel.name, run.size, run.group);
                eprintln!("warning: {}", plain(&format!("{place}, on device {device}: {problem}")));
            };
            let timing = timing.inspect_err(|error| warn(&format!("{error:#}"))).ok()?;
            if !timing.agrees {
                warn("its results differ from an earlier device's");
            }
            Some((timing.ms, timing.noise))
        };
        let time = || {
            Ok(bench.time(source, run, &self.method)?.into_iter().enumerate().map(report).collect())
        };
        memory.recall_or(source, run, time)
    }
}
