//! Legality, first part: nothing that a region runs can see its team or wait for another thread.

use super::library::known;
use super::runtime::{Call, LoopStart};
use super::site::Site;
use super::{Verdict, require};
use crate::analysis::flow::closure;
use auspex_llvm::{AtomicUpdate, Block, Function, Instruction, Opcode, Value};
use std::collections::HashSet;

pub const FLOAT_ORDER: &str = "it accumulates floating-point values, and a new order would round \
    differently (allow that with AUSPEX_REASSOCIATE=1)";

/// The functions that the region runs, its own included.
pub fn check<'ir>(site: &Site<'ir>, reassociate: bool) -> Verdict<Vec<Function<'ir>>> {
    let body = site.body();
    let (mut functions, mut seen) = (vec![site.outlined], HashSet::from([site.outlined]));
    let mut done = 0;
    while let Some(&function) = functions.get(done) {
        let reassociate = reassociate || function.instructions().any(Instruction::may_reassociate);
        for instruction in user_blocks(function).into_iter().flat_map(Block::instructions) {
            check_access(instruction, reassociate)?;
            let callee = check_call(instruction, function == body)?;
            functions.extend(callee.filter(|&callee| seen.insert(callee)));
        }
        done += 1;
    }
    Ok(functions)
}

/// Leaves out the atomic way to finish a reduction, which clang writes beside the plain way.
fn user_blocks(function: Function) -> Vec<Block> {
    closure([function.entry()], |block| {
        let end = block.terminator();
        let tested = end.condition().and_then(Value::as_instruction);
        match tested.and_then(Call::of) {
            // The first successor is the default, and the second is case 1.
            Some(Call::Reduce) if end.opcode() == Opcode::LLVMSwitch => {
                block.successors().take(2).collect()
            }
            _ => block.successors().collect::<Vec<_>>(),
        }
    })
}

fn check_access<'ir>(instruction: Instruction<'ir>, reassociate: bool) -> Verdict<()> {
    use AtomicUpdate::*;
    let parts = |constant: Value<'ir>| {
        let is_expression = constant.is_constant() && constant.as_symbol().is_none();
        if is_expression { constant.operands().collect() } else { Vec::new() }
    };
    let symbols = instruction.operands().filter(|operand| operand.is_global_address());
    let is_personal = |part: &Value| part.as_symbol().is_some_and(|it| it.is_thread_local());
    require(!closure(symbols, parts).iter().any(is_personal), "it uses thread-local data")?;
    match instruction.relaxed_update().filter(|_| instruction.is_unused()) {
        Some(
            LLVMAtomicRMWBinOpAdd
            | LLVMAtomicRMWBinOpSub
            | LLVMAtomicRMWBinOpAnd
            | LLVMAtomicRMWBinOpOr
            | LLVMAtomicRMWBinOpXor
            | LLVMAtomicRMWBinOpMin
            | LLVMAtomicRMWBinOpMax
            | LLVMAtomicRMWBinOpUMin
            | LLVMAtomicRMWBinOpUMax,
        ) => Ok(()),
        Some(LLVMAtomicRMWBinOpFAdd | LLVMAtomicRMWBinOpFSub) => require(reassociate, FLOAT_ORDER),
        _ => require(
            !instruction.is_atomic_or_volatile(),
            "its threads may talk through a volatile or atomic access",
        ),
    }
}

/// The callee, if it has to be checked in turn.
fn check_call(call: Instruction, in_body: bool) -> Verdict<Option<Function>> {
    let Some(called) = call.called().filter(|_| known(call).is_none()) else { return Ok(None) };
    require(called.as_asm().is_none(), "it holds inline assembly")?;
    let callee = match called.as_symbol() {
        Some(_) => called.as_function().ok_or("it calls through an alias")?,
        None => return Err("it makes an indirect call".into()),
    };
    let name = callee.display_name();
    if Call::of(call).is_some() {
        require(in_body, "a function that it calls holds an OpenMP construct")?;
        if let Some(start) = LoopStart::of(call) {
            require(start.is_loop(), "it holds sections or a distribute loop")?;
            require(start.has_default_schedule(), SCHEDULE)?;
        }
        return Ok(None);
    }
    if let Some(entry) = name.strip_prefix("__kmpc_") {
        return Err(construct(entry));
    }
    if name.starts_with("omp_") {
        return Err(format!("it calls {name}, which can see the team"));
    }
    let is_visible =
        callee.is_defined() && !callee.symbol().is_interposable() && call.calls_as_declared(callee);
    require(is_visible, &format!("it calls {name}, whose effects are unknown"))?;
    Ok(Some(callee))
}

const SCHEDULE: &str = "it has a schedule or ordered clause";

fn construct(entry: &str) -> String {
    let reasons = [
        ("dispatch", SCHEDULE),
        ("ordered", SCHEDULE),
        ("doacross", SCHEDULE),
        ("threadprivate", "it uses thread-local data"),
        ("task", "it holds tasks"),
        ("cancel", "it can be cancelled"),
        ("critical", "it holds a critical section"),
        ("single", "it holds a single construct"),
        ("master", "it holds a master construct"),
        ("masked", "it holds a masked construct"),
        ("fork", "it holds another parallel region"),
        ("push", "it holds another parallel region"),
    ];
    match reasons.iter().find(|(part, _)| entry.contains(part)) {
        Some((_, reason)) => (*reason).into(),
        None => format!("it calls __kmpc_{entry}, which can see the team"),
    }
}
