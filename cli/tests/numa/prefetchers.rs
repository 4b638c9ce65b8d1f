use super::*;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

const REGISTER: usize = 0x1a4;
/// One prefetcher is off already, and a bit is set that is none of ours.
const BEFORE: u8 = 0b10_0100;
const DURING: u8 = 0b10_0011;
const LAUNCH: &str = "launch --system-root root --configuration 2_2_2_compact_0_3_loc";

/// Has a Skylake server's files in `root/`.
pub fn machine() -> Folder {
    let folder = Folder::new();
    let processor =
        "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 85\nmodel name\t: Xeon\n";
    folder.write("root/proc/cpuinfo", processor);
    std::fs::create_dir(folder.path("root/run")).unwrap();
    for cpu in 0..2 {
        folder.write(&format!("root/dev/cpu/{cpu}/msr"), device(BEFORE));
    }
    folder
}

fn device(register: u8) -> Vec<u8> {
    let mut bytes = vec![0xaa; 2 * REGISTER];
    bytes[REGISTER] = register;
    bytes
}

pub fn is_untouched(folder: &Folder) -> bool {
    holds(folder, BEFORE)
}

fn holds(folder: &Folder, register: u8) -> bool {
    (0..2).all(|cpu| folder.read(&format!("root/dev/cpu/{cpu}/msr")) == device(register))
}

/// Returns once the program runs. That ends with its standard input.
fn start(folder: &Folder) -> Child {
    let arguments = format!("{LAUNCH} --prefetchers sh -c 'echo started; read line; exit 5'");
    let mut command = folder.auspex(TINY, &arguments);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut launcher = command.spawn().unwrap();
    BufReader::new(launcher.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    assert!(holds(folder, DURING));
    launcher
}

#[test]
fn they_are_restored_when_the_program_ends() {
    let folder = machine();
    let mut launcher = start(&folder);
    let rival = ended(&mut folder.auspex(TINY, &format!("{LAUNCH} --prefetchers true")), 1).1;
    assert_has(&rival, "another auspex");
    assert!(holds(&folder, DURING));
    assert_eq!(launcher.wait().unwrap().code(), Some(5));
    assert!(is_untouched(&folder));
}

#[test]
fn they_are_restored_on_a_signal_which_the_program_gets_too() {
    let folder = machine();
    for (name, signal, code) in [("TERM", Some(15), None), ("USR1", None, Some(128 + 10))] {
        let mut launcher = start(&folder);
        let _keeps_the_program_waiting = launcher.stdin.take();
        ended(Command::new("sh").args(["-c", &format!("kill -{name} {}", launcher.id())]), 0);
        let status = launcher.wait().unwrap();
        assert_eq!((status.signal(), status.code()), (signal, code));
        assert!(is_untouched(&folder));
    }
}

#[test]
fn a_later_run_restores_what_a_killed_one_left() {
    let folder = machine();
    for later in
        ["launch --system-root root --restore-prefetchers", &format!("{LAUNCH} --prefetchers true")]
    {
        let mut launcher = start(&folder);
        let _keeps_the_program_waiting = launcher.stdin.take();
        launcher.kill().unwrap();
        launcher.wait().unwrap();
        assert!(holds(&folder, DURING));
        assert_has(&ended(&mut folder.auspex(TINY, later), 0).1, "restored");
        assert!(is_untouched(&folder));
    }
}

#[test]
fn they_stay_without_the_flag_in_a_dry_run_and_on_one_node() {
    let folder = machine();
    let run = |topology, more| {
        let arguments = format!("{LAUNCH} {more} cp root/dev/cpu/0/msr seen");
        ended(&mut folder.auspex(topology, &arguments), 0).0
    };
    assert_has(&run(TINY, "--prefetchers --dry-run"), "0x1a4 become 0011 on CPUs [0, 1]");
    assert!(!folder.path("seen").exists());
    for (topology, more) in [(TINY, ""), (ONE_NODE, "--prefetchers")] {
        run(topology, more);
        assert_eq!(folder.read("seen"), device(BEFORE));
    }
    assert_eq!(folder.path("root/run").read_dir().unwrap().count(), 0);
}

#[test]
fn a_failure_leaves_them_as_they_were() {
    let folder = machine();
    let fail = |program| {
        ended(&mut folder.auspex(TINY, &format!("{LAUNCH} --prefetchers {program}")), 1).1
    };
    assert_has(&fail("./absent"), "cannot run");
    assert!(is_untouched(&folder));

    std::fs::remove_file(folder.path("root/dev/cpu/1/msr")).unwrap();
    assert_has(&fail("touch ran"), "modprobe msr");
    // Xeon Phi has the register, with other bits.
    for (vendor, model) in [("GenuineIntel", 87), ("AuthenticAMD", 85)] {
        folder.write(
            "root/proc/cpuinfo",
            format!("vendor_id: {vendor}\ncpu family: 6\nmodel: {model}"),
        );
        assert_has(
            &fail("touch ran"),
            &format!("({vendor}, family 6, model {model}) are not known"),
        );
    }
    assert!(!folder.path("ran").exists() && folder.read("root/dev/cpu/0/msr") == device(BEFORE));
}
