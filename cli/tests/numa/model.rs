use super::*;
use auspex_policy::Policy;
use serde_json::Value;

const HEADER: &str = "region,32_2_2_compact_0_0_loc,16_1_1_compact_0_5_ori,64_2_2_scatter_1_9_bal,8_1_1_compact_0_0_loc";
const PROGRAMS: usize = 8;

/// Each has a copy on line 3 and a sum of sines on line 7.
fn programs() -> Folder {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("ir")).unwrap();
    for number in 0..PROGRAMS {
        let (more, pragma) = (" + b[i] * 3".repeat(number % 3), "#pragma omp parallel for");
        let source = format!(
            "double sin(double);\nvoid copy(int n, int *a, int *b) {{\n{pragma}\n\
             for (int i = 0; i < n; i++) a[i] = b[i]{more};\n}}\nvoid wave(int n, double *a) {{\n{pragma}\n\
             for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[i] += sin(j * 1.{number});\n}}\n"
        );
        folder.write(&format!("p{number}.c"), source);
        let flags = ["-O2 -Xclang -disable-llvm-passes -g", "-O2 -g", "-O0", "-O2"][number % 4];
        ended(
            &mut folder.clang(&format!("{flags} -S -emit-llvm p{number}.c -o ir/p{number}.ll")),
            0,
        );
    }
    folder
}

/// Against all sense, so that the embedded model cannot know it. The last column always fails.
fn table(programs: std::ops::Range<usize>) -> String {
    let rows = |it| format!("p{it}_copy_3,2e6,4e6,1e6,\np{it}_wave_7,2e6,1e6,4e6,\n");
    format!("{HEADER}\n{}", String::from_iter(programs.map(rows)))
}

fn evaluate(folder: &Folder, options: &str) -> Value {
    let arguments = format!("evaluate numa --ir ir --json {options}");
    serde_json::from_str(&ended(&mut folder.auspex(TINY, &arguments), 0).0).unwrap()
}

fn is_near(value: &Value, expected: f64) -> bool {
    (value.as_f64().unwrap() - expected).abs() < 1e-9
}

#[test]
fn a_model_learns_a_table_and_advises_unseen_programs() {
    let folder = programs();
    folder.write("taught.csv", table(0..6));
    folder.write("unseen.csv", table(6..PROGRAMS));
    let train = "train numa --table taught.csv --ir ir --budget 150 --sequences 2 -o";
    ended(&mut folder.auspex(TINY, &format!("{train} models")), 0);
    let scores = evaluate(&folder, "--table unseen.csv --models models");
    assert!(is_near(&scores["speedup"], 2.0) && is_near(&scores["accuracy"], 1.0), "{scores}");
    for (name, speedup) in
        [("dynamic", 2.0), ("hybrid", 2.0), ("oracle", 2.0), ("best_single", 1.0)]
    {
        assert!(is_near(&scores[name]["speedup"], speedup), "{name}: {scores}");
    }
    assert!(scores["profiled_share"].as_f64().unwrap() <= 0.3);
    assert!(is_near(&evaluate(&folder, "--table unseen.csv")["speedup"], 1.0));
    let card = String::from_utf8(folder.read("models/numa.card.md")).unwrap();
    assert_has(&card, "a table of measurements: 12 rows of 6 programs");

    folder.advise("p7.c", "models");
    let launch = "launch --advice advice --dry-run run";
    let (printed, messages) = ended(&mut folder.auspex(TWO_NODES, launch), 0);
    assert_has(&printed, "16_2_2_scatter_1_9_bal");
    assert_has(&messages, "trained on measurements");
    assert_has(&messages, "4_1_1_compact_0_0_ori");
}

#[test]
fn a_saved_table_on_any_number_of_threads_gives_the_same_model() {
    let folder = programs();
    folder.write("clean.csv", table(0..4));
    let saved = table(0..4).to_uppercase().replace(',', ";").replace('\n', "\r\n;;\r\n");
    folder.write("saved.csv", format!("\u{feff}{saved}"));
    for (name, threads) in [("clean", "1"), ("saved", "3")] {
        let options = "--ir ir --from-stock --budget 40 --sequences 1";
        let train = format!("train numa --table {name}.csv {options} -o {name}");
        let messages = ended(folder.auspex(TINY, &train).env("RAYON_NUM_THREADS", threads), 0).1;
        assert_has(&messages, "kept a model");
    }
    assert!(folder.read("clean/numa.onnx") == folder.read("saved/numa.onnx"));

    ended(&mut folder.auspex(TINY, "train numa --table clean.csv --ir ir --budget 0 -o same"), 0);
    assert!(
        folder.read("same/numa.onnx")
            == Policy::of(&auspex_policy::numa::SCHEMA).embedded_model.unwrap()
    );
}

#[test]
fn unreadable_ir_gets_the_default_and_a_failed_run_the_slowest_time() {
    let folder = programs();
    folder.write("ir/p1.ll", "not IR");
    let header = "region,32_2_2_compact_0_0_loc,16_1_1_compact_0_3_loc,8_1_1_compact_0_0_loc";
    let rows = "p0_copy_3,8,1,\np0_wave_7,8,,16\np1_copy_3,8,1,1\np2_copy_3,,1,1\n";
    folder.write("times.csv", format!("{header}\n{rows}"));
    folder.write("regions.csv", "region,program\np0_copy_3,one\np0_wave_7,two\np1_copy_3,two\n");
    ended(&mut folder.auspex(TINY, "make-model always -o always"), 0);
    let scores = evaluate(&folder, "--table times.csv --models always");
    assert!(is_near(&scores["speedup"], (8.0f64 * 0.5 * 1.0).cbrt()), "{scores}");
    assert!(is_near(&scores["accuracy"], 1.0 / 3.0) && scores["programs"] == 2, "{scores}");
    for named in ["p1.ll", "'p1_copy_3': the IR has no such", "'p2_copy_3': its default run failed"]
    {
        assert_has(&scores["warnings"].to_string(), named);
    }
}

#[test]
fn folds_judge_each_program_by_the_others_alone() {
    let folder = programs();
    // Each program has a best configuration of its own, which only a leak could tell.
    let rows = "p0_copy_3,1000,500,1000,1000\np1_wave_7,1000,1000,500,1000\n";
    folder.write("times.csv", format!("{HEADER}\n{rows}"));
    let scores = evaluate(&folder, "--table times.csv --folds 2 --budget 40 --sequences 0");
    assert!(
        is_near(&scores["speedup"], 1.0) && is_near(&scores["oracle"]["speedup"], 2.0),
        "{scores}"
    );
}
