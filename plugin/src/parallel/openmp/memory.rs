//! A sketch's accesses to shared memory, and which of them may touch the same bytes.

use super::captures::{Capture, split};
use super::layout::{Layout, Parallel};
use super::library::{Known, known};
use super::markers::Marker;
use super::object::Object;
use super::runtime::OUTLINED_CAPTURES;
use crate::analysis::flow::closure;
use crate::analysis::graph::with_callees;
use auspex_llvm::{Function, Instruction, Opcode, Value};
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy)]
pub enum Size<'ir> {
    Constant(u64),
    Given(Value<'ir>),
}

#[derive(Clone, Copy)]
pub struct Access<'ir> {
    pub instruction: Instruction<'ir>,
    /// None for a call that may reach any part of the object.
    pub bytes: Option<(Value<'ir>, Size<'ir>)>,
    pub object: Object<'ir>,
    pub writes: bool,
}

pub struct Memory<'a, 'ir> {
    pub layout: &'a Layout<'ir>,
    captures: &'a [Capture<'ir>],
    private: &'a HashSet<Value<'ir>>,
    pub accesses: Vec<Access<'ir>>,
    /// Each comes after all that dominate it.
    pub instructions: Vec<Instruction<'ir>>,
    places: HashMap<Instruction<'ir>, usize>,
}

impl<'ir> Access<'ir> {
    /// Whether one writes what the other may touch.
    pub fn may_clash_with(&self, other: &Access<'ir>) -> bool {
        (self.writes || other.writes)
            && !self.object.is_apart_from(other.object)
            && !self.instruction.accesses_other_type_than(other.instruction)
    }
}

