mod support;

use auspex_policy::Policy;
use auspex_policy::inline::SCHEMA;
use auspex_policy::model::Model;
use auspex_policy::network::Network;
use auspex_policy::schema::Schema;
use serde_json::{Value, json};
use std::process::Stdio;
use std::time::Duration;
use support::Workspace;

fn model(workspace: &Workspace, folder: &str) -> Vec<u8> {
    std::fs::read(workspace.path(folder).join("inline.onnx")).unwrap()
}

fn card(workspace: &Workspace, folder: &str) -> String {
    std::fs::read_to_string(workspace.path(folder).join("inline.card.md")).unwrap()
}

fn saved(workspace: &Workspace, folder: &str) -> f64 {
    workspace.evaluate(&format!("--models {folder}"))["saved_percent"].as_f64().unwrap()
}

fn spent(summary: &str) -> usize {
    summary.rsplit("; ").next().unwrap().split(' ').next().unwrap().parse().unwrap()
}

/// Has an untrained model in `poor/` that is far worse than stock.
fn workspace_with_a_poor_model() -> Workspace {
    let workspace = Workspace::new("-Oz");
    let is_poor = |seed: &u64| {
        workspace.succeed(&format!("make-model random --seed {seed} -o poor"));
        saved(&workspace, "poor") < -10.0
    };
    (0..20).find(is_poor).expect("some random model is poor");
    workspace
}

#[test]
fn a_model_that_is_replaced_stays_with_its_card() {
    let workspace = Workspace::new("-Oz");
    workspace.succeed("make-model never -o models");
    workspace.succeed("make-model always -o models");
    let train = "train inline --corpus corpus -o models --budget 0";
    workspace.succeed(train);
    workspace.succeed(train);
    assert!(!workspace.path("models/earlier").exists(), "nothing was lost so far");

    let trained = (model(&workspace, "models"), card(&workspace, "models"));
    assert!(workspace.succeed("make-model always -o models").1.contains("models/earlier/1"));
    assert!(
        (model(&workspace, "models/earlier/1"), card(&workspace, "models/earlier/1")) == trained
    );
    assert!(card(&workspace, "models").contains("Untrained"));
}

#[test]
fn no_budget_gives_the_embedded_model() {
    let workspace = Workspace::new("-Oz");
    workspace.succeed("train inline --corpus corpus -o models --budget 0");
    assert!(model(&workspace, "models") == Policy::of(&SCHEMA).embedded_model.unwrap());
    assert!(card(&workspace, "models").contains("--budget 0"));
}

#[test]
fn every_learner_improves_a_poor_model_within_its_budget() {
    let workspace = workspace_with_a_poor_model();
    let before = saved(&workspace, "poor");
    for (learner, budget) in [
        ("specialist", 60),
        ("search", 150),
        ("imitation", 30),
        ("policy-gradient", 400),
        ("evolution", 400),
    ] {
        let (summary, _) = workspace.succeed(&format!("train inline --corpus corpus -o {learner} --from poor --learner {learner} --budget {budget}"));
        assert!(spent(&summary) <= budget, "{summary}");
        assert!(saved(&workspace, learner) > before + 1.0, "{learner}: {summary}");
    }
}

#[test]
fn own_code_is_learnt_as_well_as_the_embedded_model_knows_it_and_then_training_stops() {
    let workspace = workspace_with_a_poor_model();
    let (summary, _) = workspace.succeed("train inline --corpus corpus -o models --from poor");
    assert!(spent(&summary) < 500, "{summary}");
    let embedded = workspace.evaluate("")["saved_percent"].as_f64().unwrap();
    assert!(saved(&workspace, "models") >= embedded, "{summary}");
}

#[test]
fn a_killed_run_resumes_to_the_model_of_a_whole_run_on_one_thread() {
    let workspace = workspace_with_a_poor_model();
    let train = |folder: &str| {
        format!("train inline --corpus corpus -o {folder} --from poor --budget 100 --seed 5")
    };
    assert!(
        workspace
            .command(&train("whole"))
            .env("RAYON_NUM_THREADS", "1")
            .output()
            .unwrap()
            .status
            .success()
    );

    let mut child = workspace
        .command(&train("killed"))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let remembered = || workspace.path("killed/cache").read_dir().map_or(0, Iterator::count);
    while remembered() < 20 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let (summary, _) = workspace.succeed(&train("killed"));
    let reused: usize =
        summary.rsplit(", ").next().unwrap().split(' ').next().unwrap().parse().unwrap();

    assert!(reused >= 18, "{summary}");
    assert!(model(&workspace, "killed") == model(&workspace, "whole"));
    assert!(model(&workspace, "killed") != model(&workspace, "poor"));
}

