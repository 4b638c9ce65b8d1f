//! Kills `corpus`, `train` and `sweep` at seeded points, fills their disk, and cuts their inputs
//! short. `FAULT_ROUNDS=N` tries more points. Needs `cargo build --release` first.

#[allow(dead_code)]
mod support;

use auspex_policy::random::Random;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use support::Workspace;

const NEVER: u64 = u64::MAX >> 1;
const SIGKILL: i32 = 9;

/// A workspace whose commands run under `programs/fault.c`.
struct Rig(Workspace);

type Files = BTreeMap<PathBuf, Vec<u8>>;

/// A command that writes `out/`.
struct Job<'a> {
    arguments: &'a str,
    /// What must be the same after any fault as after an undisturbed run.
    result: &'a dyn Fn(&Rig) -> Files,
    /// Whether a file holds finished work, which is never done again.
    is_finished: &'a dyn Fn(&Path) -> bool,
}

fn messages(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn has_extension(file: &Path, wanted: &[&str]) -> bool {
    file.extension().is_some_and(|extension| wanted.iter().any(|it| extension == *it))
}

/// Without the hidden ones, which a kill may leave of a temporary.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().map(Result::unwrap);
    let shown = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let within = |path: PathBuf| if path.is_dir() { files_in(&path) } else { vec![path] };
    shown.map(|entry| entry.path()).flat_map(within).collect()
}

impl Rig {
    fn new() -> Rig {
        let rig = Rig(Workspace::new("-Oz"));
        rig.write("fault.c", include_str!("programs/fault.c"));
        rig.tool("clang", "-shared -fPIC fault.c -o fault.so");
        std::fs::create_dir(rig.0.path("tmp")).unwrap();
        rig
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.0.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.0.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path(name)).unwrap()
    }

    fn tool(&self, name: &str, arguments: &str) {
        let mut tool = Command::new(auspex_corpus::llvm_tool(name).unwrap());
        assert!(
            tool.current_dir(self.0.path(""))
                .args(arguments.split(' '))
                .status()
                .unwrap()
                .success()
        );
    }

    /// Also gives the number of changes to files that it got to.
    fn run(&self, arguments: &str, fault: &str, at: u64) -> (Output, u64) {
        self.write("count", 0_u64.to_ne_bytes());
        let mut command = self.0.command(arguments);
        command.process_group(0).env("LD_PRELOAD", self.0.path("fault.so"));
        command.env("FAULT", fault).env("FAULT_AT", at.to_string());
        command.env("FAULT_ROOT", self.0.path("")).env("FAULT_COUNT", self.0.path("count"));
        command.env("TMPDIR", self.0.path("tmp"));
        command.env("OMP_NUM_THREADS", "2").env("OMP_WAIT_POLICY", "passive");
        command.env("HWLOC_SYNTHETIC", "package:2 numa:1 core:1 pu:1");
        command.env("OCL_ICD_VENDORS", "pocl.icd").env("POCL_DEVICES", "basic");
        command.env("POCL_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl"));
        let output = command.output().unwrap();
        (output, u64::from_ne_bytes(self.read("count").try_into().unwrap()))
    }

    fn succeed(&self, arguments: &str, fault: &str) -> u64 {
        let (output, changes) = self.run(arguments, fault, NEVER);
        assert!(output.status.success(), "{arguments}: {}", messages(&output));
        changes
    }

    fn output_files(&self, is_wanted: impl Fn(&Path) -> bool) -> Files {
        let files = files_in(&self.0.path("out")).into_iter().filter(|file| is_wanted(file));
        files.map(|file| (file.clone(), std::fs::read(file).unwrap())).collect()
    }

    fn restore(&self, files: &Files) {
        _ = std::fs::remove_dir_all(self.0.path("out"));
        files.iter().for_each(|(file, bytes)| self.write(file.to_str().unwrap(), bytes));
    }

    /// A file that is written again gets another inode or time.
    fn stamps(&self, job: &Job) -> BTreeMap<PathBuf, (u64, i64)> {
        let stamp = |file: PathBuf| {
            let found = file.metadata().unwrap();
            (file, (found.ino(), found.mtime_nsec()))
        };
        files_in(&self.0.path("out"))
            .into_iter()
            .filter(|it| (job.is_finished)(it))
            .map(stamp)
            .collect()
    }

    /// Each round starts from what `out/` holds now, and meets each fault once on its way.
    fn survives(&self, job: Job) {
        let start = self.output_files(|_| true);
        let changes = self.succeed(job.arguments, "kill");
        let expected = (job.result)(self);
        assert!(!expected.is_empty());
        let rounds = std::env::var("FAULT_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
        let (mut random, mut struck) = (Random::new(6), 0);
        for _ in 0..rounds {
            self.restore(&start);
            let mut faults = ["kill", "full", "stuck"];
            random.shuffle(&mut faults);
            for fault in faults {
                // About half of the changes take no room.
                let range = if fault == "kill" { changes } else { changes / 2 };
                let at = 1 + (random.uniform() * range as f32) as u64;
                let before = self.stamps(&job);
                let (output, _) = self.run(job.arguments, fault, at);
                let story = format!("{}, {fault} at {at}: {}", job.arguments, messages(&output));
                let after = self.stamps(&job);
                let is_redone = |(file, stamp)| after.get(file).is_some_and(|new| new != stamp);
                assert!(!before.iter().any(is_redone), "{story}");
                let earlier = self.output_files(|file| start.contains_key(file));
                // A table gains rows, and its numbers may be spelt anew.
                let lines = |text: &[u8]| text.split(|&byte| byte == b'\n').count();
                let is_kept =
                    |(file, old): (&PathBuf, &Vec<u8>)| match has_extension(file, &["csv"]) {
                        true => lines(&earlier[file]) >= lines(old),
                        false => earlier[file] == *old,
                    };
                assert!(start.iter().all(is_kept), "{story}");
                if output.status.success() {
                    assert!((job.result)(self) == expected, "{story}");
                    self.restore(&start);
                    continue;
                }
                struck += 1;
                let says_why =
                    ["No space left", "is the disk full"].iter().any(|it| story.contains(it));
                let is_clear = output.status.code() == Some(1) && says_why;
                assert!(is_clear || output.status.signal() == Some(SIGKILL), "{story}");
                assert!(!story.contains("skipped") && !story.contains("Debian"), "{story}");
            }
            self.succeed(job.arguments, "kill");
            assert!((job.result)(self) == expected, "{}", job.arguments);
        }
        assert!(struck > 0, "no fault stopped {}", job.arguments);
    }

    fn training_survives(&self, arguments: &str) {
        self.restore(&Files::new());
        self.survives(Job {
            arguments: &format!("train {arguments} -o out"),
            result: &|rig| rig.output_files(|file| has_extension(file, &["onnx"])),
            is_finished: &|file| file.parent().is_some_and(|folder| folder.ends_with("cache")),
        });
    }

    /// The folder already has another program's rows. Afterwards it is `swept/`.
    fn sweep_survives(
        &self,
        policy: &str,
        arguments: &str,
        table: &str,
        kept: &dyn Fn(&Path) -> bool,
    ) {
        self.succeed(&format!("sweep{policy} -o out --name earlier {arguments}"), "kill");
        let job = format!("sweep{policy} -o out --name later {arguments}");
        self.survives(Job {
            arguments: &job,
            result: &|rig| rig.shape_of(table),
            is_finished: kept,
        });

        // Killed while it clears up, when its rows are in the table.
        let expected = self.shape_of(table);
        let changes = self.succeed(&job, "kill");
        let struck = |back: &u64| !self.run(&job, "kill", changes - back).0.status.success();
        assert!((3..changes).step_by(4).any(|back| struck(&back)));
        self.succeed(&job, "kill");
        assert_eq!(self.shape_of(table), expected);
        std::fs::rename(self.0.path("out"), self.0.path("swept")).unwrap();
    }

    /// The files, and the cells of the table that are filled in. Times differ from run to run.
    fn shape_of(&self, table: &str) -> Files {
        let text = String::from_utf8(self.read(&format!("out/{table}"))).unwrap();
        let cells = text.split_inclusive([',', '\n']).map(|cell| u8::from(cell.len() > 1));
        let names = self.output_files(|_| true).into_keys().map(|name| (name, Vec::new()));
        names.chain([(table.into(), cells.collect())]).collect()
    }
}

