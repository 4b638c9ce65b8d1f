use super::launch::PROGRAM;
use super::*;
use auspex_policy::numa::Config;
use auspex_policy::numa::timings::Table;

fn sweep(folder: &Folder, topology: &str, options: &str, code: i32) -> String {
    folder.write("a.c", PROGRAM);
    let arguments = format!("sweep numa -o out --repeats 1 {options} -- a.c");
    ended(&mut folder.auspex(topology, &arguments), code).1
}

fn table(folder: &Folder, name: &str) -> Table {
    Table::read(&folder.path("out").join(name), None).unwrap()
}

fn runs(folder: &Folder) -> usize {
    folder.read("runs").iter().filter(|&&byte| byte == b'\n').count()
}

#[test]
fn on_one_node_it_says_so_and_does_nothing() {
    let folder = prefetchers::machine();
    assert_has(&sweep(&folder, ONE_NODE, "--prefetchers --system-root root", 0), "one NUMA node");
    assert!(!folder.path("out").exists() && !folder.path("runs").exists());
}

#[test]
fn a_sweep_gives_a_table_that_trains_a_model() {
    let folder = prefetchers::machine();
    sweep(&folder, TINY, "--prefetchers --system-root root", 0);
    assert!(prefetchers::is_untouched(&folder));
    let first = table(&folder, "numa.csv");
    assert_eq!((first.default, first.configs.len(), runs(&folder)), (Config::plain(2, 2), 80, 80));
    let rows = first.rows.iter().map(|row| (row.region.as_str(), row.calls, row.times.len()));
    assert_eq!(Vec::from_iter(rows), [("a.c:fill#0", 5.0, 80), ("a.c:main#0", 1.0, 80)]);

    for _ in 0..2 {
        sweep(&folder, TINY, "--name 'b, \"2\"'", 0);
    }
    let both = table(&folder, "numa.csv").rows;
    assert_eq!((&both[..2], both.len()), (&first.rows[..], 4));
    assert_eq!((both[3].program.as_str(), both[3].times.len()), ("b, \"2\"", 5));
    assert_has(&sweep(&folder, TWO_NODES, "", 1), "another folder");

    let train = "train numa --table out/numa.csv --ir out/ir -o models --budget 2 --sequences 1";
    assert!(!ended(&mut folder.auspex(TINY, train), 0).1.contains("warning"));
}

#[test]
fn a_profile_takes_few_runs_and_feeds_the_launcher() {
    let folder = Folder::new();
    sweep(&folder, TINY, "--profile", 0);
    assert_eq!(folder.read("runs"), b"{0},{1}\n{0}\n{0},{1}\n");
    folder.advise("a.c", "");
    let launch = "launch --advice advice --profile out/profile.csv --dry-run a.out";
    assert_has(&ended(&mut folder.auspex(TINY, launch), 0).0, "a.c:main#0");
}

#[test]
fn a_recording_build_is_swept_as_it_is() {
    let folder = Folder::new();
    folder.write("a.c", PROGRAM);
    ended(folder.advising_clang("a.c -o app").env("AUSPEX_RECORD", "unused"), 0);
    let sweep = "sweep numa -o out --repeats 1 --profile --built --";
    ended(&mut folder.auspex(TINY, &format!("{sweep} env ./app")), 0);
    let rows = table(&folder, "profile.csv").rows;
    let found = rows.iter().map(|it| (&*it.program, &*it.region, it.seen.trips, it.times.len()));
    let expected = ["a.c:fill#0", "a.c:main#0"].map(|region| ("app", region, Some(100.0), 3));
    assert_eq!(Vec::from_iter(found), expected);
    assert!(
        folder.path("out/ir").join(&rows[0].ir_file).exists() && !folder.path("unused").exists()
    );
    assert_has(&ended(&mut folder.auspex(TINY, &format!("{sweep} true")), 1).1, "AUSPEX_RECORD");
}

#[test]
fn a_failed_run_is_an_empty_cell_and_finished_runs_are_kept() {
    let folder = Folder::new();
    let messages = sweep(&folder, TINY, "--input 1 --input 2", 1);
    assert_has(&messages, "warning: under 1_1_1_compact_0_0_loc it failed");
    assert_has(&messages, "input '2' failed (exit status: 3)\n  | ");
    assert_has(&messages, "unlucky team");
    let rows = table(&folder, "numa.csv").rows;
    assert_eq!(rows.len(), 2);
    assert!(rows.iter().all(|row| row.input == "1" && row.times.keys().all(|it| it.threads == 2)));
    assert_eq!(runs(&folder), 6);
    sweep(&folder, TINY, "--input 1 --input 2", 1);
    assert_eq!(runs(&folder), 9, "only the three that failed run again");
}
