//! Stored models and logs, read after features and actions were added, dropped or reordered.

mod support;

use auspex_policy::fusion::views::Views;
use auspex_policy::fusion::weights::Weights;
use auspex_policy::fusion::{self, Design};
use auspex_policy::load::Trained;
use auspex_policy::log::{Action, Log};
use auspex_policy::model::{Model, Scorer};
use auspex_policy::network::{Layer, Network, UNIT};
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use auspex_policy::signature::{Signature, owned};
use auspex_policy::{LLVM_VERSION, Policy, device, merge, numa, openmp, tune};
use ndarray::{Array2, array};
use prost::Message;
use tract_onnx::pb::{ModelProto, StringStringEntryProto};

const UNKNOWN: f32 = f32::NEG_INFINITY;

type Names = &'static [&'static str];

const fn schema(names: Names, outputs: Names) -> Schema {
    Schema { policy: "tune", names, descriptions: &[], headings: &[], outputs, actions: outputs }
}

static OLD: Schema = schema(&["bytes", "calls"], &["fold", "sink"]);
/// Has gained `loops` and `hoist`, and lost `fold`.
static NEW: Schema = schema(&["calls", "loops", "bytes"], &["hoist", "sink"]);

/// With `bytes` of 1 and `calls` of 3, which it sees as 16 and 32, it scores 3.5 and 6.
fn old_model() -> Vec<u8> {
    let layer = Layer { weights: array![[1.0, 2.0], [3.0, 4.0]], biases: array![0.0, UNIT] };
    Network { layers: vec![layer] }.to_onnx(&OLD)
}

fn scorer(onnx: &[u8], schema: &Schema) -> Scorer {
    Model::parse(onnx, schema).unwrap().scorer().unwrap()
}

fn refusal<T>(outcome: anyhow::Result<T>) -> String {
    format!("{:#}", outcome.err().expect("it is refused"))
}

/// As another tool would write it, with only this metadata beside the version.
fn foreign(onnx: &[u8], metadata: &[(&str, &str)]) -> Vec<u8> {
    let entry = |&(key, value): &(&str, &str)| StringStringEntryProto {
        key: key.into(),
        value: value.into(),
    };
    let metadata_props = [("auspex.version", "1")].iter().chain(metadata).map(entry).collect();
    let model = ModelProto::decode(onnx).unwrap();
    ModelProto { producer_name: "pytorch".into(), metadata_props, ..model }.encode_to_vec()
}

#[test]
fn a_model_runs_without_new_features_and_takes_no_new_action() {
    assert_eq!(scorer(&old_model(), &OLD).scores(&[1, 3]).unwrap(), [3.5, 6.0]);
    assert_eq!(scorer(&old_model(), &NEW).scores(&[3, 99, 1]).unwrap(), [UNKNOWN, 6.0]);
    let reordered = schema(&["calls", "bytes"], &["sink", "fold"]);
    assert_eq!(scorer(&old_model(), &reordered).scores(&[3, 1]).unwrap(), [6.0, 3.5]);
}

#[test]
fn training_continues_from_the_same_scores() {
    let widened = Network::from_onnx(&old_model(), &NEW).unwrap().to_onnx(&NEW);
    assert_eq!(scorer(&widened, &NEW).scores(&[3, 99, 1]).unwrap(), [0.0, 6.0]);
}

#[test]
fn a_model_that_needs_a_dropped_feature_is_refused_with_its_name() {
    let dropped = schema(&["bytes"], OLD.outputs);
    let expected = "it needs the feature 'calls', which no longer exists: \
        train it again with `auspex train tune`, without --from";
    assert_eq!(refusal(Model::parse(&old_model(), &dropped)), expected);
    assert_eq!(refusal(Network::from_onnx(&old_model(), &dropped)), expected);
}

