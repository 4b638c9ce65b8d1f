//! Times a program's parallel regions under each NUMA configuration.

mod runs;

use super::Program;
use super::build::{PROGRAM, Source, build, load_plugin};
use super::built;
use super::unfinished::{Unfinished, stage};
use crate::host::prefetchers::Control;
use crate::host::{Supervisor, Topology};
use crate::ir::Reader;
use crate::numa::library::Module;
use crate::numa::space;
use crate::statistics::quantile;
use anyhow::{Context, Result, ensure};
use auspex_policy::files::{create_folder, digest, write_whole};
use auspex_policy::numa::Config;
use auspex_policy::numa::timings::{Row, Table};
use auspex_policy::timings::recording::Recorded;
use runs::{Runner, Totals};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;

pub struct Sweep<'a> {
    pub reader: Reader,
    pub program: Program<'a>,
    pub topology: Topology,
    pub configs: BTreeSet<Config>,
    /// Where the registers are found, if the prefetchers may be changed.
    pub system_root: Option<&'a Path>,
}

/// Adds the times to the table `file_name` in `output`.
pub fn run(sweep: Sweep, output: &Path, file_name: &str) -> Result<()> {
    let Sweep { reader, program, topology, configs, system_root } = sweep;
    let (table, default) = (output.join(file_name), topology.default_config());
    earlier_table(&table, default)?;
    let prefetchers = system_root.map(Control::take).transpose()?;
    let (folder, mut sources) = prepare(&reader, &program, output, default)?;
    let name = program.name(&sources)?;
    let command = match program.is_built {
        true => program.words.iter().map(Into::into).collect(),
        false => vec![folder.path.join(PROGRAM).into()],
    };

    let supervisor = Supervisor::new()?;
    let mut runner =
        Runner { folder: &folder.path, command, topology: &topology, prefetchers, supervisor };
    let (mut timed, mut failures) = (Vec::new(), Vec::new());
    for (index, input) in program.inputs.iter().enumerate() {
        let text = shlex::try_join(input.iter().map(String::as_str))?;
        eprintln!("timing input {} of {} {text}", index + 1, program.inputs.len());
        match measure(&mut runner, &configs, input, index, program.repeats)? {
            Ok(samples) => timed.push((text, samples)),
            Err(reason) => failures.push(format!("input '{text}' {reason}")),
        }
    }
    if program.is_built {
        sources = built::sources(&folder.path)?;
        failures.extend(sources.is_empty().then(|| built::HINT.into()));
    }
    let regions = describe(&reader, &name, &sources, &folder.path, output)?;
    let rows = timed.iter().flat_map(|(text, samples)| summarise(samples, &regions, text, default));
    let rows = Vec::from_iter(rows);
    ensure!(!rows.is_empty(), "nothing was timed:\n{}", failures.join("\n"));
    add(&table, Table { default, configs, rows })?;
    ensure!(failures.is_empty(), "the table lacks some rows:\n{}", failures.join("\n"));
    folder.remove()
}

/// All that this machine has room for.
pub fn configs(topology: &Topology, with_prefetchers: bool) -> BTreeSet<Config> {
    let default = topology.default_config();
    let has_hyperthreads = topology.cpus(default.nodes) > default.threads;
    let mut configs = space::all(default, has_hyperthreads, with_prefetchers);
    configs.retain(|config| config.threads <= topology.cpus(config.nodes));
    configs
}

fn earlier_table(path: &Path, default: Config) -> Result<Option<Table>> {
    let table = path.exists().then(|| Table::read(path, None)).transpose()?;
    ensure!(
        table.as_ref().is_none_or(|table| table.default == default),
        "'{}' is from a machine whose default is not {default}; sweep into another folder",
        path.display()
    );
    Ok(table)
}

/// Builds the program, unless that has been done, and gives its folder and the sources it built.
fn prepare(
    reader: &Reader,
    program: &Program,
    output: &Path,
    default: Config,
) -> Result<(Unfinished, Vec<Source>)> {
    let staged = stage(output)?;
    let (sources, code) = if program.is_built {
        create_folder(&staged.path().join(built::BITCODE))?;
        (Vec::new(), built::identity(program.words).into_bytes())
    } else {
        let sources = build(&reader.compiler, program.words, staged.path(), |driver, _| {
            // No policy, so that the regions are stock's. Each run names its own folder.
            driver.env("AUSPEX_RECORD", "profile").env("AUSPEX_POLICIES", "none");
            load_plugin(&reader.compiler, driver);
            Ok(())
        })?;
        (sources, std::fs::read(staged.path().join(PROGRAM))?)
    };
    let plan = format!("{:?} {default} {:?}", program.inputs, std::env::current_dir()?);
    Ok((Unfinished::take_up(staged, "unfinished-numa", &[&code, plan.as_bytes()])?, sources))
}

