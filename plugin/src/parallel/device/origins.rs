//! Where each value of a kernel comes from, and how it differs between neighbouring work-items.

use super::builtins::Builtin;
use super::fields::Fields;
use super::memory;
use crate::analysis::flow::Flow;
use auspex_llvm::{Function, Instruction, Opcode, Value};
use std::collections::HashMap;

/// The difference between two work-items that are neighbours in the first dimension.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Step {
    #[default]
    None,
    Known(f64),
    /// The same between all neighbours, but not a constant.
    Regular,
    Irregular,
}

#[derive(Clone, Copy, Default)]
pub struct Origin {
    pub step: Step,
    /// The work-item's place, in any dimension.
    pub place: bool,
    pub data: bool,
    pub global_size: bool,
    pub local_size: bool,
    /// A bit for each parameter or field that is no pointer. Late parameters share bits with early ones.
    pub parameters: u64,
}

pub struct Origins<'ir> {
    known: HashMap<Value<'ir>, Origin>,
    /// The parameters that are used as a side of the data is: as a bound on the work-item's place,
    /// or as the length of a row.
    pub sides: u64,
}

impl Step {
    fn known(step: f64) -> Step {
        if step == 0.0 { Step::None } else { Step::Known(step) }
    }

    fn plus(self, other: Step) -> Step {
        match (self, other) {
            (Step::None, step) | (step, Step::None) => step,
            (Step::Known(left), Step::Known(right)) => Step::known(left + right),
            (Step::Irregular, _) | (_, Step::Irregular) => Step::Irregular,
            _ => Step::Regular,
        }
    }

    fn times(self, factor: f64) -> Step {
        if let Step::Known(step) = self { Step::known(step * factor) } else { self }
    }

    /// For a value that is one or the other.
    fn or(self, other: Step) -> Step {
        match (self, other) {
            (Step::Known(left), Step::Known(right)) => Step::Known(left.abs().max(right.abs())),
            _ => self.plus(other),
        }
    }
}

impl Origin {
    pub fn with(self, other: Origin) -> Origin {
        Origin {
            step: self.step.or(other.step),
            place: self.place | other.place,
            data: self.data | other.data,
            global_size: self.global_size | other.global_size,
            local_size: self.local_size | other.local_size,
            parameters: self.parameters | other.parameters,
        }
    }

    fn is_only_parameters(self) -> bool {
        self.parameters != 0 && !self.place && !self.data
    }
}

impl<'ir> Origins<'ir> {
    pub fn new(kernel: Function<'ir>, flow: &Flow<'ir>, fields: &Fields<'ir>) -> Self {
        let mut origins = Origins { known: HashMap::new(), sides: 0 };
        let given = kernel.parameters().chain(fields.0.iter().map(|load| **load));
        for (index, parameter) in given.enumerate() {
            let parameters = u64::from(!parameter.is_pointer()) << (index % 64);
            origins.known.insert(parameter, Origin { parameters, ..Origin::default() });
        }
        // In this order, a value that a loop carries is known by its first value alone.
        for instruction in flow.instructions().filter(|&it| !fields.contains(it)) {
            let origin = origins.derive(instruction);
            origins.known.insert(*instruction, origin);
            origins.sides |= origins.used_as_side(instruction);
        }
        origins
    }

    pub fn of(&self, value: Value<'ir>) -> Origin {
        self.known.get(&value).copied().unwrap_or_default()
    }

    fn derive(&self, instruction: Instruction<'ir>) -> Origin {
        let all =
            instruction.operands().map(|it| self.of(it)).fold(Origin::default(), Origin::with);
        let loaded = if all.step == Step::None { Step::None } else { Step::Irregular };
        let data = Origin { step: loaded, data: true, ..Origin::default() };
        let is_first = || instruction.arguments().next().is_none_or(Value::is_zero);
        let place = |step| Origin { step, place: true, ..Origin::default() };
        match Builtin::of(instruction) {
            Some(Builtin::GlobalId | Builtin::LocalId) if is_first() => place(Step::Known(1.0)),
            Some(Builtin::GlobalId | Builtin::LocalId | Builtin::GroupId) => place(Step::None),
            Some(Builtin::GlobalSize) => Origin { global_size: true, ..all },
            Some(Builtin::LocalSize) => Origin { local_size: true, ..all },
            Some(Builtin::Simple | Builtin::MultiplyAdd | Builtin::Free) => all,
            Some(_) => data,
            None if instruction.touches_memory() => data,
            None => Origin { step: self.step(instruction).unwrap_or(all.step), ..all },
        }
    }

    /// None where it is that of the operands.
    fn step(&self, instruction: Instruction<'ir>) -> Option<Step> {
        use Opcode::*;
        let step = |index| self.of(instruction.operand(index)).step;
        let constant = || instruction.operand(1).as_i64();
        let power = || constant().map(|shift| (1u64 << shift.clamp(0, 63)) as f64);
        let scaled = |factor: Option<f64>| match (factor, step(0).or(step(1))) {
            (Some(factor), step) => step.times(factor),
            (None, Step::Known(_)) => Step::Regular,
            (None, step) => step,
        };
        Some(match instruction.opcode() {
            LLVMAdd | LLVMOr => step(0).plus(step(1)),
            LLVMSub => step(0).plus(step(1).times(-1.0)),
            LLVMMul => scaled(constant().map(|factor| factor as f64)),
            LLVMShl => scaled(power()),
            LLVMAShr | LLVMLShr => step(0).times(power().map_or(0.0, f64::recip)),
            // Most neighbours have the same quotient.
            LLVMSDiv | LLVMUDiv => step(0).times(0.0),
            LLVMGetElementPtr => {
                let offset = memory::offset(instruction)?;
                let term =
                    |&(index, stride): &(Value<'ir>, i64)| self.of(index).step.times(stride as f64);
                offset.terms.iter().map(term).fold(step(0), Step::plus)
            }
            _ => return None,
        })
    }

    fn used_as_side(&self, instruction: Instruction<'ir>) -> u64 {
        let is_product = instruction.opcode() == Opcode::LLVMMul;
        if !is_product && instruction.opcode() != Opcode::LLVMICmp {
            return 0;
        }
        let [left, right] = [0, 1].map(|index| self.of(instruction.operand(index)));
        let side = |side: Origin, other: Origin| {
            if side.is_only_parameters() && other.place { side.parameters } else { 0 }
        };
        side(left, right) | side(right, left)
    }
}
