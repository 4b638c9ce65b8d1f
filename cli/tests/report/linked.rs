//! Reports from two programs that were linked elsewhere.

use crate::{ESCAPES, MARKUP, Workspace, change, having, items, number};
use serde_json::json;

const PARTS: &str = "build/part0.c build/part1.c";

#[test]
fn totals_are_those_of_size_on_every_target() {
    let workspace = Workspace::new("-Oz");
    workspace.write("data.c", "int zeros[99], ones[9] = {1}; const char text[77] = \"a\";");
    for flags in [
        "--target=x86_64-linux-gnu -fPIC -shared",
        "--target=thumbv7em-none-eabi -g",
        "--target=riscv32-none-elf -g",
        "--target=aarch64_be-linux-gnu -static -g",
    ] {
        workspace.link_both(&format!("{flags} {PARTS} data.c"), "");
        let report = workspace.report("stock auspex");
        for (program, key) in [("stock", "baseline_bytes"), ("auspex", "auspex_bytes")] {
            let table = workspace.llvm("llvm-size", program);
            let columns = table.lines().nth(1).unwrap().split_whitespace().take(2);
            assert_eq!(
                report[key],
                columns.map(|it| it.parse::<u64>().unwrap()).sum::<u64>(),
                "{flags}"
            );
        }
        let symbol = |name| having(&report["symbols"], "name", name);
        assert_eq!(symbol("text")[0]["baseline_bytes"], 77, "{flags}");
        assert!(symbol("zeros").is_empty(), "{flags}");
        let file = if flags.ends_with("-g") { "build/part1.c" } else { "(unknown file)" };
        assert_eq!(symbol("b1_3")[0]["file"], file, "{flags}");
        assert_eq!(symbol("often3").len(), 2, "{flags}");
    }
}

#[test]
fn heat_stands_beside_bytes() {
    let workspace = Workspace::new("-Oz");
    let source = "int use(int);\n__attribute__((hot)) int often(int x) { return use(x) + 1; }\n\
        __attribute__((cold)) int seldom(int x) { return use(x) * 3; }";
    workspace.write("heat.c", source);
    workspace.link_both("heat.c", "");
    let report = workspace.report("stock auspex --logs logs");
    let heat = |name| having(&report["symbols"], "name", name)[0]["heat"].as_f64().unwrap();
    assert_eq!([heat("often"), heat("seldom")], [32.0, 0.0]);
    let (summary, _) = workspace.succeed("report stock auspex --logs logs");
    let hottest = summary.split("| Hottest").nth(1).unwrap().split("\n\n").next().unwrap();
    assert!(hottest.contains("32.0 | attribute") && !hottest.contains("seldom"), "{summary}");
}

#[test]
fn a_function_counts_with_its_unwind_entry_and_an_alias_does_not_count() {
    let workspace = Workspace::new("-Oz");
    workspace.write("a.c", "void f(void) {} void e(void) __attribute__((alias(\"f\")));");
    workspace.link_both("--target=x86_64-linux-gnu a.c", "AUSPEX_POLICIES=none");
    let report = workspace.report("stock auspex");
    let functions = having(&report["symbols"], "kind", "function");
    let unclaimed = |name| number(&having(&report["symbols"], "name", name)[0]["baseline_bytes"]);
    let frame =
        number(&report["sections"][".eh_frame"]["baseline_bytes"]) - unclaimed("rest of .eh_frame");
    assert!(frame >= 20);
    // A `ret`, the frame's record, and its entry in the index.
    assert_eq!((functions.len(), &functions[0]["baseline_bytes"]), (1, &json!(1 + frame + 8)));
}

#[test]
fn namesakes_stay_apart_when_the_builds_spell_paths_differently() {
    let workspace = Workspace::new("-Oz");
    for (folder, part) in [("a", 0), ("b", 1)] {
        workspace
            .write(&format!("{folder}/util.c"), workspace.read(&format!("build/part{part}.c")));
    }
    workspace.link_both("-g a/../a/util.c b/../b/util.c", "AUSPEX_POLICIES=none");
    std::fs::rename(workspace.path("stock"), workspace.path("elsewhere")).unwrap();
    workspace.link_both("a/util.c b/util.c", "AUSPEX_POLICIES=tune");
    let report = workspace.report("elsewhere auspex --logs logs");
    let files: Vec<_> = report["files"].as_object().unwrap().keys().collect();
    assert_eq!(files, ["(no symbol)", "a/util.c", "b/util.c"]);
    let namesakes = having(&report["symbols"], "name", "often3");
    assert!(namesakes.len() == 2 && namesakes.iter().all(|row| row["auspex_bytes"] != 0));
}

