//! Runs a fusion model with tract.

use super::graph::{Graph, MAX_NODES};
use super::views::{RELATIONS, SHARE_STEPS, SYMBOLS, Views};
use super::{Design, MAX_ACTIVATION, UNIT};
use crate::exactness::{Grid, Input};
use crate::onnx::File;
use crate::signature::{Matching, picked_along};
use anyhow::Result;
use ndarray::{Array2, ArrayView2, Axis, Ix2, aview1};
use tract_onnx::tract_core::model::translator::Translate;
use tract_onnx::tract_core::ops::einsum::prefix_matmul::PrefixMatMul;
use tract_onnx::tract_hir::internal::*;

const SHARES: Input = Input::Shares { step: 1.0 / SHARE_STEPS };
const ACTIVATIONS: Input =
    Input::Within(Grid::integers(-MAX_ACTIVATION as f64, MAX_ACTIVATION as f64));

/// What [`Model::scores`] passes, in its order.
pub(crate) const INPUTS: &[Input] = &[
    Input::Within(Grid::integers(0.0, SYMBOLS as f64)),
    Input::Within(Grid::integers(0.0, ((MAX_NODES + 1) * RELATIONS) as f64)),
    SHARES,
    SHARES,
    ACTIVATIONS,
    ACTIVATIONS,
];

pub struct Model {
    plan: Arc<TypedSimplePlan>,
    matching: Matching,
}

impl Model {
    pub fn parse(bytes: &[u8], design: &Design) -> Result<Model> {
        Model::of(File::decode(bytes, &design.signature())?)
    }

    pub(crate) fn of(File { proto, matching }: File) -> Result<Model> {
        let graph =
            Unoptimised.translate_model(&tract_onnx::onnx().model_for_proto_model(&proto)?)?;
        Ok(Model { plan: graph.into_runnable()?, matching })
    }

    pub(crate) fn rehearse(&self) -> Result<()> {
        let zeros = |places: &[usize]| Array2::zeros((1, places.len()));
        let (facts, query) = (zeros(&self.matching.features), zeros(&self.matching.queries));
        self.run(&Views::of(&Graph::default())?, facts, query).map(drop)
    }

    /// A row of scores for each row of `queries`. Facts and queries are made by [`super::input`].
    /// An action that is newer than the model gets negative infinity.
    pub fn scores(
        &self,
        views: &Views,
        facts: &[f32],
        queries: ArrayView2<f32>,
    ) -> Result<Array2<f32>> {
        let facts = aview1(facts).insert_axis(Axis(0)).select(Axis(1), &self.matching.features);
        self.run(views, facts, queries.select(Axis(1), &self.matching.queries))
    }

    fn run(&self, views: &Views, facts: Array2<f32>, queries: Array2<f32>) -> Result<Array2<f32>> {
        let (batch, width) = (queries.nrows(), self.matching.stored.outputs.len());
        // tract sums fastest along the first axis.
        let transposed = |rows: &Array2<usize>| tensor(rows.t().mapv(|index| index as i64));
        let inputs = tvec![
            transposed(&views.symbols),
            transposed(&views.messages),
            tensor(views.pools.clone()),
            tensor(views.words.clone().insert_axis(Axis(0))),
            tensor(facts),
            tensor(queries),
        ];
        let outputs = self.plan.run(inputs)?;
        ensure!(
            outputs.len() == 1 && outputs[0].shape() == [batch, width],
            "it does not give {width} scores for each query"
        );
        let steps = outputs[0].cast_to::<f32>()?;
        let scores = &steps.to_plain_array_view::<f32>()?.into_dimensionality::<Ix2>()? / UNIT;
        Ok(picked_along(Axis(1), scores.view(), &self.matching.outputs, f32::NEG_INFINITY))
    }
}

fn tensor<T: Datum>(matrix: Array2<T>) -> TValue {
    Tensor::from(matrix.as_standard_layout().into_owned()).into()
}

/// Types each node in turn. tract's analyser and optimiser take many times longer than the few runs
/// of one compile.
#[derive(Debug)]
struct Unoptimised;

impl Translate<InferenceFact, Box<dyn InferenceOp>, TypedFact, Box<dyn TypedOp>> for Unoptimised {
    fn translate_node(
        &self,
        source: &InferenceModel,
        node: &InferenceNode,
        target: &mut TypedModel,
        outlets: &HashMap<OutletId, OutletId>,
    ) -> Result<TVec<OutletId>> {
        if node.op.name() != "MatMulInference" {
            return node.op.to_typed(source, node, target, outlets);
        }
        // tract's usual product would be optimised anew at each run.
        let product = PrefixMatMul {
            transpose_a: false,
            transpose_b: false,
            transpose_c: false,
            quantize_output: None,
            operating_dt: None,
        };
        let inputs: Vec<OutletId> = node.inputs.iter().map(|input| outlets[input]).collect();
        target.wire_node(&node.name, product, &inputs)
    }
}
