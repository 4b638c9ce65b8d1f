//! Times launches on the OpenCL devices, each in a process of its own: a kernel that crashes or
//! hangs costs one time.

use super::launch::{Role, Run};
use super::regions::median_and_noise;
use super::source::Source;
use crate::measure::Compiler;
use anyhow::{Context, Result, ensure};
use auspex_corpus::process;
use auspex_policy::files::write_whole;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use tempfile::TempDir;

/// In relative 2-norm. Devices round differently.
const TOLERANCE: f64 = 1e-3;

pub struct Device {
    /// `CPU`, `GPU` or `other`.
    pub kind: String,
    pub name: String,
}

pub struct Bench {
    folder: TempDir,
    timeout: Duration,
    pub devices: Vec<Device>,
}

#[derive(Clone, Copy)]
pub struct Timing {
    pub ms: f64,
    /// The median absolute deviation over the median.
    pub noise: f64,
    /// Whether its results are those of the first device that ran.
    pub agrees: bool,
}

pub struct Method {
    pub repeats: u32,
    pub cpu_in_place: bool,
}

impl Bench {
    pub fn open(compiler: &Compiler, launch_limit: Option<Duration>) -> Result<Bench> {
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        write_whole(&folder.path().join("runner.c"), include_bytes!("runner.c"))?;
        let mut clang = compiler.clang();
        clang.arg("-O1").arg(folder.path().join("runner.c")).arg("-lOpenCL");
        clang.arg("-o").arg(folder.path().join("runner"));
        process::unless_disk_is_full(process::run(&mut clang, compiler.timeout))?.context(
            "cannot build against OpenCL (on Debian: apt-get install ocl-icd-opencl-dev)",
        )?;
        let mut bench = Bench { folder, timeout: compiler.timeout, devices: Vec::new() };
        let listed = bench.ask(bench.folder.path(), &[]).context("cannot list the devices")?;
        let device =
            |(kind, name): (&str, &str)| Device { kind: kind.into(), name: name.trim().into() };
        bench.devices =
            listed.lines().filter_map(|line| line.split_once(' ')).map(device).collect();
        ensure!(
            !bench.devices.is_empty(),
            "there is no OpenCL device (for the CPU, on Debian: apt-get install pocl-opencl-icd)"
        );
        bench.timeout = launch_limit.unwrap_or(compiler.timeout);
        Ok(bench)
    }

    fn ask(&self, folder: &Path, arguments: &[String]) -> Result<String> {
        let mut runner = Command::new(self.folder.path().join("runner"));
        process::run(runner.current_dir(folder).args(arguments), self.timeout)?;
        Ok(String::from_utf8_lossy(&std::fs::read(folder.join("answer"))?).into_owned())
    }

    /// One for each device.
    pub fn time(&self, source: &Source, run: &Run, method: &Method) -> Result<Vec<Result<Timing>>> {
        let scratch = tempfile::tempdir_in(&self.folder)?;
        let folder = scratch.path();
        let arguments = run.launch.arguments.iter().enumerate();
        for (index, _) in arguments.filter(|(_, argument)| argument.role != Role::Local) {
            write_whole(&folder.join(index.to_string()), &run.contents(index))?;
        }
        let options = driver_options(source, folder)?;
        let mut reference = None;
        let time_on = |device| {
            let answer =
                self.ask(folder, &self.arguments(device, source, &options, run, method))?;
            let samples: Vec<f64> = answer.lines().map(str::parse).collect::<Result<_, _>>()?;
            let (ms, noise) = median_and_noise(&samples).context("the run ended early")?;
            let results = results(run, folder)?;
            let agrees =
                reference.as_ref().is_none_or(|first: &Vec<_>| agree(run, first, &results));
            reference.get_or_insert(results);
            Ok(Timing { ms, noise, agrees })
        };
        (0..self.devices.len()).map(time_on).map(process::unless_disk_is_full).collect()
    }

    fn arguments(
        &self,
        device: usize,
        source: &Source,
        options: &str,
        run: &Run,
        method: &Method,
    ) -> Vec<String> {
        let listed = |sizes: &[u64]| Vec::from_iter(sizes.iter().map(u64::to_string)).join(",");
        let in_place = method.cpu_in_place && self.devices[device].kind == "CPU";
        let fixed = [
            device.to_string(),
            source.for_driver.display().to_string(),
            options.to_owned(),
            run.launch.kernel.clone(),
            method.repeats.to_string(),
            if in_place { 0.0 } else { run.kept.copied_share() }.to_string(),
            listed(&run.global),
            if run.group == 0 { "0".into() } else { listed(&run.launch.sides(run.group)) },
        ];
        let described = run.launch.arguments.iter().enumerate().map(|(index, argument)| {
            let named = Role::NAMED.into_iter().find(|&(_, role)| role == argument.role);
            format!("{}:{}", named.map_or("value", |(name, _)| name), run.bytes(index))
        });
        fixed.into_iter().chain(described).collect()
    }
}

/// Drivers split their options at spaces, so each include folder gets a link with a plain name.
fn driver_options(source: &Source, folder: &Path) -> Result<String> {
    let mut options = source.other_flags.clone();
    for (index, included) in source.include_folders.iter().enumerate() {
        let link = format!("include{index}");
        std::os::unix::fs::symlink(std::path::absolute(included)?, folder.join(&link))?;
        options.push(format!("-I {link}"));
    }
    Ok(options.join(" "))
}

/// Empty for each argument that is not written.
fn results(run: &Run, folder: &Path) -> Result<Vec<Vec<u8>>> {
    let result = |(index, role)| match role {
        Role::Out | Role::InOut => Ok(std::fs::read(folder.join(format!("{index}.result")))?),
        _ => Ok(Vec::new()),
    };
    run.launch.arguments.iter().map(|argument| argument.role).enumerate().map(result).collect()
}

fn agree(run: &Run, first: &[Vec<u8>], second: &[Vec<u8>]) -> bool {
    run.launch.arguments.iter().zip(first.iter().zip(second)).all(|(argument, (first, second))| {
        let element = argument.element;
        let (mut gap, mut norm) = (0.0, 0.0);
        for (first, second) in first.chunks(element.bytes).zip(second.chunks(element.bytes)) {
            let [expected, found] = [first, second].map(|bytes| element.read(bytes));
            gap += if first == second { 0.0 } else { (expected - found).powi(2) };
            norm += if expected.is_finite() { expected.powi(2) } else { 0.0 };
        }
        gap <= TOLERANCE * TOLERANCE * norm
    })
}
