//! The features that one function alone settles, for each of its blocks.

use super::mix::{Kind, Mix, Names};
use super::words::Words;
use crate::analysis::flow::{Flow, LoopId};
use crate::analysis::names::is_in_std;
use auspex_llvm::{Attribute, Block, Function, Host, Instruction, Linkage, Opcode, Predicate};
use auspex_policy::heat::{Features, ONE};
use rustc_hash::FxHashMap;

/// `__builtin_expect` gives the other side a weight of one in 2,000.
const UNLIKELY: f32 = 0.002;

pub struct Shape<'ir> {
    pub function: Function<'ir>,
    pub words: Words,
    /// It never returns, and its name does not say that it reports an error.
    pub is_endless: bool,
    /// The reachable ones, each after its dominators.
    pub blocks: Vec<Spot<'ir>>,
}

pub struct Spot<'ir> {
    pub block: Block<'ir>,
    /// Runs for each call.
    pub frequency: f32,
    /// The source says so, with `__builtin_expect` or by a call to a `cold` function.
    pub is_unlikely: bool,
    pub features: Features,
}

pub fn in_64ths(ratio: f32) -> i32 {
    (ratio * ONE as f32) as i32
}

impl<'ir> Shape<'ir> {
    pub fn of(host: &Host, function: Function<'ir>, names: &mut Names<'ir>) -> Self {
        let (flow, words) = (Flow::of(function), names.of(function));
        // Firmware's reset handler and main loop never return, and are neither errors nor set-up.
        let is_endless = flow.is_doomed(function.entry()) && !words.reports;
        let words = if is_endless { Words::default() } else { words };
        let is_doomed =
            |block| !is_endless && flow.is_doomed(block) && flow.loop_of(block).is_none();
        let frequencies = FxHashMap::from_iter(host.frequencies(function));
        let mixes = FxHashMap::from_iter(flow.blocks.iter().map(|&it| (it, Mix::of(it, names))));
        let total = |blocks: &[Block]| blocks.iter().fold(Mix::default(), |a, b| a.plus(&mixes[b]));
        let in_loops = Vec::from_iter(flow.children(None).flat_map(|id| flow[id].blocks.clone()));
        let common = of_function(function, &flow, words, &total(&flow.blocks), &total(&in_loops));
        let mut loops = FxHashMap::from_iter(
            flow.loops().map(|id| (id, of_loop(&common, &flow, id, &total(&flow[id].blocks)))),
        );
        for parent in flow.loops().filter_map(|id| flow[id].parent) {
            loops.entry(parent).and_modify(|features| features.loop_is_innermost = 0);
        }
        let peak = frequencies.values().copied().fold(1.0, f32::max);
        let fails =
            |block: Block<'ir>| is_doomed(block) || mixes[&block].count(Kind::ErrorCall) > 0;

        let (mut blocks, mut places) = (Vec::<Spot>::new(), FxHashMap::default());
        for (place, &block) in flow.blocks.iter().enumerate() {
            let (frequency, around) = (frequencies[&block], flow.loop_of(block));
            let header = around.map_or(function.entry(), |id| flow[id].header);
            let mut features = around.map_or(&common, |id| &loops[&id]).clone();
            features.frequency = in_64ths(frequency);
            features.frequency_in_loop = in_64ths(frequency / frequencies[&header].max(1e-9));
            features.frequency_of_peak = in_64ths(frequency / peak);
            features.position = in_64ths(place as f32 / flow.blocks.len() as f32);
            features.is_entry = (place == 0).into();
            features.is_header = (place > 0 && block == header).into();
            features.is_doomed = is_doomed(block).into();
            // By frequency, since asking the dominator tree takes time that grows with the function.
            let is_regular = around.is_some() && frequency >= 0.9 * frequencies[&header];
            features.always_runs_in_loop = is_regular.into();
            contents(&mut features, block, &flow, &mixes[&block]);
            let mut is_unlikely = place > 0 && calls_cold_function(block);
            if let Some(dominator) = flow.immediate_dominator(block) {
                let above: &Spot = &blocks[places[&dominator]];
                inherit(&mut features, &above.features, &mixes[&dominator]);
                is_unlikely |= above.is_unlikely;
                let mut entries = flow.predecessors(block).filter(|it| places.contains_key(it));
                if entries.all(|from| from == dominator) && dominator.successors().len() > 1 {
                    guard(&mut features, dominator, block, fails);
                    let was_in_loop = flow.loop_of(dominator);
                    features.leaves_loop =
                        was_in_loop.is_some_and(|id| !flow.contains(id, block)).into();
                    // A loop ends once, however unlikely that is on each turn.
                    is_unlikely |= features.leaves_loop == 0
                        && dominator.weight_towards(block).is_some_and(|it| it < UNLIKELY);
                }
            }
            places.insert(block, place);
            blocks.push(Spot { block, frequency, is_unlikely, features });
        }
        Shape { function, words, is_endless, blocks }
    }
}

fn calls_cold_function(block: Block) -> bool {
    block.instructions().filter_map(Instruction::callee).any(|it| it.has(Attribute::Cold))
}