#[test]
fn the_result_is_never_worse_than_the_start() {
    let workspace = Workspace::new("-Oz");
    workspace.succeed("train inline --corpus corpus -o models --learner evolution --budget 100");
    assert!(
        saved(&workspace, "models") >= workspace.evaluate("")["saved_percent"].as_f64().unwrap()
    );
}

#[test]
fn modules_that_crash_or_hang_are_skipped_and_reported() {
    let workspace = Workspace::new("-Oz");
    workspace.add_faulty_clang();
    let (_, messages) = workspace.succeed("train inline --corpus corpus -o models --from-stock --budget 40 --clang ./faulty-clang --timeout 3");
    for report in [messages, card(&workspace, "models")] {
        assert!(report.contains("part1.c: ") && report.contains("part2.c: "), "{report}");
    }
}

#[test]
fn a_corpus_that_is_not_optimised_for_size_is_explained() {
    let workspace = Workspace::new("-O2");
    let (_, warning) = workspace.succeed("train inline --corpus corpus -o models --budget 100");
    assert!(warning.contains("-Oz"), "{warning}");
    assert!(model(&workspace, "models") == Policy::of(&SCHEMA).embedded_model.unwrap());
    assert!(workspace.fail("train inline --corpus corpus -o new --from-stock").contains("-Oz"));
}

#[test]
fn tune_learns_to_undo_a_model_that_takes_every_action() {
    let workspace = Workspace::new("-Oz -fno-asynchronous-unwind-tables");
    workspace.succeed("make-model always -o poor");
    workspace.succeed("train tune --corpus corpus -o models --from poor --budget 100");
    // Both are judged with all code cold, so that neither pays tolls.
    std::fs::copy(workspace.path("poor/heat.onnx"), workspace.path("models/heat.onnx")).unwrap();
    let saved = |folder| {
        workspace.evaluate(&format!("tune --models {folder}"))["saved_percent"].as_f64().unwrap()
    };
    assert!(saved("models") > saved("poor") + 1.0);
}

#[test]
fn training_continues_from_a_model_that_lacks_a_feature_and_an_action() {
    let workspace = Workspace::new("-Oz -fno-asynchronous-unwind-tables");
    let today = &auspex_policy::tune::SCHEMA;
    let (feature, action) = (today.names[0], "order-for-latency");
    let [names, outputs, actions] = [today.names, today.outputs, today.actions].map(|all| {
        &*Vec::from_iter(all.iter().copied().filter(|&it| it != feature && it != action)).leak()
    });
    let older = Schema { names, outputs, actions, ..*today };
    let eager = auspex_training::make_model::constant(&older, 3.0);
    std::fs::create_dir(workspace.path("older")).unwrap();
    std::fs::write(workspace.path("older/tune.onnx"), eager.to_onnx(&older)).unwrap();

    workspace.succeed("train tune --corpus corpus -o models --from older --budget 100");
    let model = std::fs::read(workspace.path("models/tune.onnx")).unwrap();
    let [layer] = &Network::from_onnx(&model, today).unwrap().layers[..] else {
        panic!("new weights would have three layers");
    };
    let column = today.outputs.iter().position(|&it| it == action).unwrap();
    let score = |folder| {
        let model: Model = Policy::of(today).load(Some(&workspace.path(folder))).unwrap();
        model.scorer().unwrap().scores(&vec![1; today.names.len()]).unwrap()[column]
    };
    assert!(score("older") == f32::NEG_INFINITY && score("models").is_finite());
    assert!(layer.weights.row(0).iter().any(|&it| it != 0.0), "the new feature is read");
}

