//! From run times to a model: its menu, its weights, and which regions it wants profiled.
//!
//! Trial models are each judged on programs that they did not see. That tells how far to believe
//! the model, whether it beats the starting one, and where a profile pays, which the hybrid learns.

use super::dataset::{Case, Dataset};
use super::lesson::Lesson;
use super::scorecard::{Outcome, PROFILED_SHARE, outcomes};
use super::{calibration, menu};
use crate::fit::folds::by_program;
use crate::fusion::{Rates, Recipe, View};
use crate::statistics::geometric_mean;
use anyhow::{Result, ensure};
use auspex_policy::Policy;
use auspex_policy::fusion::graph::Graph;
use auspex_policy::numa::{Advisor, Calibration, Evidence, Menu, SCHEMA};
use auspex_policy::random::Random;

const TRIALS: usize = 3;
const RATES: Rates = Rates { fresh: 5e-3, further: 1e-3 };

pub struct Trial<'a> {
    /// Whether each trial model left out the programs that it was judged on.
    pub is_apart: bool,
    pub start: Vec<Outcome<'a>>,
    pub trained: Vec<Outcome<'a>>,
}

impl Trial<'_> {
    /// Static advice that helps some programs and harms others counts against a model.
    pub fn wins(&self) -> bool {
        let merit = |outcomes: &[Outcome]| {
            let fixed = outcomes.iter().map(|it| (it.case.program.as_str(), it.speedup(it.fixed)));
            let dynamic = geometric_mean(outcomes.iter().map(|it| it.speedup(it.dynamic)));
            let one_run = geometric_mean(outcomes.iter().map(|it| it.speedup(it.one_run)));
            calibration::sure_gain(fixed) + libm::log(one_run * dynamic)
        };
        merit(&self.trained) > merit(&self.start)
    }
}

pub fn advisor(model: &[u8]) -> Result<Advisor> {
    Policy::of(&SCHEMA).load_bytes(model)
}

/// The model that is kept, and the trial if there was a budget for one. It sees nothing of
/// `dataset`'s times but those of `cases`.
pub fn learn<'a>(
    dataset: &Dataset,
    cases: &[&'a Case],
    recipe: &Recipe,
    configurations: usize,
) -> Result<(Vec<u8>, Option<Trial<'a>>)> {
    let start = recipe.starting_model(|weights| menu::untrained().to_onnx(weights));
    if recipe.steps == 0 {
        return Ok((start, None));
    }
    let cases: Vec<&Case> = cases.iter().copied().filter(|it| !it.forms.is_empty()).collect();
    ensure!(!cases.is_empty(), "the IR has none of the regions to train on");
    let mut course = recipe.course(RATES, || graphs(&cases), Random::new(recipe.seed))?;
    if recipe.is_blank() {
        // A fact that training never sees vary must not sway the model later.
        course.forget(View::Facts);
    }
    let mut menu = menu::covering(dataset, &cases, configurations);
    let configs = menu.configs.clone();
    let fit = |cases: &[_]| Lesson::all(cases, &configs).map(|lessons| course.fit(&lessons));

    let mut splits = by_program(&cases, TRIALS, str::to_lowercase);
    let is_apart = splits.len() > 1;
    if !is_apart {
        splits = vec![(cases.clone(), cases.clone())];
    }
    let mut trials = Vec::new();
    for (taught, judged) in splits {
        let weights = fit(&Vec::from_iter(taught.into_iter().map(|case| (case, None))))?;
        trials.push((advisor(&menu.to_onnx(&weights))?, judged));
    }
    for evidence in Evidence::ALL {
        menu.calibrations[evidence as usize] = calibration::fit(&trials, evidence)?;
    }
    let mut judge = |menu: &Menu| -> Result<Vec<Outcome<'a>>> {
        let mut all = Vec::new();
        for (advisor, judged) in &mut trials {
            advisor.menu = menu.clone();
            all.extend(outcomes(advisor, dataset, judged)?);
        }
        Ok(all)
    };
    if is_apart {
        silence_the_unsure(&judge(&menu)?, &mut menu);
    }
    let trained = judge(&menu)?;
    let trial = Trial { is_apart, start: outcomes(&advisor(&start)?, dataset, &cases)?, trained };
    if !trial.wins() || recipe.is_rehearsal {
        return Ok((start, Some(trial)));
    }

    let gain = |it: &Outcome<'a>| {
        let over = |choice| it.speedup(it.dynamic) / it.speedup(choice);
        (it.case, Some([it.fixed, it.one_run].map(over)))
    };
    let weights = fit(&Vec::from_iter(trial.trained.iter().map(gain)))?;
    let advised = outcomes(&advisor(&menu.to_onnx(&weights))?, dataset, &cases)?;
    let mut gains: Vec<i32> = advised.iter().map(|outcome| outcome.profile_gain).collect();
    gains.sort_by(|a, b| b.cmp(a));
    menu.profile_above = gains[(PROFILED_SHARE * gains.len() as f64) as usize];
    Ok((menu.to_onnx(&weights), Some(trial)))
}

/// Advice from the code alone gives way to the default, unless the trials bear it out.
fn silence_the_unsure(trial: &[Outcome], menu: &mut Menu) {
    let speedups = trial.iter().map(|it| (it.case.program.as_str(), it.speedup(it.fixed)));
    if calibration::sure_gain(speedups) <= 0.0 {
        menu.calibrations[Evidence::Code as usize] = Calibration::plain(0, menu.configs.len());
    }
}

fn graphs(cases: &[&Case]) -> Result<Vec<Graph>> {
    let mut graphs: Vec<Graph> = cases.iter().map(|case| case.forms[0].graph.clone()).collect();
    graphs.dedup();
    graphs.retain(|graph| !graph.nodes.is_empty());
    ensure!(!graphs.is_empty(), "every region is too large to learn new weights from");
    Ok(graphs)
}
