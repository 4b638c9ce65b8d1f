//! Runs each command that writes in a tree of a user's files, and compares the tree before and
//! after. Needs `cargo build --release` first.
//!
//! A first run shows which files a command writes. They are then made links, private files and
//! edited tables, and last a user's own text, and the command runs again over each.

#[allow(dead_code)]
mod support;

use auspex_policy::files::is_same_file;
use serde_json::json;
use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use support::Workspace;

/// Each file that these name exists, and so does each that `-save-temps` would write.
const SIDE_OUTPUTS: &str = "-MJjoined.json -MD -MFjoined.d -Wp,-MMD,wp.d -save-temps \
    --serialize-diagnostics own.dia -ftime-trace=trace.json -gen-cdb-fragment-path fragments \
    -fproc-stat-report=stat.csv -foptimization-record-file=own.yaml @more.rsp";
const SIDE_FILES: &str = "joined.json joined.d wp.d own.dia trace.json fragments/own.json stat.csv \
    own.yaml rsp.json timers.txt a.i a.s a.o a.bc a.d";
const KERNEL: &str = "// auspex launch: twice[n](inout int[n])\n\
    kernel void twice(global int *values) { values[get_global_id(0)] *= 2; }";
const NOTE: &str = "my note";

#[derive(PartialEq)]
struct Entry {
    /// With the kind of file.
    mode: u32,
    links: u64,
    /// A link's target, or a plain file's contents.
    bytes: Vec<u8>,
}

type Snapshot = BTreeMap<PathBuf, Entry>;

struct Tree {
    workspace: Workspace,
    faults: Vec<String>,
}

fn snapshot(folder: &Path) -> Snapshot {
    let mut all = Snapshot::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let found = path.symlink_metadata().unwrap();
        let bytes = match fs::read_link(&path) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) if found.is_file() => fs::read(&path).unwrap(),
            Err(_) => Vec::new(),
        };
        all.extend(found.is_dir().then(|| snapshot(&path)).into_iter().flatten());
        let links = if found.is_dir() { 1 } else { found.nlink() };
        all.insert(path, Entry { mode: found.mode(), links, bytes });
    }
    all
}

fn is_table(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "csv")
}

/// With a title, a column of notes, and a row of another program.
fn edited(table: &str) -> String {
    let (header, rows) = table.split_once('\n').unwrap();
    let mut own: Vec<&str> = rows.lines().next().unwrap().split(',').collect();
    own[1] = "mine";
    let rows = rows.lines().map(String::from).chain([own.join(",")]);
    format!(
        "My runs\n{header},note\n{}",
        String::from_iter(rows.map(|it| format!("{it},{NOTE}\n")))
    )
}

impl Tree {
    fn new() -> Tree {
        let tree = Tree { workspace: Workspace::new("-Oz"), faults: Vec::new() };
        tree.write("a.c", include_str!("programs/scale.c"));
        tree.write("a.cl", KERNEL);
        tree.write("more.rsp", "-MJ rsp.json -mllvm -info-output-file=timers.txt -ftime-report");
        tree.write("last.rsp", "-MJrsp.json");
        SIDE_FILES.split_whitespace().for_each(|name| tree.write(name, &format!("my {name}")));
        let entry = |flags: &str| json!({"directory": ".", "file": "a.c", "command": format!("cc -Oz {flags} -c a.c")});
        let entries =
            json!([entry(SIDE_OUTPUTS), entry("-DA -MJjoined.json"), entry("-DB @last.rsp")]);
        tree.write("compile_commands.json", &entries.to_string());
        tree
    }

