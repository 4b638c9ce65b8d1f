//! Reports from a build folder or a corpus.

use crate::{Workspace, change, having, items, number};
use serde_json::json;

#[test]
fn a_build_folder_gives_evaluates_sizes_and_each_policys_share() {
    let workspace = Workspace::new("-Oz");
    let report = workspace.report("build");
    let (all, inlining) = (workspace.evaluate(""), workspace.evaluate("inline"));
    assert_eq!(report["baseline_bytes"], all["baseline_bytes"]);
    assert_eq!(report["auspex_bytes"], all["auspex_bytes"]);
    assert_eq!(report["policies"], json!(["inline", "merge", "tune", "regalloc"]));
    assert_eq!(report["by_policy"][0], change(&inlining));
    assert!(change(&report) < 0);

    // Each file has its own private function of this name.
    let namesakes = having(&report["symbols"], "name", "often3");
    let files: Vec<_> = namesakes.iter().map(|row| &row["file"]).collect();
    assert_eq!(files, ["part0.c", "part1.c", "part2.c"]);
    assert_eq!(having(&report["symbols"], "name", "b1_3")[0]["file"], "part1.c");

    let calls = having(&report["decisions"], "object", "once0");
    let call = calls.iter().find(|call| call["module"] == "part1.c").unwrap();
    assert!(call["at"]["file"].as_str().unwrap().ends_with("build/part1.c"), "{call}");
    assert_eq!((&call["at"]["line"], &call["at"]["column"]), (&json!(4), &json!(26)));
    assert_eq!(call["code"], "int a1_0(int x) { return once0(x) - 1; }");
    assert_eq!(report["symbols"][number(&call["row"]) as usize]["name"], "a1_0");

    for policy in ["inline", "merge", "tune"] {
        let mut scored = having(&report["decisions"], "policy", policy);
        scored.retain(|decision| !decision["score"].is_null());
        assert!(!scored.is_empty(), "{policy}");
        for decision in scored {
            let parts = &decision["attribution"];
            let effects = items(&parts["drivers"]).into_iter().map(|driver| &driver["effect"]);
            let terms = effects.chain([&parts["typical_score"], &parts["other_effects"]]);
            let sum: f64 = terms.map(|term| term.as_f64().unwrap()).sum();
            assert!((sum - decision["score"].as_f64().unwrap()).abs() < 0.01, "{decision}");
            assert!(decision["at"]["line"].is_u64(), "{decision}");
        }
    }
}

#[test]
fn other_targets_and_lto_agree_with_evaluate() {
    for (flags, options) in [
        ("-Oz --target=thumbv7em-none-eabi", ""),
        ("-Oz --target=wasm32-wasip1", ""),
        ("-Oz", " --lto"),
    ] {
        let workspace = Workspace::new(flags);
        let (report, sizes) =
            (workspace.report(&format!("build{options}")), workspace.evaluate(options.trim()));
        assert_eq!(report["baseline_bytes"], sizes["baseline_bytes"], "{flags}");
        assert_eq!(report["auspex_bytes"], sizes["auspex_bytes"], "{flags}");
        assert_eq!(having(&report["symbols"], "name", "b2_3")[0]["file"], "part2.c", "{flags}");
    }
}

#[test]
fn a_corpus_follows_the_settings_and_says_what_it_lacks() {
    let workspace = Workspace::new("-Oz");
    workspace.add_faulty_clang();
    std::fs::remove_file(workspace.path("build/part2.c")).unwrap();
    let mut command = workspace.command("report build --clang ./faulty-clang");
    let output = command.env("AUSPEX_POLICIES", "tune,inline").output().unwrap();
    let summary = String::from_utf8(output.stdout).unwrap();
    assert!(summary.contains("| tune") && !summary.contains("| merge"), "{summary}");
    assert!(summary.contains("1 file,") && summary.contains("part1.c: "), "{summary}");
    assert!(summary.contains("build/part2.c: "), "{summary}");

    let (first, _) = workspace.succeed("report corpus --cache cache");
    assert!(first.contains("has no source lines"), "{first}");
    assert_eq!(workspace.succeed("report corpus --cache cache").0, first);
}

#[test]
fn exclusions_apply_as_in_the_build_and_an_idle_list_is_named() {
    let workspace = Workspace::new("-Oz");
    let with = |functions: &str, files: &str| {
        let mut command = workspace.command("report build --json");
        command.env("AUSPEX_EXCLUDE", functions).env("AUSPEX_EXCLUDE_FILES", files);
        let output = command.output().unwrap();
        (serde_json::from_slice(&output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    let (report, warnings) = with("once3", "build/");
    assert_eq!((change(&report), &*warnings), (0, ""));
    let (report, warnings) = with("onec3", "biuld/");
    assert!(change(&report) < 0);
    assert!(warnings.contains("no function") && warnings.contains("no file"), "{warnings}");
}

#[test]
fn growth_past_a_limit_has_its_own_exit_status() {
    let workspace = Workspace::new("-Oz");
    workspace.succeed("make-model never -o never");
    workspace.link_both("build/part0.c", "AUSPEX_MODELS=never AUSPEX_POLICIES=inline");
    let report = workspace.report("stock auspex");
    let (growth, size) = (change(&report), number(&report["auspex_bytes"]));
    for (arguments, status) in [
        (format!("stock auspex --max-growth {growth} --max-size {size}"), 0),
        (format!("stock auspex --max-growth {}", growth - 1), 3),
        (format!("stock auspex --max-size {}", size - 1), 3),
        ("stock auspex --max-growth 0.5% --html page.html".into(), 3),
        ("auspex stock --max-growth -0.5%".into(), 0),
        ("auspex stock --max-growth -90%".into(), 3),
        ("stock auspex --max-growth 1q".into(), 2),
    ] {
        let output = workspace.command(&format!("report {arguments}")).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}");
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("--max-"), status != 0);
    }
    assert!(workspace.path("page.html").exists());

    std::os::unix::fs::symlink("/proc/self/fd/1", workspace.path("stdout")).unwrap();
    for page in ["", " --html stdout"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut unread = workspace.command(&format!("report stock auspex --max-growth 0{page}"));
        assert_eq!(unread.stdout(writer).output().unwrap().status.code(), Some(3));
    }
}

#[test]
fn a_profile_of_another_program_is_named() {
    let workspace = Workspace::new("-Oz");
    let database = String::from_utf8(workspace.read("build/compile_commands.json")).unwrap();
    workspace.write(
        "build/compile_commands.json",
        database.replace(
            "cc -Oz",
            "clang --target=x86_64-linux-gnu -Oz -g -fprofile-sample-use=a.prof",
        ),
    );
    for (function, is_named) in [("absent", true), ("b0_0", false)] {
        workspace.write("build/a.prof", format!("{function}:900:9\n 0: 900\n"));
        let (_, warnings) = workspace.succeed("report build");
        assert_eq!(warnings.contains("profile matches no function"), is_named, "{warnings}");
    }
}
