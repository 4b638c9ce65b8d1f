//! A small build, its corpus, and the `auspex` command. Needs `cargo build --release` first.

use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::{Command, Output};

pub struct Workspace(tempfile::TempDir);

/// Helpers that are used once pay to inline, and those that are used often do not.
fn source(module: usize) -> String {
    let mut text = String::from("extern int sink(int);\n");
    for index in 0..8 {
        let (once, often) = (format!("once{index}"), format!("often{index}"));
        text +=
            &format!("static int {once}(int x) {{ return sink(x + {index}) * {}; }}\n", module + 3);
        text += &format!(
            "static int {often}(int x) {{ return sink(sink(x) ^ 1{module}{index}) + sink(x * x) + sink(x / 7); }}\n"
        );
        text += &format!("int a{module}_{index}(int x) {{ return {once}(x) - 1; }}\n");
        text += &format!(
            "int b{module}_{index}(int x) {{ return {often}({often}({often}({often}(x)))); }}\n"
        );
    }
    text
}

impl Workspace {
    /// Has three C files in `build/`, compiled with `flags`, and their corpus in `corpus/`.
    pub fn new(flags: &str) -> Workspace {
        let workspace = Workspace(tempfile::tempdir().unwrap());
        let build = workspace.path("build");
        std::fs::create_dir(&build).unwrap();
        let entry = |module| {
            let file = format!("part{module}.c");
            std::fs::write(build.join(&file), source(module)).unwrap();
            json!({"directory": build, "file": file, "command": format!("cc {flags} -c {file}")})
        };
        std::fs::write(
            build.join("compile_commands.json"),
            Value::from_iter((0..3).map(entry)).to_string(),
        )
        .unwrap();
        workspace.succeed("corpus build -o corpus");
        workspace
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_auspex"));
        command.current_dir(&self.0).args(arguments.split(' '));
        command
    }

    /// Standard output, then standard error.
    pub fn succeed(&self, arguments: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let (stdout, stderr) =
            (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        assert!(status.success(), "auspex {arguments}: {stderr}");
        (stdout, stderr)
    }

    pub fn fail(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "auspex {arguments}");
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn evaluate(&self, more: &str) -> Value {
        serde_json::from_str(
            &self.succeed(format!("evaluate --corpus corpus --json {more}").trim()).0,
        )
        .unwrap()
    }

    /// Writes `faulty-clang`, which crashes on `part1` and hangs on `part2`.
    pub fn add_faulty_clang(&self) {
        let clang = auspex_corpus::llvm_tool("clang").unwrap();
        let script = format!(
            "#!/bin/sh\ncase \"$*\" in *part1*) kill -SEGV $$;; *part2*) exec sleep 60;; esac\nexec '{}' \"$@\"\n",
            clang.display()
        );
        self.add_program("faulty-clang", &script);
    }

    pub fn add_program(&self, name: &str, script: &str) {
        std::fs::write(self.path("script.txt"), script).unwrap();
        // A file that this process had open for writing could be busy when another test forks.
        let installed =
            Command::new("install").current_dir(&self.0).args(["script.txt", name]).status();
        assert!(installed.unwrap().success());
    }
}
