//! `auspex report`. Needs `cargo build --release` first, and Chromium for the page.

mod advice;
mod figures;
mod limits;
mod linked;
mod page;
mod rebuilt;
#[allow(dead_code)]
#[path = "../support/mod.rs"]
mod support;
mod training;

use serde_json::Value;
use std::process::Command;
use support::Workspace;

/// Names that would act on a terminal or a page that took them for anything but text.
const MARKUP: &str = "</script><img src=x onerror=document.title=1><!--";
const ESCAPES: &str = "\x1b[2Jred\u{202e}|";

impl Workspace {
    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The first in `folder` whose name ends like this.
    fn find(&self, folder: &str, suffix: &str) -> String {
        let names = self.path(folder).read_dir().unwrap().map(|it| it.unwrap().file_name());
        let names = names.map(|name| name.into_string().unwrap());
        format!("{folder}/{}", names.filter(|name| name.ends_with(suffix)).min().unwrap())
    }

    /// Runs one of LLVM's tools. Words like `AUSPEX_LOG=logs` go into its environment.
    fn llvm(&self, tool: &str, arguments: &str) -> String {
        let mut command = Command::new(auspex_corpus::llvm_tool(tool).unwrap());
        let plugin =
            std::path::Path::new(env!("CARGO_BIN_EXE_auspex")).with_file_name("libauspex.so");
        for word in arguments.split_whitespace() {
            match word.split_once('=') {
                Some((name, value)) if name.starts_with("AUSPEX_") => command.env(name, value),
                _ if word == "PLUGIN" => command.arg(format!("-fpass-plugin={}", plugin.display())),
                _ => command.arg(word),
            };
        }
        let output = command.current_dir(self.path("")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Links `stock` and `auspex`, the second with its logs in `logs`.
    fn link_both(&self, flags: &str, settings: &str) {
        let common =
            format!("-Oz -w -nostdlib -fuse-ld=lld -Wl,--unresolved-symbols=ignore-all {flags}");
        self.llvm("clang", &format!("{common} -o stock"));
        self.llvm("clang", &format!("{common} -o auspex PLUGIN AUSPEX_LOG=logs {settings}"));
    }

    /// Links programs whose names are hostile. One is not even UTF-8.
    fn link_hostile_names(&self) {
        let source = format!(
            "int sink(int);\nint markup(int) __asm__(\"{MARKUP}\"), escapes(int) __asm__(\"{ESCAPES}\");\n\
             int escapes(int x) {{ return x + 1; }}\n\
             int markup(int x) {{ return sink(escapes(x)); }} // <b>{MARKUP}\n\
             int broken_XX(int x) {{ return sink(x) * 3; }}\n"
        );
        self.write("<i>.c", source);
        self.succeed("make-model never -o never");
        self.link_both("-g <i>.c build/part0.c build/part1.c build/part2.c", "AUSPEX_MODELS=never");
        for program in ["stock", "auspex"] {
            let mut bytes = self.read(program);
            while let Some(at) = bytes.windows(9).position(|it| it == b"broken_XX") {
                bytes[at + 7..at + 9].copy_from_slice(b"\xff\xfe");
            }
            self.write(program, bytes);
        }
    }

    fn report(&self, arguments: &str) -> Value {
        let report =
            serde_json::from_str(&self.succeed(&format!("report {arguments} --json")).0).unwrap();
        assert_adds_up(&report);
        report
    }
}

fn items(list: &Value) -> Vec<&Value> {
    match list {
        Value::Object(map) => map.values().collect(),
        _ => list.as_array().unwrap().iter().collect(),
    }
}

/// The items of `list` that have this `value`.
fn having<'a>(list: &'a Value, key: &str, value: &str) -> Vec<&'a Value> {
    items(list).into_iter().filter(|item| item[key] == value).collect()
}

fn number(value: &Value) -> i64 {
    value.as_i64().unwrap()
}

fn change(row: &Value) -> i64 {
    number(&row["auspex_bytes"]) - number(&row["baseline_bytes"])
}

fn assert_adds_up(report: &Value) {
    assert_eq!((&report["format"], &report["version"]), (&"auspex-report".into(), &1.into()));
    let steps = items(&report["by_policy"]);
    assert_eq!(steps.iter().copied().map(number).sum::<i64>(), change(report));
    let by_policy = (0..steps.len()).map(|step| format!("/by_policy/{step}"));
    for key in by_policy.chain(["/baseline_bytes".into(), "/auspex_bytes".into()]) {
        let bytes = |row: &Value| number(row.pointer(&key).unwrap());
        for list in ["classes", "sections", "files", "symbols"] {
            let sum: i64 = items(&report[list]).into_iter().map(bytes).sum();
            assert_eq!(sum, bytes(report), "{key} of {list}");
        }
    }
}
