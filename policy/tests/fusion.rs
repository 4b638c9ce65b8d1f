//! The fusion model's arithmetic and its file.

mod support;

use auspex_policy::Policy;
use auspex_policy::fusion::graph::{Edge, Flow, MAX_NODES};
use auspex_policy::fusion::views::{RELATIONS, Views};
use auspex_policy::fusion::weights::{Matrix, STATE, Weights};
use auspex_policy::fusion::{Model, UNIT};
use auspex_policy::openmp::inputs::DESIGN;
use auspex_policy::random::Random;
use ndarray::{Array2, ArrayView1};

/// The integer reference counts weights in steps of `2^-SHIFT`.
const SHIFT: u32 = 14;

fn steps(value: f32) -> i64 {
    let steps = value * (1 << SHIFT) as f32;
    assert_eq!(steps.fract(), 0.0);
    steps as i64
}

fn round_half_to_even(sum: i64) -> i64 {
    (sum + (1 << (SHIFT - 1)) - 1 + ((sum >> SHIFT) & 1)) >> SHIFT
}

fn activated(sums: Vec<i64>) -> Vec<i64> {
    sums.into_iter().map(|sum| round_half_to_even(sum).clamp(0, 511)).collect()
}

fn product(inputs: &[i64], matrix: &Matrix) -> Vec<i64> {
    let term = |row: usize, column: usize| inputs[row] * steps(matrix[[row, column]]);
    let sum = |column| (0..matrix.nrows()).map(|row| term(row, column)).sum();
    (0..matrix.ncols()).map(sum).collect()
}

fn dense(inputs: &[i64], layer: &Matrix) -> Vec<i64> {
    product(&[inputs, &[UNIT as i64]].concat(), layer)
}

fn pool(shares: ArrayView1<f32>, rows: &[Vec<i64>]) -> Vec<i64> {
    let sum =
        |column| rows.iter().zip(shares).map(|(row, &share)| row[column] * steps(share)).sum();
    (0..rows[0].len()).map(|column: usize| round_half_to_even(sum(column))).collect()
}

fn integer_scores(weights: &Weights, views: &Views, facts: &[f32], query: &[f32]) -> Vec<i64> {
    let integers = |values: &[f32], unit: f32| -> Vec<i64> {
        values.iter().map(|value| (value * unit) as i64).collect()
    };
    let first = |symbols: ArrayView1<usize>| {
        let term = |symbol: usize, column: usize| steps(UNIT * weights.symbols[[symbol, column]]);
        activated(
            (0..STATE).map(|column| symbols.iter().map(|&it| term(it, column)).sum()).collect(),
        )
    };
    let mut states: Vec<Vec<i64>> = views.symbols.outer_iter().map(first).collect();
    for round in &weights.messages {
        let sent: Vec<Vec<i64>> = states.iter().map(|state| product(state, round)).collect();
        let term = |it: usize, column: usize| sent[it / RELATIONS][it % RELATIONS * STATE + column];
        let heard = |messages: ArrayView1<usize>| {
            (0..STATE).map(|column| messages.iter().map(|&it| term(it, column)).sum()).collect()
        };
        states = views.messages.outer_iter().map(|messages| activated(heard(messages))).collect();
    }
    let mut known: Vec<i64> =
        views.pools.outer_iter().flat_map(|shares| pool(shares, &states)).collect();
    let seeds = weights.seeds.outer_iter();
    let seeds: Vec<Vec<i64>> = seeds.map(|seed| integers(&seed.to_vec(), UNIT)).collect();
    known.extend(activated(dense(&pool(views.words.view(), &seeds), &weights.encoder)));
    known.extend(integers(facts, 1.0));
    let mut values = activated(dense(&known, &weights.summary));
    values.extend(integers(query, 1.0));
    for layer in [&weights.fused, &weights.hidden] {
        values = activated(dense(&values, layer));
    }
    dense(&values, &weights.scores)
}

#[test]
fn tract_agrees_with_integer_arithmetic_to_the_last_bit() {
    let random = &mut Random::new(7);
    let mut models = vec![Policy::of(DESIGN.schema).model_bytes(None).unwrap()];
    // Weights that are all large and positive make the largest sums.
    let changes: [fn(f32) -> f32; 3] = [|it| it, |it| 1000.0 * it, |it| 1000.0 * it.abs()];
    for change in changes {
        let mut weights = Weights::random(&DESIGN, random);
        weights.parts_mut().into_iter().for_each(|part| part.mapv_inplace(change));
        models.push(weights.to_onnx(&DESIGN));
    }
    for onnx in models {
        let weights = Weights::from_onnx(&onnx, &DESIGN).unwrap();
        let model = Model::parse(&onnx, &DESIGN).unwrap();
        for (nodes, batch) in [(0, 1), (1, 2), (300, 40), (MAX_NODES, 3)] {
            let views = Views::of(&support::region(nodes, random).graph).unwrap();
            let mut inputs =
                |count| Vec::from_iter((0..count).map(|_| random.below(1023) as f32 - 511.0));
            let (facts, queries) = (inputs(DESIGN.facts), inputs(batch * DESIGN.query.len()));
            let rows =
                Array2::from_shape_vec((batch, DESIGN.query.len()), queries.clone()).unwrap();
            let scores = model.scores(&views, &facts, rows.view()).unwrap();
            let reference = |query| integer_scores(&weights, &views, &facts, query);
            assert_eq!(
                Vec::from_iter(scores.iter().map(|score| steps(score * UNIT))),
                Vec::from_iter(queries.chunks(DESIGN.query.len()).flat_map(reference))
            );
        }
    }
}

#[test]
fn weights_survive_the_round_trip() {
    let weights = Weights::random(&DESIGN, &mut Random::new(1));
    assert_eq!(Weights::from_onnx(&weights.to_onnx(&DESIGN), &DESIGN).unwrap(), weights.exact());
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let good = Weights::random(&DESIGN, &mut Random::new(1)).to_onnx(&DESIGN);
    let mut damaged = good.clone();
    damaged[good.len() / 2] ^= 1;
    for (bytes, cause) in [
        (&b"weights"[..], "not an ONNX file"),
        (&[], "no ONNX graph"),
        (&good[..good.len() / 2], "not an ONNX file"),
        (&damaged, "checksum"),
        (Policy::named("inline").unwrap().embedded_model.unwrap(), "feature schema"),
    ] {
        let message = format!("{:#}", Model::parse(bytes, &DESIGN).err().unwrap());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn shares_add_up_to_one_however_many_there_are() {
    let views = Views::of(&support::region(MAX_NODES, &mut Random::new(1)).graph).unwrap();
    for shares in views.pools.outer_iter().chain([views.words.view()]) {
        assert_eq!(shares.iter().sum::<f32>(), 1.0);
    }
}

#[test]
fn an_edge_to_nowhere_is_an_error() {
    let mut graph = support::region(3, &mut Random::new(1)).graph;
    graph.edges.push(Edge { flow: Flow::Data, from: 0, to: 3, position: 0 });
    assert!(Views::of(&graph).unwrap_err().to_string().contains("ends at no node"));
}
