//! How a value changes from one iteration of a loop to the next.

use super::flow::{Flow, LoopId, closure};
use super::linear::Linear;
use auspex_llvm::{Instruction, Module, Opcode, Value};
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};

/// Keeps a long chain of arithmetic from overflowing the stack.
const MAX_DEPTH: u32 = 200;

/// Where only a sign is known, unknown factors are taken to be positive.
#[derive(Clone, Copy, PartialEq)]
pub enum Slope {
    Flat,
    /// Stays the same for several iterations, like `i / 8`.
    Coarse(i64),
    Steady(i64),
    /// By an amount that is known only at run time, like `i * n`.
    Scaled(i64),
    Loaded,
    Irregular,
}

/// A value that grows by the same amount in each iteration.
pub struct Induction<'ir> {
    pub first: Value<'ir>,
    pub step: Linear<'ir>,
}

pub struct Slopes<'a, 'ir> {
    pub module: Module<'ir>,
    pub flow: &'a Flow<'ir>,
    private: &'a HashSet<Value<'ir>>,
    found: RefCell<HashMap<(Value<'ir>, LoopId), Slope>>,
    depth: Cell<u32>,
}

impl Slope {
    pub fn sign(self) -> i64 {
        match self {
            Slope::Coarse(by) | Slope::Steady(by) | Slope::Scaled(by) => by.signum(),
            _ => 0,
        }
    }

    fn times(self, factor: i64) -> Slope {
        match self {
            Slope::Steady(by) => Slope::Steady(by.wrapping_mul(factor)),
            Slope::Coarse(by) => Slope::Coarse(by * factor.signum()),
            Slope::Scaled(by) => Slope::Scaled(by * factor.signum()),
            other => other,
        }
    }

    fn plus(self, other: Slope) -> Slope {
        use Slope::*;
        match (self, other) {
            (Flat, kept) | (kept, Flat) => kept,
            (Irregular, _) | (_, Irregular) => Irregular,
            (Loaded, _) | (_, Loaded) => Loaded,
            (Steady(a), Steady(b)) | (Scaled(a), Scaled(b)) if a.wrapping_add(b) == 0 => Flat,
            (Steady(a), Steady(b)) => Steady(a.wrapping_add(b)),
            (kept @ Scaled(_), _) | (_, kept @ Scaled(_)) => kept,
            (kept @ Steady(_), _) | (_, kept) => kept,
        }
    }

    /// Of a value that is one of two.
    fn or(self, other: Slope) -> Slope {
        if self.sign() * other.sign() > 0 && self == other { self } else { self.plus(other) }
    }

    fn coarse(self) -> Slope {
        if self.sign() == 0 { self } else { Slope::Coarse(self.sign()) }
    }
}

impl<'a, 'ir> Slopes<'a, 'ir> {
    /// A load through one of the `private` pointers may give another value each time.
    pub fn new(module: Module<'ir>, flow: &'a Flow<'ir>, private: &'a HashSet<Value<'ir>>) -> Self {
        Slopes { module, flow, private, found: RefCell::default(), depth: Cell::new(0) }
    }

