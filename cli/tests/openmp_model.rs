//! Training and evaluating `openmp` on a made-up table of real IR. Needs `cargo build --release`.

use auspex_policy::Policy;
use auspex_policy::fusion::Design;
use auspex_policy::fusion::weights::{CODE, STATE, Weights};
use auspex_policy::machine::Machine;
use auspex_policy::openmp::inputs::DESIGN;
use auspex_policy::openmp::{SCHEMA, Schedule};
use auspex_policy::random::Random;
use auspex_policy::timings::{self, Row};
use serde_json::Value;
use std::path::PathBuf;
use std::process::{Command, Output};

const PROGRAMS: usize = 10;
const DATA: &str = "--table timings.csv --ir ir";

struct Folder(tempfile::TempDir);

fn is_triangular(program: usize) -> bool {
    program % 2 == 1
}

fn source(program: usize) -> String {
    let bound = if is_triangular(program) { "i" } else { "n" };
    format!(
        "void f(int n, double *a) {{\n#pragma omp parallel for\nfor (int i = 0; i < n; i++)\n\
         for (int j = 0; j < {bound}; j++) a[i * n + j] += {program}.5;\n}}\n"
    )
}

/// Two cores, where the second block of a triangle has three quarters of the work.
fn rows(program: usize, region: &str) -> impl Iterator<Item = Row> {
    let row = move |(size, schedule): (i32, Schedule)| {
        let work = 100.0 * 4f64.powi(size);
        let serial_ns = work * 0.075;
        let ns = match schedule {
            Schedule::Serial => serial_ns,
            Schedule::Default if is_triangular(program) => 2000.0 + serial_ns * 0.75,
            Schedule::Default => 2000.0 + serial_ns * 0.5,
            Schedule::Static => 2100.0 + serial_ns * 0.53,
            _ => 9000.0 + serial_ns * 0.6,
        };
        let slice = |slice| if is_triangular(program) { 2 * slice as u16 } else { 31 };
        Row {
            program: format!("p{program}"),
            ir_file: format!("p{program}.bc"),
            region: region.into(),
            machine: "machine.json".into(),
            work,
            trips: work.sqrt().round(),
            threads: if schedule == Schedule::Serial { 1 } else { 2 },
            schedule,
            ns: Some(ns),
            noise: 0.0,
            samples: 7,
            shape: (schedule == Schedule::Default).then(|| std::array::from_fn(slice)),
            longest_ns: None,
            code: String::new(),
        }
    };
    (0..10).flat_map(|size| Schedule::ALL.map(|schedule| (size, schedule))).map(row)
}

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        std::fs::create_dir(folder.path("ir")).unwrap();
        let mut table = Vec::new();
        for program in 0..PROGRAMS {
            let file = format!("p{program}.c");
            std::fs::write(folder.path(&file), source(program)).unwrap();
            let mut clang = Command::new(auspex_corpus::llvm_tool("clang").unwrap());
            clang.args("-O2 -fopenmp -Xclang -disable-llvm-passes -emit-llvm -c".split(' '));
            clang.current_dir(&folder.0).args([&file, "-o", &format!("ir/p{program}.bc")]);
            assert!(clang.status().unwrap().success());
            table.extend(rows(program, &format!("{file}:f#0")));
        }
        timings::write(&folder.path("timings.csv"), &table).unwrap();
        let mut machine = Machine::generic();
        machine.cores = 2;
        std::fs::write(folder.path("machine.json"), machine.to_json()).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn run(&self, arguments: &str, threads: &str) -> Output {
        let mut auspex = Command::new(env!("CARGO_BIN_EXE_auspex"));
        auspex.current_dir(&self.0).env("RAYON_NUM_THREADS", threads);
        auspex.args(arguments.split(' ')).output().unwrap()
    }

    fn succeed(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.run(arguments, "2");
        assert!(status.success(), "auspex {arguments}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    fn evaluate(&self, models: &str) -> Value {
        let json = self.succeed(&format!("evaluate openmp {DATA} --json --models {models}"));
        serde_json::from_str(&json).unwrap()
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn training_beats_both_plain_rules_and_says_what_is_simulated() {
    let folder = Folder::new();
    folder.succeed(&format!("train openmp {DATA} -o models --from-stock --budget 500"));
    let report = folder.evaluate("models");
    assert!(
        number(&report["oracle_share"]) > 0.97 && number(&report["accuracy"]) > 0.85,
        "{report}"
    );
    for rule in ["best_fixed", "work_threshold"] {
        assert!(number(&report["speedup"]) > 1.03 * number(&report[rule]["speedup"]), "{rule}");
    }
    let card = String::from_utf8(folder.read("models/openmp.card.md")).unwrap();
    for fact in ["--budget 500", "Measured: 600 times of 10 regions", "Simulated: ", "2 programs"] {
        assert!(card.contains(fact), "{card}");
    }

    // Unable to tell a triangle from a rectangle, this one is no better.
    folder
        .succeed(&format!("train openmp {DATA} -o blind --from models --views vector --budget 1"));
    assert_eq!(folder.read("blind/openmp.onnx"), folder.read("models/openmp.onnx"));
}

#[test]
fn a_seed_gives_the_same_bytes_on_any_number_of_threads() {
    let folder = Folder::new();
    let train = |seed: u32, threads: &str| {
        let output = format!("models-{seed}-{threads}");
        let command =
            format!("train openmp {DATA} -o {output} --from-stock --budget 80 --seed {seed}");
        assert!(folder.run(&command, threads).status.success());
        folder.read(&format!("{output}/openmp.onnx"))
    };
    let first = train(1, "1");
    assert!(first == train(1, "3") && first != train(2, "3"));
}

#[test]
fn training_continues_from_a_model_that_lacks_a_fact() {
    let folder = Folder::new();
    let fact_names = || (DESIGN.fact_names)()[1..].to_vec();
    let older = Design { facts: DESIGN.facts - 1, fact_names, ..DESIGN };
    let mut start = Weights::random(&older, &mut Random::new(1));
    start.scores.fill(0.0);
    std::fs::write(folder.path("openmp.onnx"), start.to_onnx(&older)).unwrap();

    folder.succeed(&format!("train openmp {DATA} -o models --from . --budget 600"));
    let trained = Weights::from_onnx(&folder.read("models/openmp.onnx"), &DESIGN).unwrap();
    assert!(trained.seeds == start.exact().seeds, "the vector view is the older model's");
    let new_fact = trained.summary.row(2 * STATE + CODE);
    assert!(new_fact.iter().any(|&weight| weight != 0.0), "the new fact is read");
}

#[test]
fn no_budget_gives_the_embedded_model() {
    let folder = Folder::new();
    folder.succeed(&format!("train openmp {DATA} -o models --budget 0"));
    assert!(folder.read("models/openmp.onnx") == Policy::of(&SCHEMA).embedded_model.unwrap());
}

#[test]
fn rows_without_a_region_are_named_and_still_count() {
    let folder = Folder::new();
    folder.succeed("make-model never -o never");
    let whole = folder.evaluate("never");
    assert_eq!(whole["speedup"], 1.0);
    std::fs::write(folder.path("ir/p1.bc"), "no IR").unwrap();
    std::fs::remove_file(folder.path("ir/p2.bc")).unwrap();
    std::fs::copy(folder.path("ir/p0.bc"), folder.path("ir/p3.bc")).unwrap();
    let report = folder.evaluate("never");
    for (index, name) in ["p1.bc", "p2.bc", "p3.c:f#0"].into_iter().enumerate() {
        assert!(report["skipped"][index].as_str().unwrap().contains(name), "{}", report["skipped"]);
    }
    assert_eq!(report["oracle_speedup"], whole["oracle_speedup"]);
}

#[test]
fn a_mistake_is_named() {
    let folder = Folder::new();
    let table = String::from_utf8(folder.read("timings.csv")).unwrap();
    std::fs::write(folder.path("empty.csv"), table.lines().next().unwrap()).unwrap();
    std::fs::write(folder.path("lost.csv"), table.replace("machine.json", "lost.json")).unwrap();
    std::fs::write(folder.path("openmp.onnx"), "weights").unwrap();
    std::fs::create_dir(folder.path("bare")).unwrap();
    for (arguments, named) in [
        ("evaluate openmp --table empty.csv --ir ir", "empty.csv"),
        ("evaluate openmp --table lost.csv --ir ir", "lost.json"),
        ("evaluate openmp --table timings.csv --ir nowhere", "'nowhere' is not a folder"),
        ("evaluate openmp DATA --models .", "openmp.onnx': it is not an ONNX file"),
        ("train openmp DATA -o out --from bare", "bare/openmp.onnx"),
        ("train openmp DATA -o out --from-stock --unlabelled bare", "no .ll or .bc file in 'bare'"),
        ("train openmp --table timings.csv --ir bare -o out", "none of the table's regions"),
        ("ablate openmp DATA --folds 11", "fewer programs than the 11 folds"),
        ("simulate DATA --wide timings.csv", "no column"),
        ("graph ir/p0.bc --name g", "no graph is named \"g\""),
        ("graph none.ll", "none.ll"),
    ] {
        let output = folder.run(&arguments.replace("DATA", DATA), "2");
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && message.contains(named),
            "{arguments}: {message}"
        );
    }
}

/// The cells of the first row of a printed table that starts with `name`.
fn cells<'a>(table: &'a str, name: &str) -> Vec<&'a str> {
    let row = table.lines().find(|line| line.starts_with(&format!("| {name}"))).unwrap();
    row.split('|').map(str::trim).skip(1).collect()
}