    fn path(&self, name: &str) -> PathBuf {
        self.workspace.path(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// A word such as `AUSPEX_LOG=logs` makes it a compile with the plugin.
    fn command(&self, line: &str) -> Command {
        let words = Vec::from_iter(line.split_whitespace());
        let mut command = self.workspace.command(&words.join(" "));
        if let Some((variable, value)) = words[0].split_once('=') {
            let plugin = Path::new(command.get_program()).with_file_name("libauspex.so");
            command = Command::new(auspex_corpus::llvm_tool("clang").unwrap());
            command.current_dir(self.path("")).env(variable, value).args(&words[1..]);
            command.args(["-S", "-o", "-"]).arg(format!("-fpass-plugin={}", plugin.display()));
        }
        command.env("OMP_NUM_THREADS", "2").env("OMP_WAIT_POLICY", "passive");
        command.env("HWLOC_SYNTHETIC", "package:2 numa:1 core:1 pu:1");
        command
    }

    /// Every file must stay what it is. Contents that `are_dear` must stay too, if only in a copy.
    /// Gives whether the command succeeded, and the plain files that it added.
    fn run(&mut self, line: &str, are_dear: impl Fn(&Path) -> bool) -> (bool, Vec<PathBuf>) {
        let before = snapshot(&self.path(""));
        let output = self.command(line).output().unwrap();
        let (after, said) = (snapshot(&self.path("")), String::from_utf8_lossy(&output.stderr));
        for (path, old) in &before {
            let is_copy = |(copy, new): (&PathBuf, &Entry)| {
                !before.contains_key(copy) && (new.mode, &new.bytes) == (old.mode, &old.bytes)
            };
            let fault = match after.get(path) {
                None => "is gone",
                Some(new) if (new.mode, new.links) != (old.mode, old.links) => "is another file",
                Some(new) if new.bytes == old.bytes || !are_dear(path) => continue,
                Some(_) if after.iter().any(is_copy) && said.contains("kept the earlier") => {
                    continue;
                }
                Some(_) => "has lost its contents",
            };
            self.faults.push(format!("{line}: {} {fault}", path.display()));
        }
        assert!(output.status.success() || said.contains("error: "), "{line}: {said}");
        let is_added = |path: &PathBuf| path.is_file() && !before.contains_key(path);
        (output.status.success(), after.into_keys().filter(is_added).collect())
    }

    fn succeed(&mut self, line: &str, are_dear: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let (succeeded, added) = self.run(line, are_dear);
        if !succeeded {
            self.faults.push(format!("{line}: it fails"));
        }
        added
    }

    /// For a command that only prints.
    fn reads(&mut self, line: &str) {
        let added = self.succeed(line, |_| true);
        self.forbid(line, &added);
    }

    fn forbid(&mut self, line: &str, added: &[PathBuf]) {
        self.faults.extend(added.iter().map(|file| format!("{line}: {} is new", file.display())));
    }

    /// For a command that writes in `out/`. `is_claimed` says whether a file's name is enough to
    /// make it the command's: the user gave that name, or it has a hash or Auspex's name in it.
    fn writes(&mut self, line: &str, is_claimed: impl Fn(&Path) -> bool) {
        let out = self.path("out");
        _ = fs::remove_dir_all(&out);
        self.write("out/others/README", "my folder");
        let is_outside = |path: &Path| !path.starts_with(&out) || path.ends_with("README");
        let added = self.succeed(line, |_| true);
        let (files, litter): (Vec<_>, _) = added.into_iter().partition(|it| it.starts_with(&out));
        self.faults.extend(files.is_empty().then(|| format!("{line}: it writes nothing")));
        self.forbid(line, &litter);

        for (number, file) in files.iter().enumerate() {
            if is_table(file) {
                fs::write(file, edited(&fs::read_to_string(file).unwrap())).unwrap();
            }
            let other = out.join(format!("others/{number}"));
            fs::set_permissions(file, Permissions::from_mode(0o600)).unwrap();
            match number % 3 {
                0 => fs::rename(file, &other).and_then(|()| symlink(&other, file)).unwrap(),
                1 => fs::hard_link(file, &other).unwrap(),
                _ => {}
            }
        }
        let edits = |file: &PathBuf| {
            let text = fs::read_to_string(file).unwrap();
            ["My runs", ",mine,", NOTE].map(|edit| text.matches(edit).count())
        };
        let tables =
            Vec::from_iter(files.iter().filter(|it| is_table(it)).map(|it| (it, edits(it))));
        self.succeed(line, is_outside);
        let changed = tables.iter().filter(|(table, before)| edits(table) != *before);
        self.faults.extend(changed.map(|(it, _)| format!("{line}: {} lost edits", it.display())));

        let own: Vec<&PathBuf> = files.iter().filter(|file| !is_claimed(file)).collect();
        own.iter().for_each(|file| fs::write(file, format!("my {}", file.display())).unwrap());
        if !own.is_empty() {
            self.run(line, |path| {
                is_outside(path) || own.iter().any(|file| is_same_file(file, path))
            });
        }
    }

    fn assert_unharmed(self) {
        assert!(self.faults.is_empty(), "{}", self.faults.join("\n"));
    }
}

fn is_cached(file: &Path) -> bool {
    file.iter().any(|part| part == "cache")
}

#[test]
fn the_side_outputs_of_a_build_are_left_alone() {
    let mut tree = Tree::new();
    tree.writes("corpus . -o out", |_| false);
    tree.reads("report .");
    for command in ["features a.c", "size a.c", "graph a.c"] {
        tree.reads(&format!("{command} -- {SIDE_OUTPUTS}"));
    }
    tree.reads("evaluate --corpus corpus");
    tree.assert_unharmed();
}

#[test]
fn models_and_their_cards_are_kept() {
    let mut tree = Tree::new();
    tree.writes("make-model always -o out", |_| false);
    tree.writes("train all --corpus corpus -o out --budget 0", is_cached);
    tree.workspace.succeed("sweep device a.cl --simulate --groups 16 --sizes 16 -o runs");
    tree.writes("train device --table runs/device.csv --ir runs/ir -o out --budget 0", |_| false);
    tree.assert_unharmed();
}

#[test]
fn a_sweep_keeps_what_was_added_to_its_table() {
    let mut tree = Tree::new();
    let is_hashed = |file: &Path| file.file_name().unwrap().len() == "a-01234567.bc".len();
    let device = "sweep device a.cl --simulate --groups 16 --sizes 16,32 -o out";
    tree.writes(device, |_| false);
    tree.writes(&format!("{device} -- {SIDE_OUTPUTS}"), |_| false);
    for (sweep, policy, table) in [("sweep", "openmp", "timings"), ("sweep numa", "numa", "numa")] {
        let options = "--repeats 1 --input 9 -o out";
        let line = format!("{sweep} {options} -- a.c {SIDE_OUTPUTS} -Wl,-Map,a.d -o a.o");
        tree.writes(&line, |file| {
            is_table(file) || file.ends_with("machine.json") || is_hashed(file)
        });
        fs::rename(tree.path("out"), tree.path(policy)).unwrap();
        let data = format!("--table {policy}/{table}.csv --ir {policy}/ir");
        tree.writes(&format!("train {policy} {data} -o out --budget 0"), |_| false);
    }
    tree.assert_unharmed();
}

#[test]
fn other_outputs_keep_their_places() {
    let mut tree = Tree::new();
    tree.writes("AUSPEX_ADVICE=out a.cl", |_| false);
    tree.writes("AUSPEX_ADVICE=out -O2 -fopenmp a.c", |_| true);
    tree.writes("AUSPEX_LOG=out -Oz build/part0.c", |_| true);
    tree.succeed("AUSPEX_LOG=logs -Oz build/part0.c", |_| true);
    tree.writes("export logs --format training-logger -o out", |_| false);
    tree.writes("export logs --format parquet -o out", |_| false);
    tree.writes("llm dataset --corpus corpus --tasks lift --limit 1 -o out", is_cached);
    tree.writes("share -o out", |_| true);
    tree.assert_unharmed();
}

#[test]
fn a_named_output_may_be_a_pipe_but_no_input() {
    let mut tree = Tree::new();
    tree.workspace.succeed("train tune --corpus corpus -o models --budget 0");
    tree.writes("report --training models --html out/page.html", |_| true);

    let mut link = Command::new(auspex_corpus::llvm_tool("clang").unwrap());
    assert!(link.current_dir(tree.path("")).args(["a.c", "-o", "app"]).status().unwrap().success());
    symlink("app", tree.path("app.html")).unwrap();
    tree.write("data.tar.gz", "my data");
    for line in [
        "report app app --html app",
        "report app app --html app.html",
        "report . --html a.c",
        "report corpus --html corpus/corpus_description.json",
        "machine -o a.c",
        "sweep --bundle data.tar.gz --file data.tar.gz -- a.c",
    ] {
        if tree.run(line, |_| true).0 {
            tree.faults.push(format!("{line}: it is not refused"));
        }
    }

    let pipe = tree.path("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    // With both ends open here, nothing waits for ever if the command does not write to it.
    let writer = fs::File::options().read(true).write(true).open(&pipe).unwrap();
    let reader = fs::File::open(&pipe).unwrap();
    let page = std::thread::spawn(|| std::io::read_to_string(reader).unwrap());
    tree.reads("report --training models --html pipe");
    drop(writer);
    if !page.join().unwrap().starts_with("<!doctype html") {
        tree.faults.push("the pipe got no page".into());
    }
    tree.assert_unharmed();
}
