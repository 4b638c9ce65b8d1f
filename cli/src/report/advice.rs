//! What the policies of run time did or advise, from their advice files or their remarks.

use super::names::{demangle, demangle_within};
use super::remarks::Remark;
use anyhow::{Context, Result, ensure};
use auspex_policy::device::advice::{Entry, GroupRule, Manifest};
use auspex_policy::log::Place;
use auspex_policy::numa::advice::{self as numa, Advised};
use auspex_policy::numa::best_for_all;
use auspex_training::folders::files_ending;
use serde::Serialize;
use std::path::Path;

const DEVICE_SUFFIX: &str = ".device.json";

#[derive(Serialize)]
pub struct Advice {
    pub policy: &'static str,
    pub function: String,
    pub module: String,
    pub at: Option<Place>,
    pub text: String,
}

impl Advice {
    pub fn of(remark: &Remark) -> Option<Advice> {
        (remark.policy != "merge").then(|| Advice {
            policy: remark.policy,
            function: demangle(&remark.function),
            module: remark.module.clone(),
            at: remark.at.clone(),
            text: demangle_within(&remark.text),
        })
    }
}

pub fn in_folder(folder: &Path) -> Result<Vec<Advice>> {
    let (manifests, forecasts) =
        (files_ending(folder, DEVICE_SUFFIX)?, files_ending(folder, numa::SUFFIX)?);
    ensure!(
        !manifests.is_empty() || !forecasts.is_empty(),
        "'{}' holds no *{DEVICE_SUFFIX} or *{}: build with AUSPEX_ADVICE",
        folder.display(),
        numa::SUFFIX
    );
    let mut advice = Vec::new();
    for file in manifests {
        let cannot = || format!("cannot use the advice '{}'", file.display());
        advice.extend(of_device(&file).with_context(cannot)?);
    }
    for file in forecasts {
        advice.extend(of_numa(&numa::Advice::read(&file)?));
    }
    Ok(advice)
}

fn of_device(file: &Path) -> Result<Vec<Advice>> {
    let text = std::fs::read_to_string(file)?;
    let manifest = Manifest::parse(text.trim_start_matches('\u{feff}').as_bytes())
        .context("it is truncated or damaged, or is not device advice of this release")?;
    let advice = |kernel: &Entry| {
        let rule = |GroupRule { group_from, rule }: &GroupRule| match kernel.rules.len() {
            1 => rule.to_string(),
            _ => format!("work-groups from {group_from}: {rule}"),
        };
        let rules: Vec<String> = kernel.rules.iter().map(rule).collect();
        Advice {
            policy: "device",
            function: demangle(&kernel.name),
            module: manifest.source.clone(),
            at: None,
            text: format!("{} (by {})", rules.join("; "), manifest.model.description()),
        }
    };
    Ok(manifest.kernels.iter().map(advice).collect())
}

fn of_numa(advice: &numa::Advice) -> Vec<Advice> {
    let menu = &advice.menu;
    let one = |Advised { forecast, region }: &Advised| {
        let (choice, speedup) = best_for_all([(1.0, forecast)]);
        let mut parts = vec![menu.configs[choice].in_words()];
        parts.push(if choice == 0 {
            "the default".into()
        } else {
            format!("expected speedup {speedup:.2}")
        });
        parts.extend(forecast.is_worth_profiling(menu).then(|| "worth profiling".into()));
        let (module, function) = region.name.rsplit_once(':').unwrap_or(("", &region.name));
        Advice {
            policy: "numa",
            function: demangle(function),
            module: module.into(),
            at: region.line().map(|line| Place { file: module.into(), line, column: 0 }),
            text: format!("{} ({})", parts.join("; "), menu.provenance()),
        }
    };
    advice.regions.iter().map(one).collect()
}
