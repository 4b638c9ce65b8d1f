//! A limit is met only by the whole build, measured for its own target.

use crate::Workspace;
use serde_json::{Value, json};

const ROOMY: &str = "--max-size 1000000 --max-growth 1000";

/// `lean/` compiles a small C file for Cortex-M, and runs the `others` too.
fn build_with(others: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::new("-Oz");
    workspace.write("lean/fw.c", "const char table[5000] = {1};\nint f(int x) { return x; }");
    workspace.write("lean/tool.c", "int main(void) { return 0; }");
    workspace.write("lean/broken.c", "#include \"generated.h\"");
    workspace.write("lean/start.s", "nop");
    let first = [("fw.c", "clang --target=thumbv7em-none-eabi -o fw.o")];
    let entry = |(file, compiler): &(&str, &str)| json!({"directory": ".", "file": file, "command": format!("{compiler} -Oz -c {file}")});
    let entries = Value::from_iter(first.iter().chain(others).map(entry));
    workspace.write("lean/compile_commands.json", entries.to_string());
    workspace
}

fn unmet(workspace: &Workspace, arguments: &str) -> String {
    let output = workspace.command(&format!("report {arguments}")).output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(3), "{arguments}: {messages}");
    messages
}

#[test]
fn a_file_that_is_left_out_fails_every_limit_also_in_a_corpus() {
    let workspace =
        build_with(&[("broken.c", "cc"), ("start.s", "cc"), ("tool.c", "/absent/bin/gcc")]);
    workspace.succeed("corpus lean -o extracted");
    for arguments in ["lean --max-size 1000000", "extracted --max-growth 100%"] {
        let messages = unmet(&workspace, arguments);
        for named in ["generated.h", "start.s", "target of '/absent/bin/gcc' is unknown"] {
            assert!(messages.contains(named), "{messages}");
        }
    }
}

#[test]
fn a_crash_of_the_compiler_fails_a_limit() {
    let workspace = Workspace::new("-Oz");
    workspace.add_faulty_clang();
    let description = r#"{"auspex_version": 1, "modules": ["part0.c", "part1.c"]}"#;
    workspace.write("corpus/corpus_description.json", description);
    let messages = unmet(&workspace, &format!("corpus --clang ./faulty-clang {ROOMY}"));
    assert!(messages.contains("part1.c is left out"), "{messages}");
}

#[test]
fn an_entry_that_adds_no_code_fails_no_limit() {
    let again = ("fw.c", "clang --target=thumbv7em-none-eabi -o again.o");
    let workspace = build_with(&[again, ("tool.c", "cc -x c-header")]);
    workspace.succeed(&format!("report lean {ROOMY}"));
}

#[test]
fn each_target_of_a_build_is_linked_and_limited_by_itself() {
    let workspace = build_with(&[("tool.c", "clang --target=x86_64-linux-gnu")]);
    let report = workspace.report("lean");
    assert!(report["files"]["fw.c"].is_object() && report["files"]["tool.c"].is_object());
    let firmware = "lean@thumbv7em-unknown-none-eabi";
    assert!(unmet(&workspace, &format!("lean {ROOMY}")).contains(firmware));
    workspace.succeed(&format!("report lean --project {firmware} {ROOMY}"));
    unmet(&workspace, &format!("lean --project {firmware} --max-size 4000"));
}

#[test]
fn objects_that_cannot_be_linked_together_are_an_error() {
    let workspace = Workspace::new("-Oz --target=riscv32-none-elf -march=rv32imafc -mabi=ilp32f");
    let database = String::from_utf8(workspace.read("build/compile_commands.json")).unwrap();
    workspace.write("build/compile_commands.json", database.replacen("ilp32f", "ilp32", 1));
    let error = workspace.fail("report build");
    assert!(error.contains("different floating-point ABI"), "{error}");
}

#[test]
fn lto_that_drops_one_of_two_programs_fails_a_limit() {
    let workspace = build_with(&[("fw.c", "clang --target=thumbv7em-none-eabi -DOTHER")]);
    assert!(unmet(&workspace, &format!("lean --lto {ROOMY}")).contains("several files define"));
}
