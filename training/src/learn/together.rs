//! Closes the loop for the size policies, which each change what the others
//! see. A round compiles some modules at the effort `search` under the best models so far, and
//! fits them all to what every search has measured, or for the user's own code to what it decided.

use super::history::History;
use super::judge::Judge;
use super::regression::{self, Label};
use super::workshop::Workshop;
use super::{Assignment, MAX_ROUNDS, Student, by_heart, search, specialist};
use crate::measure::{Lab, SEARCH_COST, Searched, Setup};
use crate::perceptron::{Example, Perceptron, Sample, Scaler};
use anyhow::Result;
use auspex_corpus::Module;
use auspex_policy::network::Network;
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use auspex_policy::{Policy, Trainer};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A round gets at least this many times the compiles that judging it takes.
const WORK_PER_JUDGING: usize = 4;
/// The gain is flat once this many rounds in a row have added less than so many points.
const FLAT_ROUNDS: usize = 2;
const FLAT_POINTS: f64 = 0.02;

/// One for each student.
type Models = Vec<Arc<[u8]>>;

/// What all searches so far have measured for one student.
enum Labels {
    Calls(Vec<Sample>),
    Savings(Vec<Label>),
}

/// One search, and judging stock, the start, one round and each of its models.
pub fn least_budget(students: usize, judging: usize) -> usize {
    (3 + students) * judging + SEARCH_COST
}

/// Every module once, with its project's index. Each project has a turn before any has two, so
/// that a budget too small for the corpus still sees all of its projects.
fn pass<'a>(workshop: &Workshop<'a>, random: &mut Random) -> Vec<(usize, &'a Module)> {
    let mut turns = Vec::new();
    for (index, project) in workshop.projects.iter().enumerate() {
        let mut modules = Vec::from_iter(workshop.usable(project));
        random.shuffle(&mut modules);
        turns.extend(modules.into_iter().enumerate().map(|(turn, module)| (turn, index, module)));
    }
    random.shuffle(&mut turns);
    turns.sort_by_key(|&(turn, ..)| turn);
    turns.into_iter().map(|(_, index, module)| (index, module)).collect()
}

impl Labels {
    fn of(student: &Student) -> Labels {
        match student.policy.trainer {
            Trainer::Calls => Labels::Calls(Vec::new()),
            _ => Labels::Savings(Vec::new()),
        }
    }

    /// Takes its share of `logs`, which are those of one project.
    fn add(&mut self, schema: &Schema, logs: &mut [Searched], random: &mut Random) {
        match self {
            Labels::Calls(labels) => {
                let calls = Vec::from_iter(logs.iter_mut().flat_map(|log| log.calls.drain(..)));
                labels.extend(search::logged_labels(&calls, random));
            }
            Labels::Savings(labels) => {
                let own = logs.iter_mut().filter_map(|log| log.actions.remove(schema.policy));
                labels.extend(regression::unnamed_labels(schema, own));
            }
        }
    }
}

/// A model that repeats what the last search of each module ended on.
fn memorised(
    schema: &'static Schema,
    start: &Arc<[u8]>,
    searches: &BTreeMap<&str, Searched>,
    random: &mut Random,
) -> Result<Arc<[u8]>> {
    let network = Network::from_onnx(start, schema)?;
    let calls = || searches.values().flat_map(|search| &search.calls);
    let logs = || searches.values().filter_map(|search| search.actions.get(schema.policy));
    let is_of_calls = Policy::of(schema).trainer == Trainer::Calls;
    let features: Vec<&Vec<i32>> = match is_of_calls {
        true => calls().flat_map(|call| &call.features).collect(),
        false => logs().flatten().flat_map(|line| &line.features).collect(),
    };
    if features.is_empty() {
        return Ok(start.clone());
    }
    let rows = Vec::from_iter(features.into_iter().map(|it| Sample::new(it, 0.0, 0.0)));
    let mut student = Perceptron::from_network(schema, Scaler::of(schema, &rows), network);
    match is_of_calls {
        true => specialist::teach(
            &mut student,
            calls().map(|it| (it, it.saved.map(|it| it.abs() as f32))),
            random,
        ),
        false => by_heart::teach(&mut student, logs(), random),
    }
    Ok(student.to_onnx())
}

fn refined(
    schema: &'static Schema,
    start: &Arc<[u8]>,
    labels: &[impl Example],
    random: &mut Random,
) -> Result<Arc<[u8]>> {
    if labels.is_empty() {
        return Ok(start.clone());
    }
    let network = Network::from_onnx(start, schema)?;
    let mut student = Perceptron::from_network(schema, Scaler::of(schema, labels), network);
    student.refine(labels, random);
    Ok(student.to_onnx())
}

