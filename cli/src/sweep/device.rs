//! `auspex sweep device`: times OpenCL kernels or `omp target` regions, and adds them to a training table.

use crate::arguments::CompilerOptions;
use crate::arguments::listed::number_in;
use anyhow::{Context, Result, bail, ensure};
use auspex_policy::device::{Kept, table::Labels};
use auspex_training::ir::Reader;
use auspex_training::sweep::device::{
    Archive, Bench, CPU_NAME, GPU_NAME, Memory, Method, Offloading, Part, Reach, Runs, Source,
    Sweep, is_program_source,
};
use auspex_training::table::plain;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

const OPENCL_ONLY: [&str; 9] =
    ["sizes", "groups", "kept", "limit_ms", "limit_mib", "cpu", "gpu", "cpu_in_place", "simulate"];
const GROUPS: [u64; 3] = [16, 64, 256];

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// OpenCL C, with a comment such as `// auspex launch: scale[n](float 2, inout float[n])` for each kernel;
    /// or the C and C++ sources of one program with `omp target` regions
    #[arg(required = true, value_name = "FILE")]
    sources: Vec<PathBuf>,
    /// The folder for device.csv, all-devices.csv and ir/. Other programs' rows in it stay
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The program's name in the table [default: that of each source]
    #[arg(long, value_name = "PROGRAM")]
    name: Option<String>,
    /// The arguments of one run of an `omp target` program, quoted as for a shell. Repeat it for each input
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true, conflicts_with_all = OPENCL_ONLY)]
    input: Vec<String>,
    /// A launch that takes longer counts as hung [default: --timeout]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    launch_timeout: Option<u64>,
    /// The values of n [default: doubling or quadrupling, up to the two limits]
    #[arg(long, value_name = "N,..", value_delimiter = ',', value_parser = number_in::<1, { u64::MAX }>)]
    sizes: Vec<u64>,
    /// Work-items in a work-group; 0 leaves it to the driver [default: 16,64,256]
    #[arg(long, value_name = "N,..", value_delimiter = ',')]
    #[arg(value_parser = number_in::<0, 65_536>)]
    groups: Vec<u64>,
    /// The percentage of each buffer that stays on the device, and is not copied [default: 0]
    #[arg(long, value_name = "PERCENT,..", value_delimiter = ',')]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=100))]
    kept: Vec<u8>,
    /// Stop at the size at which the fastest device takes this long
    #[arg(long, value_name = "MS", default_value_t = 50.0)]
    limit_ms: f64,
    /// Stop before the size that transfers more than this
    #[arg(long, value_name = "MIB", default_value_t = 256)]
    limit_mib: u32,
    /// How many samples to take of each launch, or runs of a program on each side
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    repeats: u32,
    /// The number of the device for the column runtime_cpu [default: the first CPU]
    #[arg(long, value_name = "DEVICE")]
    cpu: Option<usize>,
    /// The number of the device for the column runtime_gpu [default: the first GPU or accelerator]
    #[arg(long, value_name = "DEVICE")]
    gpu: Option<usize>,
    /// Time CPUs without copies, for a host that lets them work on its own memory
    #[arg(long)]
    cpu_in_place: bool,
    /// Run nothing, and take the times from a roofline formula
    #[arg(long, conflicts_with_all = ["repeats", "cpu", "gpu", "cpu_in_place"])]
    simulate: bool,
    #[command(flatten)]
    compiler: CompilerOptions,
    /// Options for compiling, such as -DSIDE=16 or --offload-arch=sm_90
    #[arg(last = true)]
    flags: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let reader = Reader::new(options.compiler.open()?)?;
    match options.sources.iter().any(|path| is_program_source(path)) {
        true => sweep_program(options, &reader),
        false => sweep_kernels(options, &reader),
    }
}

fn sweep_program(options: &Options, reader: &Reader) -> Result<()> {
    if let Some(other) = options.sources.iter().find(|path| !is_program_source(path)) {
        bail!(
            "'{}' is no C or C++ source; sweep kernels apart, and name objects after --",
            other.display()
        );
    }
    let given = [
        ("--sizes", !options.sizes.is_empty()),
        ("--groups", !options.groups.is_empty()),
        ("--kept", !options.kept.is_empty()),
        ("--cpu", options.cpu.is_some()),
        ("--gpu", options.gpu.is_some()),
        ("--cpu-in-place", options.cpu_in_place),
        ("--simulate", options.simulate),
    ];
    if let Some((option, _)) = given.iter().find(|(_, is_given)| *is_given) {
        bail!("{option} is for OpenCL kernels; a program's launches come from its --input");
    }
    let (name, inputs) =
        (program_name(options, &options.sources[0])?, super::split_inputs(&options.input)?);
    let program = &Offloading::build(&options.sources, &options.flags, reader)?;
    let devices = vec![("CPU", "OpenMP on the host"), ("other", &program.device[..])];
    let archive = Archive {
        folder: &options.output,
        origin: Labels::Measured,
        devices,
        pair: [Some(0), Some(1)],
    };
    archive.check()?;

    let run_limit = reader.compiler.timeout;
    let launch_limit = options.launch_timeout.map_or(run_limit, Duration::from_secs);
    let samples =
        Runs { program, inputs: &inputs, repeats: options.repeats, run_limit, launch_limit }
            .take()?;
    let measured = Vec::from_iter(program.units.iter().map(|unit| (unit, samples.of(unit))));
    let parts = measured.iter().filter(|(_, measured)| !measured.is_empty());
    let parts = Vec::from_iter(parts.map(|(unit, measured)| Part {
        stem: &name,
        bitcode: &unit.bitcode,
        measured,
    }));
    let launches = || parts.iter().flat_map(|part| part.measured);
    ensure!(
        launches().any(|it| it.times.iter().any(Option::is_some)),
        "no region was launched both on the host and on the device"
    );
    add(&archive, &name, &parts)
}

