use super::*;

pub const PROGRAM: &str = include_str!("../programs/two_regions.c");

fn dry_run(topology: &str, config: &str) -> Vec<String> {
    let arguments = format!("launch --dry-run --configuration {config} -- run 'a b' --c");
    shlex::split(&ended(&mut Folder::new().auspex(topology, &arguments), 0).0).unwrap()
}

#[test]
fn each_mapping_gives_its_places() {
    for (config, cpus) in [
        ("4_1_1_compact_0_0_loc", &[0, 1, 2, 3][..]),
        ("4_1_1_compact_1_0_loc", &[0, 8, 1, 9]),
        ("6_1_1_compact_0_0_loc", &[0, 1, 2, 3, 8, 9]),
        ("4_2_2_compact_0_0_loc", &[0, 1, 4, 5]),
        ("4_2_2_scatter_0_0_loc", &[0, 4, 1, 5]),
        ("4_2_2_scatter_1_0_loc", &[0, 4, 8, 12]),
    ] {
        let places = Vec::from_iter(cpus.iter().map(|cpu| format!("{{{cpu}}}"))).join(",");
        let line = dry_run(TWO_NODES, config).join(" ");
        assert_has(&line, &format!("OMP_NUM_THREADS={} OMP_PLACES={places} ", cpus.len()));
    }
}

#[test]
fn each_page_placement_gives_its_memory_policy() {
    for (config, binder) in [
        ("8_2_2_compact_0_0_loc", ""),
        ("4_1_1_compact_0_0_loc", "bind --membind node:0 --"),
        ("4_1_2_compact_0_0_bal", "interleave --membind node:0 node:1 --"),
        ("8_2_2_compact_0_0_ori", "firsttouch --membind all --"),
    ] {
        let words = dry_run(TWO_NODES, config);
        let (start, program) = words.split_at(words.len() - 3);
        assert_eq!(program, ["run", "a b", "--c"]);
        let start = start.join(" ");
        assert_eq!(start.split_once("--mempolicy ").map_or("", |it| it.1), binder);
    }
}

#[test]
fn the_program_gets_its_arguments_and_gives_its_status() {
    let script = r#"sh -c 'echo "$OMP_PLACES $KMP_AFFINITY $0"; exit 7' '$(a b)'"#;
    let (folder, arguments) =
        (Folder::new(), format!("launch --configuration 2_2_2_compact_0_0_bal {script}"));
    let mut command = folder.auspex(TWO_NODES, &arguments);
    assert_eq!(ended(&mut command, 7).0, "{0},{4}  $(a b)\n");
    assert_eq!(ended(command.env("KMP_AFFINITY", "none"), 7).0, " none $(a b)\n");

    let mut command = folder.auspex(ONE_NODE, &arguments);
    let (printed, messages) =
        ended(command.env("KMP_AFFINITY", "none").env_remove("OMP_PLACES"), 7);
    assert_eq!(printed, " none $(a b)\n");
    assert_has(&messages, "one NUMA node");
}

#[test]
fn advice_is_scaled_to_the_machine_and_a_profile_overrules_it() {
    let folder = Folder::new();
    folder.write("a.c", PROGRAM);
    ended(&mut folder.auspex(TINY, "make-model always -o always"), 0);
    folder.advise("a.c", "always");
    let launch = |topology, more: &str, code| {
        let arguments = format!("launch --advice advice --dry-run {more} run");
        ended(&mut folder.auspex(topology, &arguments), code)
    };
    let (printed, messages) = launch("package:4 numa:1 core:3 pu:1", "", 0);
    assert_has(&printed, "| a.c:fill#0 ");
    assert_has(&messages, "6_2_2_compact_0_0_loc");
    assert_has(&messages, "mask 3 needs --prefetchers");
    assert_has(&messages, "worth profiling");

    let profile = |calls| {
        let header = "region,calls,8_2_2_compact_0_0_loc,8_2_2_compact_0_0_bal";
        format!("{header}\na.c:fill#0,{calls},100,50\na.c:main#0,1,1000,2000\n")
    };
    folder.write("profile.csv", profile(1000));
    let profiled = "--profile profile.csv --models always";
    assert_has(&launch(TWO_NODES, profiled, 0).1, "8_2_2_compact_0_0_bal");
    folder.write("profile.csv", profile(1));
    assert_has(&launch(TWO_NODES, profiled, 0).1, "4_1_1_compact_0_0_loc");
    assert_has(&launch(TWO_NODES, "--profile profile.csv", 1).1, "another model");

    folder.write("b.c", PROGRAM);
    folder.advise("b.c", "");
    assert_has(&launch(TWO_NODES, "", 1).1, "different models");
}

