//! Any command of a GCC, however odd, gives arguments for clang or one line that says why not.

use auspex_corpus::command::{Invocation, Line, Translator};
use auspex_corpus::without_side_outputs;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const WORD: &str = "(-o|-x|-I|-MF|-specs|-Xlinker|-Xassembler|--param|-mcpu=|-mfpu=|-march=|-mabi=|-O|-std=|\
    -f|-fno-|-Wa,|-Wl,|-Wp,|-m|--|-|@|)(cortex-m4|auto|s|c|a\\.c|nano\\.specs|-Map|-al=x|tree-sra|[ ',=;é]{0,2})";

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config(500))]
    #[test]
    fn taking_a_line_apart_twice_changes_nothing(words in prop::collection::vec(WORD, 0..8)) {
        let once = Line::of(words).words();
        prop_assert_eq!(Line::of(once.clone()).words(), once.clone());
        if let Ok(kept) = without_side_outputs(&once, "/absent".as_ref()) {
            prop_assert_eq!(Line::of(kept).output().map(String::from), None);
        }
    }
}

proptest! {
    #![proptest_config(config(24))]
    #[test]
    fn a_translation_writes_nothing_and_fails_in_one_line(words in prop::collection::vec(WORD, 1..5)) {
        let folder = tempfile::tempdir().unwrap();
        let words = [vec!["arm-none-eabi-gcc".into(), "a.c".into()], words].concat();
        let translate = || Translator::default().for_clang(&Invocation::parse(&words, folder.path())?);
        match translate() {
            Ok(translation) => prop_assert!(translation.arguments.contains(&"a.c".into())),
            Err(error) => prop_assert_eq!(format!("{error:#}").lines().count(), 1),
        }
        prop_assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
