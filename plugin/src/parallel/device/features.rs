//! Describes a sketched kernel for the model.

use super::builtins::Builtin;
use super::fields::Fields;
use super::loops::{self, Trips};
use super::memory::{self, Access, Space, Spaces};
use super::origins::Origins;
use super::site::Site;
use super::work::Counter;
use crate::analysis::flow::Flow;
use crate::analysis::{graph, slope::Slopes};
use auspex_llvm::{Function, Instruction, Opcode, Value};
use auspex_policy::device::{Features, Kept, Kernel};
use std::collections::{BTreeSet, HashSet};

pub fn describe(site: &Site, sketch: Function, kept: Kept) -> Kernel {
    let flow = &Flow::of(sketch);
    let fields = &Fields::of(sketch, flow);
    let (origins, spaces) = (&Origins::new(sketch, flow, fields), &Spaces::of(sketch));
    let no_pointers = HashSet::new();
    let slopes = &Slopes::new(sketch.module(), flow, &no_pointers);
    let trips = &flow.loops().map(|id| (id, loops::trips(slopes, origins, id))).collect();
    let counter = Counter { flow, fields, origins, spaces, trips };
    let (written, work) = counter.count();
    let sides = sketch.metadata_numbers("reqd_work_group_size");
    let items =
        |sides: Vec<i64>| sides.iter().fold(1, |all, &it| u64::saturating_mul(all, it as u64));
    // A launch comment has an argument for each of an OpenCL kernel's own.
    let parameters = match site.is_target_region {
        true => fields.as_parameters(sketch, flow),
        false => sketch.parameters().collect(),
    };
    Kernel {
        name: site.name.clone(),
        required_group: sides.map(items),
        kept,
        unseen: unseen(flow),
        features: features(&counter, &parameters).to_vec(),
        written,
        work,
        graph: graph::of(sketch).unwrap_or_default(),
    }
}

fn unseen(flow: &Flow) -> Vec<String> {
    let calls = flow.instructions().filter(|&it| Builtin::of(it) == Some(Builtin::Unknown));
    let is_own = |call: &Instruction| {
        call.intrinsic().is_none() && call.called().and_then(Value::as_asm).is_none()
    };
    // A failed assertion does no work.
    let calls = calls.filter(is_own).filter(|call| !flow.is_doomed(call.block()));
    let names = calls.map(|call| String::from_utf8_lossy(call.callee_name()).into_owned());
    Vec::from_iter(names.collect::<BTreeSet<_>>())
}

fn largest(numbers: impl Iterator<Item = u64>) -> i32 {
    numbers.max().unwrap_or(0).try_into().unwrap_or(i32::MAX)
}

fn features<'ir>(counter: &Counter<'_, 'ir>, parameters: &[Value]) -> Features {
    let Counter { flow, fields, origins, spaces, trips } = counter;
    let calls = |builtin| flow.instructions().filter(move |&it| Builtin::of(it) == Some(builtin));
    let places =
        [Builtin::GlobalId, Builtin::LocalId, Builtin::GroupId].into_iter().flat_map(calls);
    let dimension =
        |call: Instruction| call.arguments().next().and_then(Value::as_i64).unwrap_or(0);
    let buffers = |is_store| {
        let accesses =
            flow.instructions().filter(|&it| !fields.contains(it)).filter_map(Access::of);
        let global = accesses.filter(|it| spaces.holding(it.address) == Space::Global);
        let bases = global.filter(|it| it.is_store == is_store).map(|it| memory::base(it.address));
        bases.collect::<HashSet<_>>().len() as i32
    };
    let is_field =
        |address: &Instruction<'ir>| address.only_user().is_some_and(|it| fields.contains(it));
    let offsets = || flow.instructions().filter(|it| !is_field(it)).filter_map(memory::offset);
    let strides = offsets()
        .flat_map(|it| it.terms)
        .map(|(index, stride)| constant_factor(index).saturating_mul(stride.unsigned_abs()));
    let bound = |test: Instruction<'ir>| {
        let place = origins.of(test.operand(0));
        test.operand(1).as_i64().filter(|_| place.place && !place.data).map(i64::unsigned_abs)
    };
    let tests = flow.instructions().filter(|it| it.opcode() == Opcode::LLVMICmp);
    let constant = |trips: &Trips| trips.length.is_none().then_some(trips.constant as u64);
    Features {
        dimensions: places.map(dimension).collect::<HashSet<_>>().len() as i32,
        local_ids: calls(Builtin::LocalId).count() as i32,
        group_ids: calls(Builtin::GroupId).count() as i32,
        global_sizes: calls(Builtin::GlobalSize).count() as i32,
        buffers: parameters.iter().filter(|it| it.is_pointer()).count() as i32,
        scalars: parameters.iter().filter(|it| !it.is_pointer()).count() as i32,
        buffers_read: buffers(false),
        buffers_written: buffers(true),
        blocks: flow.blocks.len() as i32,
        loops: trips.len() as i32,
        depth: largest(flow.blocks.iter().map(|&block| flow.loops_around(block).count() as u64)),
        private_bytes: largest(
            flow.instructions()
                .map(Instruction::alloca_bytes)
                .reduce(u64::saturating_add)
                .into_iter(),
        ),
        lanes: largest(flow.instructions().map(|it| it.lanes().into())),
        largest_stride: largest(strides),
        largest_offset: largest(offsets().map(|it| it.fixed.unsigned_abs())),
        largest_bound: largest(tests.filter_map(bound)),
        longest_loop: largest(trips.values().filter_map(constant)),
    }
}

/// The largest constant that multiplies a term of an index such as `row * 1024 + column`.
fn constant_factor(index: Value) -> u64 {
    fn within(value: Value, depth: u32) -> u64 {
        let Some(instruction) = value.as_instruction().filter(|_| depth > 0) else { return 1 };
        let inner = |index| within(instruction.operand(index), depth - 1);
        let constant = || instruction.operand(1).as_i64().map(i64::unsigned_abs);
        // A shift by 32 starts a sign extension.
        let power = || constant().filter(|&shift| shift < 32).map(|shift| 1 << shift);
        match instruction.opcode() {
            Opcode::LLVMSExt | Opcode::LLVMZExt => inner(0),
            Opcode::LLVMAdd | Opcode::LLVMOr | Opcode::LLVMSub => inner(0).max(inner(1)),
            Opcode::LLVMMul => inner(0).saturating_mul(constant().unwrap_or(1)),
            Opcode::LLVMShl => inner(0).saturating_mul(power().unwrap_or(1)),
            _ => 1,
        }
    }
    within(index, 6)
}
