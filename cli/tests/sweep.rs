//! `auspex sweep`. No test depends on how fast this machine is. Needs `cargo build --release` first.

use auspex_policy::machine::Machine;
use auspex_policy::openmp::{Config, Schedule};
use auspex_policy::timings::{self, Row};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::{Command, Output};

/// Regions that call the recorder themselves. Its first argument says what they allow.
const SURVEYED: &str = include_str!("programs/surveyed.c");
const SCALE: &str = include_str!("programs/scale.c");

struct Folder {
    root: tempfile::TempDir,
    cores: u32,
}

fn messages(output: Output, status: i32) -> String {
    let messages = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{messages}");
    messages
}

fn ways(rows: &[Row]) -> BTreeSet<(Schedule, u32)> {
    rows.iter().map(|row| (row.schedule, row.threads)).collect()
}

fn all_ways(cores: u32) -> BTreeSet<(Schedule, u32)> {
    let configs = Config::CHOICES.into_iter().chain([Config::DEFAULT]);
    let existing = configs.filter(|config| config.exists_on(cores));
    existing.map(|config| (config.schedule, config.threads(cores))).collect()
}

impl Folder {
    fn new(cores: u32) -> Folder {
        let root = tempfile::Builder::new().prefix("it's a sweep").tempdir().unwrap();
        let folder = Folder { root, cores };
        folder.write("surveyed.c", SURVEYED);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, program: &str, arguments: &str) -> Output {
        let mut command = Command::new(program);
        command.current_dir(&self.root).args(shlex::split(arguments).unwrap());
        command.env("OMP_NUM_THREADS", self.cores.to_string()).env_remove("OMP_THREAD_LIMIT");
        command.env("OMP_WAIT_POLICY", "passive").output().unwrap()
    }

    fn sweep(&self, arguments: &str, status: i32) -> String {
        let arguments = format!("sweep -o out {arguments}");
        messages(self.run(env!("CARGO_BIN_EXE_auspex"), &arguments), status)
    }

    fn rows(&self) -> Vec<Row> {
        timings::read(&self.path("out/timings.csv")).unwrap()
    }

    fn names_in(&self, folder: &str) -> BTreeSet<String> {
        let entries = self.path(folder).read_dir().unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }
}

#[test]
fn a_driver_gets_every_setting_and_the_shape_in_one_run() {
    let folder = Folder::new(8);
    folder.sweep("--repeats 3 --input '0x13f 0 4 1000' -- surveyed.c", 0);
    assert_eq!(folder.text("runs.txt"), "4\n");
    assert_eq!(Machine::read(&folder.path("out/machine.json")).unwrap().cores, 8);
    assert_eq!(
        folder.names_in("out"),
        ["ir", "machine.json", "timings.csv"].map(String::from).into()
    );

    let rows = folder.rows();
    let sizes: Vec<_> = rows.chunk_by(|a, b| a.work == b.work).collect();
    assert_eq!(sizes.len(), 2);
    // The last of 4 iterations is the last 8 slices.
    for (rows, trips, slow_slices) in [(sizes[0], 4.0, 8), (sizes[1], 1000.0, 1)] {
        assert_eq!(ways(rows), all_ways(8));
        for row in rows {
            assert_eq!((row.work, row.trips, row.samples), (10.0 * trips, trips, 3));
            assert_eq!((&*row.program, &*row.ir_file), ("surveyed", "surveyed.bc"));
            assert_eq!((&*row.region, &*row.machine), ("surveyed.c:sum_indices#0", "machine.json"));
            assert!(row.ns.is_some());
            assert_eq!(row.shape.is_some(), (row.schedule, row.threads) == (Schedule::Default, 8));
        }
        let shape = rows.iter().find_map(|row| row.shape).unwrap();
        assert!(shape.iter().sum::<u16>().abs_diff(1000) <= 16, "{shape:?}");
        let last = &shape[shape.len() - slow_slices..];
        assert!(last.iter().all(|share| share == &last[0]), "{shape:?}");
    }
}

