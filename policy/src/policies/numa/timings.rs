//! The table of run times: a row for each region, and a column for each configuration.

use super::Config;
use crate::table::{self, Cells, Update};
use crate::timings::recording::{self, Measures, Recorded};
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const VERSION: u32 = 1;
/// Only `region` is required.
const COLUMNS: [&str; 7] = ["version", "program", "ir_file", "region", "input", "calls", "default"];
/// That of the tables of Scravaglieri et al., which do not state it.
const PUBLISHED_DEFAULT: Config = Config::plain(32, 2);

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// What speedups are measured against.
    pub default: Config,
    pub configs: BTreeSet<Config>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub program: String,
    pub ir_file: String,
    pub region: String,
    pub input: String,
    /// In one run of the program.
    pub calls: f64,
    /// Of one call. A run that failed has none.
    pub times: BTreeMap<Config, f64>,
    /// What else the default's run showed.
    pub seen: Measures,
}

impl Table {
    /// `default` overrides the table's own.
    pub fn read(path: &Path, default: Option<Config>) -> Result<Table> {
        let read = || Table::parse(&std::fs::read(path)?, default);
        read().with_context(|| format!("cannot use the table '{}'", path.display()))
    }

    /// A table, or recordings. These are taken for runs under `default`, but with their own team.
    pub fn read_profile(path: &Path, default: Config) -> Result<Table> {
        if !recording::is_at(path) {
            return Table::read(path, None);
        }
        let mut regions = recording::by_region(&recording::read(path)?);
        // One that never had a team of its own is nested, and its time is in that of another.
        regions.retain(|region| region.threads > 1);
        let longest = regions.iter().max_by(|a, b| a.total_ns.total_cmp(&b.total_ns));
        let alone = || format!("no region in '{}' ran on several threads", path.display());
        let default = Config { threads: longest.with_context(alone)?.threads, ..default };
        let row = |Recorded { program, region, calls, total_ns, measures: seen, .. }| {
            let times = [(default, total_ns / calls)].into();
            Row { program, region, calls, times, seen, ..Row::default() }
        };
        Ok(Table {
            default,
            configs: [default].into(),
            rows: regions.into_iter().map(row).collect(),
        })
    }

    pub fn parse(bytes: &[u8], default: Option<Config>) -> Result<Table> {
        let (mut header, mut stated) = (Vec::new(), None);
        table::parse(bytes, &["region"], |cells| {
            if header.is_empty() {
                header = cells.columns().to_vec();
            }
            Ok(())
        })?;
        ensure!(!header.is_empty(), "it has no rows");
        let columns = config_columns(&header)?;
        let rows = table::parse(bytes, &["region"], |cells| {
            if !cells.text("default").is_empty() {
                let own: Config = cells.text("default").parse().context("column 'default'")?;
                let first = *stated.get_or_insert(own);
                ensure!(
                    own == first,
                    "its default is {own}, not {first}: a table is of one machine"
                );
            }
            row(cells, &columns)
        })?;
        let configs: BTreeSet<Config> = columns.into_keys().collect();
        let default = default.or(stated).unwrap_or_else(|| usual_default(&configs));
        ensure!(
            configs.contains(&default),
            "its header has no column '{default}', the default; a column 'default' can name another"
        );
        Ok(Table { default, configs, rows })
    }

    /// The rows replace those of their program.
    pub fn write(&self, path: &Path) -> Result<()> {
        let names: Vec<String> = self.configs.iter().map(Config::to_string).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let mut rows = Vec::new();
        for Row { program, ir_file, region, input, calls, times, seen } in &self.rows {
            let labels: [&dyn ToString; COLUMNS.len()] =
                [&VERSION, program, ir_file, region, input, calls, &self.default];
            let time = |config| times.get(config).map(f64::to_string).unwrap_or_default();
            let cells = labels.into_iter().map(ToString::to_string).chain(seen.cells());
            rows.push(cells.chain(self.configs.iter().map(time)).collect());
        }
        let update = Update {
            columns: &[&COLUMNS[..], Measures::COLUMNS, &names].concat(),
            owner: &["program"],
            key: &["region", "input"],
            fractions: &[&["calls"], &names[..]].concat(),
            rows,
        };
        update.apply(path).map(drop)
    }
}

/// Any column that starts with a digit is meant as a configuration.
fn config_columns(header: &[String]) -> Result<BTreeMap<Config, &str>> {
    let mut columns = BTreeMap::new();
    for name in header.iter().filter(|name| name.starts_with(|it: char| it.is_ascii_digit())) {
        let is_new =
            columns.insert(name.parse().context("in its header")?, name.as_str()).is_none();
        ensure!(is_new, "its header has the column '{name}' twice");
    }
    ensure!(!columns.is_empty(), "its header has no configuration, such as '{PUBLISHED_DEFAULT}'");
    Ok(columns)
}

fn usual_default(configs: &BTreeSet<Config>) -> Config {
    let largest = configs.iter().max_by_key(|config| (config.nodes, config.threads));
    let largest = largest.expect("there is a configuration");
    // Their columns of 64 threads are on 32 cores.
    let is_published = (largest.nodes, largest.threads) == (2, 64)
        && configs.iter().any(|config| (config.nodes, config.threads) == (2, 32));
    if is_published { PUBLISHED_DEFAULT } else { Config::plain(largest.threads, largest.nodes) }
}

fn row(cells: &Cells, columns: &BTreeMap<Config, &str>) -> Result<Row> {
    if !cells.text("version").is_empty() {
        cells.check_version(VERSION)?;
    }
    let mut times = BTreeMap::new();
    for (&config, column) in columns {
        match cells.optional_number(column)? {
            Some(0.0) => return Err(cells.mistake(column, "a time; leave a failed run empty")),
            time => times.extend(time.map(|time| (config, time))),
        }
    }
    Ok(Row {
        program: cells.text("program").into(),
        ir_file: cells.text("ir_file").into(),
        region: cells.required_text("region")?.into(),
        input: cells.text("input").into(),
        calls: cells.optional_number("calls")?.unwrap_or(1.0),
        times,
        seen: Measures::parse(cells)?,
    })
}
