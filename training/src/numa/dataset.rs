//! Run times, measured or simulated, joined to the regions in their IR.

use super::library::{Module, sequences};
use super::{matching, simulator};
use crate::fit::folds::OfProgram;
use crate::ir::{Reader, ir_files};
use crate::table::plain;
use anyhow::{Result, ensure};
use auspex_corpus::process::unless_disk_is_full;
use auspex_policy::numa::timings::{Row, Table};
use auspex_policy::numa::{Config, Origin, Profile, Region};
use auspex_policy::random::Random;
use auspex_policy::table;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Where a dataset comes from.
pub struct Source<'a> {
    /// Without one, the times of every region in `ir` are simulated.
    pub table: Option<&'a Path>,
    pub ir: &'a Path,
    /// Each region's program, where the table does not say.
    pub regions: Option<&'a Path>,
    pub default: Option<Config>,
}

pub struct Dataset {
    pub default: Config,
    pub configs: BTreeSet<Config>,
    pub origin: Origin,
    pub cases: Vec<Case>,
    pub compiler: String,
    /// What could not be used, and why.
    pub warnings: Vec<String>,
}

/// One region on one input.
pub struct Case {
    pub program: String,
    pub name: String,
    /// The region as its file has it, and then as other passes leave it. Empty where the IR does
    /// not give it: it then runs in the default way.
    pub forms: Vec<Region>,
    pub profile: Profile,
    /// Over the default. A run that failed has none.
    pub speedups: BTreeMap<Config, f64>,
}

/// Which module, and which of its regions.
type Place = (usize, usize);

impl Case {
    /// `None` if the default has no time.
    pub fn new(row: &Row, forms: Vec<Region>, default: Config) -> Option<Case> {
        let profile = Profile::of(row, default)?;
        let speedups = row.times.iter().map(|(&it, time)| (it, profile.time / time)).collect();
        let (program, name) = (row.program.clone(), row.region.clone());
        Some(Case { program, name, forms, profile, speedups })
    }

    /// A run that failed counts as the slowest that did not.
    pub fn speedup(&self, config: Config) -> f64 {
        let slowest = || self.speedups.values().copied().fold(1.0, f64::min);
        self.speedups.get(&config).copied().unwrap_or_else(slowest)
    }
}

impl OfProgram for Case {
    fn program(&self) -> &str {
        &self.program
    }
}

