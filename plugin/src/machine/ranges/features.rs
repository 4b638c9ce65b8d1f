//! Fills in the features of one function's machine code. `auspex_policy::regalloc` says what each means.

use crate::analysis::functions::triple;
use crate::analysis::{heat, marks};
use auspex_llvm::Function;
use auspex_llvm::ranges::Ranges;
use auspex_policy::regalloc::Features;
use auspex_policy::target::Target;
use auspex_policy::tune::Effect;
use rustc_hash::FxHashSet;

const HEAT_STEPS: f32 = 16.0;

pub fn extract(ranges: &Ranges, function: Function) -> Features {
    let (mut features, mut values) = (Features::default(), Vec::new());
    let (mut seen, mut runs, mut run) = (FxHashSet::default(), FxHashSet::default(), [0; 3]);
    for instruction in ranges.code().instructions() {
        let facts = instruction.facts();
        if facts.is_for_debugger {
            continue;
        }
        features.instructions += 1;
        features.calls += i32::from(instruction.is_call());
        features.stack_accesses += i32::from(instruction.slot().is_some());
        run = [run[1], run[2], facts.opcode];
        features.repeats += i32::from(!runs.insert(run));
        let named = instruction.all_operands().filter_map(|operand| operand?.as_value());
        values.extend(named.filter(|&value| seen.insert(value)));
    }
    features.blocks = function.blocks().count() as i32;
    add_values(&mut features, ranges, &values);

    let Features { instructions, calls, copies, fixed_copies, stack_accesses, repeats, .. } =
        &mut features;
    for count in [calls, copies, fixed_copies, stack_accesses, repeats] {
        *count = percent(*count, *instructions);
    }
    let mean_heat = heat::of_machine_code(ranges.code()) / features.instructions.max(1) as f32;
    features.heat = (HEAT_STEPS * mean_heat) as i32;
    features.levels_frequencies = marks::has(function, Effect::LevelFrequencies).into();
    if let Some(triple) = triple(function.module()) {
        features.target_is_x86 = (triple.tuned == Target::X86).into();
        features.target_is_thumb2 = (triple.tuned == Target::Thumb && !triple.is_thumb1()).into();
        features.target_is_thumb1 = triple.is_thumb1().into();
        features.target_is_aarch64 = (triple.tuned == Target::AArch64).into();
        features.target_is_riscv = (triple.tuned == Target::RiscV).into();
    }
    features
}

fn percent(part: i32, whole: i32) -> i32 {
    (100 * i64::from(part) / i64::from(whole.max(1))) as i32
}

fn add_values(features: &mut Features, ranges: &Ranges, values: &[u32]) {
    // Where a value starts or ends, with the change in those live, and the registers of its class.
    let mut events = Vec::new();
    for &value in values {
        let (range, segments) = ranges.of(value);
        features.copies += range.copies;
        features.fixed_copies += range.fixed_copies;
        features.values_across_calls += i32::from(range.calls > 0);
        features.values_across_blocks += i32::from(!range.is_in_one_block);
        features.repeatable_values += i32::from(range.is_repeatable);
        for (index, segment) in segments.into_iter().enumerate() {
            let registers = (index == 0).then_some(range.registers);
            events.extend([(segment.start, 1, registers), (segment.end, -1, None)]);
        }
    }
    events.sort_unstable();
    let (mut live, mut most_live, mut most_registers) = (0, 0, 0);
    for (_, change, registers) in events {
        live += change;
        most_live = most_live.max(live);
        most_registers = most_registers.max(registers.unwrap_or(0));
        features.crowded_values += i32::from(registers.is_some_and(|it| live > it));
    }
    features.peak_pressure = percent(most_live, most_registers);
    // Each copy between values was counted from both ends.
    features.copies /= 2;
    let Features {
        crowded_values,
        values_across_calls,
        values_across_blocks,
        repeatable_values,
        ..
    } = features;
    for count in [crowded_values, values_across_calls, values_across_blocks, repeatable_values] {
        *count = percent(*count, values.len() as i32);
    }
}
