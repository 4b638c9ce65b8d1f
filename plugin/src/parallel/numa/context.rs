//! What the code around a region says about it: one that loops start again and again is short.

use crate::analysis::flow::Flow;
use auspex_llvm::{Function, Instruction, Module, Value};
use std::collections::HashMap;

/// Recursion would count without end.
const MAX_LOOPS: usize = 4;

pub struct Context<'ir> {
    flows: HashMap<Function<'ir>, Flow<'ir>>,
    /// The most loops around a call of each function, along any chain of calls.
    around: HashMap<Function<'ir>, usize>,
}

impl<'ir> Context<'ir> {
    pub fn of(module: Module<'ir>) -> Self {
        let flows = module.definitions().map(|function| (function, Flow::of(function))).collect();
        let mut context = Context { flows, around: HashMap::new() };
        let mut pending: Vec<Function> = module.definitions().collect();
        while let Some(caller) = pending.pop() {
            for call in caller.instructions().filter(|instruction| instruction.is_call()) {
                let loops = context.loops_around(call);
                // A function that is passed on, as to a fork, counts as called.
                let callees = call.operands().filter_map(Value::as_function);
                for callee in callees.filter(|callee| callee.is_defined()) {
                    let known = context.around.entry(callee).or_default();
                    if loops > *known {
                        *known = loops;
                        pending.push(callee);
                    }
                }
            }
        }
        context
    }

    pub fn loops_around(&self, call: Instruction<'ir>) -> usize {
        let function = call.function();
        let own = self.flows[&function].loops_around(call.block()).count();
        (own + self.around.get(&function).unwrap_or(&0)).min(MAX_LOOPS)
    }
}
