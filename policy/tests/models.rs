use auspex_policy::Policy;
use auspex_policy::inline::SCHEMA;
use auspex_policy::model::Model;
use auspex_policy::network::{Layer, Network, UNIT};
use auspex_policy::random::Random;
use auspex_policy::schema::compand;
use ndarray::{Array1, Array2};
use sha2::{Digest, Sha256};

fn embedded() -> Vec<u8> {
    Policy::of(&SCHEMA).model_bytes(None).unwrap()
}

fn load(onnx: &[u8]) -> anyhow::Result<Model> {
    Policy::of(&SCHEMA).load_bytes(onnx)
}

fn random_network(scale: f32, random: &mut Random) -> Network {
    let layer = |pair: &[usize]| Layer {
        weights: Array2::from_shape_fn((pair[0], pair[1]), |_| scale * random.normal()),
        biases: Array1::from_shape_fn(pair[1], |_| 50.0 * random.normal()),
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
        for ((input, output), &weight) in layer.weights.indexed_iter() {
            sums[output] += steps(weight) * values[input];
        }
        let round_half_to_even = |sum: i64| (sum + 127 + ((sum >> 8) & 1)) >> 8;
        values = sums.iter().map(|&sum| round_half_to_even(sum.clamp(0, 511 * 256))).collect();
    }
    sums[0]
}

#[test]
fn tract_agrees_with_integer_arithmetic_to_the_last_bit() {
    let mut random = Random::new(7);
    let mut models = vec![embedded()];
    models.extend(
        [0.02, 0.3, 1000.0].map(|scale| random_network(scale, &mut random).to_onnx(&SCHEMA)),
    );
    for onnx in models {
        let network = Network::from_onnx(&onnx, &SCHEMA).unwrap();
        let mut scorer = load(&onnx).unwrap().scorer().unwrap();
        for shift in (0..31).cycle().take(300) {
            let features: Vec<i32> =
                SCHEMA.names.iter().map(|_| random.next_u64() as i32 >> shift).collect();
            let score = f64::from(scorer.score(&features).unwrap() * UNIT) * 256.0;
            assert_eq!(score, integer_score(&network, &features) as f64);
        }
    }
}

fn refusal(onnx: &[u8]) -> String {
    format!("{:#}", load(onnx).err().expect("the model is refused"))
}

#[test]
fn a_model_of_another_policy_is_refused() {
    let other = Policy::named("merge").unwrap();
    let message = refusal(&other.model_bytes(None).unwrap());
    let expected = format!("not {}: train it again", SCHEMA.hash());
    assert!(message.ends_with(&expected), "{message}");
}

#[test]
fn a_model_of_the_wrong_shape_is_refused() {
    let mut network = random_network(0.1, &mut Random::new(1));
    network.layers.pop();
    assert!(load(&network.to_onnx(&SCHEMA)).is_err());
}

#[test]
fn a_changed_weight_is_noticed() {
    let mut onnx = embedded();
    onnx[20_000] ^= 1;
    assert!(refusal(&onnx).contains("checksum"));
}

#[test]
fn a_truncated_model_is_refused() {
    let whole = embedded();
    for length in (0..200).chain(whole.len() - 200..whole.len()).chain([whole.len() / 2]) {
        assert!(load(&whole[..length]).is_err(), "{length} bytes loaded");
    }
}

#[test]
fn every_embedded_model_comes_from_no_weights_and_beats_its_rule_under_three_seeds() {
    for policy in auspex_policy::POLICIES {
        let file = format!("{}/models/{}.card.md", env!("CARGO_MANIFEST_DIR"), policy.name);
        let card = std::fs::read_to_string(file).unwrap();
        let fact = |name: &str| {
            let found = card.lines().find_map(|line| line.strip_prefix(&format!("- {name}: ")));
            found.unwrap_or_else(|| panic!("{} has no {name}", policy.name)).to_owned()
        };
        assert!(fact("Command").contains("--from-stock") && fact("Cost").ends_with("core hours"));
        assert_eq!(fact("Seeds").matches(", ").count(), 2);
        assert_eq!(
            fact("Beats the rule") == "yes",
            policy.embedded_model.is_some(),
            "{}",
            policy.name
        );
        if let Some(model) = policy.embedded_model {
            assert_eq!(fact("SHA-256"), format!("{:x}", Sha256::digest(model)), "{}", policy.name);
        }
    }
}
