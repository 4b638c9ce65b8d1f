//! The rules, the table and the model file of the `device` policy.

use auspex_policy::device::inputs::DESIGN;
use auspex_policy::device::model::{self, Tree};
use auspex_policy::device::table::{self, Labels, Row};
use auspex_policy::device::{Advisor, Device, RUNGS, Rule, group_class, rung_of, rung_start};
use auspex_policy::fusion::graph::Graph;
use auspex_policy::fusion::weights::Weights;
use auspex_policy::fusion::{Model, views::Views};
use auspex_policy::load::Trained;
use auspex_policy::random::Random;
use ndarray::Array2;

#[test]
fn sizes_fall_in_the_class_that_starts_at_or_below_them() {
    assert_eq!([0, 64, 79, 80, 1 << 20, u64::MAX].map(rung_of), [0, 0, 0, 1, 56, RUNGS - 1]);
    assert!((0..RUNGS).all(|rung| rung_of(rung_start(rung)) == rung));
    assert_eq!([0, 1, 63, 64, u64::MAX].map(group_class), [256, 1, 48, 64, 1024]);
}

#[test]
fn no_rule_with_two_crossovers_beats_the_fitted_one() {
    let mut random = Random::new(1);
    for _ in 0..300 {
        let scores: Vec<f32> = (0..10).map(|_| random.below(7) as f32 - 3.0).collect();
        let gain = |rule: &Rule| -> f32 {
            let on_gpu = (0..10).filter(|&rung| rule.device(rung_start(rung)) == Device::Gpu);
            on_gpu.map(|rung| scores[rung]).sum()
        };
        let fitted = Rule::fitted(&scores);
        assert!(fitted.crossovers.len() <= 2 && fitted.crossovers.is_sorted_by(|a, b| a < b));
        for (first, low, high) in (0..200).map(|it| (it / 100, it / 10 % 10, it % 10)) {
            let crossovers = vec![rung_start(low), rung_start(high + 1)];
            let other = Rule { first: [Device::Cpu, Device::Gpu][first], crossovers };
            assert!(gain(&other) <= gain(&fitted), "{scores:?}");
        }
    }
    assert_eq!(Rule::fitted(&[0.0; RUNGS]), Rule::always(Device::Cpu));
}

fn random_tree(depth: usize, random: &mut Random) -> Tree {
    if depth == 0 || random.below(5) == 0 {
        return Tree::Leaf((random.below(129) as f32 - 64.0) / 64.0);
    }
    let input = random.below(DESIGN.query.len() + DESIGN.facts) as u8;
    let cut = random.below(9) as i16 - 4;
    Tree::Split { input, cut, sides: Box::new([(); 2].map(|()| random_tree(depth - 1, random))) }
}

fn walk(tree: &Tree, inputs: &[f32]) -> f32 {
    match tree {
        Tree::Leaf(value) => *value,
        Tree::Split { input, cut, sides } => {
            walk(&sides[usize::from(inputs[usize::from(*input)] > f32::from(*cut))], inputs)
        }
    }
}

#[test]
fn tract_adds_the_forest_to_the_network_exactly() {
    let random = &mut Random::new(2);
    let trees: Vec<Tree> = (0..16).map(|_| random_tree(7, random)).collect();
    let network = Weights::random(&DESIGN, random);
    let mut draw = |count| Vec::from_iter((0..count).map(|_| random.below(9) as f32 - 4.0));
    let (facts, queries) = (draw(DESIGN.facts), draw(50 * DESIGN.query.len()));
    let queries = Array2::from_shape_vec((50, DESIGN.query.len()), queries).unwrap();
    let scores = |trees: &[Tree]| {
        let bytes = model::encode(&network, trees, 0.5, Labels::Untrained);
        let views = Views::of(&Graph::default()).unwrap();
        let model = Model::parse(&bytes, &DESIGN).unwrap();
        model.scores(&views, &facts, queries.view()).unwrap().column(0).to_vec()
    };
    let expected = queries.outer_iter().zip(scores(&[])).map(|(query, alone)| {
        let inputs = [query.to_vec(), facts.clone()].concat();
        alone + trees.iter().map(|tree| walk(tree, &inputs)).sum::<f32>() / 32.0
    });
    assert_eq!(scores(&trees), expected.collect::<Vec<_>>());
}

#[test]
fn a_damaged_tree_is_refused() {
    let tree = Tree::Split { input: 1, cut: 0x1234, sides: Box::new([0.0, 0.1].map(Tree::Leaf)) };
    let mut bytes = model::encode(&Weights::zero(&DESIGN), &[tree], 1.0, Labels::Measured);
    assert_eq!(Advisor::parse(&bytes, DESIGN.schema).unwrap().labels, Labels::Measured);
    let cut = bytes.windows(4).position(|it| it == [0x34, 0x12, 0xff, 0x7f]).unwrap();
    bytes[cut] ^= 1;
    assert!(Advisor::parse(&bytes, DESIGN.schema).err().unwrap().to_string().contains("checksum"));
}

fn rows(text: &str) -> anyhow::Result<Vec<Row>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    table::read(file.path())
}

const HEADER: &str = "ir_file,transfer,wgsize,runtime_cpu,runtime_gpu";

#[test]
fn a_saved_table_reads_like_a_clean_one_and_an_empty_time_is_a_failure() {
    let clean =
        rows(&format!("{HEADER}\na.ll,5000000000,0,1.5,\na.ll,8,64,,2\na.ll,8,64,,\n")).unwrap();
    let saved = "\u{feff}WGSize;IR_File;Transfer;Runtime CPU;RUNTIME_GPU\r\n0;a.ll;5E+09;1,5;\r\n;;;;\r\n\
                 64;a.ll;8;;2\r\n\r\n64;a.ll;8;;\r\n";
    assert_eq!(rows(saved).unwrap(), clean);
    let faster: Vec<_> = clean.iter().map(Row::faster).collect();
    assert_eq!(faster, [Some(Device::Cpu), Some(Device::Gpu), None]);
}

#[test]
fn a_mistake_in_a_table_is_named_with_its_place() {
    for (table, named) in [
        ("ir_file,transfer,runtime_cpu,runtime_gpu\n".to_owned(), "no column 'wgsize'"),
        (
            format!("{HEADER}\na.ll,8,64,1,2\na.ll,lots,64,1,2"),
            "row 3: column 'transfer' has 'lots'",
        ),
        (format!("{HEADER}\na.ll,8,6.4,1,2"), "row 2: column 'wgsize' has '6.4'"),
        (format!("{HEADER}\na.ll,8,64,1,0"), "row 2: column 'runtime_gpu' has '0'"),
        (format!("{HEADER},version\na.ll,8,64,1,2,2"), "row 2: it has version 2"),
    ] {
        let message = format!("{:#}", rows(&table).unwrap_err());
        assert!(message.contains(named), "{message}");
    }
}
