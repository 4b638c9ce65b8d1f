//! The parts of an ONNX graph.

use ndarray::{ArrayView, Dimension};
use tract_onnx::pb::attribute_proto::AttributeType;
use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::tensor_shape_proto::{self, dimension};
use tract_onnx::pb::{self, AttributeProto, GraphProto, NodeProto, TensorProto, type_proto};

/// Each method that adds something returns the name of its result.
#[derive(Default)]
pub struct Builder(pub GraphProto);

impl Builder {
    pub fn constant(&mut self, name: impl Into<String>, tensor: TensorProto) -> String {
        let name = name.into();
        self.0.initializer.push(TensorProto { name: name.clone(), ..tensor });
        name
    }

    pub fn named_node(&mut self, name: String, operator: &str, inputs: &[&str]) -> String {
        self.0.node.push(NodeProto {
            name: name.clone(),
            op_type: operator.into(),
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: vec![name.clone()],
            ..Default::default()
        });
        name
    }

    pub fn node(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.named_node(format!("{operator}{}", self.0.node.len()), operator, inputs)
    }

    /// A node with one attribute.
    pub fn node_with(&mut self, operator: &str, inputs: &[&str], key: &str, value: i64) -> String {
        let name = self.node(operator, inputs);
        self.0.node.last_mut().expect("it was just added").attribute.push(AttributeProto {
            name: key.into(),
            r#type: AttributeType::Int.into(),
            i: value,
            ..Default::default()
        });
        name
    }
}

/// A list of numbers of any type.
pub fn tensor<T: Copy, const N: usize>(
    element: DataType,
    values: &[T],
    to_bytes: fn(T) -> [u8; N],
) -> TensorProto {
    TensorProto {
        dims: vec![values.len() as i64],
        data_type: element.into(),
        raw_data: values.iter().copied().flat_map(to_bytes).collect(),
        ..Default::default()
    }
}

pub fn floats(values: ArrayView<f32, impl Dimension>) -> TensorProto {
    let dims = values.shape().iter().map(|&size| size as i64).collect();
    let values: Vec<f32> = values.iter().copied().collect();
    TensorProto { dims, ..tensor(DataType::Float, &values, f32::to_le_bytes) }
}

/// The numbers that [`floats`] was given.
pub fn stored_floats(tensor: &TensorProto) -> impl Iterator<Item = f32> {
    tensor.raw_data.as_chunks().0.iter().copied().map(f32::from_le_bytes)
}

#[derive(Clone, Copy)]
pub enum Size {
    Fixed(usize),
    /// Set by the inputs of each run.
    Named(&'static str),
}

/// Declares an input or an output.
pub fn value(name: &str, element: DataType, sizes: [Size; 2]) -> pb::ValueInfoProto {
    let dimension = |size| {
        let value = match size {
            Size::Fixed(size) => dimension::Value::DimValue(size as i64),
            Size::Named(name) => dimension::Value::DimParam(name.into()),
        };
        tensor_shape_proto::Dimension { value: Some(value), ..Default::default() }
    };
    let shape = Some(pb::TensorShapeProto { dim: sizes.map(dimension).into() });
    let tensor = type_proto::Tensor { elem_type: element.into(), shape };
    let value = Some(type_proto::Value::TensorType(tensor));
    pb::ValueInfoProto {
        name: name.into(),
        r#type: Some(pb::TypeProto { value, ..Default::default() }),
        ..Default::default()
    }
}