#[test]
fn a_region_called_once_is_rerun_in_only_the_ways_that_it_allows() {
    let folder = Folder::new(4);
    folder.sweep("--repeats 2 --input '0x05 1 100' -- surveyed.c", 0);
    assert_eq!(folder.text("runs.txt").lines().count(), 4);
    let rows = folder.rows();
    assert_eq!(ways(&rows), [(Schedule::Default, 4), (Schedule::Static, 4)].into());
    assert!(rows.iter().all(|row| row.samples == 2 && row.shape.is_none()));

    let error = folder.sweep("--max-runs 1 --input '0x05 1 100' -- surveyed.c", 1);
    assert!(error.contains("too few calls") && error.contains("--max-runs"), "{error}");
    assert_eq!(folder.rows(), rows);
}

#[test]
fn a_failed_input_is_named_and_only_it_is_run_again() {
    let folder = Folder::new(2);
    let arguments = "--input '3 0 10' --input \"3 0 'the size'\" -- surveyed.c";
    let error = folder.sweep(arguments, 1);
    assert!(error.contains("input '3 0 the size' failed with status 3"), "{error}");
    assert!(error.contains("broken: the size can be read"), "{error}");
    assert_eq!(folder.rows().len(), 2);

    folder.write("the size", "500");
    folder.sweep(arguments, 0);
    assert_eq!(folder.text("runs.txt"), "10\nthe size\nthe size\n");
    let trips: Vec<_> = folder.rows().iter().map(|row| row.trips).collect();
    assert_eq!(trips, [10.0, 10.0, 500.0, 500.0]);
}

#[test]
fn programs_share_a_table_and_a_name_replaces_its_rows() {
    let folder = Folder::new(2);
    folder.write("other/surveyed.c", "int unrelated(void) { return 1; }");
    folder.sweep("--name first --input '3 0 10' -- surveyed.c", 0);
    let machine = folder.text("out/machine.json");
    folder.sweep("--name second --input '3 0 20' -- -O1 other/surveyed.c surveyed.c", 0);
    folder.sweep("--name first --input '3 0 30' -- -O3 -g surveyed.c", 0);

    let rows = folder.rows();
    let found: BTreeSet<_> =
        rows.iter().map(|row| (&*row.program, &*row.ir_file, row.trips as u32)).collect();
    assert_eq!(found, [("first", "surveyed.bc", 30), ("second", "surveyed-3.bc", 20)].into());
    assert_eq!(folder.names_in("out/ir").len(), 3);
    assert_eq!(folder.text("out/machine.json"), machine);
}

#[test]
fn a_bundle_runs_elsewhere_with_no_tools_and_is_read_back() {
    let (here, there) = (Folder::new(2), Folder::new(3));
    here.write("sizes/small", "12");
    here.sweep("--input '3 0 10' -- surveyed.c", 0);
    let bundle = here.path("job.tar.gz");
    here.sweep("--bundle job.tar.gz --file sizes/small --file sizes --input '3 0 sizes/small' -- surveyed.c", 0);
    std::fs::rename(bundle, there.path("job.tar.gz")).unwrap();
    messages(there.run("tar", "xzf job.tar.gz"), 0);
    assert!(there.path("job/lib/libomp.so.5").symlink_metadata().unwrap().is_file());

    let read = format!("--read \"{}\"", there.path("job").display());
    assert!(here.sweep(&read, 1).contains("has not been run"));
    for _ in 0..2 {
        messages(there.run("env", "-i PATH=/none OMP_NUM_THREADS=3 /bin/sh job/run.sh"), 0);
    }
    assert_eq!(there.text("job/data/runs.txt"), "sizes/small\n");
    here.sweep(&read, 0);
    here.sweep(&read, 0);

    let rows = here.rows();
    let defaults = rows.iter().filter(|row| row.schedule == Schedule::Default);
    let found: Vec<_> = defaults.map(|row| (&*row.machine, row.threads, row.trips)).collect();
    assert_eq!(found, [("machine.json", 2, 10.0), ("machine-2.json", 3, 12.0)]);
    assert_eq!(Machine::read(&here.path("out/machine-2.json")).unwrap().cores, 3);
}