#[test]
fn a_users_graph_is_matched_by_the_names_that_it_gives() {
    let named = |names| foreign(&old_model(), &[("auspex.schema", "0"), ("auspex.names", names)]);
    let onnx = named(r#"{"policy":"tune","features":["loops","calls"],"outputs":["hoist","x"]}"#);
    assert_eq!(scorer(&onnx, &NEW).scores(&[3, 1, 99]).unwrap(), [3.5, UNKNOWN]);
    for (names, cause) in [
        (r#"{"policy":"tune","features":["calls","calls"],"outputs":["sink"]}"#, "'calls' twice"),
        (r#"{"policy":"tune","features":[],"outputs":["snik"]}"#, "no score of tune"),
        (r#"{"policy":"tune","outputs":[]}"#, "'auspex.names': missing field `features`"),
    ] {
        let message = refusal(Model::parse(&named(names), &NEW));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_hash_alone_will_do_if_it_is_todays() {
    let onnx = foreign(&old_model(), &[("auspex.schema", &OLD.hash())]);
    assert_eq!(scorer(&onnx, &OLD).scores(&[1, 3]).unwrap(), [3.5, 6.0]);
    assert!(refusal(Model::parse(&onnx, &NEW)).contains(&OLD.hash()));
}

fn released(policy: &str) -> Vec<u8> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../ctest/released/f73084c/models");
    std::fs::read(format!("{folder}/{policy}.onnx")).unwrap()
}

fn reversed_after<T: Copy>(first: T, rest: &[T]) -> &'static [T] {
    Vec::from_iter([first].into_iter().chain(rest.iter().copied().rev())).leak()
}

#[test]
fn a_released_model_has_only_a_hash_and_still_follows_the_names() {
    let today = &tune::SCHEMA;
    let later = schema(reversed_after("new", today.names), reversed_after("new", today.outputs));
    let features = Vec::from_iter(0..today.names.len() as i32);
    let scores = scorer(&released("tune"), today).scores(&features).unwrap();
    let moved = scorer(&released("tune"), &later).scores(reversed_after(7, &features)).unwrap();
    assert_eq!(moved, reversed_after(UNKNOWN, &scores));
}

#[test]
fn a_new_kind_of_offer_is_not_scored_as_an_old_one() {
    let later = Schema { actions: &["outline", "merge-loops"], ..merge::SCHEMA };
    let (mut scorer, features) = (scorer(&released("merge"), &later), vec![1; later.names.len()]);
    assert!(scorer.score_offer("outline", &features).unwrap().is_finite());
    assert_eq!(scorer.score_offer("merge-loops", &features).unwrap(), UNKNOWN);
}

#[test]
fn a_new_model_records_its_names_and_its_llvm() {
    let metadata = ModelProto::decode(&old_model()[..]).unwrap().metadata_props;
    let value = |key| &metadata.iter().find(|entry| entry.key == key).unwrap().value;
    assert_eq!(value("auspex.llvm"), LLVM_VERSION);
    let names: Signature = serde_json::from_str(value("auspex.names")).unwrap();
    assert_eq!([names.features, names.outputs], [OLD.names, OLD.outputs].map(owned));
}

static OLD_DESIGN: Design = Design {
    schema: &openmp::SCHEMA,
    facts: 2,
    fact_names: || owned(&["loads", "stores"]),
    query: &["work", "cores"],
    outputs: 2,
    output_names: || owned(&["serial", "guided"]),
};

static NEW_DESIGN: Design = Design {
    facts: 3,
    fact_names: || owned(&["stores", "calls", "loads"]),
    query: &["nodes", "cores", "work"],
    output_names: || owned(&["guided", "auto"]),
    ..OLD_DESIGN
};

#[test]
fn a_fusion_model_follows_the_names_too() {
    let random = &mut Random::new(5);
    let onnx = Weights::random(&OLD_DESIGN, random).to_onnx(&OLD_DESIGN);
    let views = Views::of(&support::region(20, random).graph).unwrap();
    let scores = |onnx: &[u8], design, facts: &[f32], queries: Array2<f32>| {
        fusion::Model::parse(onnx, design).unwrap().scores(&views, facts, queries.view()).unwrap()
    };
    let old = scores(&onnx, &OLD_DESIGN, &[90.0, -200.0], array![[30.0, 400.0], [-70.0, 5.0]]);
    let (first, second) = (old[[0, 1]], old[[1, 1]]);
    assert_ne!(first, second);

    let (facts, queries) = ([-200.0, 77.0, 90.0], array![[9.0, 400.0, 30.0], [8.0, 5.0, -70.0]]);
    let new = scores(&onnx, &NEW_DESIGN, &facts, queries.clone());
    assert_eq!(new, array![[first, UNKNOWN], [second, UNKNOWN]]);
    let widened = Weights::from_onnx(&onnx, &NEW_DESIGN).unwrap().to_onnx(&NEW_DESIGN);
    assert_eq!(scores(&widened, &NEW_DESIGN, &facts, queries), array![[first, 0.0], [second, 0.0]]);

    assert!(refusal(fusion::Model::parse(&widened, &OLD_DESIGN)).contains("the feature 'calls'"));
    let fewer_queries = Design { query: &["work"], ..OLD_DESIGN };
    assert!(refusal(fusion::Model::parse(&onnx, &fewer_queries)).contains("the feature 'cores'"));
}

#[test]
fn each_input_and_output_of_a_fusion_model_has_a_name_of_its_own() {
    for design in [&openmp::inputs::DESIGN, &device::inputs::DESIGN, &numa::inputs::DESIGN] {
        let today = design.signature();
        assert_eq!((today.features.len(), today.outputs.len()), (design.facts, design.outputs));
        today.clone().matched_to(&today).unwrap();
    }
}

fn old_log(features: Vec<i32>) -> String {
    let line = |features| Action { features, score: Some(0.1), ..Action::default() };
    let file = tempfile::NamedTempFile::new().unwrap();
    Log::new(&OLD, "a.c", "last", vec![line(Some(features)), line(None)])
        .write(file.path())
        .unwrap();
    std::fs::read_to_string(file.path()).unwrap()
}

#[test]
fn a_log_is_read_by_the_names_in_its_header() {
    let read = |schema| Log::<Action>::parse(&old_log(vec![10, 3]), schema).unwrap();
    let dropped = schema(&["calls"], OLD.outputs);
    for (schema, expected) in [(&OLD, vec![10, 3]), (&NEW, vec![3, 0, 10]), (&dropped, vec![3])] {
        let Log { header, decisions } = read(schema);
        assert_eq!(header.llvm.as_deref(), Some(LLVM_VERSION));
        assert_eq!([&decisions[0].features, &decisions[1].features], [&Some(expected), &None]);
        assert_eq!(decisions[0].score, Some(0.1));
    }
}

#[test]
fn a_line_that_does_not_fit_its_header_is_refused() {
    let message = refusal(Log::<Action>::parse(&old_log(vec![10]), &NEW));
    assert_eq!(message, "line 2: it has 1 features, not 2");
}

#[test]
fn a_log_of_another_policy_is_refused() {
    let merge = Policy::named("merge").unwrap().schema;
    assert!(refusal(Log::<Action>::parse(&old_log(vec![1, 2]), merge)).contains("a log of tune"));
}
