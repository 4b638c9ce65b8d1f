//! The ONNX form of [`Weights`].

use super::views::{SLOTS, SYMBOLS_PER_NODE, WORDS};
use super::weights::{CODE, Matrix, STATE, SUMMARY, Weights};
use super::{Design, MAX_ACTIVATION, UNIT};
use crate::onnx::{self, Builder, FOREIGN, File, Size, floats, stored_floats, tensor};
use crate::signature::{Signature, picked_along, places};
use anyhow::{Context, Result};
use ndarray::{ArrayView2, Axis, aview0};
use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::{GraphProto, TensorProto};

/// The tensors of a matrix, in the order of its rows, are named after it and numbered.
const PART_NAMES: [&str; Weights::PARTS] =
    ["symbols", "round0", "round1", "seeds", "encoder", "summary", "fused", "hidden", "scores"];

/// Tables and biases are stored in steps, as activations are.
const IN_STEPS: &str = "steps";
const AS_FACTORS: &str = "factors";

impl Weights {
    /// The bytes of `POLICY.onnx`. They depend on the weights and the design alone.
    pub fn to_onnx(&self, design: &Design) -> Vec<u8> {
        onnx::encode(self.to_graph(design), &design.signature(), &[])
    }

    pub(crate) fn to_graph(&self, design: &Design) -> GraphProto {
        graph(&self.exact(), design)
    }

    /// Reads back what [`Weights::to_onnx`] wrote, for further training. Inputs and actions that are
    /// newer than the file get weights of zero.
    pub fn from_onnx(bytes: &[u8], design: &Design) -> Result<Weights> {
        let today = design.signature();
        let file = File::decode(bytes, &today)?;
        let Signature { features, queries, outputs, .. } = &file.matching.stored;
        let mut weights = Weights::sized(features.len(), queries.len(), outputs.len());
        for (name, part) in PART_NAMES.iter().zip(weights.parts_mut()) {
            let stored = file.graph().initializer.iter().filter(|it| it.name.starts_with(name));
            let read = Matrix::from_shape_vec(part.dim(), stored.flat_map(real_values).collect());
            *part = read.ok().filter(|it| it.iter().all(|it| it.is_finite())).context(FOREIGN)?;
        }
        widen(&mut weights.summary, 2 * STATE + CODE, places(&today.features, features));
        widen(&mut weights.fused, SUMMARY, places(&today.queries, queries));
        weights.scores = picked_along(Axis(1), weights.scores.view(), &file.matching.outputs, 0.0);
        Ok(weights)
    }
}

/// The layer has so many `unnamed` rows, then those that `places` counts, and then its biases.
fn widen(layer: &mut Matrix, unnamed: usize, places: Vec<Option<usize>>) {
    let named = places.into_iter().map(|place| Some(unnamed + place?));
    let rows = Vec::from_iter((0..unnamed).map(Some).chain(named).chain([Some(layer.nrows() - 1)]));
    *layer = picked_along(Axis(0), layer.view(), &rows, 0.0);
}

fn real_values(tensor: &TensorProto) -> impl Iterator<Item = f32> {
    let unit = if tensor.name.ends_with(IN_STEPS) { UNIT } else { 1.0 };
    stored_floats(tensor).map(move |value| value / unit)
}

