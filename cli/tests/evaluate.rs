mod support;

use support::Workspace;

#[test]
fn worse_decisions_measure_larger_and_are_listed() {
    let workspace = Workspace::new("-Oz");
    workspace.succeed("make-model never -o never");
    let report = workspace.evaluate("inline --models never --thresholds 5,5000");
    let bytes = |key: &str| report[key].as_f64().unwrap();
    assert!(bytes("auspex_bytes") > bytes("baseline_bytes"));
    assert!(
        (bytes("saved_percent") - 100.0 * (1.0 - bytes("auspex_bytes") / bytes("baseline_bytes")))
            .abs()
            < 1e-9
    );
    assert!(report["auspex"]["unwind"].as_u64() > report["baseline"]["unwind"].as_u64());
    assert_eq!(report["worst_regressions"].as_array().unwrap().len(), 3);
    assert_eq!(report["other_saved_percent"][0], 0.0);
    assert!(report["other_saved_percent"][1].as_f64().unwrap() < -10.0);

    let (table, _) = workspace.succeed("evaluate inline --corpus corpus --models never");
    let overall = table.lines().find(|line| line.contains("Overall")).unwrap();
    assert!(overall.contains(&report["auspex_bytes"].to_string()), "{table}");
    assert!(table.contains("Worst regressions") && table.contains("part0.c"), "{table}");
}

#[test]
fn lto_keeps_a_librarys_functions_and_loads_the_plugin() {
    let workspace = Workspace::new("-Oz");
    workspace.succeed("make-model never -o never");
    let (plain, careful) = (
        workspace.evaluate("inline --models never"),
        workspace.evaluate("inline --models never --lto"),
    );
    assert!(
        careful["baseline_bytes"].as_u64().unwrap() > plain["baseline_bytes"].as_u64().unwrap() / 2
    );
    // Stock LTO would inline at the link what the plugin had declined before it.
    assert!(careful["saved_percent"].as_f64().unwrap() < -5.0);
}

#[test]
fn a_wasm_link_keeps_every_function() {
    let workspace = Workspace::new("-Oz --target=wasm32-wasip1");
    workspace.succeed("make-model never -o never");
    let report = workspace.evaluate("--models never");
    assert!(report["auspex_bytes"].as_u64() > report["baseline_bytes"].as_u64());
    // No exported function is called, and each of the 48 has at least ten bytes.
    for report in [report, workspace.evaluate("--lto")] {
        assert!(report["baseline"]["code"].as_u64().unwrap() > 480, "{report}");
    }
}

#[test]
fn a_build_for_speed_is_unchanged() {
    let workspace = Workspace::new("-O2");
    workspace.succeed("make-model never -o never");
    let report = workspace.evaluate("--models never");
    assert_eq!(report["auspex_bytes"], report["baseline_bytes"]);
}

#[test]
fn modules_that_crash_or_hang_are_left_out_and_named() {
    let workspace = Workspace::new("-Oz");
    workspace.add_faulty_clang();
    let report = workspace.evaluate("--clang ./faulty-clang --timeout 3");
    assert!(report["skipped"]["part1.c"].as_str().unwrap().contains("SIGSEGV"), "{report}");
    assert!(report["skipped"]["part2.c"].as_str().unwrap().contains("did not finish"), "{report}");
    assert!(
        report["baseline_bytes"].as_u64().unwrap()
            < workspace.evaluate("")["baseline_bytes"].as_u64().unwrap() / 2
    );
}

#[test]
fn mistakes_are_named() {
    let workspace = Workspace::new("-Oz");
    std::fs::create_dir(workspace.path("broken")).unwrap();
    std::fs::write(workspace.path("broken/inline.onnx"), "not a model").unwrap();
    for (arguments, named) in [
        ("--corpus absent", "absent"),
        ("--corpus corpus --models absent", "absent"),
        ("--corpus corpus --models broken", "broken/inline.onnx"),
        ("--corpus corpus --project absent", "absent"),
        ("--corpus corpus --split validation", "validation"),
        ("--corpus corpus --plugin absent.so", "absent.so"),
    ] {
        let message = workspace.fail(&format!("evaluate {arguments}"));
        assert!(message.contains(named), "{message}");
    }
}