    pub fn linear(&self, value: Value<'ir>) -> Linear<'ir> {
        Linear::of(self.module, value, true)
    }

    pub fn induction(&self, carried: Value<'ir>) -> Option<Induction<'ir>> {
        let (id, first) = (self.flow.carrier(carried)?, self.flow.first_value(carried)?);
        let step = self.linear(self.flow.next_value(carried)?).plus(-1, &self.linear(carried));
        let is_counted = !carried.is_float_or_vector()
            && step.terms.iter().all(|term| term.value != carried)
            && self.of_sum(&step, id) == Slope::Flat;
        is_counted.then_some(Induction { first, step })
    }

    pub fn of_sum(&self, sum: &Linear<'ir>, id: LoopId) -> Slope {
        let slopes = sum.terms.iter().map(|term| self.of(term.value, id).times(term.times));
        slopes.fold(Slope::Flat, Slope::plus)
    }

    /// Whether a value that follows the index starts again now and then, like `i % 8` or the inner
    /// index of a collapsed loop.
    pub fn wraps(&self, value: Value<'ir>, id: LoopId) -> bool {
        let inputs = |value: Value<'ir>| match self.of(value, id).sign() {
            0 => Vec::new(),
            _ if self.flow.carrier(value).is_some() => Vec::from_iter(self.flow.first_value(value)),
            _ => value.operands().collect(),
        };
        closure([value], inputs).into_iter().any(|part| {
            let is_remainder = part.as_instruction().is_some_and(|it| {
                matches!(it.opcode(), Opcode::LLVMSRem | Opcode::LLVMURem | Opcode::LLVMAnd)
            });
            (is_remainder && self.of(part, id).sign() != 0)
                || self.takes_back(&self.linear(part), id)
        })
    }

    /// Whether a sum is a remainder written out, like `i - i / n * n`.
    pub fn takes_back(&self, sum: &Linear<'ir>, id: LoopId) -> bool {
        let against = Slope::Coarse(-self.of_sum(sum, id).sign());
        sum.terms.iter().any(|term| self.of(term.value, id).times(term.times) == against)
    }

    /// Loops inside `id` are taken at the same distance from their start.
    pub fn of(&self, value: Value<'ir>, id: LoopId) -> Slope {
        let inside = value.as_instruction().filter(|it| self.flow.contains(id, it.block()));
        let Some(instruction) = inside else { return Slope::Flat };
        if let Some(&slope) = self.found.borrow().get(&(value, id)) {
            return slope;
        }
        if self.depth.get() >= MAX_DEPTH {
            return Slope::Irregular;
        }
        // A value that depends on itself finds this.
        self.found.borrow_mut().insert((value, id), Slope::Irregular);
        self.depth.update(|depth| depth + 1);
        let slope = self.derive(instruction, id);
        self.depth.update(|depth| depth - 1);
        self.found.borrow_mut().insert((value, id), slope);
        slope
    }

    fn derive(&self, instruction: Instruction<'ir>, id: LoopId) -> Slope {
        use Opcode::*;
        let value = *instruction;
        if let Some(carrier) = self.flow.carrier(value) {
            let Some(Induction { first, step }) = self.induction(value) else {
                return Slope::Irregular;
            };
            return match step.as_constant() {
                _ if carrier != id => self.of(first, id).plus(self.of_sum(&step, id)),
                Some(0) => Slope::Flat,
                Some(step) => Slope::Steady(step),
                None => Slope::Scaled(step.terms[0].times.signum()),
            };
        }
        let sum = self.linear(value);
        if !matches!(sum.terms[..], [only] if only.value == value) {
            return self.of_sum(&sum, id);
        }
        let input = |index| self.of(value.operand(index), id);
        let inputs = || value.operands().map(|operand| self.of(operand, id));
        let mask = value.operands().nth(1).and_then(Value::as_i64);
        match (instruction.opcode(), instruction.intrinsic_stem().unwrap_or_default()) {
            (LLVMAlloca, _) => Slope::Flat,
            (LLVMLoad, _) if self.private.contains(&value.operand(0)) => Slope::Irregular,
            (LLVMLoad, _) => match input(0) {
                slope @ (Slope::Flat | Slope::Coarse(_)) => slope,
                _ => Slope::Loaded,
            },
            (LLVMPHI, _) => match inputs().fold(Slope::Flat, Slope::or) {
                Slope::Flat => Slope::Irregular,
                slope => slope,
            },
            _ if inputs().all(|slope| slope == Slope::Flat) => Slope::Flat,
            (LLVMSelect, _) => match input(1).or(input(2)) {
                Slope::Flat if input(0) == Slope::Loaded => Slope::Loaded,
                Slope::Flat => Slope::Irregular,
                slope => slope,
            },
            (_, b"smin" | b"smax" | b"umin" | b"umax" | b"abs") => input(0).or(input(1)),
            (LLVMTrunc | LLVMFreeze | LLVMPtrToInt, _) => input(0),
            (LLVMOr, _) => input(0).plus(input(1)),
            (LLVMSRem | LLVMURem, _) if input(1) == Slope::Flat => input(0),
            (LLVMAnd, _) if mask.is_some_and(|mask| mask & 1 == 1) => input(0),
            (LLVMAnd | LLVMSDiv | LLVMUDiv | LLVMLShr | LLVMAShr, _) if input(1) == Slope::Flat => {
                input(0).coarse()
            }
            (LLVMMul | LLVMShl, _) => match input(0).plus(input(1)) {
                Slope::Steady(by) => Slope::Scaled(by.signum()),
                Slope::Flat => Slope::Irregular,
                slope => slope,
            },
            _ if inputs().any(|slope| slope == Slope::Loaded) => Slope::Loaded,
            _ => Slope::Irregular,
        }
    }
}
