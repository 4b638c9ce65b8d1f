use auspex_policy::inline::SCHEMA;
use auspex_policy::log::{Decision, Header, Log};
use auspex_policy::replay::{Replay, Site};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn logs() -> impl Strategy<Value = Log> {
    let features =
        proptest::option::of(proptest::collection::vec(any::<i32>(), SCHEMA.names.len()));
    let score = proptest::option::of((-9999..9999).prop_map(|steps| steps as f32 / 64.0));
    let site = ("(?s).{0,12}", "(?s).{0,12}", any::<[bool; 2]>(), score, features);
    proptest::collection::vec(site, 0..4).prop_map(|sites| {
        let decision = |(ordinal, (caller, callee, [stock, decision], score, features)): (
            u32,
            (_, _, [bool; 2], _, _),
        )| {
            Decision {
                caller,
                callee,
                ordinal,
                stock,
                decision,
                by: "model".into(),
                score,
                features,
                saved: None,
            }
        };
        Log::new(
            &SCHEMA,
            "a b/\"c\".c",
            "main-cgscc-inline",
            (0..).zip(sites).map(decision).collect(),
        )
    })
}

fn written(log: &Log) -> String {
    let folder = tempfile::tempdir().unwrap();
    log.write(&folder.path().join("log")).unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    std::fs::read_to_string(folder.path().join("log")).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_log_reads_back_as_written(log in logs()) {
        prop_assert_eq!(Log::parse(&written(&log), &SCHEMA).unwrap(), log);
    }

    #[test]
    fn a_log_replays_its_own_decisions(log in logs()) {
        let replay = Replay::parse(&written(&log)).unwrap();
        for Decision { caller, callee, ordinal, decision, .. } in &log.decisions {
            prop_assert_eq!(replay.decision(Site::Call { caller, callee, ordinal: *ordinal }), Some(*decision));
        }
    }

    #[test]
    fn a_damaged_log_is_read_or_refused_in_one_line(
        log in logs(),
        at in any::<proptest::sample::Index>(),
        damage in r#"[-0-9"\[\]{},:\n\u{feff}]{0,3}|null|1e99"#,
    ) {
        let text = written(&log);
        let start = text.floor_char_boundary(at.index(text.len()));
        let rest = &text[text.ceil_char_boundary(start + 1)..];
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, [&text[..start], &damage, rest].concat()).unwrap();
        match <Log>::read_with(file.path(), &SCHEMA, &["retired", SCHEMA.names[1]]) {
            Ok(read) => {
                prop_assert_eq!(Header::read(file.path(), &SCHEMA).unwrap(), read.header);
                prop_assert!(read.decisions.iter().flat_map(|it| &it.features).all(|it| it.len() == 2));
            }
            Err(error) => {
                let error = format!("{error:#}");
                prop_assert!(error.starts_with("cannot read the log") && !error.contains('\n'));
            }
        }
    }

    #[test]
    fn a_log_cut_short_is_refused(log in logs(), cut in any::<proptest::sample::Index>()) {
        let text = written(&log);
        let line_ends = text.trim_end().match_indices('\n').map(|(end, _)| end + 1);
        for end in line_ends.chain([text.floor_char_boundary(cut.index(text.len() - 1))]) {
            prop_assert!(<Log>::parse(&text[..end], &SCHEMA).is_err());
        }
    }
}

#[test]
fn a_later_version_is_refused_by_number() {
    let text = r#"{"format":"auspex-log","version":2}"#;
    for error in [<Log>::parse(text, &SCHEMA).err(), Replay::parse(text).err()] {
        assert!(error.unwrap().to_string().contains("version 2"));
    }
}
