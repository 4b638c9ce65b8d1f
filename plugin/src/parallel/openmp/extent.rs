//! The bytes that one iteration of a worksharing loop may access, as bounds in its index.
//!
//! An address becomes a polynomial. Each value in it that varies within an iteration, such as an
//! inner loop's counter, is then replaced by its least or greatest value:
//!
//!     for (j = 0; j < i; j++) a[i * n + j] = 0;     from  a + 8 i n  to  a + 8 i n + 8 i
//!
//! What that takes for granted, such as a factor's sign or that a sum does not wrap, is noted for
//! a guard to test.

use super::comparisons::{Order, passed_tests};
use super::layout::Parallel;
use super::library::{Known, known};
use super::memory::{Access, Memory, Size};
use super::polynomial::{MAX_TERM, Polynomial, Unknown};
use auspex_llvm::{Block, Instruction, Opcode, Type, Value};
use std::collections::{BTreeSet, HashMap};

/// These keep a proof short, and off the end of the stack.
const MAX_STEPS: u32 = 20_000;
const MAX_DEPTH: u32 = 100;
/// Any number of up to this many bits is a useful bound.
const NARROW: u32 = 16;

/// `end` is one past the last byte. Both are linear in the index, and hold nothing else that varies.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extent {
    pub start: Polynomial,
    pub end: Polynomial,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Least,
    Most,
}

/// Equal to a value as far as its bits go. If exact, equal to it as a signed number.
#[derive(Clone)]
struct Sum {
    polynomial: Polynomial,
    is_exact: bool,
}

pub struct Extents<'a, 'ir> {
    memory: &'a Memory<'a, 'ir>,
    parallel: Parallel<'ir>,
    /// What each [`Unknown::Fixed`] stands for.
    pub fixed: Vec<Value<'ir>>,
    /// None of these may be negative.
    pub assumed: BTreeSet<Polynomial>,
    loads: Vec<(Polynomial, Type<'ir>, usize)>,
    sums: HashMap<(Value<'ir>, Block<'ir>), Option<Sum>>,
    are_fixed: HashMap<Value<'ir>, bool>,
    steps: u32,
    depth: u32,
}

/// Each `at` is the block whose conditions may be relied on.
impl<'a, 'ir> Extents<'a, 'ir> {
    pub fn new(memory: &'a Memory<'a, 'ir>, parallel: Parallel<'ir>) -> Self {
        Extents {
            memory,
            parallel,
            fixed: Vec::new(),
            assumed: BTreeSet::new(),
            loads: Vec::new(),
            sums: HashMap::new(),
            are_fixed: HashMap::new(),
            steps: 0,
            depth: 0,
        }
    }

    pub fn of(&mut self, access: &Access<'ir>) -> Option<Extent> {
        let ((pointer, size), at) = (access.bytes?, access.instruction.block());
        let address = self.sum(pointer, at)?.polynomial;
        let size = match size {
            Size::Constant(bytes) => Polynomial::number(bytes),
            Size::Given(bytes) => self.unsigned(bytes, at)?,
        };
        let start = self.extreme(address.clone(), Side::Least, at)?;
        Some(Extent { start, end: self.extreme(address + size, Side::Most, at)? })
    }

    /// The last index, as the proof counts it.
    pub fn last(&self) -> Polynomial {
        match self.parallel.last_index().as_i64() {
            Some(last @ 0..) => Polynomial::number(last),
            _ => Polynomial::of(Unknown::Spare) + Polynomial::number(1),
        }
    }

