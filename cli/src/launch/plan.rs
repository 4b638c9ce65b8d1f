//! One configuration for a whole program, from the advice of its files and any profile.

use anyhow::{Context, Result, ensure};
use auspex_policy::Policy;
use auspex_policy::numa::advice::{Advice, Advised, SUFFIX};
use auspex_policy::numa::timings::Table;
use auspex_policy::numa::{Advisor, Config, Forecast, Menu, Profile, SCHEMA, best_for_all};
use auspex_training::table;
use std::path::{Path, PathBuf};

pub struct Plan {
    pub menu: Menu,
    /// The threads of the profile's default run.
    pub profiled_team: Option<u32>,
    parts: Vec<Part>,
}

/// One region, on one input if it was profiled.
struct Part {
    name: String,
    weight: f64,
    forecast: Forecast,
}

fn advice_files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = path.read_dir().with_context(|| format!("cannot list '{}'", path.display()))?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.to_string_lossy().ends_with(SUFFIX));
    files.sort();
    ensure!(
        !files.is_empty(),
        "'{}' has no NUMA advice; compile with -O2 -fopenmp, the plugin and AUSPEX_ADVICE set to it",
        path.display()
    );
    Ok(files)
}

fn read_all(paths: &[PathBuf]) -> Result<Advice> {
    let files = paths.iter().map(|path| advice_files(path)).collect::<Result<Vec<_>>>()?.concat();
    let mut all = Advice::read(&files[0])?;
    for file in &files[1..] {
        let more = Advice::read(file)?;
        ensure!(
            more.model == all.model && more.menu == all.menu,
            "'{}' and '{}' come from different models; compile them again",
            files[0].display(),
            file.display()
        );
        all.regions.extend(more.regions);
    }
    Ok(all)
}

impl Plan {
    /// `paths` are files or folders, at least one.
    pub fn read(paths: &[PathBuf], profile: Option<&Path>, models: Option<&Path>) -> Result<Plan> {
        let advice = read_all(paths)?;
        let guessed = |Advised { forecast, region }: &Advised| Part {
            name: region.name.clone(),
            weight: region.weight(),
            forecast: forecast.clone(),
        };
        let read = |path| Table::read_profile(path, advice.menu.default_config());
        let table = profile.map(read).transpose()?;
        let parts = match profile.zip(table.as_ref()) {
            Some((path, table)) => profiled(&advice, path, table, models)?,
            None => advice.regions.iter().map(guessed).collect(),
        };
        Ok(Plan { menu: advice.menu, profiled_team: table.map(|it| it.default.threads), parts })
    }

    /// For the machine of the menu, with its expected speedup. The default needs no leave.
    pub fn choice(&self, is_allowed: impl Fn(Config) -> bool) -> (Config, f64) {
        let narrowed = |part: &Part| {
            let mut forecast = part.forecast.clone();
            let others = forecast.speedups.iter_mut().zip(&self.menu.configs).skip(1);
            others.filter(|(_, config)| !is_allowed(**config)).for_each(|(it, _)| *it = 1.0);
            (part.weight, forecast)
        };
        let parts = Vec::from_iter(self.parts.iter().map(narrowed));
        let (index, speedup) = best_for_all(parts.iter().map(|(weight, it)| (*weight, it)));
        (self.menu.configs[index], speedup)
    }

    /// The share of the time in regions that are worth profiling.
    pub fn share_worth_profiling(&self) -> f64 {
        let doubtful = self.parts.iter().filter(|it| it.forecast.is_worth_profiling(&self.menu));
        doubtful.map(|part| self.share(part)).sum()
    }

    fn share(&self, part: &Part) -> f64 {
        part.weight / self.parts.iter().map(|part| part.weight).sum::<f64>()
    }

    /// Each region's own best configuration, as `fit` has it on this machine.
    pub fn table(&self, fit: impl Fn(Config) -> Config) -> String {
        let row = |part: &Part| {
            let best = part.forecast.best();
            vec![
                part.name.clone(),
                format!("{:.0}%", 100.0 * self.share(part)),
                fit(self.menu.configs[best]).to_string(),
                format!("{:.2}", part.forecast.speedups[best]),
                if part.forecast.is_worth_profiling(&self.menu) { "yes" } else { "no" }.into(),
            ]
        };
        let header = ["Region", "Time", "Best alone", "Speedup", "Worth profiling"];
        table::with_header(&header, self.parts.iter().map(row))
    }
}

/// A region that the profile lacks did not run, and so does not count.
fn profiled(
    advice: &Advice,
    path: &Path,
    table: &Table,
    models: Option<&Path>,
) -> Result<Vec<Part>> {
    let advisor = Policy::of(&SCHEMA).load::<Advisor>(models)?;
    ensure!(
        advisor.identity == advice.model,
        "the advice comes from another model; give its folder with --models, or compile again"
    );
    let mut parts = Vec::new();
    for row in &table.rows {
        let advised = advice.regions.iter().find(|advised| advised.region.name == row.region);
        if let Some((advised, profile)) = advised.zip(Profile::of(row, table.default)) {
            let forecast = advisor.forecast(&advised.region, Some(&profile))?;
            parts.push(Part {
                name: row.region.clone(),
                weight: row.calls * profile.time,
                forecast,
            });
        }
    }
    ensure!(!parts.is_empty(), "'{}' times none of the advice's regions", path.display());
    Ok(parts)
}
