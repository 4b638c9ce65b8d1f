//! The ONNX form of a [`Network`].

use super::{Layer, MAX_ACTIVATION, Network};
use crate::onnx::{self, Builder, FOREIGN, File, Size, floats, stored_floats};
use crate::schema::Schema;
use crate::signature::{picked, picked_along, places};
use anyhow::{Context, Result, ensure};
use ndarray::{Array2, Axis, aview0};
use tract_onnx::pb::GraphProto;
use tract_onnx::pb::tensor_proto::DataType;

impl Network {
    /// The bytes of `POLICY.onnx`. They depend on the weights and the schema alone.
    pub fn to_onnx(&self, schema: &Schema) -> Vec<u8> {
        onnx::encode(graph(&self.exact(), schema), &schema.signature(), &[])
    }

    /// Reads back what [`Network::to_onnx`] wrote, for further training. Features and actions that
    /// are newer than the file get weights of zero.
    pub fn from_onnx(bytes: &[u8], schema: &Schema) -> Result<Network> {
        let file = File::decode(bytes, &schema.signature())?;
        let (stored, outputs) = (&file.matching.stored, &file.matching.outputs);
        let mut layers = layers(file.graph(), stored.features.len()).context(FOREIGN)?;
        ensure!(layers.last().map(Layer::outputs) == Some(stored.outputs.len()), FOREIGN);

        let (first, features) = (&mut layers[0], places(schema.names, &stored.features));
        first.weights = picked_along(Axis(0), first.weights.view(), &features, 0.0);
        let last = layers.last_mut().expect("there is a first");
        last.weights = picked_along(Axis(1), last.weights.view(), outputs, 0.0);
        last.biases = picked(&last.biases.to_vec(), outputs, 0.0).into();
        Ok(Network { layers })
    }
}

/// `None` unless each layer reads what the one before gives.
fn layers(graph: &GraphProto, mut inputs: usize) -> Option<Vec<Layer>> {
    let values = |name: String| -> Option<Vec<f32>> {
        Some(stored_floats(graph.initializer.iter().find(|tensor| tensor.name == name)?).collect())
    };
    let stored = |index| values(format!("weights{index}")).zip(values(format!("biases{index}")));
    let layer = |(weights, biases): (Vec<f32>, Vec<f32>)| {
        let weights = Array2::from_shape_vec((inputs, biases.len()), weights).ok()?;
        inputs = biases.len();
        (inputs > 0).then(|| Layer { weights, biases: biases.into() })
    };
    (0..).map_while(stored).map(layer).collect()
}

fn graph(network: &Network, schema: &Schema) -> GraphProto {
    let mut onnx = Builder::default();
    let low = onnx.constant("low", floats(aview0(&0.0)));
    let high = onnx.constant("high", floats(aview0(&MAX_ACTIVATION)));
    let mut values = "features".to_owned();
    for (index, layer) in network.layers.iter().enumerate() {
        let name = |stem: &str| format!("{stem}{index}");
        let weights = onnx.constant(name("weights"), floats(layer.weights.view()));
        let biases =
            onnx.constant(name("biases"), floats(layer.biases.view().insert_axis(Axis(0))));
        let product = onnx.named_node(name("product"), "MatMul", &[&values, &weights]);
        if index + 1 == network.layers.len() {
            onnx.named_node("score".into(), "Add", &[&product, &biases]);
        } else {
            let sum = onnx.named_node(name("sum"), "Add", &[&product, &biases]);
            let clipped = onnx.named_node(name("clipped"), "Clip", &[&sum, &low, &high]);
            values = onnx.named_node(name("activation"), "Round", &[&clipped]);
        }
    }
    let row = |name, width| onnx::value(name, DataType::Float, [1, width].map(Size::Fixed));
    GraphProto {
        name: schema.policy.into(),
        input: vec![row("features", schema.names.len())],
        output: vec![row("score", schema.outputs.len())],
        ..onnx.0
    }
}
