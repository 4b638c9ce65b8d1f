//! Reads the `map` clauses of a construct from the arrays that the front end fills for libomptarget.

use super::place::Place;
use auspex_llvm::{Builder, Instruction, Module, Opcode, Value};

/// LLVM's `OpenMPOffloadMappingFlags`.
pub mod flag {
    pub const TO: u64 = 0x1;
    pub const FROM: u64 = 0x2;
    pub const ALWAYS: u64 = 0x4;
    pub const PARAMETER: u64 = 0x20;
    pub const PRIVATE: u64 = 0x80;
    pub const LITERAL: u64 = 0x100;
    pub const IMPLICIT: u64 = 0x200;
    pub const CLOSE: u64 = 0x400;
    pub const PRESENT: u64 = 0x1000;
    pub const ATTACH: u64 = 0x4000;
    /// The place of its struct's entry, counted from 1.
    pub const MEMBER_OF: u64 = 0xffff << 48;
}

/// Of each element of the arrays.
pub const WORD: i64 = 8;

pub struct Entry<'ir> {
    pub flags: u64,
    /// What the region's code indexes from. For an attachment, where the pointer is.
    pub base: Value<'ir>,
    pub start: Value<'ir>,
    pub bytes: Value<'ir>,
}

impl<'ir> Entry<'ir> {
    /// Any of them.
    pub fn has(&self, flags: u64) -> bool {
        self.flags & flags != 0
    }

    /// Whether it stands for memory, and not for a value or for the setting of a pointer.
    pub fn is_memory(&self) -> bool {
        !self.has(flag::LITERAL | flag::ATTACH)
    }

    /// If its data is not on the device.
    pub fn copies(&self) -> i64 {
        i64::from(self.has(flag::TO)) + i64::from(self.has(flag::FROM))
    }

    pub fn parent(&self) -> Option<usize> {
        ((self.flags >> 48) as usize).checked_sub(1)
    }

    pub fn place(&self, module: Module<'ir>) -> Place<'ir> {
        Place::of(module, self.start)
    }
}

/// The one value that is stored `offset` bytes into a local variable.
pub fn stored_at<'ir>(variable: Value<'ir>, offset: i64) -> Option<Value<'ir>> {
    let module = variable.as_opcode(Opcode::LLVMAlloca)?.function().module();
    let is_there = |address: &Value<'ir>| {
        module.offset(*address).is_some_and(|it| it.fixed == offset && it.terms.is_empty())
    };
    let addresses = variable.users().filter(is_there).chain((offset == 0).then_some(variable));
    let mut values = addresses.flat_map(|address| {
        let stores = address.users().filter_map(|user| user.as_opcode(Opcode::LLVMStore));
        stores.filter(move |store| store.operand(1) == address).map(|store| store.operand(0))
    });
    values.next().filter(|_| values.next().is_none())
}

/// `arrays` are the bases, the starts, the sizes and the flags. `None` unless the function of
/// `call` fills them itself, which that of a task does not.
pub fn read<'ir>(
    call: Instruction<'ir>,
    count: Value<'ir>,
    arrays: [Value<'ir>; 4],
) -> Option<Vec<Entry<'ir>>> {
    (i64::from(call.function().module().pointer_bytes()) == WORD).then_some(())?;
    let [bases, starts, sizes, flags] = arrays.map(Value::base_pointer);
    // Sizes that vary are stored over a copy of those that do not.
    let copy = sizes.users().filter_map(Value::as_instruction);
    let mut copy =
        copy.filter(|it| it.intrinsic_stem() == Some(b"memcpy") && it.operand(0) == sizes);
    let fixed_sizes = copy.next().map_or(sizes, |copy| copy.operand(1));
    let word = Builder::before(call).integer_type(64);
    let entry = |index: i64| {
        let fixed = |table: Value<'ir>| table.as_symbol()?.initial(word, (WORD * index) as u64);
        let stored = |array| stored_at(array, WORD * index);
        Some(Entry {
            flags: fixed(flags)?.as_i64()? as u64,
            base: stored(bases)?,
            start: stored(starts)?,
            bytes: stored(sizes).or_else(|| fixed(fixed_sizes))?,
        })
    };
    (0..count.as_i64()?).map(entry).collect()
}