fn add(archive: &Archive, program: &str, parts: &[Part]) -> Result<()> {
    let replaced = archive.add(program, parts)?;
    let note = if replaced > 0 { format!(", in place of {replaced}") } else { String::new() };
    let rows: usize = parts.iter().map(|part| part.measured.len()).sum();
    eprintln!("{}: {rows} rows{note}", plain(program));
    Ok(())
}

fn sweep_kernels(options: &Options, reader: &Reader) -> Result<()> {
    ensure!(options.input.is_empty(), "--input is for a C or C++ program; kernels take --sizes");
    let sources = read_sources(options, reader)?;
    let kept = Vec::from_iter(options.kept.iter().map(|&percent| Kept::of(percent.into(), 100.0)));
    let reach = &Reach {
        sizes: &options.sizes,
        groups: if options.groups.is_empty() { &GROUPS } else { &options.groups },
        kept: if kept.is_empty() { &[Kept::NONE] } else { &kept },
        limit_ms: options.limit_ms,
        limit_mib: options.limit_mib,
        is_simulated: options.simulate,
    };
    let plans: Vec<_> = sources.iter().map(|it| reach.plans(it)).collect::<Result<_>>()?;
    let launch_limit = options.launch_timeout.map(Duration::from_secs);
    let bench =
        (!options.simulate).then(|| Bench::open(&reader.compiler, launch_limit)).transpose()?;
    let archive = archive(options, bench.as_ref())?;
    archive.check()?;

    let method = Method { repeats: options.repeats, cpu_in_place: options.cpu_in_place };
    let open = |bench| Memory::open(&options.output, bench, &method, &options.flags, &sources);
    let memory = bench.as_ref().map(open).transpose()?;
    let sweep = Sweep { reach, method, bench: bench.as_ref().zip(memory.as_ref()) };
    let mut failed = Vec::new();
    for (source, plans) in sources.iter().zip(&plans) {
        let mut measured = Vec::new();
        for ((_, kernel), plan) in source.launches.iter().zip(plans) {
            let own = sweep.kernel(source, kernel, plan)?;
            if own.iter().any(|it| it.times.iter().any(Option::is_some)) {
                measured.extend(own);
            } else {
                failed.push(source.name_of(kernel));
            }
        }
        if !measured.is_empty() {
            let part =
                Part { stem: &source.program, bitcode: &source.bitcode, measured: &measured };
            add(&archive, &source.program, &[part])?;
        }
    }
    memory.map(Memory::forget).transpose()?;
    ensure!(failed.is_empty(), "no device could run {}", failed.join(", "));
    Ok(())
}

fn program_name(options: &Options, source: &Path) -> Result<String> {
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    let program = options.name.as_deref().unwrap_or(&stem).trim().to_owned();
    ensure!(!program.is_empty() && !program.contains('/'), "'{program}' cannot name a program");
    Ok(program)
}

fn read_sources(options: &Options, reader: &Reader) -> Result<Vec<Source>> {
    let mut programs = BTreeSet::new();
    let read = |path: &PathBuf| {
        let program = program_name(options, path)?;
        ensure!(
            programs.insert(program.clone()),
            "two sources would be the program '{program}'; sweep each with a --name of its own"
        );
        Source::read(path, program, &options.flags, reader)
            .with_context(|| format!("cannot sweep '{}'", path.display()))
    };
    options.sources.iter().map(read).collect()
}

fn archive<'a>(options: &'a Options, bench: Option<&'a Bench>) -> Result<Archive<'a>> {
    let folder = &options.output;
    let Some(bench) = bench else {
        let devices = vec![("CPU", CPU_NAME), ("GPU", GPU_NAME)];
        return Ok(Archive {
            folder,
            origin: Labels::Simulated,
            devices,
            pair: [Some(0), Some(1)],
        });
    };
    let devices: Vec<_> = bench.devices.iter().map(|it| (&it.kind[..], &it.name[..])).collect();
    for (index, (kind, name)) in devices.iter().enumerate() {
        eprintln!("device {index}: {kind}, {}", plain(name));
    }
    let first = |wanted| devices.iter().position(|&(kind, _)| kind == wanted);
    let pair = [options.cpu.or(first("CPU")), options.gpu.or(first("GPU")).or(first("other"))];
    for (device, column) in pair.into_iter().zip(["cpu", "gpu"]) {
        match device {
            Some(device) => {
                ensure!(device < devices.len(), "--{column}: there is no device {device}")
            }
            None => eprintln!(
                "warning: found no {}, so runtime_{column} stays empty; --{column} names a stand-in",
                column.to_uppercase()
            ),
        }
    }
    Ok(Archive { folder, origin: Labels::Measured, devices, pair })
}
