//! Inference for the policies of size: any ONNX graph from a row of features to a row of scores.

use crate::exactness::{Grid, Input};
use crate::load::Trained;
use crate::network::UNIT;
use crate::onnx::File;
use crate::schema::{MAX_INPUT, Schema, compand};
use crate::signature::{Matching, picked};
use anyhow::{Result, ensure};
use ndarray::{Array1, Axis};
use std::sync::Arc;
use tract_onnx::prelude::*;

/// Shared between threads. Each thread scores through its own [`Scorer`].
pub struct Model {
    plan: Arc<TypedSimplePlan>,
    matching: Arc<Matching>,
}

pub struct Scorer {
    state: TypedSimpleState,
    matching: Arc<Matching>,
}

impl Trained for Model {
    const INPUTS: &[Input] = &[Input::Within(Grid::integers(-MAX_INPUT as f64, MAX_INPUT as f64))];

    fn parse(bytes: &[u8], schema: &Schema) -> Result<Model> {
        let File { proto, matching } = File::decode(bytes, &schema.signature())?;
        let graph = tract_onnx::onnx().model_for_proto_model(&proto)?;
        Ok(Model { plan: graph.into_optimized()?.into_runnable()?, matching: matching.into() })
    }

    fn rehearse(&self) -> Result<()> {
        self.scorer()?.run(Array1::zeros(self.matching.features.len())).map(drop)
    }
}

impl Model {
    pub fn scorer(&self) -> Result<Scorer> {
        Ok(Scorer { state: self.plan.spawn()?, matching: self.matching.clone() })
    }
}

impl Scorer {
    /// One for each of the schema's outputs. Above zero, acting is the better choice. An action that
    /// is newer than the model gets negative infinity.
    pub fn scores(&mut self, features: &[i32]) -> Result<Vec<f32>> {
        let inputs = self.matching.features.iter().map(|&at| compand(features[at]) as f32);
        self.run(inputs.collect())
    }

    pub fn score(&mut self, features: &[i32]) -> Result<f32> {
        self.scores(features).map(|scores| scores[0])
    }

    /// For a policy whose actions share one output.
    pub fn score_offer(&mut self, action: &str, features: &[i32]) -> Result<f32> {
        let actions = &self.matching.stored.actions;
        let is_known = actions.is_empty() || actions.iter().any(|known| known == action);
        if is_known { self.score(features) } else { Ok(f32::NEG_INFINITY) }
    }

    fn run(&mut self, inputs: Array1<f32>) -> Result<Vec<f32>> {
        let outputs = self.state.run(tvec![Tensor::from(inputs.insert_axis(Axis(0))).into()])?;
        ensure!(outputs.len() == 1, "it has {} outputs, not one row of scores", outputs.len());
        let steps = outputs[0].cast_to::<f32>()?;
        let scores: Vec<f32> =
            steps.to_plain_array_view::<f32>()?.iter().map(|score| score / UNIT).collect();
        let (found, expected) = (scores.len(), self.matching.stored.outputs.len());
        ensure!(found == expected, "it gives {found} scores, not {expected}");
        Ok(picked(&scores, &self.matching.outputs, f32::NEG_INFINITY))
    }
}
