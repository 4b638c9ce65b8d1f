//! Teaches new weights to read code from IR without any times. The seeds and the autoencoder learn
//! as they always do. The graph network learns to tell what a function's hidden instructions are.

use crate::fusion::{Question, Rates, Recipe, Subject};
use crate::ir::{Reader, ir_files};
use crate::table::plain;
use anyhow::{Result, ensure};
use auspex_corpus::process::unless_disk_is_full;
use auspex_policy::device::inputs::DESIGN;
use auspex_policy::fusion::graph::{Graph, Kind, Named};
use auspex_policy::fusion::weights::Weights;
use auspex_policy::fusion::{input, views::Views};
use auspex_policy::random::Random;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// A large module does not drown the rest, and a whole corpus fits in memory.
const GRAPHS_PER_MODULE: usize = 6;
const MAX_NODES: usize = 1000;
const STEPS_PER_GRAPH: f64 = 0.5;
const RATES: Rates = Rates { fresh: 3e-3, further: 3e-3 };
const HIDDEN_SHARE: f32 = 0.3;
/// Each has one input of the query to ask about it.
const CLASSES: [&str; 10] = [
    "load",
    "store",
    "getelementptr",
    "add sub",
    "mul shl sdiv udiv srem urem",
    "and or xor lshr ashr",
    "fadd fsub fmul fdiv llvm.fmuladd",
    "icmp fcmp br",
    "phi select",
    "call invoke",
];

/// A function with some of its instructions hidden.
struct Puzzle {
    views: Views,
    facts: Vec<f32>,
    /// The root of each class's share of the hidden instructions.
    answers: [f32; CLASSES.len()],
}

impl Puzzle {
    fn of(mut graph: Graph, random: &mut Random) -> Result<Puzzle> {
        let mut is_hidden = |kind| kind == Kind::Instruction && random.uniform() < HIDDEN_SHARE;
        let hidden = graph.nodes.iter_mut().filter(|node| is_hidden(node.kind));
        let tokens = Vec::from_iter(hidden.map(|node| std::mem::take(&mut node.token)));
        let share = |class: &str| {
            let members = tokens.iter().filter(|token| class.split(' ').any(|it| it == *token));
            (members.count() as f32 / tokens.len().max(1) as f32).sqrt()
        };
        let (views, facts) = (Views::of(&graph)?, vec![0.0; DESIGN.facts]);
        Ok(Puzzle { views, facts, answers: CLASSES.map(share) })
    }
}

impl Subject for Puzzle {
    fn code(&self) -> (&Views, &[f32]) {
        (&self.views, &self.facts)
    }

    fn questions(&self, _: &mut Random) -> Vec<Question> {
        let question = |(class, &answer): (usize, &f32)| Question {
            query: (0..DESIGN.query.len()).map(|it| input(2.0 * f64::from(it == class))).collect(),
            targets: vec![Some(answer)],
        };
        self.answers.iter().enumerate().map(question).collect()
    }

    fn errors(&self, scores: &[f32], targets: &[Option<f32>]) -> Vec<f32> {
        vec![scores[0] - targets[0].unwrap_or_default()]
    }
}

/// Kernels are loops, so each module gives the functions whose loops are deepest.
fn sample(named: Vec<Named>) -> Vec<Graph> {
    let mut graphs = Vec::from_iter(named.into_iter().map(|it| it.graph));
    graphs.retain(|graph| graph.nodes.len() <= MAX_NODES);
    graphs.sort_by_key(|it| (it.nodes.iter().map(|node| node.depth).max(), it.nodes.len()));
    graphs.into_iter().rev().take(GRAPHS_PER_MODULE).collect()
}

fn read(folder: &Path, reader: &Reader) -> Result<Vec<Graph>> {
    let read = |file: &PathBuf| unless_disk_is_full(reader.graphs(file).map(sample));
    let modules: Vec<_> = ir_files(folder)?.par_iter().map(read).collect::<Result<_>>()?;
    let report = |error| eprintln!("warning: {}", plain(&format!("{error:#}")));
    let usable = Vec::from_iter(modules.into_iter().filter_map(|it| it.map_err(report).ok()));
    let (count, graphs) = (usable.len(), usable.concat());
    ensure!(!graphs.is_empty(), "no .ll or .bc file in '{}' defines a function", folder.display());
    eprintln!("pre-training on {} functions of {count} modules", graphs.len());
    Ok(graphs)
}

/// The same recipe, from weights that have read the IR under `folder` and score everything zero.
pub fn pretrained(recipe: Recipe, folder: &Path, reader: &Reader) -> Result<Recipe> {
    let (graphs, mut random) = (read(folder, reader)?, Random::new(recipe.seed).stream(3));
    let mut lesson = recipe.clone();
    lesson.steps = (graphs.len() as f64 * STEPS_PER_GRAPH).ceil() as usize;
    let course = lesson.course(RATES, || Ok(graphs.clone()), random.stream(0))?;
    let puzzles = graphs.into_iter().map(|graph| Puzzle::of(graph, &mut random));
    let learned = course.fit(&puzzles.collect::<Result<Vec<_>>>()?);
    // The layers that answer the puzzles are of no use for times.
    let Weights { symbols, messages, .. } = learned;
    Ok(recipe.starting_from(Weights { symbols, messages, ..course.start }))
}
