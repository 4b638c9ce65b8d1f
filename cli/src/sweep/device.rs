//! `auspex sweep device`: times OpenCL kernels, and adds them to a training table.

use crate::arguments::CompilerOptions;
use crate::arguments::listed::number_in;
use anyhow::{Context, Result, ensure};
use auspex_policy::device::table::Labels;
use auspex_training::ir::Reader;
use auspex_training::sweep::device::{
    Archive, Bench, CPU_NAME, GPU_NAME, Memory, Method, Reach, Source, Sweep,
};
use auspex_training::table::plain;
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// OpenCL C, with a comment such as `// auspex launch: scale[n](float 2, inout float[n])` for each kernel
    #[arg(required = true, value_name = "FILE.cl")]
    sources: Vec<PathBuf>,
    /// The folder for device.csv, all-devices.csv and ir/. Other programs' rows in it stay
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The program's name in the table [default: that of each source]
    #[arg(long, value_name = "PROGRAM")]
    name: Option<String>,
    /// The values of n [default: doubling or quadrupling, up to the two limits]
    #[arg(long, value_name = "N,..", value_delimiter = ',', value_parser = number_in::<1, { u64::MAX }>)]
    sizes: Vec<u64>,
    /// Work-items in a work-group; 0 leaves it to the driver
    #[arg(long, value_name = "N,..", value_delimiter = ',', default_value = "16,64,256")]
    #[arg(value_parser = number_in::<0, 65_536>)]
    groups: Vec<u64>,
    /// Stop at the size at which the fastest device takes this long
    #[arg(long, value_name = "MS", default_value_t = 50.0)]
    limit_ms: f64,
    /// Stop before the size that transfers more than this
    #[arg(long, value_name = "MIB", default_value_t = 256)]
    limit_mib: u32,
    /// How many samples to take of each launch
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
    /// Options for compiling the kernels, such as -DSIDE=16
    #[arg(last = true)]
    flags: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let reader = Reader::new(options.compiler.open()?)?;
    let sources = read_sources(options, &reader)?;
    let reach = &Reach {
        sizes: &options.sizes,
        groups: &options.groups,
        limit_ms: options.limit_ms,
        limit_mib: options.limit_mib,
        is_simulated: options.simulate,
    };
    let plans: Vec<_> = sources.iter().map(|it| reach.plans(it)).collect::<Result<_>>()?;
    let bench = (!options.simulate).then(|| Bench::open(&reader.compiler)).transpose()?;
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
            let replaced = archive.add(&source.program, &source.bitcode, &measured)?;
            let note =
                if replaced > 0 { format!(", in place of {replaced}") } else { String::new() };
            eprintln!("{}: {} rows{note}", plain(&source.program), measured.len());
        }
    }
    memory.map(Memory::forget).transpose()?;
    ensure!(failed.is_empty(), "no device could run {}", failed.join(", "));
    Ok(())
}

fn read_sources(options: &Options, reader: &Reader) -> Result<Vec<Source>> {
    let mut programs = BTreeSet::new();
    let read = |path: &PathBuf| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let program = options.name.as_deref().unwrap_or(&stem).trim().to_owned();
        ensure!(!program.is_empty() && !program.contains('/'), "'{program}' cannot name a program");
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
