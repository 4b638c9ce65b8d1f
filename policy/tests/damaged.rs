//! Whatever befalls a file or a setting that users write, it is read, or refused in one line.

use auspex_policy::link::Plan;
use auspex_policy::machine::Machine;
use auspex_policy::replay::Replay;
use auspex_policy::settings::{self, Settings};
use auspex_policy::{device, numa, timings};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use std::path::Path;

/// What means something to one parser or another.
const NOISE: &str =
    "([,;\t\r\n\"'`*?()<>\\[\\]{}:=/\\\\.#e-]|[0-9]{1,21}|NaN|inf|operator|sep=|é|\u{feff}| ){0,6}";

type Reader = fn(&Path) -> anyhow::Result<()>;

fn released(file: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../ctest/released/f73084c");
    std::fs::read(folder.join(file)).unwrap()
}

fn samples() -> Vec<(Vec<u8>, Reader)> {
    let replay = br#"{"caller":"f","callee":"g","ordinal":0,"decision":true}"#;
    vec![
        (released("openmp-runs/timings.csv"), |it| timings::read(it).map(drop)),
        (released("device-runs/device.csv"), |it| device::table::read(it).map(drop)),
        (released("openmp-runs/machine.json"), |it| Machine::read(it).map(drop)),
        (released("advice/heat_c-98638144c3a4abac.numa.json"), |it| {
            numa::advice::Advice::read(it).map(drop)
        }),
        (Plan::stock().to_text().unwrap().into(), |it| Plan::read(it).map(drop)),
        (replay.into(), |it| Replay::read(it).map(drop)),
    ]
}

fn is_one_line(outcome: anyhow::Result<()>) -> bool {
    outcome.map_or_else(|error| format!("{error:#}").lines().count() == 1, |()| true)
}

#[test]
fn the_samples_are_whole() {
    for (bytes, read) in samples() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        read(file.path()).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file((mut bytes, read) in select(samples()), at in any::<Index>(), cut in 0..9usize, noise in NOISE) {
        // Most of what a file means is at its start.
        let at = at.index(bytes.len().min(600));
        bytes.splice(at..bytes.len().min(at + cut), noise.bytes());
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        prop_assert!(is_one_line(read(file.path())), "{:#}", read(file.path()).unwrap_err());
    }

    #[test]
    fn a_garbled_setting(name in select(settings::names()), start in "(a::f|b/c\\.c|tune|)", noise in NOISE) {
        let apply = || {
            let settings = Settings::default().with_parameters(&format!("{name}={start}{noise}"))?;
            settings.excluded_functions.matches("_ZN1a1fIiEET_S1_");
            settings.excluded_files.matches("/a/b/c.c".as_ref()).map(drop)
        };
        prop_assert!(is_one_line(apply()), "{:#}", apply().unwrap_err());
    }
}
