//! What the card beside `numa.onnx` says: whether its data are measured, and its trial.

use super::dataset::Dataset;
use super::learner::Trial;
use super::scorecard::Outcome;
use super::scorecard::Scorecard;
use crate::fit::folds::programs;
use crate::models::card::{Card, NOT_TRAINED};
use crate::models::standing::Standing;
use auspex_policy::numa::{Menu, Origin, inputs::DESIGN};

fn verdict(trial: &Trial, dataset: &Dataset) -> String {
    let [start, trained] = [&trial.start, &trial.trained].map(|outcomes| {
        let card = Scorecard::of(outcomes, dataset);
        let [fixed, one, four] =
            [card.fixed, card.dynamic_from_one_run, card.dynamic].map(|it| it.speedup);
        format!("{fixed:.3} from the code, {one:.3} from one run and {four:.3} from four")
    });
    if trial.wins() {
        format!(
            "a model whose trials got speedups of {trained}, against the starting model's {start}"
        )
    } else {
        format!("the starting model, whose speedups of {start} beat the trials' {trained}")
    }
}

/// The rule keeps the default configuration.
fn standing(trial: &Trial) -> Standing {
    let gain = |it: &Outcome| 100.0 * libm::log(it.speedup(it.one_run));
    let rows = trial.trained.iter().map(|it| (&*it.case.program, [gain(it), 0.0]));
    Standing::of(" log points of speed from one run", rows)
}

fn data(dataset: &Dataset) -> String {
    let cases = Vec::from_iter(&dataset.cases);
    let origin = match dataset.origin {
        Origin::Simulated => "a simulation of two nodes, with no measurement of any NUMA machine",
        _ => "a table of measurements",
    };
    format!(
        "{origin}: {} rows of {} programs under {} configurations, in {} forms in all",
        cases.len(),
        programs(&cases).len(),
        dataset.configs.len(),
        cases.iter().map(|case| case.forms.len()).sum::<usize>(),
    )
}

fn trial_section(trial: &Trial, dataset: &Dataset) -> String {
    let method = match trial.is_apart {
        true => {
            "Each row is judged by a trial model that is not trained on its program. The configurations \
             and the calibration come from all rows, so these figures flatter it."
        }
        false => "There is one program, so these are the rows trained on.",
    };
    let table = Scorecard::of(&trial.trained, dataset).table();
    let rows = table.lines().filter(|row| !row.starts_with("| Hybrid"));
    format!("\n## Trial\n\n{method}\n\n{}\n", Vec::from_iter(rows).join("\n"))
}

/// `menu` is that of the model that is kept.
pub fn card(dataset: &Dataset, trial: Option<&Trial>, menu: &Menu) -> Card {
    let configs = Vec::from_iter(menu.configs.iter().map(|config| format!("`{config}`")));
    Card {
        compiler: dataset.compiler.clone(),
        facts: vec![
            ("Feature schema", DESIGN.hash()),
            ("Data", data(dataset)),
            ("Configurations", configs.join(", ")),
            ("Remarks say", menu.provenance()),
        ],
        verdict: trial.map_or(NOT_TRAINED.into(), |trial| verdict(trial, dataset)),
        notes: ("Warning", dataset.warnings.clone()),
        results: trial.map(|trial| trial_section(trial, dataset)).unwrap_or_default(),
        standing: trial.filter(|trial| trial.is_apart).map(standing),
        ..Card::default()
    }
}
