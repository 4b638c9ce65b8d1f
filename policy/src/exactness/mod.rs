//! Shows from a model's graph and weights that no input makes its arithmetic round.
//!
//! tract picks its kernels by CPU, and they differ in the order of sums and in the use of FMA. That
//! changes no score as long as every partial result fits its type.

mod columns;
mod grid;

pub use grid::Grid;

use anyhow::{Context, Result, bail, ensure};
use columns::Columns;
use prost::Message;
use std::collections::HashMap;
use tract_onnx::pb::{ModelProto, NodeProto};
use tract_onnx::tract_hir::infer::*;
use tract_onnx::tract_hir::internal::*;

/// What the plugin may put in one of a model's inputs.
#[derive(Clone, Copy)]
pub enum Input {
    Within(Grid),
    /// Multiples of `step`, none negative, of which each row adds up to at most 1.
    Shares {
        step: f64,
    },
}

/// A tensor that is computed exactly.
struct Known<'a> {
    fact: &'a InferenceFact,
    columns: Columns,
    is_shares: bool,
}

/// The error names the first operation that may round.
pub fn check(bytes: &[u8], inputs: &[Input]) -> Result<()> {
    let model = &ModelProto::decode(bytes)?;
    let graph = model.graph.as_ref().context("it holds no ONNX graph")?;
    let mut parsed = tract_onnx::onnx().parse(model, None)?;
    parsed.model.analyse(false)?;
    let fact = |name: &str| {
        let outlet = parsed.outlets_by_name.get(name);
        parsed.model.outlet_fact(*outlet.with_context(|| format!("nothing is named '{name}'"))?)
    };

    let mut known = HashMap::new();
    for name in graph.initializer.iter().map(|tensor| tensor.name.as_str()) {
        known.insert(name, Known::computed(fact(name)?, Columns::all(Grid::ZERO))?);
    }
    let names = graph.input.iter().map(|input| input.name.as_str());
    let names: Vec<&str> = names.filter(|name| !known.contains_key(name)).collect();
    for (name, &input) in names.into_iter().zip(inputs) {
        known.insert(name, Known::given(fact(name)?, input));
    }
    for node in &graph.node {
        let name = node.output.first().context("a node has no output")?;
        let operands: Vec<_> = node.input.iter().map(|name| known.get(name.as_str())).collect();
        let is_last = graph.output.iter().any(|output| output.name == *name);
        let exact_result = || {
            let (fact, result) = (fact(name)?, result(node, &operands)?);
            // One addition rounds alike on every CPU, and nothing builds on this one.
            let may_round = is_last && node.op_type == "Add";
            result.fit(fact, may_round || keeps_digits(node, &operands))?;
            Known::computed(fact, result)
        };
        let result = exact_result().with_context(|| format!("{} '{name}'", node.op_type))?;
        known.insert(name, result);
    }
    Ok(())
}

/// Covers every value on the way to the node's result too.
fn result(node: &NodeProto, operands: &[Option<&Known>]) -> Result<Columns> {
    let optional = |index: usize| operands.get(index).copied().flatten();
    let operand = |index| optional(index).context("an operand is not computed before it");
    let columns = |index| operand(index).map(|known| &known.columns);
    let with = |index, left: Columns, combine: fn(Grid, Grid) -> Grid| match optional(index) {
        Some(right) => left.zip(&right.columns, combine),
        None => left,
    };
    let fold = |first: usize, combine| -> Result<Columns> {
        let rest = first + 1..operands.len();
        Ok(rest.fold(columns(first)?.clone(), |left, index| with(index, left, combine)))
    };
    Ok(match node.op_type.as_str() {
        "Constant" => Columns::all(Grid::ZERO),
        "Identity" => columns(0)?.clone(),
        "Expand" | "Flatten" | "Gather" | "GatherElements" | "ReduceMax" | "ReduceMin"
        | "Reshape" | "Slice" | "Squeeze" | "Transpose" | "Unsqueeze" => {
            Columns::all(columns(0)?.hull())
        }
        "Concat" => {
            let hulls = operands.iter().flatten().map(|known| known.columns.hull());
            Columns::all(hulls.fold(Grid::ZERO, Grid::or))
        }
        "Where" => fold(1, Grid::or)?,
        "And" | "Equal" | "Greater" | "GreaterOrEqual" | "Less" | "LessOrEqual" | "Not" | "Or" => {
            Columns::all(Grid::integers(0.0, 1.0))
        }
        "Cast" if is_float(node.get_attr("to")?) => columns(0)?.clone(),
        "Cast" => columns(0)?.map(|grid| Grid { step: 1.0, ..grid.rounded().or(Grid::only(1.0)) }),
        "Ceil" | "Floor" | "Round" => columns(0)?.map(Grid::rounded),
        "Neg" => columns(0)?.map(Grid::negated),
        "Abs" => columns(0)?.map(|grid| grid.at_least(grid.negated())),
        "Relu" => columns(0)?.map(|grid| grid.at_least(Grid::ZERO)),
        "Max" => fold(0, Grid::at_least)?,
        "Min" => fold(0, Grid::at_most)?,
        "Clip" if node.attribute.is_empty() => {
            with(2, with(1, columns(0)?.clone(), Grid::at_least), Grid::at_most)
        }
        "Add" => fold(0, Grid::plus)?,
        "Sub" => fold(0, |left, right| left.plus(right.negated()))?,
        "Mul" => fold(0, Grid::times)?,
        "Div" => {
            let is_float = operand(0)?.fact.datum_type().is_some_and(|it| it.is_float());
            ensure!(is_float && operand(1)?.is_power_of_two(), "it may leave a remainder");
            fold(0, |left, right| left.times(Grid::only(1.0 / right.low)))?
        }
        "ReduceSum" => {
            let count = summed_count(node, operand(0)?, optional(1));
            Columns::all(columns(0)?.hull().repeated(count.context("its length is not fixed")?))
        }
        "MatMul" => product(operand(0)?, operand(1)?, false)?,
        "Gemm" => {
            let scale = |name| node.get_attr_opt::<f32>(name).map(|it| it.unwrap_or(1.0));
            let flag = |name| node.get_attr_opt::<bool>(name).map(Option::unwrap_or_default);
            let is_plain = scale("alpha")? == 1.0 && scale("beta")? == 1.0 && !flag("transA")?;
            ensure!(is_plain, "alpha, beta and transA are not known to be exact");
            with(2, product(operand(0)?, operand(1)?, flag("transB")?)?, |sums, bias| {
                sums.or(sums.plus(bias))
            })
        }
        _ => bail!("this operator is not known to be exact"),
    })
}

