//! `auspex llm` against a mock server. `make llm-test` uses a real one.

mod certificates;
mod faults;
mod server;
mod services;
#[allow(dead_code)]
#[path = "../support/mod.rs"]
mod support;
mod tasks;

use serde_json::{Value, json};
use server::Server;
use support::Workspace;

const ONE_REQUEST: &str = "tune --limit 1 --lists 1";
const SOURCE: &str = "extern int sink(int);
int total(int *values, int count) {
    int sum = 0;
    for (int index = 0; index < count; index++) sum += sink(values[index]) * values[index + 1];
    return sum;
}
int pick(int key) {
    switch (key) {
    case 0: return sink(1) + 3;
    case 1: return sink(7) * 5;
    case 2: sink(2);
    case 3: return sink(9) ^ 2;
    case 4: return sink(sink(4));
    }
    return 0;
}
int twice(int value) { return sink(value) * 2; }
";

/// The corpus `small`, of the project `code`.
fn workspace_of(flags: &str, sources: &[&str]) -> Workspace {
    let workspace = Workspace::new("-O0");
    let code = workspace.path("code");
    std::fs::create_dir(&code).unwrap();
    let entry = |(index, source)| {
        let file = format!("{index}.c");
        std::fs::write(code.join(&file), source).unwrap();
        json!({"directory": code, "file": file, "command": format!("cc {flags} -c {file}")})
    };
    let commands = Value::from_iter(sources.iter().enumerate().map(entry));
    std::fs::write(code.join("compile_commands.json"), commands.to_string()).unwrap();
    workspace.succeed("corpus code -o small");
    workspace
}

fn workspace() -> Workspace {
    workspace_of("-Oz --target=x86_64-linux-gnu", &[SOURCE])
}

fn command(server: &Server, task: &str) -> String {
    format!("llm {task} --corpus small -o out --model mock --endpoint {}", server.url)
}

fn ask(workspace: &Workspace, server: &Server, task: &str) -> Value {
    serde_json::from_str(&workspace.succeed(&(command(server, task) + " --json")).0).unwrap()
}

fn read(workspace: &Workspace, file: &str) -> String {
    std::fs::read_to_string(workspace.path(file)).unwrap()
}

fn forget_replies(workspace: &Workspace) {
    std::fs::write(workspace.path("out/replies.jsonl"), "").unwrap();
}
