//! What the size predictor sees of a function.

use super::layout::Layout;
use crate::analysis::functions::triple;
use crate::analysis::{bytes, names};
use Opcode::*;
use auspex_llvm::{Attribute, Block, Function, Instruction, Linkage, Module, Opcode, Value};
use auspex_policy::target::{Target, Triple};
use auspex_policy::tune::Features;
use rustc_hash::FxHashSet;

/// About as many instructions as a short jump can pass over.
const SHORT_JUMP: usize = 36;
const ARGUMENT_REGISTERS: usize = 6;

struct Counter<'a, 'ir> {
    layout: &'a Layout<'ir>,
    features: Features,
    /// The constants and globals met so far, and those chosen between.
    seen: FxHashSet<Value<'ir>>,
    choices: FxHashSet<i64>,
}

fn count(counter: &mut i32, holds: bool) {
    *counter += i32::from(holds);
}

fn raise(most: &mut i32, value: usize) {
    *most = (*most).max(value as i32);
}

fn is_small(value: Value) -> bool {
    value.as_i64().is_some_and(|value| value != 0 && i8::try_from(value).is_ok())
}

fn is_stack_address(value: Value) -> bool {
    value.is_pointer() && value.base_pointer().as_opcode(LLVMAlloca).is_some()
}

fn is_addition(value: Value) -> bool {
    value.as_instruction().is_some_and(|it| matches!(it.opcode(), LLVMAdd | LLVMSub))
}

fn without_extension(value: Value) -> Value {
    let extension = value.as_instruction().filter(|it| matches!(it.opcode(), LLVMZExt | LLVMSExt));
    extension.and_then(|it| it.operands().next()).unwrap_or(value)
}

fn is_join(block: Block) -> bool {
    block.predecessors().nth(1).is_some()
}

pub fn extract(module: Module, function: Function, target: Target) -> Features {
    let layout = Layout::of(function);
    let frame_pointer = function.string_attribute("frame-pointer");
    let features = Features {
        instructions: layout.instructions.len() as i32,
        parameters: function.parameters().count() as i32,
        float_parameters: function.parameters().filter(|it| it.is_float_or_vector()).count() as i32,
        is_local: (function.linkage() == Linkage::Local).into(),
        is_minsize: function.has(Attribute::MinSize).into(),
        has_unwind_entry: bytes::has_unwind_entry(function).into(),
        has_frame_pointer: frame_pointer.is_some_and(|kind| kind != b"none").into(),
        is_position_independent: module.is_position_independent().into(),
        is_cxx: (function.name().starts_with(b"_Z") && !names::is_rust(function)).into(),
        is_rust: names::is_rust(function).into(),
        loops: layout.loops.len() as i32,
        loop_depth: layout.loop_depth as i32,
        target_is_x86: (target == Target::X86).into(),
        target_is_thumb: (target == Target::Thumb).into(),
        target_is_thumb1: triple(module).is_some_and(Triple::is_thumb1).into(),
        target_is_aarch64: (target == Target::AArch64).into(),
        target_is_riscv: (target == Target::RiscV).into(),
        target_is_wasm: (target == Target::Wasm).into(),
        ..Features::default()
    };
    let mut counter = Counter {
        layout: &layout,
        features,
        seen: FxHashSet::default(),
        choices: FxHashSet::default(),
    };
    function.blocks().for_each(|block| counter.block(block));
    layout.loops.iter().for_each(|(head, interval)| counter.loop_head(*head, interval));
    for (place, &instruction) in layout.instructions.iter().enumerate() {
        counter.instruction(instruction);
        counter.operands(instruction, place);
    }
    counter.liveness(function);
    let mut features = counter.features;
    features.distinct_small_choices = counter.choices.len() as i32;
    features.estimated_bytes += bytes::overhead(function, features.calls);
    features
}