/// The logs of each project that has some of `modules`, by module.
fn searched<'a>(
    lab: &Lab,
    mut modules: Vec<(usize, &'a Module)>,
    setup: &Setup,
) -> Result<Vec<BTreeMap<&'a str, Searched>>> {
    modules.sort_by_key(|&(project, _)| project);
    let search = |modules: &[(usize, &'a Module)]| {
        let log = |&(_, module): &(usize, &'a Module)| {
            Ok(lab.search(module, setup)?.map(|log| (&*module.name, log)))
        };
        modules.par_iter().with_max_len(1).map(log).filter_map(Result::transpose).collect()
    };
    modules.par_chunk_by(|one, next| one.0 == next.0).map(search).collect()
}

pub fn train(workshop: &Workshop, assignment: &Assignment) -> Result<(Models, History)> {
    let (lab, judging, students) = (workshop.lab, workshop.judging(), &assignment.students);
    let schemas = || students.iter().map(|student| student.policy.schema);
    let setup = |models: &Models| {
        let add = |setup: Setup, (schema, model)| setup.model(schema, model);
        schemas().zip(models.clone()).fold(workshop.setup(), add)
    };
    // A model that learns by heart must have seen every module before it is judged.
    let per_round = judging * if workshop.is_own_code { SEARCH_COST + 1 } else { WORK_PER_JUDGING };
    let budget = assignment.budget - students.len() * judging;
    let rounds = (budget - 2 * judging) / per_round.max(judging + SEARCH_COST);
    let rounds = rounds.clamp(1, MAX_ROUNDS);

    let random = Random::new(assignment.seed);
    let start = Models::from_iter(students.iter().zip(schemas()).map(|(student, schema)| {
        let blank = || Perceptron::blank(schema, Scaler::typical(schema), &mut random.stream(0));
        student.starting_model().unwrap_or_else(|| blank().to_onnx())
    }));
    let (judge, mut history) = (Judge::new(lab, &workshop.judged)?, History::default());
    let mut contest = |title: String, best: &mut Models, models: Models| -> Result<f64> {
        let round = judge.round(lab, &setup(&models))?;
        lab.progress.suspend(|| eprintln!("{title}: {round}"));
        if history.add(title, round.clone()) {
            *best = models;
        }
        Ok(round.saved_percent)
    };
    let (mut best, mut latest, mut queue) = (start.clone(), start.clone(), Vec::new());
    let mut gains = vec![contest("round 0".into(), &mut best, start.clone())?];
    let mut labels = Vec::from_iter(schemas().zip(students.iter().map(Labels::of)));
    let mut searches = BTreeMap::new();
    for number in 1..=rounds {
        let random = &mut random.stream(number as u64);
        let share = ((budget - lab.spent()) / (rounds + 1 - number)).saturating_sub(judging);
        if queue.is_empty() {
            queue = pass(workshop, random);
        }
        let modules = queue.drain(..queue.len().min(share / SEARCH_COST)).collect();
        let searching = setup(&best).setting("AUSPEX_SEED", random.next_u64());
        for logs in searched(lab, modules, &searching)? {
            if workshop.is_own_code {
                searches.extend(logs);
                continue;
            }
            let logs = &mut Vec::from_iter(logs.into_values());
            labels.iter_mut().for_each(|(schema, labels)| labels.add(schema, logs, random));
        }
        // From the start each time, so that early labels count no more than late ones.
        let fitted = labels.iter().zip(&start).map(|((schema, labels), start)| match labels {
            _ if workshop.is_own_code => memorised(schema, start, &searches, random),
            Labels::Calls(labels) => refined(schema, start, labels, random),
            Labels::Savings(labels) => refined(schema, start, labels, random),
        });
        latest = fitted.collect::<Result<_>>()?;
        gains.push(contest(format!("round {number}"), &mut best, latest.clone())?);
        if is_flat(&gains) {
            break;
        }
    }
    // One model that got worse can hide the gain of another.
    if best != latest {
        for (index, schema) in schemas().enumerate() {
            let mut models = best.clone();
            models[index] = latest[index].clone();
            contest(format!("the best with the last {}", schema.policy), &mut best, models)?;
        }
    }
    Ok((best, history))
}

fn is_flat(gains: &[f64]) -> bool {
    let highest = |gains: &[f64]| gains.iter().copied().fold(f64::MIN, f64::max);
    let (earlier, recent) = gains.split_at(gains.len().saturating_sub(FLAT_ROUNDS));
    // Two rounds are too few labels to tell.
    earlier.len() > 1 && highest(recent) < highest(earlier) + FLAT_POINTS
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_gain_is_flat_after_two_rounds_that_add_nothing() {
        assert!(!super::is_flat(&[5.0, 4.9, 4.9]));
        assert!(!super::is_flat(&[5.0, 5.2, 5.1, 5.3]));
        assert!(!super::is_flat(&[5.0, 5.1, 5.3, 5.2]));
        assert!(super::is_flat(&[5.0, 5.3, 5.2, 5.31]));
    }
}