fn graph(weights: &Weights, design: &Design) -> GraphProto {
    let [symbols, round0, round1, seeds, encoder, summary, fused, hidden, scores] = PART_NAMES;
    let integers = |values: &[i64]| tensor(DataType::Int64, values, i64::to_le_bytes);
    let mut onnx = Builder::default();
    onnx.constant("low", floats(aview0(&0.0)));
    onnx.constant("high", floats(aview0(&MAX_ACTIVATION)));
    onnx.constant("first_axis", integers(&[0]));
    onnx.constant("message_rows", integers(&[-1, STATE as i64]));
    onnx.constant("one_row", integers(&[1, 2 * STATE as i64]));

    let table = onnx.matrix(symbols, IN_STEPS, weights.symbols.view());
    let sums = onnx.sum_rows(&table, "node_symbols");
    let mut states = onnx.node("Clip", &[&sums, "low", "high"]);
    for (name, round) in [round0, round1].into_iter().zip(&weights.messages) {
        let factors = onnx.matrix(name, AS_FACTORS, round.view());
        let sent = onnx.node("MatMul", &[&states, &factors]);
        let sent = onnx.node("Reshape", &[&sent, "message_rows"]);
        let heard = onnx.sum_rows(&sent, "node_messages");
        states = onnx.activate(&heard);
    }
    let pooled = onnx.node("MatMul", &["node_pools", &states]);
    let pooled = onnx.node("Round", &[&pooled]);
    let graph_view = onnx.node("Reshape", &[&pooled, "one_row"]);

    let table = onnx.matrix(seeds, IN_STEPS, weights.seeds.view());
    let vector = onnx.node("MatMul", &["word_weights", &table]);
    let vector = onnx.node("Round", &[&vector]);
    let code = onnx.dense(encoder, weights.encoder.view(), &vector);
    let vector_view = onnx.activate(&code);

    let known = onnx.node_with("Concat", &[&graph_view, &vector_view, "facts"], "axis", 1);
    let sums = onnx.dense(summary, weights.summary.view(), &known);
    let known = onnx.activate(&sums);

    // The summary is one row, which is added to the row of each query.
    let (for_summary, for_query) = weights.fused.view().split_at(Axis(0), SUMMARY);
    let factors = onnx.matrix(fused, AS_FACTORS, for_summary);
    let shared = onnx.node("MatMul", &[&known, &factors]);
    let own = onnx.dense(fused, for_query, "queries");
    let sums = onnx.node("Add", &[&own, &shared]);
    let values = onnx.activate(&sums);
    let sums = onnx.dense(hidden, weights.hidden.view(), &values);
    let values = onnx.activate(&sums);
    let output = onnx.dense(scores, weights.scores.view(), &values);

    let (nodes, queries, fixed) = (Size::Named("nodes"), Size::Named("batch"), Size::Fixed);
    GraphProto {
        name: design.schema.policy.into(),
        input: vec![
            onnx::value("node_symbols", DataType::Int64, [fixed(SYMBOLS_PER_NODE), nodes]),
            onnx::value("node_messages", DataType::Int64, [fixed(SLOTS), nodes]),
            onnx::value("node_pools", DataType::Float, [fixed(2), nodes]),
            onnx::value("word_weights", DataType::Float, [fixed(1), fixed(WORDS)]),
            onnx::value("facts", DataType::Float, [fixed(1), fixed(design.facts)]),
            onnx::value("queries", DataType::Float, [queries, fixed(design.query.len())]),
        ],
        output: vec![onnx::value(&output, DataType::Float, [queries, fixed(design.outputs)])],
        ..onnx.0
    }
}

impl Builder {
    fn matrix(&mut self, part: &str, form: &str, values: ArrayView2<f32>) -> String {
        let unit = if form == IN_STEPS { UNIT } else { 1.0 };
        let name = format!("{part}.{}.{form}", self.0.initializer.len());
        self.constant(name, floats((&values * unit).view()))
    }

    /// For each column of `indices`, the sum of the rows that it names.
    fn sum_rows(&mut self, rows: &str, indices: &str) -> String {
        let gathered = self.node("Gather", &[rows, indices]);
        self.node_with("ReduceSum", &[&gathered, "first_axis"], "keepdims", 0)
    }

    fn dense(&mut self, part: &str, layer: ArrayView2<f32>, input: &str) -> String {
        let (factors, biases) = layer.split_at(Axis(0), layer.nrows() - 1);
        let factors = self.matrix(part, AS_FACTORS, factors);
        let biases = self.matrix(part, IN_STEPS, biases);
        let product = self.node("MatMul", &[input, &factors]);
        self.node("Add", &[&product, &biases])
    }

    fn activate(&mut self, sums: &str) -> String {
        let clipped = self.node("Clip", &[sums, "low", "high"]);
        self.node("Round", &[&clipped])
    }
}
