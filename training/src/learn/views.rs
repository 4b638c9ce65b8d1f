//! Whether `tune`'s model would gain from other views of a function: its machine code, as `regalloc`
//! sees it, or its graph, through the network of the parallel policies.

use super::general::{Measured, split, standing_on};
use super::regression::Label;
use super::workshop::Workshop;
use crate::fusion::{Question, Rates, Recipe, Subject, View};
use crate::ir::Reader;
use crate::models::{Start, standing::Standing};
use crate::perceptron::{self, Example, Perceptron};
use crate::table::with_header;
use anyhow::Result;
use auspex_corpus::Module;
use auspex_policy::fusion::graph::Graph;
use auspex_policy::fusion::views::Views;
use auspex_policy::fusion::{Design, Model};
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use auspex_policy::signature::owned;
use auspex_policy::{regalloc, tune};
use ndarray::Array2;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

const STEPS: usize = 3000;
const RATES: Rates = Rates { fresh: 3e-3, further: 3e-3 };
/// Larger graphs would take most of the time.
const MAX_NODES: usize = 1500;
const UNLABELLED_GRAPHS: usize = 1000;

static DESIGN: Design = Design {
    schema: &tune::SCHEMA,
    facts: tune::Features::NAMES.len(),
    fact_names: || owned(tune::SCHEMA.names),
    query: &["nothing"],
    outputs: tune::SCHEMA.outputs.len(),
    output_names: || owned(tune::SCHEMA.outputs),
};

static WITH_MACHINE_CODE: LazyLock<Schema> = LazyLock::new(|| Schema {
    names: [tune::SCHEMA.names, regalloc::SCHEMA.names].concat().leak(),
    ..tune::SCHEMA
});

/// By function.
type Sights = BTreeMap<String, (Vec<i32>, Graph)>;

struct Drawn<'a> {
    label: &'a Label,
    views: Views,
    facts: Vec<f32>,
}

impl Subject for Drawn<'_> {
    fn code(&self) -> (&Views, &[f32]) {
        (&self.views, &self.facts)
    }

    fn questions(&self, _: &mut Random) -> Vec<Question> {
        vec![Question { query: vec![0.0], targets: Vec::new() }]
    }

    fn errors(&self, scores: &[f32], _: &[Option<f32>]) -> Vec<f32> {
        self.label.errors(scores)
    }
}

fn sights(
    workshop: &Workshop,
    reader: &Reader,
    model: &Perceptron,
    module: &Module,
) -> Result<Sights> {
    let (lab, setup) = (workshop.lab, workshop.setup_of(model));
    let lines = lab.actions(module, &regalloc::SCHEMA, &setup)?.unwrap_or_default();
    let mut machine =
        BTreeMap::from_iter(lines.into_iter().filter_map(|it| Some((it.function, it.features?))));
    let Some(bitcode) = lab.object(module, &setup.flags(&["-emit-llvm-bc"]))? else {
        return Ok(Sights::new());
    };
    let file = tempfile::Builder::new().suffix(".bc").tempfile()?;
    std::fs::write(&file, bitcode)?;
    let graphs =
        reader.graphs(file.path())?.into_iter().filter(|it| it.graph.nodes.len() <= MAX_NODES);
    Ok(graphs
        .filter_map(|it| machine.remove(&it.name).map(|features| (it.name, (features, it.graph))))
        .collect())
}

/// A section of the card. The `labels` were measured against `model`.
pub fn compared(
    workshop: &Workshop,
    model: &Perceptron,
    labels: &[Label],
    seed: u64,
) -> Result<String> {
    let reader = Reader::new(workshop.lab.compiler.clone())?;
    let surveyed = BTreeSet::from_iter(labels.iter().map(|label| &label.place.0));
    let modules = workshop.projects.iter().flat_map(|project| &project.modules);
    let modules = Vec::from_iter(modules.filter(|module| surveyed.contains(&module.name)));
    let all = modules.par_iter().map(|it| Ok((&it.name, sights(workshop, &reader, model, it)?)));
    let all: BTreeMap<_, _> = all.collect::<Result<_>>()?;
    let sight = |label: &Label| all[&label.place.0].get(&label.place.1);
    let seen = Vec::from_iter(labels.iter().filter(|label| sight(label).is_some()).cloned());
    let Some((taught, judged)) = split(&seen) else { return Ok(String::new()) };
    let sight = |label: &Label| sight(label).expect("the others are left out");

    let by_perceptron = |schema, inputs: &dyn Fn(&Label) -> Box<[i16]>| {
        let taught = Vec::from_iter(taught.iter().map(|&it| it.with_inputs(inputs(it))));
        let model = Label::fit(schema, &Vec::from_iter(&taught), 0..0, &mut Random::new(seed));
        standing_on(judged.iter().map(|&label| (label, model.scores(&inputs(label)))))
    };
    let plain = by_perceptron(&tune::SCHEMA, &|label| label.inputs.clone());
    let wider =
        |label: &Label| [&label.inputs[..], &perceptron::inputs(&sight(label).0)].concat().into();

    let draw = |&label| drawn(label, &sight(label).1);
    let drawn: Vec<Drawn> = taught.iter().map(draw).collect::<Result<_>>()?;
    let graphs = taught.iter().step_by(taught.len().div_ceil(UNLABELLED_GRAPHS));
    let graphs = || Ok(graphs.map(|label| sight(label).1.clone()).collect());
    let recipe = Recipe::new(&DESIGN, &Start::Stock, &View::ALL, STEPS, seed)?;
    let course = recipe.course(RATES, graphs, Random::new(seed))?;
    let by_network = |views: &[View]| -> Result<Standing> {
        let mut course = course.clone();
        course.views = views.into();
        let model = Model::parse(&course.fit(&drawn).to_onnx(&DESIGN), &DESIGN)?;
        let score = |label| {
            let Drawn { label, views, facts } = draw(label)?;
            Ok((label, model.scores(&views, &facts, Array2::zeros((1, 1)).view())?.row(0).to_vec()))
        };
        judged.par_iter().map(score).collect::<Result<Vec<_>>>().map(standing_on)
    };
    let rows = [
        ("A perceptron that also sees the machine code", by_perceptron(&WITH_MACHINE_CODE, &wider)),
        ("The graph network, with the features alone", by_network(&[View::Facts])?),
        ("The graph network, with the graph too", by_network(&View::ALL)?),
    ];
    let rows =
        rows.map(|(name, standing)| [name.to_owned(), standing.over(&plain).gain_with_interval()]);
    let table = with_header(&["Model", "Over the perceptron"], rows);
    Ok(format!(
        "\n## Other views\n\nThe same measure, for the {} functions that have both views.\n\n{table}",
        seen.len()
    ))
}

fn drawn<'a>(label: &'a Label, graph: &Graph) -> Result<Drawn<'a>> {
    Ok(Drawn {
        label,
        views: Views::of(graph)?,
        facts: label.inputs.iter().map(|&it| it.into()).collect(),
    })
}
