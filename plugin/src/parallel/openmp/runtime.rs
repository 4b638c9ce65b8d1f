//! The calls that clang makes to libomp, as its `kmp.h` declares them.

use auspex_llvm::{Instruction, Opcode, Value};

pub const FORK: &[u8] = b"__kmpc_fork_call";
/// A fork's arguments are a location, a count, the outlined function, and then what it captures.
pub const FORK_OUTLINED: usize = 2;
pub const FORK_CAPTURES: usize = 3;
/// An outlined function's parameters are two thread numbers, and then what it captures.
pub const OUTLINED_CAPTURES: usize = 2;

/// Values of `sched_type`.
pub const STATIC_CHUNKED: i64 = 33;
pub const STATIC: i64 = 34;
pub const DYNAMIC: i64 = 35;
pub const GUIDED: i64 = 36;
pub const MONOTONIC: i64 = 1 << 29;

/// `KMP_IDENT_WORK_LOOP`, in the flags of a location.
const IS_LOOP: i64 = 0x200;

/// The calls that a region may make and still be changed.
#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    LoopStart,
    LoopEnd,
    Barrier,
    /// Its result is 1 where this thread is to combine its values without atomics.
    Reduce,
    EndReduce,
    ThreadId,
}

impl Call {
    pub fn of(instruction: Instruction) -> Option<Call> {
        let call = match instruction.callee_name().strip_prefix(b"__kmpc_")? {
            b"for_static_init_4" | b"for_static_init_4u" => Call::LoopStart,
            b"for_static_init_8" | b"for_static_init_8u" => Call::LoopStart,
            b"for_static_fini" => Call::LoopEnd,
            b"barrier" => Call::Barrier,
            b"reduce" | b"reduce_nowait" => Call::Reduce,
            b"end_reduce" | b"end_reduce_nowait" => Call::EndReduce,
            b"global_thread_num" => Call::ThreadId,
            _ => return None,
        };
        let is_whole = call != Call::LoopStart || instruction.arguments().len() == 9;
        (instruction.opcode() == Opcode::LLVMCall && is_whole).then_some(call)
    }
}

/// A call that gives each thread its block of a loop. The bounds are inclusive, and in memory.
#[derive(Clone, Copy)]
pub struct LoopStart<'ir> {
    pub call: Instruction<'ir>,
    pub location: Value<'ir>,
    pub thread: Value<'ir>,
    pub is_last: Value<'ir>,
    pub lower: Value<'ir>,
    pub upper: Value<'ir>,
    pub bits: u32,
    pub is_signed: bool,
}

impl<'ir> LoopStart<'ir> {
    pub fn of(call: Instruction<'ir>) -> Option<Self> {
        (Call::of(call) == Some(Call::LoopStart)).then(|| LoopStart {
            call,
            location: call.operand(0),
            thread: call.operand(1),
            is_last: call.operand(3),
            lower: call.operand(4),
            upper: call.operand(5),
            bits: call.operand(7).integer_bits(),
            is_signed: !call.callee_name().ends_with(b"u"),
        })
    }

    /// False for `sections` and `distribute`, which make the same call.
    pub fn is_loop(self) -> bool {
        self.location.initial_field(1).is_some_and(|flags| flags & IS_LOOP != 0)
    }

    pub fn has_default_schedule(self) -> bool {
        self.call.operand(2).as_i64() == Some(STATIC) && self.call.operand(7).as_i64() == Some(1)
    }
}