#[test]
fn a_corpus_is_the_same_after_any_fault() {
    let result = &|rig: &Rig| rig.output_files(|_| true);
    Rig::new().survives(Job { arguments: "corpus build -o out", result, is_finished: &|_| false });
}

#[test]
fn a_size_policy_trains_to_the_same_model_after_any_fault() {
    let rig = Rig::new();
    rig.0.succeed("make-model always -o poor");
    for (policy, budget) in [("inline", 24), ("merge", 24)] {
        rig.training_survives(&format!("{policy} --corpus corpus --from poor --budget {budget}"));
    }
}

#[test]
fn a_compile_that_meets_a_full_disk_is_not_blamed_on_its_module() {
    let rig = Rig::new();
    let clang = auspex_corpus::llvm_tool("clang").unwrap();
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *part1*) set -- \"$@\" -o /dev/full;; esac\nexec '{}' \"$@\"\n",
        clang.display()
    );
    rig.write("script", script);
    let mut install = Command::new("install");
    assert!(
        install.current_dir(rig.0.path("")).args(["script", "clang"]).status().unwrap().success()
    );
    for command in ["train tune -o out --budget 20", "evaluate"] {
        let error = rig.0.fail(&format!("{command} --corpus corpus --clang ./clang"));
        assert!(error.contains("part1.c") && error.contains("No space left"), "{error}");
        assert!(!error.contains("skipped"), "{error}");
    }
}

#[test]
fn openmp_sweeps_and_trains_through_any_fault() {
    let rig = Rig::new();
    rig.write("scale.c", include_str!("programs/scale.c"));
    let is_done =
        |file: &Path| has_extension(file, &["status"]) && std::fs::read(file).unwrap() == b"0\n";
    rig.sweep_survives("", "--repeats 1 --input 9 --input 300 -- scale.c", "timings.csv", &is_done);
    rig.training_survives("openmp --table swept/timings.csv --ir swept/ir --budget 5");
}

