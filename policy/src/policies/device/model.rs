//! The ONNX form of a `device` model: the fusion network, and a forest whose score is added to its.
//!
//! The forest is walked with `Gather`, one level of all trees at a time. Unlike the attributes of
//! ONNX's own tree operator, its tensors are under the file's checksum and their bounds are checked.

use super::inputs::DESIGN;
use super::table::Labels;
use crate::fusion::UNIT;
use crate::fusion::weights::Weights;
use crate::onnx::{self, Builder, File, Size, floats, tensor};
use anyhow::{Context, Result};
use ndarray::Array2;
use tract_onnx::pb::TensorProto;
use tract_onnx::pb::tensor_proto::DataType::{self, Float, Int16, Int32, Uint8};

const LABELS_KEY: &str = "auspex.labels";
/// A leaf's share of the score is a whole number of these steps, so that `f32` sums them exactly.
const LEAF_STEPS: f32 = 65536.0;

/// Reads a query's inputs and then the facts.
#[derive(Clone, Debug, PartialEq)]
pub enum Tree {
    /// At most 1 in magnitude.
    Leaf(f32),
    /// An input above the cut leads to the second side.
    Split { input: u8, cut: i16, sides: Box<[Tree; 2]> },
}

/// All nodes of all trees. The two sides of a split are neighbours, and a leaf leads to itself.
#[derive(Default)]
struct Nodes {
    inputs: Vec<u8>,
    cuts: Vec<i16>,
    firsts: Vec<i32>,
    leaves: Vec<i16>,
    depth: usize,
}

impl Nodes {
    /// The roots come first.
    fn of(trees: &[Tree], share: f32) -> Nodes {
        let mut nodes = Nodes::default();
        let mut queue: Vec<(&Tree, usize)> = trees.iter().map(|tree| (tree, 0)).collect();
        while let Some(&(tree, depth)) = queue.get(nodes.cuts.len()) {
            let (input, cut, first, leaf) = match tree {
                Tree::Leaf(value) => (0, i16::MAX, nodes.cuts.len(), value * share * LEAF_STEPS),
                Tree::Split { input, cut, sides } => {
                    queue.extend(sides.iter().map(|side| (side, depth + 1)));
                    (*input, *cut, queue.len() - 2, 0.0)
                }
            };
            nodes.inputs.push(input);
            nodes.cuts.push(cut);
            nodes.firsts.push(first as i32);
            nodes.leaves.push((leaf / trees.len() as f32).round() as i16);
            nodes.depth = depth;
        }
        nodes
    }
}

/// The bytes of `device.onnx`. The forest's mean has `forest_share` of the score, and the network's
/// score is added as it is.
pub fn encode(network: &Weights, trees: &[Tree], forest_share: f32, labels: Labels) -> Vec<u8> {
    let mut graph = Builder(network.to_graph(&DESIGN));
    if !trees.is_empty() {
        graph.add_forest(&Nodes::of(trees, forest_share), trees.len());
    }
    onnx::encode(graph.0, &DESIGN.signature(), &[(LABELS_KEY, labels.name())])
}

pub fn labels(bytes: &[u8]) -> Result<Labels> {
    labels_of(&File::decode(bytes, &DESIGN.signature())?)
}

pub(super) fn labels_of(file: &File) -> Result<Labels> {
    let name = file.metadata(LABELS_KEY).ok();
    let labels = Labels::ALL.into_iter().find(|labels| Some(labels.name()) == name);
    labels.with_context(|| format!("its metadata has no known '{LABELS_KEY}'"))
}

impl Builder {
    fn add_forest(&mut self, nodes: &Nodes, trees: usize) {
        let inputs = self.widened(tensor(Uint8, &nodes.inputs, u8::to_le_bytes), Int32);
        let cuts = self.widened(tensor(Int16, &nodes.cuts, i16::to_le_bytes), Float);
        let firsts = self.of_forest(tensor(Int32, &nodes.firsts, i32::to_le_bytes));
        let leaves = self.widened(tensor(Int16, &nodes.leaves, i16::to_le_bytes), Float);

        // A product with zeros gives the one row of facts to every query.
        let zeros =
            self.of_forest(floats(Array2::zeros((DESIGN.query.len(), DESIGN.facts)).view()));
        let rows = self.node("MatMul", &["queries", &zeros]);
        let facts = self.node("Add", &[&rows, "facts"]);
        let known = self.node_with("Concat", &["queries", &facts], "axis", 1);

        let roots = Vec::from_iter(0..trees as i32);
        let mut at = self.of_forest(tensor(Int32, &roots, i32::to_le_bytes));
        for level in 0..nodes.depth.max(1) {
            let [input, cut, first] =
                [&inputs, &cuts, &firsts].map(|it| self.node("Gather", &[it, &at]));
            // All queries start at the same nodes.
            let pick = if level == 0 { "Gather" } else { "GatherElements" };
            let value = self.node_with(pick, &[&known, &input], "axis", 1);
            let is_above = self.node("Greater", &[&value, &cut]);
            let side = self.node_with("Cast", &[&is_above], "to", Int32 as i64);
            at = self.node("Add", &[&first, &side]);
        }
        let reached = self.node("Gather", &[&leaves, &at]);
        let scales =
            self.of_forest(floats(Array2::from_elem((trees, 1), UNIT / LEAF_STEPS).view()));
        let forest = self.node("MatMul", &[&reached, &scales]);
        let network = self.0.output[0].name.clone();
        let score = self.node("Add", &[&network, &forest]);
        self.0.output = vec![onnx::value(&score, Float, [Size::Named("batch"), Size::Fixed(1)])];
    }

    fn of_forest(&mut self, tensor: TensorProto) -> String {
        self.constant(format!("forest.{}", self.0.initializer.len()), tensor)
    }

    /// Narrow in the file, and wide once loaded.
    fn widened(&mut self, narrow: TensorProto, wide: DataType) -> String {
        let narrow = self.of_forest(narrow);
        self.node_with("Cast", &[&narrow], "to", wide as i64)
    }
}