impl<'ir> Counter<'_, 'ir> {
    fn block(&mut self, block: Block<'ir>) {
        let (features, span, exit) =
            (&mut self.features, self.layout.span(block), block.terminator());
        let body = &self.layout.instructions[span.start..span.end - 1];
        features.blocks += 1;
        raise(&mut features.largest_block, span.len());
        count(&mut features.joins, is_join(block));
        count(
            &mut features.empty_blocks,
            block.successors().len() == 1 && body.iter().all(|it| it.opcode() == LLVMPHI),
        );
        for target in block.successors() {
            count(&mut features.critical_edges, exit.condition().is_some() && is_join(target));
            count(
                &mut features.long_edges,
                self.layout.span(target).start.abs_diff(span.end) > SHORT_JUMP,
            );
        }
        if span.start == 0 {
            let returns = |target: Block| target.terminator().opcode() == LLVMRet;
            features.entry_block = span.len() as i32;
            count(
                &mut features.entry_may_return,
                block.successors().any(returns) && !body.iter().any(|&it| bytes::is_real_call(it)),
            );
        }
    }

    fn loop_head(&mut self, head: Block<'ir>, interval: &std::ops::Range<usize>) {
        let (features, span) = (&mut self.features, self.layout.span(head));
        let leaves =
            head.successors().any(|target| !interval.contains(&self.layout.span(target).start));
        count(&mut features.single_block_loops, span == *interval);
        count(&mut features.top_tested_loops, span != *interval && leaves);
        for phi in head.instructions().take_while(|it| it.opcode() == LLVMPHI) {
            features.loop_phis += 1;
            let step_of = |next: Value<'ir>| {
                let mut operands = next
                    .as_instruction()
                    .filter(|it| matches!(it.opcode(), LLVMAdd | LLVMGetElementPtr))?
                    .operands();
                operands.next().filter(|&base| base == *phi)?;
                Some((next, operands.next()?.as_i64()?))
            };
            let Some((next, step)) = phi.operands().find_map(step_of) else { continue };
            count(&mut features.pointer_counters, phi.is_pointer());
            count(&mut features.integer_counters, !phi.is_pointer());
            count(&mut features.counters_from_zero, phi.operands().any(Value::is_zero));
            count(&mut features.counters_downwards, step < 0);
            for user in phi.users().filter(|&user| user != next).filter_map(Value::as_instruction) {
                let is_extension = matches!(user.opcode(), LLVMZExt | LLVMSExt);
                let user = user.only_user().filter(|_| is_extension).unwrap_or(user);
                match user.opcode() {
                    LLVMGetElementPtr if !phi.is_pointer() => {
                        features.counter_indices += 1;
                        count(
                            &mut features.counter_odd_strides,
                            !matches!(user.index_stride(), 1 | 2 | 4 | 8),
                        );
                    }
                    LLVMICmp => {}
                    _ => features.counter_other_uses += 1,
                }
            }
        }
    }

    fn instruction(&mut self, instruction: Instruction<'ir>) {
        let features = &mut self.features;
        features.estimated_bytes += bytes::estimate(instruction);
        count(&mut features.wide_values, instruction.integer_bits() >= 64);
        count(&mut features.float_values, instruction.is_float_or_vector());
        match instruction.opcode() {
            LLVMAlloca => {
                features.stack_objects += 1;
                features.stack_bytes = features
                    .stack_bytes
                    .saturating_add(instruction.alloca_bytes().min(1 << 20) as i32);
            }
            LLVMAdd | LLVMSub => {
                features.additions += 1;
                count(&mut features.chained_additions, instruction.operands().any(is_addition));
            }
            LLVMAnd | LLVMOr | LLVMXor => features.logic += 1,
            LLVMShl | LLVMLShr | LLVMAShr => features.shifts += 1,
            LLVMMul => features.multiplications += 1,
            LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem => features.divisions += 1,
            LLVMZExt | LLVMSExt => features.extensions += 1,
            LLVMTrunc => features.truncations += 1,
            LLVMICmp | LLVMFCmp => {
                features.comparisons += 1;
                count(&mut features.zero_comparisons, instruction.operands().any(Value::is_zero));
            }
            LLVMLandingPad => features.landing_pads += 1,
            LLVMUnreachable => features.unreachable_ends += 1,
            LLVMPHI | LLVMSelect | LLVMRet => self.choice(instruction),
            LLVMLoad | LLVMStore => self.access(instruction),
            LLVMGetElementPtr => self.address(instruction),
            LLVMBr => self.branch(instruction),
            LLVMSwitch => self.switch(instruction),
            _ if instruction.is_call() => self.call(instruction),
            _ => {}
        }
    }

    fn choice(&mut self, instruction: Instruction<'ir>) {
        let (features, inputs) = (&mut self.features, instruction.operands().len() as i32);
        match instruction.opcode() {
            LLVMPHI => {
                (features.phis, features.phi_inputs) =
                    (features.phis + 1, features.phi_inputs + inputs)
            }
            LLVMSelect => features.selects += 1,
            _ => {
                features.returns_value = inputs;
                features.return_paths += instruction.block().predecessors().count() as i32;
            }
        }
        for input in instruction.operands() {
            count(&mut features.zero_choices, input.is_zero());
            count(&mut features.small_constant_choices, is_small(input));
            self.choices.extend(input.as_i64().filter(|_| is_small(input)));
        }
    }

    fn access(&mut self, access: Instruction<'ir>) {
        let features = &mut self.features;
        let stored = access.operands().next().filter(|_| access.opcode() == LLVMStore);
        count(&mut features.loads, stored.is_none());
        count(&mut features.stores, stored.is_some());
        count(&mut features.constant_stores, stored.is_some_and(Value::is_constant));
        count(
            &mut features.narrow_accesses,
            matches!(stored.unwrap_or(*access).integer_bits(), 8 | 16),
        );
        count(
            &mut features.stack_accesses,
            access.accessed_pointer().is_some_and(is_stack_address),
        );
    }

    fn address(&mut self, address: Instruction<'ir>) {
        let features = &mut self.features;
        let indices = || address.operands().skip(1);
        if indices().all(Value::is_constant) {
            let mut users = address.users().filter_map(Value::as_instruction);
            features.constant_offsets += 1;
            count(&mut features.shared_offsets, users.any(|user| user.block() != address.block()));
        } else {
            let adds_constant =
                |index: Value| is_addition(index) && index.operands().any(Value::is_constant);
            features.variable_offsets += 1;
            count(
                &mut features.offsets_of_sums,
                indices().map(without_extension).any(adds_constant),
            );
        }
        let base = address.operands().next().and_then(|base| base.as_opcode(LLVMGetElementPtr));
        count(&mut features.offsets_of_offsets, base.is_some());
    }

    fn branch(&mut self, branch: Instruction<'ir>) {
        let features = &mut self.features;
        count(&mut features.plain_branches, branch.condition().is_none());
        count(&mut features.conditional_branches, branch.condition().is_some());
        let condition = branch.condition().and_then(Value::as_instruction);
        if let Some(both) =
            condition.filter(|it| matches!(it.opcode(), LLVMAnd | LLVMOr | LLVMSelect))
        {
            let is_simple =
                |part: Value| part.is_constant() || part.operands().any(Value::is_constant);
            features.combined_conditions += 1;
            count(&mut features.combined_simple_conditions, both.operands().all(is_simple));
        }
    }

    fn switch(&mut self, switch: Instruction<'ir>) {
        let (features, targets) = (&mut self.features, || switch.block().successors());
        let values = switch.case_values().map(|value| i128::from(value.as_i64().unwrap_or(0)));
        let mut cases: Vec<(i128, Block)> = values.zip(targets().skip(1)).collect();
        cases.sort_by_key(|&(value, _)| value);
        features.switches += 1;
        features.switch_cases += cases.len() as i32;
        features.switch_targets += targets().collect::<FxHashSet<_>>().len() as i32;
        raise(&mut features.largest_switch, cases.len());
        let default = targets().next().map(Block::terminator);
        count(
            &mut features.switches_without_default,
            default.is_some_and(|it| it.opcode() == LLVMUnreachable),
        );

        let ranges = cases.chunk_by(|one, next| one.0 + 1 == next.0 && one.1 == next.1).count();
        let entries = cases.last().map_or(0, |last| last.0 - cases[0].0 + 1);
        // LLVM's own test when it optimises for size: four ranges, and two entries in five used.
        if ranges >= 4 && cases.len() as i128 * 5 >= entries * 2 {
            features.table_switches += 1;
            features.table_entries += entries as i32;
            features.table_cases += cases.len() as i32;
            features.table_ranges += ranges as i32;
        }
    }

    fn call(&mut self, call: Instruction<'ir>) {
        let features = &mut self.features;
        if bytes::is_memory_intrinsic(call) {
            let length = call.arguments().nth(2).and_then(Value::as_i64);
            features.memory_intrinsics += 1;
            count(&mut features.large_memory_intrinsics, length.is_none_or(|length| length > 32));
            return;
        }
        if !bytes::is_real_call(call) {
            features.other_intrinsics += 1;
            return;
        }
        let callee_is = |test: fn(Function) -> bool| call.callee().is_some_and(test);
        features.calls += 1;
        count(&mut features.indirect_calls, call.callee().is_none());
        count(&mut features.local_calls, callee_is(|callee| callee.is_defined()));
        count(&mut features.variadic_calls, callee_is(|callee| callee.is_variadic()));
        count(&mut features.noreturn_calls, callee_is(|callee| callee.has(Attribute::NoReturn)));
        count(&mut features.invokes, call.opcode() == LLVMInvoke);
        count(&mut features.tail_calls, call.is_marked_tail() && bytes::is_last(call));
        features.stack_passed_arguments +=
            call.arguments().len().saturating_sub(ARGUMENT_REGISTERS) as i32;
        for argument in call.arguments() {
            features.arguments += 1;
            count(&mut features.small_constant_arguments, is_small(argument));
            count(&mut features.zero_arguments, argument.is_zero());
            count(&mut features.global_arguments, argument.is_global_address());
            count(&mut features.stack_address_arguments, is_stack_address(argument));
        }
    }

    /// What the back end may hoist, share or sink.
    fn operands(&mut self, instruction: Instruction<'ir>, place: usize) {
        let (features, layout, opcode) = (&mut self.features, self.layout, instruction.opcode());
        let (interval, callee) = (layout.loop_around(place), instruction.called());
        let needs_register =
            instruction.is_call() || matches!(opcode, LLVMPHI | LLVMSelect | LLVMStore);
        for operand in instruction.operands().filter(|&it| it.is_constant() && Some(it) != callee) {
            if operand.is_global_address() {
                let is_new = self.seen.insert(operand.base_pointer());
                count(&mut features.distinct_globals, is_new);
                count(&mut features.repeated_globals, !is_new);
                count(&mut features.loop_globals, interval.is_some());
            } else if let Some(value) = operand.as_i64().filter(|_| opcode != LLVMGetElementPtr) {
                let is_medium = !(-128..256).contains(&value);
                count(&mut features.medium_constants, is_medium);
                count(&mut features.large_constants, !(-32768..65536).contains(&value));
                count(&mut features.repeated_constants, is_medium && !self.seen.insert(operand));
                count(
                    &mut features.loop_constants,
                    interval.is_some() && value != 0 && (is_medium || needs_register),
                );
            }
        }

        let is_pure = !instruction.is_void()
            && !matches!(opcode, LLVMPHI | LLVMAlloca)
            && !instruction.has_side_effects();
        let mut homes =
            instruction.users().filter_map(Value::as_instruction).map(Instruction::block);
        if is_pure
            && let Some(home) = homes.next()
            && layout.span(home).start > place
            && homes.all(|other| other == home)
        {
            features.sinkable += 1;
            count(&mut features.sinkable_loads, opcode == LLVMLoad);
        }

        let Some(interval) = interval else { return };
        features.loop_instructions += 1;
        count(&mut features.loop_calls, bytes::is_real_call(instruction));
        count(&mut features.loop_stores, opcode == LLVMStore);
        features.loop_stack_addresses +=
            instruction.arguments().filter(|&it| is_stack_address(it)).count() as i32;
        let is_outside = |operand| layout.place(operand).is_none_or(|born| born < interval.start);
        if is_pure && instruction.operands().all(is_outside) {
            count(&mut features.loop_invariant_loads, opcode == LLVMLoad);
            count(&mut features.loop_invariant_operations, opcode != LLVMLoad);
        }
    }

    fn liveness(&mut self, function: Function<'ir>) {
        let (features, layout) = (&mut self.features, self.layout);
        let is_call: Vec<bool> =
            layout.instructions.iter().map(|&it| bytes::is_real_call(it)).collect();
        let running = |calls: &mut u32, &is_call: &bool| {
            Some(std::mem::replace(calls, *calls + u32::from(is_call)))
        };
        let calls_before: Vec<u32> = is_call.iter().chain([&false]).scan(0, running).collect();
        // Stack objects and constant offsets fold into the instructions that use them.
        let takes_register = |&(_, it): &(usize, &Instruction)| match it.opcode() {
            LLVMGetElementPtr => !it.operands().skip(1).all(Value::is_constant),
            opcode => opcode != LLVMAlloca && !it.is_void(),
        };
        let results = layout.instructions.iter().enumerate().filter(takes_register);
        let results = results.map(|(place, it)| (**it, place + 1));

        let mut changes = vec![0; is_call.len() + 1];
        for (value, from) in function.parameters().map(|parameter| (parameter, 0)).chain(results) {
            let offsets = value.users().filter_map(|user| user.as_opcode(LLVMGetElementPtr));
            let until = offsets
                .map(|it| *it)
                .chain([value])
                .map(|it| layout.last_need(it, from.saturating_sub(1)))
                .max()
                .unwrap_or(0);
            if until > from {
                changes[from] += 1;
                changes[until] -= 1;
                count(&mut features.values_across_calls, calls_before[until] > calls_before[from]);
            }
        }
        let mut live = 0;
        for (change, is_call) in changes.into_iter().zip(is_call) {
            live += change;
            features.most_live_values = features.most_live_values.max(live);
            if is_call {
                features.most_across_one_call = features.most_across_one_call.max(live);
            }
        }
    }
}
