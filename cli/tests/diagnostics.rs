//! `AUSPEX_TRACE` adds lines to standard error, and changes nothing else.

#[allow(dead_code)]
mod support;

use support::Workspace;

const VARIABLE: &str = "AUSPEX_TRACE";

/// Standard output, then standard error.
fn run(workspace: &Workspace, arguments: &str, filter: &str) -> (String, String) {
    let output = workspace.command(arguments).env(VARIABLE, filter).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "auspex {arguments}: {stderr}");
    (stdout, stderr)
}

#[test]
fn a_trace_tells_of_processes_files_and_cache_hits_and_leaves_results_and_keys_alone() {
    let workspace = Workspace::new("-Oz");
    let evaluate = "evaluate inline --corpus corpus --cache cache";
    let (traced, first) = run(&workspace, evaluate, "debug");
    for told in ["runs ", "-fpass-plugin=", "ld.lld", "writes cache/"] {
        assert!(first.contains(told), "no '{told}' in {first}");
    }
    assert!(first.lines().all(|line| line.starts_with('[')), "{first}");
    assert_eq!(workspace.succeed(evaluate), (traced, String::new()));

    let (_, again) = run(&workspace, evaluate, "auspex_training=debug");
    assert_eq!(again.matches("remembers the object of").count(), 6, "{again}");
    assert!(!again.contains("runs "), "{again}");
    assert_eq!(workspace.path("cache").read_dir().unwrap().count(), 6);

    let flags = "flags --store store";
    assert_eq!(run(&workspace, flags, "trace").0, workspace.succeed(flags).0);
}

#[test]
fn a_compiler_whose_messages_are_read_gets_no_filter() {
    let workspace = Workspace::new("-Oz");
    let script = format!("#!/bin/sh\necho \"error: the filter is '${VARIABLE}'\" >&2; exit 1\n");
    workspace.add_program("telling-clang", &script);
    let mut command = workspace.command("features build/part0.c --clang ./telling-clang");
    let messages = command.env(VARIABLE, "info").output().unwrap().stderr;
    let messages = String::from_utf8(messages).unwrap();
    assert!(messages.contains("the filter is ''"), "{messages}");
}

#[test]
fn the_plugin_tells_of_its_passes_and_keeps_its_libraries_quiet() {
    let workspace = Workspace::new("-Oz");
    let plugin = std::path::Path::new(env!("CARGO_BIN_EXE_auspex")).with_file_name("libauspex.so");
    let compile = |filter| {
        let mut clang = std::process::Command::new(auspex_corpus::llvm_tool("clang").unwrap());
        clang.current_dir(workspace.path("build")).args(["-Oz", "-c", "part0.c", "-o", "-"]);
        clang
            .arg(format!("-fpass-plugin={}", plugin.display()))
            .env(VARIABLE, filter)
            .output()
            .unwrap()
    };
    let (silent, traced) = (compile(""), compile("debug"));
    assert!(
        silent.stderr.is_empty() && !silent.stdout.is_empty() && silent.stdout == traced.stdout
    );
    let trace = String::from_utf8(traced.stderr).unwrap();
    assert!(trace.contains("part0.c: auspex-tune ran") && !trace.contains(" tract"), "{trace}");
}

#[test]
fn a_bad_filter_is_an_error_that_names_the_variable() {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_auspex"));
    let output = command.arg("features").env(VARIABLE, "auspex=loud").output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    assert!(output.stderr.starts_with(b"error: AUSPEX_TRACE: "), "{output:?}");
}
