//! The ONNX form of a `device` model: the fusion network, and a forest whose score is added to its.
//!
//! The forest is walked with `Gather`, one level of all trees at a time. Unlike the attributes of
//! ONNX's own tree operator, its tensors are under the file's checksum and their bounds are checked.

use super::inputs::DESIGN;
use super::table::Labels;
use crate::fusion::UNIT;
use crate::fusion::weights::Weights;
use crate::onnx::{self, Size};
use anyhow::{Context, Result};
use prost::Message;
use tract_onnx::pb::attribute_proto::AttributeType;
use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::{
    AttributeProto, GraphProto, ModelProto, NodeProto, StringStringEntryProto, TensorProto,
};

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
    let decode = |bytes: Vec<u8>| ModelProto::decode(&bytes[..]).expect("it was just encoded");
    let mut graph = decode(network.to_onnx(&DESIGN)).graph.expect("a network has a graph");
    if !trees.is_empty() {
        Builder(&mut graph).add_forest(&Nodes::of(trees, forest_share), trees.len());
    }
    let mut model = decode(onnx::stamp(graph, &DESIGN.hash()));
    let entry = StringStringEntryProto { key: LABELS_KEY.into(), value: labels.name().into() };
    model.metadata_props.push(entry);
    model.encode_to_vec()
}

pub fn labels(bytes: &[u8]) -> Result<Labels> {
    let metadata = ModelProto::decode(bytes)?.metadata_props;
    let named = metadata.iter().find(|entry| entry.key == LABELS_KEY);
    let labels =
        named.and_then(|named| Labels::ALL.into_iter().find(|it| it.name() == named.value));
    labels.with_context(|| format!("its metadata has no known '{LABELS_KEY}'"))
}

/// Each method that adds something returns the name of its result.
struct Builder<'a>(&'a mut GraphProto);

impl Builder<'_> {
    fn add_forest(&mut self, nodes: &Nodes, trees: usize) {
        let inputs = self.stored(DataType::Uint8, DataType::Int32, &nodes.inputs, u8::to_le_bytes);
        let cuts = self.stored(DataType::Int16, DataType::Float, &nodes.cuts, i16::to_le_bytes);
        let firsts = self.tensor(DataType::Int32, &nodes.firsts, i32::to_le_bytes);
        let leaves = self.stored(DataType::Int16, DataType::Float, &nodes.leaves, i16::to_le_bytes);

        // A product with zeros gives the one row of facts to every query.
        let shape = [DESIGN.query.len(), DESIGN.facts];
        let zeros = self.floats(&shape, &vec![0.0; shape[0] * shape[1]]);
        let rows = self.node("MatMul", &["queries", &zeros], None);
        let facts = self.node("Add", &[&rows, "facts"], None);
        let known = self.node("Concat", &["queries", &facts], Some(("axis", 1)));

        let mut at =
            self.tensor(DataType::Int32, &Vec::from_iter(0..trees as i32), i32::to_le_bytes);
        for level in 0..nodes.depth.max(1) {
            let [input, cut, first] =
                [&inputs, &cuts, &firsts].map(|it| self.node("Gather", &[it, &at], None));
            // All queries start at the same nodes.
            let pick = if level == 0 { "Gather" } else { "GatherElements" };
            let value = self.node(pick, &[&known, &input], Some(("axis", 1)));
            let is_above = self.node("Greater", &[&value, &cut], None);
            let side = self.node("Cast", &[&is_above], Some(("to", DataType::Int32 as i64)));
            at = self.node("Add", &[&first, &side], None);
        }
        let reached = self.node("Gather", &[&leaves, &at], None);
        let scales = self.floats(&[trees, 1], &vec![UNIT / LEAF_STEPS; trees]);
        let forest = self.node("MatMul", &[&reached, &scales], None);
        let network = self.0.output[0].name.clone();
        let score = self.node("Add", &[&network, &forest], None);
        self.0.output =
            vec![onnx::value(&score, DataType::Float, [Size::Named("batch"), Size::Fixed(1)])];
    }

    fn add(&mut self, tensor: TensorProto) -> String {
        let name = format!("forest.{}", self.0.initializer.len());
        self.0.initializer.push(TensorProto { name: name.clone(), ..tensor });
        name
    }

    fn floats(&mut self, shape: &[usize], values: &[f32]) -> String {
        self.add(onnx::tensor("", shape, values))
    }

    fn tensor<T: Copy, const N: usize>(
        &mut self,
        element: DataType,
        values: &[T],
        to_bytes: fn(T) -> [u8; N],
    ) -> String {
        self.add(TensorProto {
            dims: vec![values.len() as i64],
            data_type: element.into(),
            raw_data: values.iter().copied().flat_map(to_bytes).collect(),
            ..Default::default()
        })
    }

    /// Narrow in the file, and wide once loaded.
    fn stored<T: Copy, const N: usize>(
        &mut self,
        narrow: DataType,
        wide: DataType,
        values: &[T],
        to_bytes: fn(T) -> [u8; N],
    ) -> String {
        let tensor = self.tensor(narrow, values, to_bytes);
        self.node("Cast", &[&tensor], Some(("to", wide as i64)))
    }

    fn node(&mut self, operator: &str, inputs: &[&str], setting: Option<(&str, i64)>) -> String {
        let name = format!("{operator}{}", self.0.node.len());
        let attribute = setting.map(|(name, i)| AttributeProto {
            name: name.into(),
            r#type: AttributeType::Int.into(),
            i,
            ..Default::default()
        });
        self.0.node.push(NodeProto {
            name: name.clone(),
            op_type: operator.into(),
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: vec![name.clone()],
            attribute: attribute.into_iter().collect(),
            ..Default::default()
        });
        name
    }
}
