//! Configurations, tables, model files and choices of the `numa` policy.

use auspex_policy::Policy;
use auspex_policy::fusion::weights::{Dense, Weights};
use auspex_policy::load::Trained;
use auspex_policy::numa::inputs::DESIGN;
use auspex_policy::numa::timings::Table;
use auspex_policy::numa::{
    Advisor, Config, Features, Forecast, Menu, Origin, Profile, Region, best_for_all, probes,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const DEFAULT: Config = Config::plain(32, 2);
const CLEAN: &str = "region,16_1_1_compact_0_3_bal,32_2_2_compact_0_0_loc,64_2_2_compact_0_0_loc\n\
    step_10,1.5,2e+06,\n\
    step_20,,40,30\n";

fn config(name: &str) -> Config {
    name.parse().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_name_survives_reading_and_scaling(
        name in "(16|32|64)_[12]_[12]_(compact|scatter)_[01]_([0-9]|1[0-5])_(loc|bal|ori)",
        nodes in 1..9u32,
        cores_per_node in 1..65u32,
    ) {
        prop_assert_eq!(config(&name.to_uppercase()).to_string(), name.as_str());
        prop_assert_eq!(config(&name).scaled(DEFAULT, DEFAULT), config(&name));
        let other = Config::plain(nodes * cores_per_node, nodes);
        let scaled = config(&name).scaled(DEFAULT, other);
        prop_assert!(scaled.nodes.max(scaled.page_nodes) <= nodes);
        prop_assert_eq!(config(&scaled.to_string()), scaled);
        prop_assert_eq!(DEFAULT.scaled(DEFAULT, other), other);
    }
}

#[test]
fn a_saved_table_reads_like_a_clean_one() {
    let clean = Table::parse(CLEAN.as_bytes(), None).unwrap();
    assert_eq!(clean.default, DEFAULT);
    let times = Vec::from_iter(clean.rows[0].times.clone());
    assert_eq!(times, [(config("16_1_1_compact_0_3_bal"), 1.5), (DEFAULT, 2e6)]);

    let (header, rows) = CLEAN.split_once('\n').unwrap();
    for saved in [
        format!("\u{feff}{}", CLEAN.replace(',', ";").replace('.', ",").replace('\n', "\r\n")),
        format!("Monday\n\n{}\n,,,\n\n{rows}\n", header.to_uppercase()),
        CLEAN.replace(",\n", "\n").replace(',', "\t"),
    ] {
        assert_eq!(Table::parse(saved.as_bytes(), None).unwrap(), clean, "{saved}");
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    clean.write(file.path()).unwrap();
    assert_eq!(Table::read(file.path(), None).unwrap(), clean);
}

#[test]
fn a_mistake_in_a_table_is_named_with_its_place() {
    for (old, new, named) in [
        ("region", "name", "no column 'region'"),
        (",40,", ",fast,", "row 3: column '32_2_2_compact_0_0_loc' has 'fast'"),
        (",40,", ",0,", "row 3: column '32_2_2_compact_0_0_loc' has '0'"),
        ("step_20", "", "row 3: column 'region' is empty"),
        ("0_3_bal", "0_16_bal", "'16_1_1_compact_0_16_bal' is no configuration: '16' is not"),
        ("64_2_2", "32_2_2", "'32_2_2_compact_0_0_loc' twice"),
        ("32_2_2_compact_0_0_loc", "32_2_2_compact_0_0_bal", "no column '32_2_2_compact_0_0_loc'"),
        ("64_2_2_compact_0_0_loc", "version", "row 3: it is version 30"),
    ] {
        let error = Table::parse(CLEAN.replace(old, new).as_bytes(), None).unwrap_err();
        assert!(format!("{error:#}").contains(named), "{error:#}");
    }
}

#[test]
fn the_longer_region_decides_and_a_small_gain_keeps_the_default() {
    let forecast = |speedups: [f64; 3]| Forecast { speedups: speedups.into(), profile_gain: 0 };
    let (short, long) = (forecast([1.0, 2.0, 0.8]), forecast([1.0, 0.5, 1.25]));
    assert_eq!(best_for_all([(9.0, &short), (1.0, &long)]), (1, 10.0 / 6.5));
    assert_eq!(best_for_all([(1.0, &short), (9.0, &long)]).0, 2);
    assert_eq!(best_for_all([(1.0, &short), (1.0, &long)]), (0, 1.0));
    assert_eq!(forecast([1.0, 1.01, 0.5]).best(), 0);
}

fn optimist() -> Vec<u8> {
    let mut weights = Weights::zero(&DESIGN);
    weights.scores.biases_mut().fill(1.0);
    let configs = [DEFAULT].into_iter().chain(probes(DEFAULT)).collect();
    Menu::new(configs, Origin::Untrained).to_onnx(&weights)
}

#[test]
fn a_measured_probe_overrules_the_model() {
    let advisor = Advisor::parse(&optimist(), DESIGN.schema).unwrap();
    let (name, symbol, place) = Default::default();
    let features = Features::default().to_vec();
    let region = Region { name, symbol, place, graph: Default::default(), features };
    let guess = advisor.forecast(&region, None).unwrap();
    assert!(guess.speedups[1] > 1.2 && guess.is_worth_profiling(&advisor.menu));

    let profile =
        Profile { time: 1e6, speedups: [Some(0.5), None, Some(3.0)], ..Profile::default() };
    let forecast = advisor.forecast(&region, Some(&profile)).unwrap();
    assert_eq!(forecast.speedups, [1.0, 0.5, guess.speedups[2], 3.0]);
    assert!(!forecast.is_worth_profiling(&advisor.menu));
}

#[test]
fn a_model_with_a_damaged_or_missing_menu_is_refused() {
    let mut damaged = optimist();
    let at = damaged.windows(6).position(|text| text == b"16_1_1").unwrap();
    damaged[at + 1] = b'8';
    let bare = Weights::zero(&DESIGN).to_onnx(&DESIGN);
    for (model, named) in [(damaged, "checksum"), (bare, "no 'auspex.numa.menu'")] {
        let error = Advisor::parse(&model, DESIGN.schema).err().unwrap();
        assert!(format!("{error:#}").contains(named), "{error:#}");
    }
}

#[test]
fn the_embedded_model_says_that_it_is_simulated() {
    assert_eq!(
        Policy::of(DESIGN.schema).load::<Advisor>(None).unwrap().menu.origin,
        Origin::Simulated
    );
}