#[test]
fn the_users_own_variables_stay() {
    let folder = Folder::new();
    folder.write("a.c", PROGRAM);
    ended(&mut folder.auspex(TINY, "make-model always -o always"), 0);
    folder.advise("a.c", "always");
    let header = "region,8_2_2_compact_0_0_loc,4_1_1_compact_0_0_loc,8_2_2_compact_0_0_bal";
    folder.write("profile.csv", format!("{header}\na.c:fill#0,100,90,95\n"));
    let profiled = "--advice advice --profile profile.csv --models always";
    let (one_node, interleaved) = ("OMP_PLACES={0},{1},{2},{3} ", "--mempolicy interleave");
    let given = "--configuration 4_1_1_compact_0_0_loc";
    for (choice, variable, value, has, lacks) in [
        (profiled, "OMP_NUM_THREADS", "4,2", one_node, "OMP_NUM_THREADS=4 "),
        (profiled, "OMP_NUM_THREADS", "8", interleaved, one_node),
        (profiled, "OMP_NUM_THREADS", "3", "OMP_NUM_THREADS=3 run", "OMP_PLACES"),
        (profiled, "OMP_THREAD_LIMIT", "2", "env run", "OMP_PLACES"),
        (profiled, "OMP_PLACES", "sockets", interleaved, "OMP_"),
        (profiled, "KMP_AFFINITY", "scatter", interleaved, "MP_"),
        (given, "OMP_NUM_THREADS", "2", "OMP_NUM_THREADS=2 OMP_PLACES={0},{1} ", "{2}"),
        (given, "OMP_NUM_THREADS", "99", "OMP_NUM_THREADS=99 hwloc-bind", "OMP_PLACES"),
    ] {
        let mut launch = folder.auspex(TWO_NODES, &format!("launch --dry-run {choice} run"));
        let (printed, messages) = ended(launch.env(variable, value), 0);
        let line = shlex::split(printed.lines().last().unwrap()).unwrap().join(" ");
        assert_has(&line, has);
        assert!(!line.contains(lacks), "{variable}={value}: {line}");
        assert_has(&messages, &format!("keeping your {variable}"));
    }
}

#[test]
fn the_embedded_model_keeps_the_default_until_a_run_is_recorded() {
    let folder = Folder::new();
    folder.write("a.c", PROGRAM);
    ended(folder.advising_clang("a.c").env("AUSPEX_RECORD", "profile"), 0);
    let launch = |arguments: &str| {
        ended(&mut folder.auspex(TWO_NODES, &format!("launch --advice advice {arguments}")), 0)
    };
    assert_has(&launch("./a.out").1, "expected speedup 1.00");
    assert_has(&launch("--profile profile --dry-run ./a.out").0, "a.c:main#0");

    // A long region that waits at a barrier every few microseconds.
    let run = |barriers| {
        format!(
            "version,region,threads,calls,total_ns,ns,barriers\n1,a.c:fill#0,8,1,5e7,5e7,{barriers}\n"
        )
    };
    folder.write("run.csv", run(10000));
    assert_has(&launch("--profile run.csv --dry-run ./a.out").1, " on 1 node,");
    folder.write("run.csv", run(0));
    assert_has(&launch("--profile run.csv --dry-run ./a.out").1, " on 2 nodes,");
}

#[test]
fn a_mistake_is_named() {
    let folder = Folder::new();
    folder.write("old.numa.json", r#"{"format": "auspex-numa-advice", "version": 0}"#);
    folder.write("empty/other.txt", "");
    for (arguments, named) in [
        ("true", "AUSPEX_ADVICE"),
        ("--advice empty true", "'empty' has no NUMA advice"),
        ("--advice old.numa.json true", "version 0"),
        ("--configuration 4_4_4_compact_0_0_loc true", "needs 4 nodes, and there are 2"),
        ("--configuration 9_1_1_compact_0_0_loc true", "8 CPUs"),
        ("--configuration 8_2_2_compact_0_0_loc ./absent", "cannot run './absent'"),
    ] {
        assert_has(
            &ended(&mut folder.auspex(TWO_NODES, &format!("launch {arguments}")), 1).1,
            named,
        );
    }
}