impl<'a, 'ir> Memory<'a, 'ir> {
    pub fn new(
        layout: &'a Layout<'ir>,
        captures: &'a [Capture<'ir>],
        private: &'a HashSet<Value<'ir>>,
    ) -> Self {
        let instructions: Vec<Instruction> = layout.flow.instructions().collect();
        let places = instructions.iter().copied().zip(0..).collect();
        let mut memory =
            Memory { layout, captures, private, accesses: Vec::new(), instructions, places };
        let all = layout.live_instructions().flat_map(|it| memory.accesses_of(it));
        memory.accesses = all.filter(|access| access.object != Object::Private).collect();
        memory
    }

    pub fn is_private(&self, pointer: Value<'ir>) -> bool {
        self.private.contains(&pointer)
    }

    pub fn place(&self, instruction: Instruction<'ir>) -> usize {
        self.places[&instruction]
    }

    pub fn loop_of(&self, instruction: Instruction<'ir>) -> Option<Parallel<'ir>> {
        self.layout.parallel_around(instruction.block())
    }

    /// None unless it reads shared memory.
    pub fn read_by(&self, load: Instruction<'ir>) -> Option<Access<'ir>> {
        self.accesses_of(load).pop().filter(|access| access.object != Object::Private)
    }

    /// The writes that may change what `read` gets.
    pub fn writers(&self, read: Access<'ir>) -> impl Iterator<Item = Access<'ir>> {
        let (flow, block) = (&self.layout.flow, read.instruction.block());
        let earlier = OnceCell::new();
        self.accesses.iter().copied().filter(move |write| {
            let blocks = || closure(flow.predecessors(block), |at| flow.predecessors(at));
            let (at, earlier) = (write.instruction.block(), || earlier.get_or_init(blocks));
            let is_above =
                || at == block && self.place(write.instruction) < self.place(read.instruction);
            write.may_clash_with(&read) && (is_above() || earlier().contains(&at))
        })
    }

    /// Whether a load gets what was there before the region started.
    pub fn is_unwritten(&self, load: Instruction<'ir>) -> bool {
        self.read_by(load).is_some_and(|read| self.writers(read).next().is_none())
    }

    /// Whether a load is of a constant, or of a variable that only the forking thread can change.
    pub fn is_at_hand(&self, load: Instruction<'ir>) -> bool {
        let object = self.object(load.operand(0));
        matches!(object, Object::Sealed(_) | Object::Constant) && load.is_always_readable()
    }

    fn accesses_of(&self, instruction: Instruction<'ir>) -> Vec<Access<'ir>> {
        let module = self.layout.function.module();
        let access = |pointer, size: Option<Size<'ir>>, writes| {
            let bytes = size.map(|size| (pointer, size));
            Access { instruction, bytes, object: self.object(pointer), writes }
        };
        let size = |moved: Value| Some(Size::Constant(module.bytes_of(moved.type_of())));
        let operand = |index| instruction.operand(index);
        let pointers = instruction.arguments().filter(|argument| argument.is_pointer());
        match (instruction.opcode(), known(instruction)) {
            (Opcode::LLVMLoad, _) => vec![access(operand(0), size(*instruction), false)],
            (Opcode::LLVMStore, _) => vec![access(operand(1), size(operand(0)), true)],
            (Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg, _) => {
                vec![access(operand(0), size(operand(1)), true)]
            }
            (_, Some(Known::Fill)) => (pointers.zip([true, false]))
                .map(|(pointer, writes)| access(pointer, Some(Size::Given(operand(2))), writes))
                .collect(),
            (_, Some(Known::Note | Known::Operation | Known::Allocate)) => Vec::new(),
            (_, Some(kind)) => pointers.map(|it| access(it, None, kind != Known::Scan)).collect(),
            _ if Marker::of(instruction).is_some() || !instruction.touches_memory() => Vec::new(),
            _ => {
                let writes = instruction.callee().map_or(Some(true), reach);
                let anywhere =
                    |writes| Access { instruction, bytes: None, object: Object::Unknown, writes };
                writes.map(anywhere).into_iter().collect()
            }
        }
    }

    fn object(&self, pointer: Value<'ir>) -> Object<'ir> {
        let capture = |value| {
            let parameters = self.layout.function.parameters().skip(OUTLINED_CAPTURES);
            parameters.zip(self.captures).find(|&(parameter, _)| parameter == value).map(|it| it.1)
        };
        let object = |root: Value<'ir>| match (root.as_instruction(), root.as_symbol()) {
            (Some(variable), _) if self.private.contains(&variable) => Some(Object::Private),
            (Some(load), _) if load.opcode() == Opcode::LLVMLoad => {
                let (base, offset) = split(self.layout.function.module(), load.operand(0));
                capture(base)?.pointees.iter().find(|it| it.0 == offset).map(|it| it.1)
            }
            (_, Some(symbol)) if root.is_mutable_global() => Some(Object::Global(symbol.name())),
            (_, Some(symbol)) => symbol.is_variable().then_some(Object::Constant),
            _ => Some(capture(root)?.object),
        };
        let objects: Vec<Object> =
            roots(pointer).into_iter().map(|it| object(it).unwrap_or(Object::Unknown)).collect();
        let is_sealed = |object: &Object| matches!(object, Object::Sealed(_));
        match objects[..] {
            [first, ..] if objects.iter().all(|&other| other == first) => first,
            _ if objects.iter().any(is_sealed) => Object::Any,
            _ => Object::Unknown,
        }
    }
}

/// The pointers that this one may be made from.
fn roots(pointer: Value) -> Vec<Value> {
    fn sources(pointer: Value) -> Vec<Value> {
        match pointer.as_instruction().map(Instruction::opcode) {
            Some(Opcode::LLVMPHI) => pointer.operands().collect(),
            Some(Opcode::LLVMSelect) => pointer.operands().skip(1).collect(),
            _ => Vec::from_iter(Some(pointer.base_pointer()).filter(|&base| base != pointer)),
        }
    }
    closure([pointer], sources).into_iter().filter(|&it| sources(it).is_empty()).collect()
}

/// Whether a callee that was not inlined may write beyond its own stack. None if it does not even
/// read there.
fn reach(callee: Function) -> Option<bool> {
    let is_own = |pointer: Value| {
        roots(pointer).iter().all(|root| root.as_opcode(Opcode::LLVMAlloca).is_some())
    };
    let writes = |it: Instruction| {
        let is_followed = it.callee().is_some_and(Function::is_defined);
        let mut pointers = it.arguments().filter(|argument| argument.is_pointer());
        match (it.accessed_pointer(), known(it)) {
            (Some(pointer), _) => (!is_own(pointer)).then(|| it.opcode() == Opcode::LLVMStore),
            (_, Some(Known::Note | Known::Fatal)) => None,
            (_, Some(kind)) => (!pointers.all(is_own)).then_some(kind != Known::Scan),
            _ => (it.touches_memory() && !is_followed).then_some(true),
        }
    };
    if !callee.is_defined() {
        return Some(true);
    }
    with_callees(callee).into_iter().flat_map(Function::instructions).filter_map(writes).max()
}