#[test]
fn a_bundle_is_refused_as_soon_as_it_reaches_the_limit() {
    let folder = Folder::new(2);
    messages(folder.run("dd", "if=/dev/urandom of=noise bs=1M count=49"), 0);
    // A hole, which takes no room here and would take hours to compress.
    messages(folder.run("truncate", "--size=1T noise"), 0);
    let error = folder.sweep("--bundle job.tar.gz --file noise -- surveyed.c", 1);
    assert!(error.contains("the limit is 50 MB"), "{error}");
    assert!(!folder.path("job.tar.gz").exists());
}

#[test]
fn the_plugin_surveys_an_untouched_program() {
    let folder = Folder::new(4);
    folder.write("scale.c", SCALE);
    folder.sweep("--repeats 2 --input 37 --input 5000 -- scale.c", 0);
    let rows = folder.rows();
    let sizes: Vec<_> = rows.chunk_by(|a, b| a.work == b.work).collect();
    assert_eq!(sizes.iter().map(|rows| rows[0].trips).collect::<Vec<_>>(), [37.0, 5000.0]);
    for rows in sizes {
        assert_eq!(ways(rows), all_ways(4));
        assert_eq!((&*rows[0].region, &*rows[0].ir_file), ("scale.c:scale#0", "scale.bc"));
        assert!(rows.iter().any(|row| row.shape.is_some()));
    }
}

#[test]
fn a_recording_build_is_swept_through_its_launcher() {
    let folder = Folder::new(8);
    folder.write("scale.c", SCALE);
    folder.write("ranks.sh", "export OMP_NUM_THREADS=2; \"$@\" & \"$@\" & \"$@\" && wait");
    let flags = folder.run(env!("CARGO_BIN_EXE_auspex"), "flags --store store --set record=unused");
    let flags = String::from_utf8(flags.stdout).unwrap();
    let clang = auspex_corpus::llvm_tool("clang").unwrap();
    messages(
        folder.run(clang.to_str().unwrap(), &format!("-O2 -fopenmp {flags} scale.c -o app")),
        0,
    );
    folder.sweep("--built --repeats 2 --input 100 -- sh ranks.sh ./app", 0);

    let rows = folder.rows();
    assert_eq!(ways(&rows), all_ways(2));
    for row in &rows {
        assert_eq!((&*row.program, &*row.ir_file, row.trips), ("app", "scale.bc", 100.0));
        assert!(row.region == "scale.c:scale#0" && !row.code.is_empty() && row.samples >= 2);
    }
    assert!(rows.iter().any(|row| row.shape.is_some() && row.longest_ns.is_some()));
    assert_eq!(Machine::read(&folder.path("out/machine.json")).unwrap().cores, 2);
    assert!(!folder.path("unused").exists());
    assert!(folder.sweep("--built -- true", 1).contains("needs AUSPEX_RECORD"));
}

#[test]
fn a_mistake_is_named() {
    let folder = Folder::new(2);
    folder.write("plain.c", "int main(void) {}");
    folder.write("unlinked.c", "int absent(void); int main(void) { return absent(); }");
    for (arguments, named) in [
        ("-- plain.c", "no parallel region that may be changed"),
        ("-- absent.c", "no such file or directory: 'absent.c'"),
        ("-- unlinked.c", "undefined reference to `absent'"),
        ("-- -c surveyed.c", "leave out -c"),
        ("--input \"'3\" -- surveyed.c", "unclosed quote"),
        ("--input '3 0 absent' -- surveyed.c", "nothing was timed"),
        ("--bundle job.zip -- surveyed.c", "NAME.tar.gz"),
        ("--bundle job.tar.gz --file absent -- surveyed.c", "cannot bundle 'absent'"),
        ("--read absent", "'absent' is not an unpacked bundle"),
    ] {
        let error = folder.sweep(arguments, 1);
        assert!(error.contains(named), "{arguments}: {error}");
    }
    folder.write("out/timings.csv", "my,notes\n");
    assert!(folder.sweep("-- surveyed.c", 1).contains("no column 'version'"));
    assert_eq!(folder.text("out/timings.csv"), "my,notes\n");
}