#[test]
fn callees_that_are_gone_are_set_against_a_regression() {
    let workspace = Workspace::new("-Oz");
    workspace.succeed("make-model always -o always");
    workspace.link_both("build/part0.c", "AUSPEX_MODELS=always AUSPEX_POLICIES=inline");
    let report = workspace.report("stock auspex --logs logs --models always");
    let symbol = |name| having(&report["symbols"], "name", name)[0];
    let regression = having(&report["regressions"], "name", "b0_3")[0];
    assert_eq!(symbol("often3")["auspex_bytes"], 0);
    assert_eq!(regression["absorbed_bytes"], symbol("often3")["baseline_bytes"]);
    assert_eq!(regression["net_bytes"], change(symbol("b0_3")) + change(symbol("often3")));
    assert!(having(&report["regressions"], "name", "a0_3").is_empty());
    assert!(report["decisions"][0]["attribution"].is_object());

    let mistaken = workspace.report("stock auspex --logs logs");
    assert!(items(&mistaken["decisions"]).iter().all(|it| it["attribution"].is_null()));
    assert!(mistaken["notes"].to_string().contains("another model"));
}

#[test]
fn builds_in_between_give_bytes_by_policy() {
    let workspace = Workspace::new("-Oz");
    workspace.link_both(PARTS, "AUSPEX_POLICIES=merge");
    let merged = change(&workspace.report("stock auspex"));
    std::fs::rename(workspace.path("auspex"), workspace.path("merged")).unwrap();
    workspace.link_both(PARTS, "");
    let report = workspace.report("stock auspex --step merge=merged");
    assert_eq!(report["policies"], json!(["merge", "the others"]));
    assert_eq!(report["by_policy"][0], merged);
}

#[test]
fn names_stay_text() {
    let workspace = Workspace::new("-Oz");
    workspace.link_hostile_names();
    let report = workspace.report("stock auspex --logs logs --models never");
    for name in [MARKUP, ESCAPES, "broken_\u{fffd}\u{fffd}"] {
        assert_eq!(having(&report["symbols"], "name", name).len(), 1, "{name:?}");
    }
    let (summary, _) = workspace.succeed("report stock auspex --logs logs --top 999");
    assert!(summary.contains(r"| `\u{1b}[2Jred\u{202e}\|` in `<i>.c` "), "{summary}");
    assert!(!summary.contains(['\x1b', '\u{202e}']));
}

#[test]
fn damaged_files_and_mistakes_are_named() {
    let workspace = Workspace::new("-Oz");
    workspace.link_both(&format!("--target=thumbv7em-none-eabi {PARTS}"), "");
    std::fs::rename(workspace.path("stock"), workspace.path("firmware")).unwrap();
    workspace.link_both(&format!("--target=x86_64-linux-gnu {PARTS}"), "");
    let logs = ["inline", "merge", "tune"].map(|it| workspace.find("logs", &format!("{it}.jsonl")));
    for file in logs.iter().map(String::as_str).chain(["stock", "auspex"]) {
        let whole = workspace.read(file);
        for length in [0, 9, whole.len() / 2, whole.len() - 2] {
            workspace.write(file, &whole[..length]);
            let message = workspace.fail("report stock auspex --logs logs");
            assert!(message.contains(&format!("'{file}'")), "{message}");
        }
        workspace.write(file, whole);
    }
    for (arguments, named) in [
        ("build/part0.c", "no build folder, corpus or program"),
        ("absent", "absent/compile_commands.json"),
        ("stock absent", "'absent'"),
        ("firmware auspex", "'firmware' is for Arm"),
        ("stock auspex --logs build", "'build' holds no logs"),
        ("stock auspex --advice build", "'build' holds no"),
        ("stock auspex --remarks build", "'build' holds no"),
        ("stock auspex --models absent", "'absent'"),
        ("stock auspex --html absent/page.html", "'absent/page.html'"),
    ] {
        let message = workspace.fail(&format!("report {arguments}"));
        assert!(message.contains(named), "{message}");
    }

    workspace.llvm("llvm-strip", "auspex");
    assert!(
        workspace.report("stock auspex")["notes"].to_string().contains("'auspex': it is stripped")
    );
}
