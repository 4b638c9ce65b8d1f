//! Which models are shown to give the same scores on every CPU.

use auspex_policy::device::model::{self, Tree};
use auspex_policy::device::table::Labels;
use auspex_policy::fusion::weights::Weights;
use auspex_policy::load::Trained;
use auspex_policy::model::Model;
use auspex_policy::network::{Layer, Network};
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use auspex_policy::{Policy, device, fusion, inline, numa, openmp};
use ndarray::{Array1, Array2, array};
use prost::Message;
use tract_onnx::pb::{GraphProto, ModelProto};

const DESIGNS: [&fusion::Design; 3] =
    [&openmp::inputs::DESIGN, &device::inputs::DESIGN, &numa::inputs::DESIGN];

fn embedded(schema: &Schema) -> &'static [u8] {
    Policy::of(schema).embedded_model.unwrap()
}

fn size_schemas() -> impl Iterator<Item = &'static Schema> {
    Policy::for_size().map(|policy| policy.schema)
}

/// All fusion models have the same inputs.
fn check_fusion(onnx: &[u8]) -> anyhow::Result<()> {
    openmp::Tuner::check_exact(onnx)
}

fn edited(onnx: &[u8], edit: impl FnOnce(&mut GraphProto)) -> Vec<u8> {
    let mut model = ModelProto::decode(onnx).unwrap();
    edit(model.graph.as_mut().unwrap());
    model.encode_to_vec()
}

/// Sets the first number of the first tensor whose name starts with `prefix`.
fn with_weight(onnx: &[u8], prefix: &str, weight: f32) -> Vec<u8> {
    edited(onnx, |graph| {
        let tensor = graph.initializer.iter_mut().find(|it| it.name.starts_with(prefix)).unwrap();
        tensor.raw_data[..4].copy_from_slice(&weight.to_le_bytes());
    })
}

fn reason(outcome: anyhow::Result<()>) -> String {
    format!("{:#}", outcome.expect_err("the model is not exact"))
}

#[test]
fn the_embedded_models_are_exact() {
    size_schemas().for_each(|schema| Model::check_exact(embedded(schema)).unwrap());
    for design in DESIGNS {
        check_fusion(embedded(design.schema)).unwrap();
    }
}

#[test]
fn whatever_training_writes_is_exact() {
    let random = &mut Random::new(3);
    // Weights that are all large and positive make the largest sums.
    let changes: [fn(f32) -> f32; 3] = [|it| it, |it| 1000.0 * it, |it| 1000.0 * it.abs()];
    for change in changes {
        for schema in size_schemas() {
            let layer = |pair: &[usize]| Layer {
                weights: Array2::from_shape_fn((pair[0], pair[1]), |_| change(random.normal())),
                biases: Array1::from_shape_fn(pair[1], |_| change(50.0 * random.normal())),
            };
            let widths = [schema.names.len(), 96, 32, schema.outputs.len()];
            let network = Network { layers: widths.windows(2).map(layer).collect() };
            Model::check_exact(&network.to_onnx(schema)).unwrap();
        }
        for design in DESIGNS {
            let mut weights = Weights::random(design, random);
            weights.parts_mut().into_iter().for_each(|part| part.mapv_inplace(change));
            let onnx = match design.schema.policy {
                "device" => model::encode(&weights, &[Tree::Leaf(0.3)], 0.4, Labels::Untrained),
                _ => weights.to_onnx(design),
            };
            check_fusion(&onnx).unwrap();
        }
    }
}

#[test]
fn the_limit_is_24_bits() {
    let inputs = inline::SCHEMA.names.len();
    let network =
        Network { layers: vec![Layer { weights: Array2::ones((inputs, 1)), biases: array![0.0] }] };
    let with_first = |weight| with_weight(&network.to_onnx(&inline::SCHEMA), "weights0", weight);
    let most = ((1 << 24) / 255 - (inputs - 1)) as f32;
    Model::check_exact(&with_first(most)).unwrap();
    assert_eq!(
        reason(Model::check_exact(&with_first(most + 1.0))),
        "MatMul 'product0': it may need 25 bits, and F32 has 24"
    );
}

#[test]
fn one_weight_off_the_grid_is_noticed_in_any_policy() {
    for schema in size_schemas() {
        let onnx = with_weight(embedded(schema), "weights0", 0.1);
        assert!(reason(Model::check_exact(&onnx)).starts_with("MatMul 'product0': it may need"));
    }
    for design in DESIGNS {
        for part in ["symbols", "round1", "seeds", "scores"] {
            let onnx = with_weight(embedded(design.schema), part, 0.1);
            assert!(reason(check_fusion(&onnx)).contains("it may need"), "{part}");
        }
    }
}

#[test]
fn exact_weights_do_not_excuse_the_graph() {
    let with_rounding_as = |operator: &str| {
        reason(Model::check_exact(&edited(embedded(&inline::SCHEMA), |graph| {
            let node = graph.node.iter_mut().find(|node| node.op_type == "Round").unwrap();
            node.op_type = operator.into();
        })))
    };
    assert!(with_rounding_as("Identity").starts_with("MatMul 'product1': it may need"));
    assert_eq!(
        with_rounding_as("Tanh"),
        "Tanh 'activation0': this operator is not known to be exact"
    );
}

#[test]
fn a_weight_that_is_no_number_is_noticed() {
    let onnx = with_weight(embedded(&inline::SCHEMA), "weights0", f32::NAN);
    assert_eq!(reason(Model::check_exact(&onnx)), "it has the constant NaN");
}