#[test]
fn numa_sweeps_and_trains_through_any_fault() {
    let rig = Rig::new();
    rig.write("a.c", include_str!("programs/two_regions.c"));
    let is_done = |file: &Path| has_extension(file, &["times"]);
    rig.sweep_survives(" numa", "--repeats 1 -- a.c", "numa.csv", &is_done);
    rig.training_survives("numa --table swept/numa.csv --ir swept/ir --budget 2 --sequences 1");
}

#[test]
fn device_sweeps_and_trains_through_any_fault() {
    let rig = Rig::new();
    let kernel = "// auspex launch: twice[n](inout int[n])\n\
        kernel void twice(global int *values) { values[get_global_id(0)] *= 2; }";
    rig.write("a.cl", kernel);
    let arguments = "a.cl --gpu 0 --repeats 1 --groups 16 --sizes 16,32,64";
    let is_done = |file: &Path| file.to_string_lossy().contains("unfinished");
    rig.sweep_survives(" device", arguments, "device.csv", &is_done);
    rig.training_survives("device --table swept/device.csv --ir swept/ir --budget 2");

    // A table that cannot be written loses no launch that was timed for it.
    let sweep = format!("sweep device -o blocked {arguments}");
    std::fs::create_dir_all(rig.0.path("blocked/ir")).unwrap();
    std::os::unix::fs::symlink("absent/a.bc", rig.0.path("blocked/ir/a.bc")).unwrap();
    assert!(!rig.run(&sweep, "kill", NEVER).0.status.success());
    let timed = files_in(&rig.0.path("blocked")).into_iter().filter(|file| is_done(file));
    timed.for_each(|file| std::fs::write(file, "[[1234.5, 0]]").unwrap());
    std::fs::remove_file(rig.0.path("blocked/ir/a.bc")).unwrap();
    rig.succeed(&sweep, "kill");
    let rows = auspex_policy::device::table::read(&rig.0.path("blocked/device.csv")).unwrap();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.cpu)), [Some(1234.5); 3]);
}

#[test]
fn a_file_that_is_cut_short_is_named() {
    let rig = Rig::new();
    rig.0.succeed("make-model random -o models");
    let plugin = Path::new(env!("CARGO_BIN_EXE_auspex")).with_file_name("libauspex.so");
    let compile = |variable: &str, value: &str| {
        let mut clang = Command::new(auspex_corpus::llvm_tool("clang").unwrap());
        clang.current_dir(rig.0.path("")).args(["-Oz", "-c", "build/part0.c"]).env(variable, value);
        clang.arg(format!("-fpass-plugin={}", plugin.display())).output().unwrap()
    };
    assert!(compile("AUSPEX_LOG", "logs").status.success());
    let log = files_in(&rig.0.path("logs"))
        .into_iter()
        .find(|it| it.to_string_lossy().contains(".inline."));
    let log = format!("logs/{}", log.unwrap().file_name().unwrap().display());
    let auspex = |arguments: &'static str| || rig.0.command(arguments).output().unwrap();
    let table = |policy: &str| {
        let arguments = format!("train {policy} --table none --ir none --from models -o out");
        rig.0.command(&arguments).output().unwrap()
    };
    let readers: [(&str, &dyn Fn() -> Output); 14] = [
        (&log, &auspex("train inline --corpus corpus -o out --budget 20 --logs logs")),
        (&log, &|| compile("AUSPEX_REPLAY", "logs")),
        ("models/inline.onnx", &auspex("train inline --corpus corpus -o out --from models")),
        ("models/tune.onnx", &auspex("evaluate --corpus corpus --models models")),
        ("models/merge.onnx", &|| compile("AUSPEX_MODELS", "models")),
        ("models/openmp.onnx", &|| compile("AUSPEX_MODELS", "models")),
        ("models/openmp.onnx", &|| table("openmp")),
        ("models/device.onnx", &|| table("device")),
        ("models/numa.onnx", &|| table("numa")),
        ("corpus/part1.c.bc", &auspex("train tune --corpus corpus -o out")),
        ("corpus/part1.c.bc", &auspex("features corpus/part1.c.bc")),
        ("corpus/part1.c.bc", &auspex("graph corpus/part1.c.bc")),
        ("corpus/part1.c.cmd", &auspex("evaluate --corpus corpus")),
        ("corpus/corpus_description.json", &auspex("evaluate --corpus corpus")),
    ];
    let mut random = Random::new(6);
    for (file, read) in readers {
        let whole = rig.read(file);
        // The last tenth of bitcode is a table for linkers, without which it is still whole.
        let anywhere = (random.uniform() * 0.9 * whole.len() as f32) as usize;
        let line_end =
            whole[..anywhere].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        for length in [anywhere.max(1), line_end.max(1)] {
            rig.write(file, &whole[..length]);
            let output = read();
            let error = messages(&output);
            assert!(
                output.status.code() == Some(1) && error.contains(file),
                "{file} at {length}: {error}"
            );
        }
        rig.write(file, whole);
    }
}
