use auspex_policy::inline::SCHEMA;
use auspex_policy::model::Model;
use auspex_policy::network::{Layer, Network, UNIT};
use auspex_policy::random::Random;
use auspex_policy::schema::{Schema, compand};

fn random_network(scale: f32, random: &mut Random) -> Network {
    let layer = |pair: &[usize]| Layer {
        weights: (0..pair[0] * pair[1]).map(|_| scale * random.normal()).collect(),
        biases: (0..pair[1]).map(|_| 50.0 * random.normal()).collect(),
    };
    Network { layers: [SCHEMA.names.len(), 48, 16, 1].windows(2).map(layer).collect() }
}

/// The score in 256ths, from integers alone.
fn integer_score(network: &Network, features: &[i32]) -> i64 {
    let steps = |value: f32| (value * 256.0) as i64;
    let mut values: Vec<i64> = features.iter().map(|&value| compand(value).into()).collect();
    let mut sums = Vec::new();
    for layer in &network.layers {
        sums = layer.biases.iter().map(|&bias| steps(bias)).collect();
        for (index, &weight) in layer.weights.iter().enumerate() {
            sums[index % layer.outputs()] += steps(weight) * values[index / layer.outputs()];
        }
        let round_half_to_even = |sum: i64| (sum + 127 + ((sum >> 8) & 1)) >> 8;
        values = sums.iter().map(|&sum| round_half_to_even(sum.clamp(0, 511 * 256))).collect();
    }
    sums[0]
}

#[test]
fn tract_agrees_with_integer_arithmetic_to_the_last_bit() {
    let mut random = Random::new(7);
    let mut models = vec![SCHEMA.embedded_model.to_vec()];
    models.extend(
        [0.02, 0.3, 1000.0].map(|scale| random_network(scale, &mut random).to_onnx(&SCHEMA)),
    );
    for onnx in models {
        let network = Network::from_onnx(&onnx, &SCHEMA).unwrap();
        let mut session = Model::from_bytes(&onnx, &SCHEMA).unwrap().session().unwrap();
        for shift in (0..31).cycle().take(300) {
            let features: Vec<i32> =
                SCHEMA.names.iter().map(|_| random.next_u64() as i32 >> shift).collect();
            let score = f64::from(session.score(&features).unwrap() * UNIT) * 256.0;
            assert_eq!(score, integer_score(&network, &features) as f64);
        }
    }
}

fn refusal(onnx: &[u8]) -> String {
    format!("{:#}", Model::from_bytes(onnx, &SCHEMA).err().expect("the model is refused"))
}

#[test]
fn a_model_for_other_features_is_refused() {
    let other = Schema { revision: SCHEMA.revision + 1, ..SCHEMA };
    let message = refusal(&random_network(0.1, &mut Random::new(1)).to_onnx(&other));
    assert!(message.contains(&other.hash()) && message.contains(&SCHEMA.hash()), "{message}");
}

#[test]
fn a_model_of_the_wrong_shape_is_refused() {
    let mut network = random_network(0.1, &mut Random::new(1));
    network.layers.pop();
    assert!(Model::from_bytes(&network.to_onnx(&SCHEMA), &SCHEMA).is_err());
}

#[test]
fn a_changed_weight_is_noticed() {
    let mut onnx = SCHEMA.embedded_model.to_vec();
    onnx[20_000] ^= 1;
    assert!(refusal(&onnx).contains("checksum"));
}

#[test]
fn a_truncated_model_is_refused() {
    let whole = SCHEMA.embedded_model;
    for length in (0..200).chain(whole.len() - 200..whole.len()).chain([whole.len() / 2]) {
        assert!(Model::from_bytes(&whole[..length], &SCHEMA).is_err(), "{length} bytes loaded");
    }
}