fn of_function(function: Function, flow: &Flow, words: Words, all: &Mix, looped: &Mix) -> Features {
    let depth = |id| flow.loops_around(flow[id].header).count() as i32;
    let is_hinted = |block: &&Block| {
        function.profiled_calls().is_none()
            && block.successors().next().is_some_and(|next| block.weight_towards(next).is_some())
    };
    Features {
        function_instructions: all.count(Kind::Any),
        function_blocks: flow.blocks.len() as i32,
        function_loops: flow.loops().count() as i32,
        function_depth: flow.loops().map(depth).max().unwrap_or(0),
        function_cases: all.cases,
        parameters: function.parameters().count() as i32,
        returns_nothing: (function.result_type().text() == b"void").into(),
        function_in_loops: in_64ths(looped.count(Kind::Any) as f32 / all.count(Kind::Any) as f32),
        function_loads: all.share(Kind::Load),
        function_stores: all.share(Kind::Store),
        function_narrow_accesses: all.share(Kind::NarrowAccess),
        function_indexings: all.share(Kind::Indexing),
        function_bit_operations: all.share(Kind::BitOperation),
        function_products: all.share(Kind::Product),
        function_float_operations: all.share(Kind::FloatOperation),
        function_calls: all.share(Kind::Call),
        function_external_calls: all.share(Kind::ExternalCall),
        function_strings: all.share(Kind::String),
        function_error_calls: all.share(Kind::ErrorCall),
        function_setup_calls: all.share(Kind::SetupCall),
        function_hints: flow.blocks.iter().filter(is_hinted).count() as i32,
        name_reports: words.reports.into(),
        name_sets_up: words.sets_up.into(),
        name_works: words.works.into(),
        name_steps: words.steps.into(),
        has_inline_hint: function.has(Attribute::InlineHint).into(),
        is_noinline: function.has_attribute_named("noinline").into(),
        is_in_std: is_in_std(function).into(),
        is_local: (function.linkage() == Linkage::Local).into(),
        is_shared: (function.linkage() == Linkage::Shared).into(),
        ..Features::default()
    }
}

fn of_loop(common: &Features, flow: &Flow, id: LoopId, mix: &Mix) -> Features {
    let bound = |exit: Block| {
        let test = exit.terminator().condition()?.as_opcode(Opcode::LLVMICmp)?;
        i32::try_from(test.operand(1).as_i64()?).ok().filter(|&bound| bound > 1)
    };
    Features {
        loop_depth: flow.loops_around(flow[id].header).count() as i32,
        loop_instructions: mix.count(Kind::Any),
        loop_is_innermost: 1,
        loop_exits: flow.exits(id).count() as i32,
        loop_bound: flow.exits(id).find_map(bound).unwrap_or(0),
        loop_cases: mix.cases,
        loop_calls: mix.share(Kind::Call),
        loop_chores: mix.share(Kind::SetupCall) + mix.share(Kind::ErrorCall),
        loop_narrow_accesses: mix.share(Kind::NarrowAccess),
        loop_indexings: mix.share(Kind::Indexing),
        loop_bit_operations: mix.share(Kind::BitOperation),
        loop_float_operations: mix.share(Kind::FloatOperation),
        loop_phis: mix.share(Kind::Phi),
        ..common.clone()
    }
}

fn contents(features: &mut Features, block: Block, flow: &Flow, mix: &Mix) {
    let is_pad = |first: Instruction| first.opcode() == Opcode::LLVMLandingPad;
    features.returns = (block.terminator().opcode() == Opcode::LLVMRet).into();
    features.is_after_throw = block.instructions().any(is_pad).into();
    features.is_on_error_path = (features.is_entry == 0 && mix.count(Kind::ErrorCall) > 0).into();
    features.predecessors = flow.predecessors(block).count() as i32;
    features.successors = block.successors().len() as i32;
    features.instructions = mix.count(Kind::Any);
    features.loads = mix.count(Kind::Load);
    features.stores = mix.count(Kind::Store);
    features.narrow_accesses = mix.count(Kind::NarrowAccess);
    features.indexings = mix.count(Kind::Indexing);
    features.bit_operations = mix.count(Kind::BitOperation);
    features.float_operations = mix.count(Kind::FloatOperation);
    features.phis = mix.count(Kind::Phi);
    features.calls = mix.count(Kind::Call);
    features.external_calls = mix.count(Kind::ExternalCall);
    features.indirect_calls = mix.count(Kind::IndirectCall);
    features.strings = mix.count(Kind::String);
    features.error_calls = mix.count(Kind::ErrorCall);
    features.setup_calls = mix.count(Kind::SetupCall);
}

fn inherit(features: &mut Features, dominator: &Features, its_mix: &Mix) {
    features.dominators = dominator.dominators + 1;
    features.guards = if features.is_header == 1 { 0 } else { dominator.guards };
    features.cases_above = dominator.cases_above.max(its_mix.cases);
    features.is_after_throw |= dominator.is_after_throw;
    features.is_on_error_path |= dominator.is_on_error_path;
}

/// `from` chooses whether `block` runs.
fn guard<'ir>(
    features: &mut Features,
    from: Block<'ir>,
    block: Block<'ir>,
    fails: impl Fn(Block<'ir>) -> bool,
) {
    let branch = from.terminator();
    let Some(condition) = branch.condition() else { return };
    features.guards += i32::from(features.is_header == 0);
    if branch.opcode() != Opcode::LLVMBr {
        return;
    }
    features.guard_avoids_error = from.successors().any(|it| it != block && fails(it)).into();
    let test = condition.as_opcode(Opcode::LLVMICmp);
    let tested = test.map_or(condition, |test| test.operand(0));
    features.guard_tests_call = tested.as_instruction().is_some_and(Instruction::is_call).into();
    let Some(test) = test else { return };
    let side = if from.successors().next() == Some(block) { 1 } else { -1 };
    features.guard_tests_null = (tested.is_pointer() && test.operand(1).is_zero()).into();
    features.guard_is_equality = match test.predicate() {
        Some(Predicate::LLVMIntEQ) => side,
        Some(Predicate::LLVMIntNE) => -side,
        _ => 0,
    };
}
