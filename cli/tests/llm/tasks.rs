//! The scores of right and wrong replies, and what is done with winners.

use crate::server::{Server, say};
use crate::support::Workspace;
use crate::{SOURCE, ask, forget_replies, read, workspace, workspace_of};
use auspex_policy::sizes::Size;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;

fn pairs(workspace: &Workspace, file: &str) -> Vec<Value> {
    read(workspace, file).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A model that has learnt a dataset by heart, and knows no other prompt.
fn oracle(workspace: &Workspace, task: &str, spoil: fn(&str) -> String) -> Server {
    let entry = |pair: &Value| {
        let text = |turn: usize| pair["messages"][turn]["content"].as_str().unwrap().to_owned();
        (text(0), text(1))
    };
    let answers: HashMap<_, _> =
        pairs(workspace, &format!("pairs/{task}.train.jsonl")).iter().map(entry).collect();
    Server::new(move |_, request| say(&spoil(answers.get(request.prompt()).map_or("?", |it| it))))
}

/// Writes the folder `idle`, where the model of `tune` takes no action.
fn add_idle_model(workspace: &Workspace) {
    workspace.succeed("make-model never -o never");
    std::fs::create_dir(workspace.path("idle")).unwrap();
    std::fs::copy(workspace.path("never/tune.onnx"), workspace.path("idle/tune.onnx")).unwrap();
}

fn real_build(workspace: &Workspace, file: &str, replay: &str) -> u64 {
    let plugin = Path::new(env!("CARGO_BIN_EXE_auspex")).with_file_name("libauspex.so");
    let mut clang = std::process::Command::new(auspex_corpus::llvm_tool("clang").unwrap());
    clang.current_dir(workspace.path("code")).arg(format!("-fpass-plugin={}", plugin.display()));
    clang.args(["-Oz", "--target=x86_64-linux-gnu", "-c", file, "-o", "built.o"]);
    clang.env("AUSPEX_MODELS", workspace.path("idle")).env("AUSPEX_REPLAY", replay);
    assert!(clang.status().unwrap().success());
    Size::of(&std::fs::read(workspace.path("code/built.o")).unwrap()).unwrap().total()
}

#[test]
fn winners_are_replayed_in_a_real_build_and_trained_on() {
    let workspace = workspace();
    add_idle_model(&workspace);
    workspace.succeed("llm dataset --corpus small -o pairs --tasks tune --by-function");
    let server = oracle(&workspace, "tune", str::to_owned);
    let report = ask(&workspace, &server, "tune --by-function --lists 1 --models idle");
    assert_eq!((&report["version"], &report["findings"]["refusals"]), (&json!(1), &json!([])));
    let (scores, project) = (&report["findings"]["scores"], &report["findings"]["projects"][0]);
    let bytes = |row: usize| scores[row]["bytes"].as_u64().unwrap();
    assert!(bytes(0) == bytes(1) && bytes(2) < bytes(1) && bytes(2) <= bytes(3), "{scores}");

    let replayed = real_build(&workspace, "0.c", project["replay"].as_str().unwrap());
    assert_eq!(project["objects"]["0.c"], replayed);
    assert!(replayed < real_build(&workspace, "0.c", ""));

    // This budget leaves nothing for a survey, so the logs are all that there is to learn from.
    let train = "train tune --corpus small --from idle --budget 12";
    workspace.succeed(&format!("{train} -o without"));
    workspace.succeed(&format!("{train} -o with --logs out/logs"));
    let linked = |models: &str| {
        let (text, _) =
            workspace.succeed(&format!("evaluate tune --corpus small --json --models {models}"));
        serde_json::from_str::<Value>(&text).unwrap()["auspex_bytes"].as_u64().unwrap()
    };
    assert!(linked("with") < linked("without"));
}

#[test]
fn the_schema_allows_the_legal_actions_and_the_dataset_keeps_to_it() {
    let workspace = workspace();
    workspace.succeed("llm dataset --corpus small -o pairs --tasks tune --by-function");
    workspace.succeed("make-model neutral -o neutral");
    let server = Server::scripted(vec![say(r#"{"steps": []}"#)]);
    let report = ask(&workspace, &server, "tune --by-function --lists 1 --models neutral");
    let (requests, pairs) = (server.requests(), pairs(&workspace, "pairs/tune.train.jsonl"));
    assert_eq!([requests.len(), pairs.len()], [3, 3]);
    for (request, pair) in requests.iter().zip(pairs) {
        let schema = &request.body["response_format"]["json_schema"]["schema"];
        let allowed = schema["properties"]["steps"]["items"]["enum"].as_array().unwrap();
        let offered = request.prompt().rsplit("\n\n").nth(1).unwrap().lines();
        assert_eq!(*allowed, Vec::from_iter(offered.map(|line| line.split(':').next().unwrap())));
        assert_eq!(allowed.contains(&json!("lower-switch")), pair["functions"][0] == "pick");
        let answer = pair["messages"][1]["content"].as_str().unwrap();
        let answer: Value = serde_json::from_str(answer).unwrap();
        assert!(answer["steps"].as_array().unwrap().iter().all(|step| allowed.contains(step)));
    }
    // A neutral model leaves every choice to the plain rule.
    let scores = &report["findings"]["scores"];
    let [none, neutral, replied, constant] = [0, 1, 2, 4].map(|row| &scores[row]["bytes"]);
    assert!(replied == none && constant == neutral && constant != none, "{scores}");
}

#[test]
fn a_winner_that_harms_a_namesake_is_not_replayed() {
    let cases: String = (0..90).map(|key| format!("case {key}: sink({}); ", key * key)).collect();
    let namesake =
        format!("extern int sink(int); void pick(int key) {{ switch (key) {{ {cases} }} }}");
    let workspace = workspace_of("-Oz --target=x86_64-linux-gnu", &[SOURCE, &namesake]);
    add_idle_model(&workspace);
    let server = Server::scripted(vec![say("no-jump-tables")]);
    let findings = &ask(&workspace, &server, "tune --lists 1 --models idle")["findings"];
    assert_eq!(findings["scores"][2]["wins"], 1);
    assert_eq!(findings["projects"][0]["winners"], 0);
    assert_eq!(read(&workspace, "out/code.replay.jsonl"), "");
}

#[test]
fn emulation_is_scored_against_the_compiler() {
    let workspace = workspace();
    workspace.succeed("llm dataset --corpus small -o pairs --tasks emulate --by-function --seed 1");
    assert!(read(&workspace, "pairs/emulate.train.jsonl").contains("%.0"));
    let renaming = oracle(&workspace, "emulate", |answer| answer.replace("%.0", "%renamed.0"));
    let findings = &ask(&workspace, &renaming, "emulate --by-function --seed 1")["findings"];
    assert_eq!(findings["scores"][0]["size_error_percent"], 0.0);
    assert_ne!(findings["changed"], 0);
    let right = json!({"valid": 2, "exact": 2, "exact_where_changed": findings["changed"]});
    assert_eq!(findings["scores"][0]["ir"], right);

    let copying = Server::new(|_, request| say(request.prompt()));
    let findings =
        &ask(&workspace, &copying, "emulate --by-function --passes lower-switch")["findings"];
    let (model, unchanged) = (&findings["scores"][0], &findings["scores"][1]);
    assert_eq!(findings["questions"][0]["functions"], json!(["pick"]));
    assert_eq!(model["ir"], json!({"valid": 1, "exact": 0, "exact_where_changed": 0}));
    assert_eq!((&model["sizes_given"], &model["size_error_percent"]), (&json!(0), &json!(100.0)));
    assert!(unchanged["size_error_percent"].as_f64().unwrap() > 0.0);
    assert!(findings["questions"][0]["predictor_before"].as_f64().unwrap() > 0.0);
}

#[test]
fn lifted_ir_is_exact_only_if_it_compiles_to_the_same_assembly() {
    for target in ["x86_64", "aarch64"] {
        let workspace = workspace_of(&format!("-Oz -g --target={target}-linux-gnu"), &[SOURCE]);
        workspace.succeed("llm dataset --corpus small -o pairs --tasks lift --by-function");
        let scores = |spoil| {
            let report = ask(&workspace, &oracle(&workspace, "lift", spoil), "lift --by-function");
            forget_replies(&workspace);
            let constant = json!({"round_trips": 3, "exact_matches": 0});
            assert_eq!(report["findings"]["constant"], constant, "{target}");
            ["round_trips", "exact_matches"].map(|key| report["findings"][key].clone())
        };
        assert_eq!(scores(str::to_owned), [3, 3], "{target}");
        assert_eq!(scores(|ir| ir.replace("noundef 7", "noundef 8")), [3, 2], "{target}");
    }
}

#[test]
fn a_dataset_is_repeatable_and_keeps_to_the_splits() {
    let workspace = workspace_of("-Oz", &[SOURCE; 3]);
    let file = "small/corpus_description.json";
    let mut description: Value = serde_json::from_str(&read(&workspace, file)).unwrap();
    let project = |(index, split)| json!({"name": split, "split": split, "group": "C", "modules": [format!("{index}.c")]});
    description["auspex_projects"] =
        ["train", "validation", "test"].into_iter().enumerate().map(project).collect();
    std::fs::write(workspace.path(file), description.to_string()).unwrap();

    workspace.succeed("llm dataset --corpus small -o one --limit 1");
    let mut again = workspace.command("llm dataset --corpus small -o two --limit 1 --split train");
    assert!(again.env("RAYON_NUM_THREADS", "1").output().unwrap().status.success());
    for task in ["tune", "emulate", "lift"] {
        for split in ["train", "validation"] {
            let pairs = pairs(&workspace, &format!("one/{task}.{split}.jsonl"));
            assert_eq!(Vec::from_iter(pairs.iter().map(|pair| &pair["project"])), [split]);
        }
        assert!(!workspace.path(&format!("one/{task}.test.jsonl")).exists());
        let [one, two] =
            ["one", "two"].map(|it| read(&workspace, &format!("{it}/{task}.train.jsonl")));
        assert_eq!(one, two);
    }

    add_idle_model(&workspace);
    let report =
        ask(&workspace, &Server::scripted(vec![say("no-jump-tables")]), "tune --models idle");
    assert_eq!(report["findings"]["projects"][0]["project"], "test");
    assert!(!workspace.path("out/logs").exists());
}
