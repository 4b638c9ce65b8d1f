//! Calls that pay only together: those that keep a small stack object in memory.
//!
//!     struct buffer b = {0}; reserve(&b, n); finish(&b);
//!
//! The model sees one call at a time, and the object stays for as long as one is left. Once all are
//! inlined, its loads and stores are gone, in the helpers too.

use super::Site;
use super::uses::{FunctionUses, PointerUses};
use crate::analysis::bytes;
use auspex_llvm::{Function, Instruction, Opcode, Value};

/// The registers could not hold a larger one.
const MAX_OBJECT_BYTES: u64 = 32;
const MAX_HELPER_INSTRUCTIONS: usize = 60;
const MAX_USES: usize = 32;
/// A load or a store, with its address.
const ACCESS_BYTES: i32 = 4;

pub fn pays(site: &Site) -> bool {
    let objects = site.call.arguments().filter_map(small_object);
    objects.filter_map(saved_bytes).any(|bytes| bytes > 0)
}

fn small_object(pointer: Value) -> Option<Instruction> {
    let object = pointer.as_opcode(Opcode::LLVMAlloca)?;
    (1..=MAX_OBJECT_BYTES).contains(&object.alloca_bytes()).then_some(object)
}

/// `None` if anything else keeps it in memory, or if one helper alone does.
fn saved_bytes(object: Instruction) -> Option<i32> {
    object.users().nth(MAX_USES).is_none().then_some(())?;
    let (mut helpers, mut calls) = (Vec::new(), 0);
    for call in object.users().filter_map(Value::as_instruction) {
        if bytes::is_real_call(call) {
            let helper = (call.callee()?, call.arguments().position(|it| it == *object)?);
            helpers.extend((!helpers.contains(&helper)).then_some(helper));
            calls += 1;
        }
    }
    let uses = PointerUses::of(*object);
    (helpers.len() > 1 && uses.escapes == calls && !uses.called).then_some(())?;
    let in_helpers = helpers.into_iter().map(|(helper, place)| saved_by_inlining(helper, place));
    Some(in_helpers.sum::<Option<i32>>()? + ACCESS_BYTES * uses.accesses)
}

/// At all of its calls, each of which must hand it such an object.
fn saved_by_inlining(helper: Function, place: usize) -> Option<i32> {
    let is_small = helper.instructions().nth(MAX_HELPER_INSTRUCTIONS).is_none();
    let can_go = helper.is_defined() && helper.symbol().is_local();
    (is_small && can_go && !helper.has_attribute_named("noinline")).then_some(())?;
    let inside = PointerUses::of(helper.parameters().nth(place)?);
    let FunctionUses { calls, address_taken, .. } = FunctionUses::of(helper);
    let hands_one =
        |call: &Instruction| call.arguments().nth(place).and_then(small_object).is_some();
    let is_closed = !address_taken && !calls.is_empty() && calls.iter().all(hands_one);
    (is_closed && inside.escapes == 0 && !inside.called).then_some(())?;

    let body: i32 = helper.instructions().map(bytes::estimate).sum();
    let inner_calls = helper.instructions().filter(|&it| bytes::is_real_call(it)).count();
    let copy = body - ACCESS_BYTES * inside.accesses;
    let at_calls: i32 = calls.iter().map(|&call| bytes::estimate(call) - copy).sum();
    Some(body + bytes::overhead(helper, inner_calls as i32) + at_calls)
}
