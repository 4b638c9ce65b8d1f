//! What the branches on the way to a block have shown about the order of two numbers.

use crate::analysis::flow::{Flow, closure};
use auspex_llvm::{Block, Instruction, Opcode, Predicate, Value};
use std::iter::successors;

/// `lesser + gap <= greater`.
pub struct Order<'ir> {
    pub lesser: Value<'ir>,
    pub greater: Value<'ir>,
    pub gap: i64,
    pub is_signed: bool,
}

impl<'ir> Order<'ir> {
    pub fn of(test: Instruction<'ir>, holds: bool) -> Option<Self> {
        use Predicate::*;
        let predicate = test.predicate().filter(|it| !matches!(it, LLVMIntEQ | LLVMIntNE))?;
        let is_less = matches!(predicate, LLVMIntSLT | LLVMIntSLE | LLVMIntULT | LLVMIntULE);
        let is_strict = matches!(predicate, LLVMIntSLT | LLVMIntSGT | LLVMIntULT | LLVMIntUGT);
        Some(Order {
            lesser: test.operand((is_less != holds).into()),
            greater: test.operand((is_less == holds).into()),
            gap: (is_strict == holds).into(),
            is_signed: matches!(predicate, LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE),
        })
    }
}

/// The tests on every way to `block`, each with how it came out. The nearest come first.
pub fn passed_tests<'ir>(flow: &Flow<'ir>, block: Block<'ir>) -> Vec<(Instruction<'ir>, bool)> {
    let entry = |to: Block<'ir>| {
        let entries = flow.predecessors(to).filter(|&from| !flow.dominates(to, from));
        let [from] = entries.collect::<Vec<_>>()[..] else { return None };
        let test = from.terminator().as_opcode(Opcode::LLVMBr)?.condition()?;
        Some((test, from.successors().next() == Some(to)))
    };
    let parts = |(test, holds): (Value<'ir>, bool)| {
        let is = |index, wanted: bool| test.operand(index).as_i64() == Some(-i64::from(wanted));
        let places: &[usize] = match (test.as_instruction().map(Instruction::opcode), holds) {
            (Some(Opcode::LLVMAnd), true) | (Some(Opcode::LLVMOr), false) => &[0, 1],
            (Some(Opcode::LLVMSelect), true) if is(2, false) => &[0, 1],
            (Some(Opcode::LLVMSelect), false) if is(1, true) => &[0, 2],
            _ => &[],
        };
        places.iter().map(|&place| (test.operand(place), holds)).collect::<Vec<_>>()
    };
    let above = successors(Some(block), |&at| flow.immediate_dominator(at));
    let tests = closure(above.filter_map(entry), parts).into_iter();
    tests.filter_map(|(test, holds)| Some((test.as_instruction()?, holds))).collect()
}