#[test]
fn the_ablation_scores_programs_that_it_left_out() {
    let only = "--only trees-on-counts-and-facts,graph --folds 2 --budget 200";
    let table = Folder::new().succeed(&format!("ablate openmp {DATA} {only}"));
    for name in ["trees-on-counts-and-facts", "graph"] {
        assert!(cells(&table, name)[1].parse::<f64>().unwrap() > 3.0, "{table}");
    }
}

#[test]
fn calibration_brings_the_simulator_closer_to_the_table() {
    // Calibration corrects a loop's own time, so the machine has the overheads of `rows`.
    let (folder, mut machine) = (Folder::new(), Machine::generic());
    (machine.cores, machine.dispatch_start_ns, machine.dispatch_ns) = (2, 7000.0, 0.0);
    std::fs::write(folder.path("machine.json"), machine.to_json()).unwrap();
    let table = folder.succeed(&format!("simulate {DATA}"));
    let error = |name| cells(&table, name)[2].trim_end_matches('%').parse::<f64>().unwrap();
    assert!(error("The table, calibrated") < error("The table, from serial times"), "{table}");
}

#[test]
fn a_region_is_exported_as_json_and_as_dot() {
    let folder = Folder::new();
    let json: Value =
        serde_json::from_str(&folder.succeed("graph ir/p0.bc --name p0.c:f#0 --format json"))
            .unwrap();
    let count = |part: &str| json[0]["graph"][part].as_array().unwrap().len();
    let dot = folder.succeed("graph p0.c --name p0.c:f#0");
    assert!(dot.starts_with("digraph \"p0.c:f#0\" {") && dot.contains("\"store void\""), "{dot}");
    assert_eq!(dot.matches("shape=").count(), count("nodes"));
    assert_eq!(dot.matches(" -> ").count(), count("edges"));
}