#[test]
fn the_logs_of_a_search_are_training_data() {
    let workspace = workspace_with_a_poor_model();
    let plugin = std::path::Path::new(env!("CARGO_BIN_EXE_auspex")).with_file_name("libauspex.so");
    for (effort, folder) in [("predict", "unmeasured"), ("search", "logs")] {
        let mut clang = std::process::Command::new(auspex_corpus::llvm_tool("clang").unwrap());
        clang
            .current_dir(workspace.path(""))
            .args(["-Oz", "-c", "build/part0.c"])
            .arg(format!("-fpass-plugin={}", plugin.display()));
        assert!(
            clang
                .env("AUSPEX_EFFORT", effort)
                .env("AUSPEX_LOG", folder)
                .status()
                .unwrap()
                .success()
        );
    }
    workspace.succeed("make-model always -o eager");
    std::fs::copy(workspace.path("eager/tune.onnx"), workspace.path("poor/tune.onnx")).unwrap();
    // This budget leaves nothing for a survey.
    let train = |more: &str| format!("train tune --corpus corpus --from poor --budget 20 {more}");
    workspace.succeed(&train("-o without"));
    workspace.succeed(&train("-o with --logs logs"));
    let tuned = |folder| {
        workspace.evaluate(&format!("tune --models {folder}"))["saved_percent"].as_f64().unwrap()
    };
    assert!(tuned("with") > tuned("without"));
    assert!(
        workspace
            .fail(&train("-o none --logs unmeasured"))
            .contains("holds no measurements for tune")
    );
    workspace.succeed("train inline --corpus corpus --from poor --budget 20 -o inline --logs logs");
    assert!(saved(&workspace, "inline") > saved(&workspace, "poor") + 1.0);
}

#[test]
fn all_three_models_learn_from_searches_and_give_the_same_bytes_on_one_thread() {
    let workspace = workspace_with_a_poor_model();
    for schema in [&auspex_policy::tune::SCHEMA, &auspex_policy::merge::SCHEMA] {
        std::fs::write(
            workspace.path("poor").join(schema.model_file_name()),
            Policy::of(schema).embedded_model.unwrap(),
        )
        .unwrap();
    }
    let train =
        |folder: &str| format!("train all --corpus corpus -o {folder} --from poor --budget 240");
    let (summary, rounds) = workspace.succeed(&train("models"));
    assert!(spent(&summary) <= 240 && rounds.contains("round 2: "), "{summary}{rounds}");
    assert!(saved(&workspace, "models") > saved(&workspace, "poor") + 1.0, "{summary}");
    assert!(card(&workspace, "models").contains("Started from: "));

    let alone = workspace.command(&train("alone")).env("RAYON_NUM_THREADS", "1").output();
    assert!(alone.unwrap().status.success());
    for file in ["inline.onnx", "tune.onnx", "merge.onnx"] {
        let read = |folder: &str| std::fs::read(workspace.path(folder).join(file)).unwrap();
        assert!(read("models") == read("alone"), "{file}");
    }
}

#[test]
fn all_keeps_the_embedded_models_without_a_budget_and_refuses_the_options_of_one() {
    let workspace = Workspace::new("-Oz");
    workspace.succeed("train all --corpus corpus -o models --budget 0");
    for schema in ["inline", "tune", "merge"].map(|name| Policy::named(name).unwrap().schema) {
        let written = std::fs::read(workspace.path("models").join(schema.model_file_name()));
        assert!(
            written.unwrap() == Policy::of(schema).embedded_model.unwrap(),
            "{}",
            schema.policy
        );
    }
    let error = workspace.fail("train all --corpus corpus -o models --from-stock");
    assert!(error.contains("are for one policy"), "{error}");
}

/// Two projects to learn from, and one to judge.
fn with_splits(workspace: &Workspace) {
    let file = workspace.path("corpus/corpus_description.json");
    let mut description: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    let modules = description["modules"].as_array().unwrap().clone();
    description["auspex_projects"] = json!([
        {"name": "both", "split": "train", "group": "C", "modules": modules[..2]},
        {"name": "one", "split": "train", "group": "C", "modules": [modules[0]]},
        {"name": "judged", "split": "validation", "group": "C", "modules": modules[1..]},
    ]);
    std::fs::write(file, description.to_string()).unwrap();
}

#[test]
fn new_weights_for_all_code_get_a_card_beside_their_rule_and_the_same_bytes_from_a_seed() {
    let workspace = Workspace::new("-Oz");
    with_splits(&workspace);
    for policy in ["inline", "regalloc"] {
        let train = |folder: &str, more: &str| {
            let command = format!(
                "train {policy} --corpus corpus -o {folder} --from-stock --budget 60 --judge 1"
            );
            workspace.succeed(&format!("{command} --cache cache {more}"));
            let read = |suffix| {
                std::fs::read(workspace.path(folder).join(format!("{policy}{suffix}"))).unwrap()
            };
            (read(".onnx"), String::from_utf8(read(".card.md")).unwrap())
        };
        let (model, card) = train("twice", "--seeds 2");
        for fact in [
            "Judged on: 1 modules",
            "Over the rule: ",
            ": a spread of ",
            "Beats the rule: ",
            " core hours",
        ] {
            assert!(card.contains(fact), "{card}");
        }
        assert!(train("once", "--seeds 1").0 == model, "{policy}");
    }
}