/// Whether each result has the digits of a number that already fits.
fn keeps_digits(node: &NodeProto, operands: &[Option<&Known>]) -> bool {
    match node.op_type.as_str() {
        "Add" | "Cast" | "Gemm" | "MatMul" | "ReduceSum" | "Sub" => false,
        "Mul" => operands.iter().flatten().any(|known| known.is_power_of_two()),
        _ => true,
    }
}

fn is_float(onnx_type: i32) -> bool {
    use tract_onnx::pb::tensor_proto::DataType::{Double, Float, Float16};
    [Float16, Float, Double].map(i32::from).contains(&onnx_type)
}

fn product(left: &Known, right: &Known, is_transposed: bool) -> Result<Columns> {
    if left.is_shares {
        let mean = right.columns.hull().or(Grid::ZERO);
        return Ok(Columns::all(mean.times(left.columns.hull())));
    }
    let Some(weights) = right.fact.value.concretize().filter(|it| it.rank() == 2) else {
        let count = left.length(-1).context("its length is not fixed")?;
        return Ok(Columns::all(left.columns.hull().times(right.columns.hull()).repeated(count)));
    };
    let weights = weights.cast_to::<f64>()?;
    let weights = weights.to_plain_array_view::<f64>()?;
    let sums = |column: ndarray::ArrayViewD<f64>| {
        let term = |(row, &weight)| left.columns.at(row).times(Grid::only(weight));
        Grid::partial_sums(column.iter().enumerate().map(term))
    };
    let outputs = ndarray::Axis(usize::from(!is_transposed));
    Ok(Columns::new(weights.axis_iter(outputs).map(sums).collect()))
}

/// How many terms each sum has.
fn summed_count(node: &NodeProto, terms: &Known, axes: Option<&Known>) -> Option<usize> {
    let axes = match axes {
        Some(axes) => {
            let axes = axes.fact.value.concretize()?;
            axes.to_plain_array_view::<i64>().ok()?.iter().copied().collect()
        }
        None => node.get_attr_opt_vec::<i64>("axes").ok()?.unwrap_or_default(),
    };
    let all_axes = 0..terms.fact.shape.rank().concretize()?;
    let axes = if axes.is_empty() { all_axes.collect() } else { axes };
    axes.into_iter().map(|axis| terms.length(axis)).product()
}

impl<'a> Known<'a> {
    fn given(fact: &'a InferenceFact, input: Input) -> Self {
        let (grid, is_shares) = match input {
            Input::Within(grid) => (grid, false),
            Input::Shares { step } => (Grid { low: 0.0, high: 1.0, step }, true),
        };
        Known { fact, columns: Columns::all(grid), is_shares }
    }

    /// A constant's own values take the place of `estimate`.
    fn computed(fact: &'a InferenceFact, estimate: Columns) -> Result<Self> {
        let constant = fact.value.concretize();
        let columns = constant.map_or(Ok(estimate), |tensor| Columns::of(&tensor))?;
        Ok(Known { fact, columns, is_shares: false })
    }

    fn is_power_of_two(&self) -> bool {
        self.columns.0.iter().all(|grid| grid.is_power_of_two())
    }

    /// A negative `axis` counts from the last.
    fn length(&self, axis: i64) -> Option<usize> {
        let rank = self.fact.shape.rank().concretize()?;
        let axis = usize::try_from(if axis < 0 { axis + rank } else { axis }).ok()?;
        self.fact.shape.dim(axis)?.concretize()?.to_usize().ok()
    }
}
