//! Times a program's parallel regions under each NUMA configuration.

mod runs;

use super::Program;
use super::build::{PROGRAM, Source, build, link_recorder};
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
    let (folder, regions) = prepare(&reader, &program, output, default)?;

    let supervisor = Supervisor::new()?;
    let mut runner = Runner { folder: &folder.path, topology: &topology, prefetchers, supervisor };
    let (mut rows, mut failures) = (Vec::new(), Vec::new());
    for (index, input) in program.inputs.iter().enumerate() {
        let text = shlex::try_join(input.iter().map(String::as_str))?;
        eprintln!("timing input {} of {} {text}", index + 1, program.inputs.len());
        match measure(&mut runner, &configs, input, index, program.repeats)? {
            Ok(samples) => rows.extend(summarise(&samples, &regions, &text, default)),
            Err(reason) => failures.push(format!("input '{text}' {reason}")),
        }
    }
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

/// Builds the program, and gives its folder and a row without times for each region's place.
fn prepare(
    reader: &Reader,
    program: &Program,
    output: &Path,
    default: Config,
) -> Result<(Unfinished, BTreeMap<String, Row>)> {
    let staged = stage(output)?;
    // Lines tell the regions apart.
    let arguments = [program.clang_args, &["-gline-tables-only".into()]].concat();
    let sources = build(&reader.compiler, &arguments, staged.path(), |driver, scratch| {
        driver.arg("-Wl,--wrap=__kmpc_fork_call");
        link_recorder(&reader.compiler, include_str!("recorder.c"), driver, scratch)
    })?;
    let name = program.name(&sources)?;
    let mut regions = BTreeMap::new();
    for source in &sources {
        let bitcode = staged.path().join(&source.bitcode);
        let found = Module::read(&bitcode, reader)?.regions;
        if found.is_empty() {
            continue;
        }
        let ir_file = keep_bitcode(source, &bitcode, &output.join("ir"))?;
        for region in found {
            let (program, ir_file) = (name.clone(), ir_file.clone());
            let row = Row { program, ir_file, region: region.name, ..Row::default() };
            regions.entry(region.place).or_insert(row);
        }
    }
    ensure!(!regions.is_empty(), "the program has no parallel region");

    let plan = format!("{:?} {default} {:?}", program.inputs, std::env::current_dir()?);
    let code = std::fs::read(staged.path().join(PROGRAM))?;
    Ok((Unfinished::take_up(staged, "unfinished-numa", &[&code, plan.as_bytes()])?, regions))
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
    let row = |(place, &(calls, _)): (&String, &(f64, f64))| {
        let median = |(&config, runs): (&Config, &Vec<Totals>)| {
            let totals = runs.iter().filter_map(|totals| totals.get(place));
            let times: Vec<f64> = totals.map(|(calls, ns)| ns / calls).collect();
            (!times.is_empty()).then(|| (config, quantile(&times, 0.5).round().max(1.0)))
        };
        let times = samples.iter().filter_map(median).collect();
        // A region in a library that was built elsewhere has no IR here.
        Some(Row { input: input.into(), calls, times, ..regions.get(place)?.clone() })
    };
    samples[&default][0].iter().filter_map(row).collect()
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