impl Source<'_> {
    /// Each region gets up to `more_forms` beside its own.
    pub fn read(&self, reader: &Reader, more_forms: usize, seed: u64) -> Result<Dataset> {
        let mut table = self.table.map(|path| self.read_table(path)).transpose()?;
        ensure!(self.ir.is_dir(), "'{}' is not a folder of IR", self.ir.display());
        let (files, mut warnings) = (self.files(table.as_ref())?, Vec::new());
        let modules: Vec<_> = files.par_iter().map(|file| Module::read(file, reader)).collect();
        let modules: Vec<Module> = keep_good(modules, &mut warnings)?;
        let places: Vec<Option<Place>> = match &mut table {
            Some(table) => self.locate(&mut table.rows, &modules, &mut warnings),
            None => all_places(&modules).map(Some).collect(),
        };

        let used: BTreeSet<usize> = places.iter().flatten().map(|place| place.0).collect();
        let mut jobs = Vec::new();
        for index in used {
            let random = &mut Random::new(seed).stream(index as u64);
            jobs.extend(sequences(more_forms, random).into_iter().map(|passes| (index, passes)));
        }
        let run = |(index, passes): &(usize, String)| {
            Ok((*index, modules[*index].after(passes, reader)?))
        };
        let others = keep_good(jobs.par_iter().map(run).collect(), &mut warnings)?;
        let forms = |(module, index): Place| {
            let mut forms = vec![modules[module].regions[index].clone()];
            for (_, regions) in others.iter().filter(|other| other.0 == module) {
                let same = regions.iter().find(|it| it.symbol == forms[0].symbol);
                forms.extend(same.filter(|&it| !forms.contains(it)).cloned());
            }
            forms
        };

        let mut cases = Vec::new();
        let (default, configs, origin) = match table {
            Some(Table { default, configs, rows }) => {
                for (row, place) in rows.iter().zip(places) {
                    match Case::new(row, place.map(forms).unwrap_or_default(), default) {
                        Some(case) => cases.push(case),
                        None => warnings.push(format!("'{}': its default run failed", row.region)),
                    }
                }
                (default, configs, Origin::Measured)
            }
            None => {
                for (number, place) in (0..).zip(places.into_iter().flatten()) {
                    let program = self.name_of(&modules[place.0].path);
                    let random = &mut Random::new(seed).stream(!number);
                    cases.extend(simulator::cases(&program, &forms(place), random));
                }
                (simulator::DEFAULT, simulator::configs(), Origin::Simulated)
            }
        };
        warnings.iter().for_each(|warning| eprintln!("warning: {}", plain(warning)));
        ensure!(!cases.is_empty(), "no parallel region has a time under the default, {default}");
        let compiler = reader.compiler.version.clone();
        Ok(Dataset { default, configs, origin, cases, compiler, warnings })
    }

    fn read_table(&self, path: &Path) -> Result<Table> {
        let mut table = Table::read(path, self.default)?;
        let needs_programs = table.rows.iter().any(|row| row.program.is_empty());
        let beside = Some(path.with_file_name("regions.csv"));
        let beside = beside.filter(|file| needs_programs && file.exists() && file != path);
        if let Some(file) = self.regions.or(beside.as_deref()) {
            let pairs = table::read(file, &["region", "program"], |cells| {
                Ok((
                    cells.required_text("region")?.to_lowercase(),
                    cells.text("program").to_owned(),
                ))
            })?;
            let programs = BTreeMap::from_iter(pairs);
            for row in table.rows.iter_mut().filter(|row| row.program.is_empty()) {
                row.program = programs.get(&row.region.to_lowercase()).cloned().unwrap_or_default();
            }
        }
        Ok(table)
    }

    fn files(&self, table: Option<&Table>) -> Result<Vec<PathBuf>> {
        let rows = table.map_or(&[][..], |table| &table.rows);
        let (named, unnamed): (Vec<&Row>, _) = rows.iter().partition(|row| !row.ir_file.is_empty());
        let mut files: BTreeSet<_> = named.iter().map(|row| self.ir.join(&row.ir_file)).collect();
        if table.is_none() || !unnamed.is_empty() {
            files.extend(ir_files(self.ir)?);
        }
        Ok(files.into_iter().collect())
    }

    fn name_of(&self, file: &Path) -> String {
        file.strip_prefix(self.ir).unwrap_or(file).with_extension("").display().to_string()
    }

    /// A row that still has no program gets its source file as one.
    fn locate(
        &self,
        rows: &mut [Row],
        modules: &[Module],
        warnings: &mut Vec<String>,
    ) -> Vec<Option<Place>> {
        let all_names = rows.iter().map(|row| row.region.to_lowercase()).collect();
        let locate = |row: &mut Row| {
            let is_own = |module: &Module| match row.ir_file.as_str() {
                "" => {
                    module.path.file_stem().is_some_and(|it| it.eq_ignore_ascii_case(&row.region))
                }
                file => module.path == self.ir.join(file),
            };
            let has_own = !row.ir_file.is_empty() || modules.iter().any(is_own);
            let places: Vec<Place> =
                all_places(modules).filter(|it| !has_own || is_own(&modules[it.0])).collect();
            let regions: Vec<&Region> =
                places.iter().map(|it| &modules[it.0].regions[it.1]).collect();
            let found = matching::find(&row.region, &regions, has_own, &all_names);
            match &found {
                Ok((_, false)) => {}
                Ok((index, true)) => warnings.push(format!(
                    "'{}' could be several regions, and is taken as {}; IR with -g would tell",
                    row.region, regions[*index].name
                )),
                Err(error) => warnings.push(format!("'{}': {error}", row.region)),
            }
            let index = found.ok().map(|(index, _)| index);
            if row.program.is_empty() {
                let source = index.and_then(|index| regions[index].name.split_once(':'));
                row.program = source.map_or(row.region.as_str(), |(file, _)| file).to_owned();
            }
            index.map(|index| places[index])
        };
        rows.iter_mut().map(locate).collect()
    }
}

fn all_places(modules: &[Module]) -> impl Iterator<Item = Place> {
    let places = |(at, module): (usize, &Module)| (0..module.regions.len()).map(move |it| (at, it));
    modules.iter().enumerate().flat_map(places)
}

fn keep_good<T>(results: Vec<Result<T>>, warnings: &mut Vec<String>) -> Result<Vec<T>> {
    let results: Vec<_> = results.into_iter().map(unless_disk_is_full).collect::<Result<_>>()?;
    let note = |result: Result<T>| result.map_err(|it| warnings.push(format!("{it:#}"))).ok();
    Ok(results.into_iter().filter_map(note).collect())
}