/// A row without times for each region, by its name.
fn describe(
    reader: &Reader,
    program: &str,
    sources: &[Source],
    folder: &Path,
    output: &Path,
) -> Result<BTreeMap<String, Row>> {
    let mut regions = BTreeMap::new();
    for source in sources {
        let bitcode = folder.join(&source.bitcode);
        let found = Module::read(&bitcode, reader)?.regions;
        if found.is_empty() {
            continue;
        }
        let ir_file = keep_bitcode(source, &bitcode, &output.join("ir"))?;
        for region in found {
            let (program, ir_file) = (program.into(), ir_file.clone());
            let row = Row { program, ir_file, region: region.name.clone(), ..Row::default() };
            regions.entry(region.name).or_insert(row);
        }
    }
    Ok(regions)
}

/// Named by its contents, so that it never replaces what other rows refer to.
fn keep_bitcode(source: &Source, bitcode: &Path, folder: &Path) -> Result<String> {
    let bytes = std::fs::read(bitcode)?;
    let name = format!("{}-{}.bc", source.stem(), &digest(&[&bytes])[..8]);
    create_folder(folder)?;
    write_whole(&folder.join(&name), &bytes).map(|()| name)
}

type Samples = BTreeMap<Config, Vec<Totals>>;

/// The configurations take turns, the default first. One that fails is dropped; if that is the
/// default, the inner error says why.
fn measure(
    runner: &mut Runner,
    configs: &BTreeSet<Config>,
    input: &[String],
    index: usize,
    repeats: u32,
) -> Result<Result<Samples, String>> {
    let default = runner.topology.default_config();
    let mut samples: Samples = configs.iter().map(|&config| (config, Vec::new())).collect();
    let progress = indicatif::ProgressBar::new(configs.len() as u64 * u64::from(repeats));
    for repeat in 0..repeats {
        let others: Vec<Config> = samples.keys().copied().filter(|&it| it != default).collect();
        for config in [default].into_iter().chain(others) {
            match runner.run(config, input, &format!("{index}-{repeat}"))? {
                Ok(totals) => samples.entry(config).or_default().push(totals),
                Err(reason) if config == default => return Ok(Err(reason)),
                Err(reason) => {
                    progress.suspend(|| eprintln!("warning: under {config} it {reason}"));
                    samples.remove(&config);
                }
            }
            progress.inc(1);
        }
    }
    progress.finish_and_clear();
    Ok(Ok(samples))
}

fn summarise(
    samples: &Samples,
    regions: &BTreeMap<String, Row>,
    input: &str,
    default: Config,
) -> Vec<Row> {
    let row = |&Recorded { ref region, calls, measures: seen, .. }: &Recorded| {
        let median = |(&config, runs): (&Config, &Vec<Totals>)| {
            let totals = runs.iter().filter_map(|totals| totals.get(region));
            let times: Vec<f64> = totals.map(|it| it.total_ns / it.calls).collect();
            (!times.is_empty()).then(|| (config, quantile(&times, 0.5).round().max(1.0)))
        };
        let times = samples.iter().filter_map(median).collect();
        // A region in a library that was built elsewhere has no IR here.
        Some(Row { input: input.into(), calls, times, seen, ..regions.get(region)?.clone() })
    };
    // One that never had a team of its own is nested, and its time is in that of another.
    samples[&default][0].values().filter(|it| it.threads > 1).filter_map(row).collect()
}

/// Replaces the program's earlier rows. Their times under other configurations stay, unless they are
/// those of other code.
fn add(path: &Path, mut table: Table) -> Result<()> {
    // Another sweep may finish at the same time.
    let lock = File::open(path.with_file_name("."))?;
    lock.lock().with_context(|| format!("cannot lock the folder of '{}'", path.display()))?;
    let (program, count) = (table.rows[0].program.clone(), table.rows.len());
    if let Some(earlier) = earlier_table(path, table.default)? {
        let is_current = |old: &Row| table.rows.iter().any(|row| row.ir_file == old.ir_file);
        if !earlier.rows.iter().filter(|row| row.program == program).all(is_current) {
            table.configs.extend(earlier.configs);
        }
    }
    table.write(path)?;
    eprintln!("wrote {count} rows of {program} to {}", path.display());
    Ok(())
}