    /// The last index, as the program computes it.
    pub fn computed_last(&mut self) -> Option<Polynomial> {
        Some(self.sum(self.parallel.last_index(), self.parallel.start.block())?.polynomial)
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        (self.steps < MAX_STEPS && self.depth < MAX_DEPTH).then_some(())?;
        (self.steps, self.depth) = (self.steps + 1, self.depth + 1);
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn sum(&mut self, value: Value<'ir>, at: Block<'ir>) -> Option<Sum> {
        if let Some(sum) = self.sums.get(&(value, at)) {
            return sum.clone();
        }
        let sum = self.deeper(|it| it.derive(value, at)).filter(|sum| sum.polynomial.is_small());
        self.sums.insert((value, at), sum.clone());
        sum
    }

    fn derive(&mut self, value: Value<'ir>, at: Block<'ir>) -> Option<Sum> {
        use Opcode::*;
        let exact = |polynomial| Sum { polynomial, is_exact: true };
        ((1..=64).contains(&value.integer_bits()) || value.type_of().is_plain_pointer())
            .then_some(())?;
        if let Some(number) = value.as_i64() {
            return Some(exact(Polynomial::number(number)));
        }
        if value == self.parallel.index {
            let polynomial = Polynomial::of(Unknown::Index);
            return Some(Sum { polynomial, is_exact: self.parallel.is_signed() });
        }
        if let Some(offset) = self.memory.layout.function.module().offset(value) {
            let mut address = self.sum(offset.base, at)?.polynomial;
            for (index, stride) in offset.terms {
                let index = match index.integer_bits() {
                    64 => self.sum(index, at)?.polynomial,
                    _ => self.signed(index, at)?,
                };
                address = address + index.times(&Polynomial::number(stride))?;
            }
            return Some(exact(address + Polynomial::number(offset.fixed)));
        }
        let Some(instruction) = value.as_instruction() else { return self.whole(value, at) };
        let (opcode, keeps_value) = (instruction.opcode(), instruction.keeps_signed_value());
        let second = instruction.operands().nth(1).and_then(Value::as_i64);
        let mut input = |index| self.sum(value.operand(index), at);
        let (left, right) = match (opcode, second) {
            (LLVMAdd | LLVMSub | LLVMMul, _) => (input(0)?, input(1)?),
            (LLVMOr, _) if keeps_value => (input(0)?, input(1)?),
            (LLVMShl, Some(by @ 0..57)) => (input(0)?, exact(Polynomial::number(1i64 << by))),
            (LLVMXor, Some(-1)) => (input(1)?, input(0)?),
            (LLVMTrunc, _) => (input(0)?, exact(Polynomial::default())),
            (LLVMSExt, _) => return self.signed(value.operand(0), at).map(exact),
            (LLVMZExt, _) if keeps_value => return self.signed(value.operand(0), at).map(exact),
            (LLVMZExt, _) if value.operand(0).integer_bits() > NARROW => {
                return self.unsigned(value.operand(0), at).map(exact);
            }
            _ => return self.whole(value, at),
        };
        let is_exact = left.is_exact && right.is_exact && (keeps_value || opcode == LLVMXor);
        let polynomial = match opcode {
            LLVMSub | LLVMXor => left.polynomial - right.polynomial,
            LLVMMul | LLVMShl => left.polynomial.times(&right.polynomial)?,
            _ => left.polynomial + right.polynomial,
        };
        Some(Sum { polynomial, is_exact })
    }

    /// Shared variables are read anew at each use, so loads of one address count as one.
    fn whole(&mut self, value: Value<'ir>, at: Block<'ir>) -> Option<Sum> {
        let unknown = if self.is_fixed(value) {
            let mut place = self.fixed.iter().take_while(|&&other| other != value).count();
            if place == self.fixed.len() {
                self.fixed.push(value);
            }
            let load = value.as_opcode(Opcode::LLVMLoad);
            if let Some(load) = load.filter(|&load| self.memory.is_unwritten(load)) {
                let key = (self.sum(load.operand(0), at)?.polynomial, load.type_of());
                match self.loads.iter().find(|other| other.0 == key.0 && other.1 == key.1) {
                    Some(other) => place = other.2,
                    None => self.loads.push((key.0, key.1, place)),
                }
            }
            Unknown::Fixed(place)
        } else {
            Unknown::Varying(self.memory.place(value.as_instruction()?))
        };
        Some(Sum { polynomial: Polynomial::of(unknown), is_exact: true })
    }

    fn is_fixed(&mut self, value: Value<'ir>) -> bool {
        let Some(instruction) = value.as_instruction() else { return !value.is_undefined() };
        if self.memory.place(instruction) < self.memory.place(self.parallel.start) {
            return true;
        }
        if let Some(&is_fixed) = self.are_fixed.get(&value) {
            return is_fixed;
        }
        let follows_operands = match instruction.opcode() {
            Opcode::LLVMPHI | Opcode::LLVMAlloca | Opcode::LLVMFreeze => false,
            Opcode::LLVMLoad => self.memory.is_unwritten(instruction),
            _ if instruction.is_call() => known(instruction) == Some(Known::Operation),
            _ => !instruction.touches_memory(),
        };
        let all_fixed =
            |it: &mut Self| value.operands().all(|part| it.is_fixed(part)).then_some(());
        let is_fixed = follows_operands && self.deeper(all_fixed).is_some();
        self.are_fixed.insert(value, is_fixed);
        is_fixed
    }

    fn signed(&mut self, value: Value<'ir>, at: Block<'ir>) -> Option<Polynomial> {
        let Sum { polynomial, is_exact } = self.sum(value, at)?;
        if !is_exact {
            self.assume(largest(value) - polynomial.clone(), at)?;
            self.assume(largest(value) + polynomial.clone(), at)?;
        }
        Some(polynomial)
    }

    fn unsigned(&mut self, value: Value<'ir>, at: Block<'ir>) -> Option<Polynomial> {
        let Sum { polynomial, is_exact } = self.sum(value, at)?;
        if !is_exact {
            self.assume(largest(value) - polynomial.clone(), at)?;
        }
        self.assume(polynomial.clone(), at).map(|()| polynomial)
    }

    /// Notes that `sum` is not negative in any iteration.
    fn assume(&mut self, sum: Polynomial, at: Block<'ir>) -> Option<()> {
        let least = self.extreme(sum, Side::Least, at)?;
        for index in [Polynomial::default(), self.last()] {
            let least = least.replace(Unknown::Index, &index)?;
            (!least.is_always_negative()).then_some(())?;
            self.assumed.extend((!least.is_never_negative()).then_some(least));
        }
        Some(())
    }

    /// Takes the sign that `sum` looks to have for granted. True for plus.
    fn assume_sign(&mut self, sum: &Polynomial, at: Block<'ir>) -> Option<bool> {
        let is_positive = sum.looks_positive();
        self.assume(if is_positive { sum.clone() } else { -sum.clone() }, at).map(|()| is_positive)
    }

    /// The latest value goes first, as its bounds may hold earlier ones.
    fn extreme(&mut self, sum: Polynomial, side: Side, at: Block<'ir>) -> Option<Polynomial> {
        let Some(unknown @ Unknown::Varying(place)) = sum.unknowns().max() else {
            return sum.split(Unknown::Index).map(|_| sum);
        };
        self.deeper(|it| {
            let (factor, rest) = sum.split(unknown)?;
            let is_most = it.assume_sign(&factor, at)? == (side == Side::Most);
            let wanted = if is_most { Side::Most } else { Side::Least };
            let limit = it.limit(it.memory.instructions[place], wanted, at)?;
            it.extreme(factor.times(&limit)? + rest, side, at)
        })
    }

    fn limit(&mut self, of: Instruction<'ir>, side: Side, at: Block<'ir>) -> Option<Polynomial> {
        use {Opcode::*, Side::*};
        let (zero, one) = (Polynomial::default(), Polynomial::number(1));
        let second = of.operands().nth(1).and_then(Value::as_i64);
        let either = |least, most| Some(if side == Least { least } else { most });
        match (of.opcode(), of.intrinsic_stem().unwrap_or_default(), second) {
            (LLVMAnd, _, Some(mask @ 0..)) => either(zero, Polynomial::number(mask)),
            (LLVMZExt, _, _) => {
                either(zero, Polynomial::number((1i128 << of.operand(0).integer_bits()) - 1))
            }
            (opcode @ (LLVMURem | LLVMSRem), _, _) => {
                if opcode == LLVMSRem {
                    self.unsigned(of.operand(0), at)?;
                }
                either(zero, self.unsigned(of.operand(1), at)? - one)
            }
            (opcode @ (LLVMUDiv | LLVMSDiv | LLVMLShr | LLVMAShr), _, _) => {
                if opcode == LLVMSDiv {
                    self.unsigned(of.operand(1), at)?;
                }
                either(zero, self.unsigned(of.operand(0), at)?)
            }
            // Either input is a bound. The one that follows the index keeps blocks apart.
            (_, stem @ (b"smin" | b"smax" | b"umin"), _)
                if (stem == b"smax") == (side == Least) =>
            {
                let input = of.operand(self.is_fixed(of.operand(0)).into());
                if stem == b"umin" { self.unsigned(input, at) } else { self.signed(input, at) }
            }
            (LLVMPHI, _, _) => match self.start_of_counter(*of, side) {
                Some(first) => self.signed(first, at),
                None => {
                    self.tested_limit(*of, side, at).or_else(|| self.end_of_counter(*of, side, at))
                }
            },
            _ => self.tested_limit(*of, side, at),
        }
    }

    /// The first value of an inner loop's counter, if it only moves away from that `side`.
    fn start_of_counter(&mut self, carried: Value<'ir>, side: Side) -> Option<Value<'ir>> {
        let flow = &self.memory.layout.flow;
        let id = flow.carrier(carried).filter(|&id| id != self.parallel.id)?;
        let [latch] = flow[id].latches[..] else { return None };
        let now = self.sum(carried, latch)?.polynomial;
        let next = self.sum(flow.next_value(carried)?, latch)?;
        let step = next.polynomial.clone() - now.clone();
        let follows_itself = step.unknowns().any(|it| Polynomial::of(it) == now);
        (!follows_itself && step.looks_positive() == (side == Side::Least)).then_some(())?;
        let rises = self.assume_sign(&step, latch)?;
        if !next.is_exact {
            let distance = if rises { next.polynomial } else { -next.polynomial };
            self.assume(largest(carried) - distance, latch)?;
        }
        flow.first_value(carried)
    }

    /// The last value of a counter in a Fortran loop, where a second one counts the passes left.
    fn end_of_counter(
        &mut self,
        carried: Value<'ir>,
        side: Side,
        at: Block<'ir>,
    ) -> Option<Polynomial> {
        let flow = &self.memory.layout.flow;
        let id =
            flow.carrier(carried).filter(|&id| id != self.parallel.id && flow.contains(id, at))?;
        let step_of = |counter: Value<'ir>| {
            let next = flow.next_value(counter)?.as_opcode(Opcode::LLVMAdd)?;
            next.operand(1).as_i64().filter(|_| next.operand(0) == counter)
        };
        let step = step_of(carried).filter(|&step| (step > 0) == (side == Side::Most))?;
        let left = passed_tests(flow, at).into_iter().find_map(|(test, holds)| {
            let Order { lesser, greater, gap, is_signed } = Order::of(test, holds)?;
            let is_positive = is_signed && lesser.as_i64() == Some(1 - gap);
            (is_positive && flow.carrier(greater) == Some(id) && step_of(greater) == Some(-1))
                .then_some(greater)
        })?;
        let passes = self.signed(flow.first_value(left)?, at)?;
        let moved = (passes - Polynomial::number(1)).times(&Polynomial::number(step))?;
        let last = self.signed(flow.first_value(carried)?, at)? + moved;
        self.assume(largest(carried) - if step > 0 { last.clone() } else { -last.clone() }, at)?;
        Some(last)
    }

    /// From the first comparison of `value` that must hold for `at` to run.
    fn tested_limit(
        &mut self,
        value: Value<'ir>,
        side: Side,
        at: Block<'ir>,
    ) -> Option<Polynomial> {
        let limit = |(test, holds): (Instruction<'ir>, bool)| {
            let Order { lesser, greater, gap, is_signed } = Order::of(test, holds)?;
            let is_it = |compared: Value<'ir>, extension| {
                compared == value
                    || compared.as_opcode(extension).is_some_and(|it| it.operand(0) == value)
            };
            let is_below = is_it(lesser, Opcode::LLVMSExt) || is_it(lesser, Opcode::LLVMZExt);
            match side {
                Side::Most => is_below.then_some((greater, -gap, is_signed)),
                Side::Least => {
                    (is_signed && is_it(greater, Opcode::LLVMSExt)).then_some((lesser, gap, true))
                }
            }
        };
        let tests = passed_tests(&self.memory.layout.flow, at);
        let (other, gap, is_signed) = tests.into_iter().rev().find_map(limit)?;
        let other = if is_signed { self.signed(other, at) } else { self.unsigned(other, at) };
        Some(other? + Polynomial::number(gap))
    }
}

/// A number that `value`'s type can hold with either sign.
fn largest(value: Value) -> Polynomial {
    Polynomial::number(MAX_TERM.min((1 << (value.integer_bits().max(1) - 1)) - 1))
}
