//! The calls that clang and flang make to libomp, as its `kmp.h` declares them.

use crate::analysis::graph::with_callees;
use auspex_llvm::{Builder, Function, Instruction, Opcode, Value};

pub const FORK: &[u8] = b"__kmpc_fork_call";
/// A fork's arguments are a location, a count, the outlined function, and then what it captures.
pub const FORK_COUNT: usize = 1;
pub const FORK_OUTLINED: usize = 2;
pub const FORK_CAPTURES: usize = 3;
/// An outlined function's parameters are two thread numbers, and then what it captures.
pub const OUTLINED_CAPTURES: usize = 2;

/// Values of `sched_type`.
pub const STATIC_CHUNKED: i64 = 33;
pub const STATIC: i64 = 34;
pub const DYNAMIC: i64 = 35;
pub const GUIDED: i64 = 36;
const RUNTIME: i64 = 37;
const AUTO: i64 = 38;
const STATIC_SIMD: i64 = 45;
const GUIDED_SIMD: i64 = 46;
const RUNTIME_SIMD: i64 = 47;
pub const MONOTONIC: i64 = 1 << 29;
const NONMONOTONIC: i64 = 1 << 30;

/// `KMP_IDENT_WORK_SECTIONS` and `KMP_IDENT_WORK_DISTRIBUTE`, in the flags of a location.
const IS_NO_LOOP: i64 = 0x400 | 0x800;

/// The calls that a region may make and still be changed.
#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    LoopStart,
    NextChunk,
    LoopEnd,
    Barrier,
    /// Its result is 1 where this thread is to combine its values without atomics.
    Reduce,
    EndReduce,
    /// The result of these two is 1 on the thread that is to run the section.
    Master,
    Single,
    EndSection,
    Critical,
    EndCritical,
    Flush,
    ThreadId,
}

impl Call {
    pub fn of(instruction: Instruction) -> Option<Call> {
        let name = instruction.callee_name().strip_prefix(b"__kmpc_")?;
        let widths = [&b"_4"[..], b"_4u", b"_8", b"_8u"];
        let stem = widths.iter().find_map(|width| name.strip_suffix(*width)).unwrap_or(name);
        let call = match (stem, instruction.arguments().len()) {
            (b"for_static_init", 9) | (b"dispatch_init", 7) => Call::LoopStart,
            (b"dispatch_next", 6) => Call::NextChunk,
            (b"for_static_fini" | b"dispatch_deinit", _) => Call::LoopEnd,
            (b"barrier", _) => Call::Barrier,
            (b"reduce" | b"reduce_nowait", _) => Call::Reduce,
            (b"end_reduce" | b"end_reduce_nowait", _) => Call::EndReduce,
            (b"master", _) => Call::Master,
            (b"masked", 3) if instruction.operand(2).is_zero() => Call::Master,
            (b"single", _) => Call::Single,
            (b"end_master" | b"end_masked" | b"end_single", _) => Call::EndSection,
            (b"critical" | b"critical_with_hint", _) => Call::Critical,
            (b"end_critical", _) => Call::EndCritical,
            (b"flush", _) => Call::Flush,
            (b"global_thread_num", _) => Call::ThreadId,
            _ => return None,
        };
        (instruction.opcode() == Opcode::LLVMCall).then_some(call)
    }

    /// Whether it acts on the innermost team, and not on all threads of the program.
    pub fn is_for_team(self) -> bool {
        !matches!(self, Call::Critical | Call::EndCritical | Call::Flush | Call::ThreadId)
    }
}

pub fn is_construct(instruction: Instruction) -> bool {
    Call::of(instruction).is_some_and(Call::is_for_team)
}

/// Whether it or a callee has a construct of the team.
pub fn holds_construct(function: Function) -> bool {
    with_callees(function).into_iter().flat_map(Function::instructions).any(is_construct)
}

/// How a loop's iterations get to the threads.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// One block each: no clause, or plain `static`.
    Blocks,
    /// `schedule(auto)`, which leaves the choice to the compiler. In libomp it is `guided`.
    Auto,
    /// As threads ask for them, so that any thread may get any iteration, or all of them.
    OnDemand,
    /// By a clause that may fix the thread of each chunk.
    Chunks,
}

impl Sharing {
    pub const ALL: [Sharing; 4] =
        [Sharing::Blocks, Sharing::Auto, Sharing::OnDemand, Sharing::Chunks];

    pub fn is_users_choice(self) -> bool {
        matches!(self, Sharing::OnDemand | Sharing::Chunks)
    }

    /// Whether a program may rely on which iterations share a thread.
    pub fn is_predictable(self) -> bool {
        matches!(self, Sharing::Blocks | Sharing::Chunks)
    }
}

/// The call that starts a worksharing loop.
#[derive(Clone, Copy)]
pub struct LoopStart<'ir> {
    pub call: Instruction<'ir>,
    pub location: Value<'ir>,
    pub thread: Value<'ir>,
    pub bits: u32,
    pub is_signed: bool,
}

/// Where the runtime writes the inclusive bounds of a thread's iterations.
#[derive(Clone, Copy)]
pub struct Slots<'ir> {
    pub is_last: Value<'ir>,
    pub lower: Value<'ir>,
    pub upper: Value<'ir>,
}

impl<'ir> LoopStart<'ir> {
    pub const KIND: usize = 2;

    pub fn of(call: Instruction<'ir>) -> Option<Self> {
        (Call::of(call) == Some(Call::LoopStart)).then(|| LoopStart {
            call,
            location: call.operand(0),
            thread: call.operand(1),
            bits: call.operand(call.arguments().len() - 1).integer_bits(),
            is_signed: !call.callee_name().ends_with(b"u"),
        })
    }

    /// False for `sections` and `distribute`, which make the same call.
    pub fn is_loop(self) -> bool {
        self.location.initial_field(1).is_some_and(|flags| flags & IS_NO_LOOP == 0)
    }

    /// Whether each chunk takes a [`Call::NextChunk`].
    pub fn is_dispatched(self) -> bool {
        self.call.arguments().len() == 7
    }

    /// Whether the front end writes a second loop, which takes chunk after chunk.
    pub fn has_chunks(self) -> bool {
        let kind = self.call.operand(Self::KIND).as_i64();
        self.is_dispatched() || kind.map(|it| it & !(MONOTONIC | NONMONOTONIC)) != Some(STATIC)
    }

    pub fn chunk_place(self) -> usize {
        self.call.arguments().len() - 1
    }

    /// None with an `ordered` clause.
    pub fn sharing(self) -> Option<Sharing> {
        let kind = self.call.operand(Self::KIND).as_i64()?;
        (self.call.operand(self.chunk_place() - 1).as_i64() == Some(1)).then_some(())?;
        match kind & !(MONOTONIC | NONMONOTONIC) {
            _ if kind == STATIC && !self.is_dispatched() => Some(Sharing::Blocks),
            AUTO if self.is_dispatched() => Some(Sharing::Auto),
            DYNAMIC | GUIDED | GUIDED_SIMD => Some(Sharing::OnDemand),
            STATIC | STATIC_CHUNKED | STATIC_SIMD | RUNTIME | RUNTIME_SIMD => Some(Sharing::Chunks),
            _ => None,
        }
    }

    /// The size of every chunk, if that is a constant.
    pub fn chunk(self) -> Option<i64> {
        let kind = self.call.operand(Self::KIND).as_i64()? & !(MONOTONIC | NONMONOTONIC);
        self.call
            .operand(self.chunk_place())
            .as_i64()
            .filter(|_| matches!(kind, DYNAMIC | STATIC_CHUNKED))
    }
}

impl<'ir> Slots<'ir> {
    /// Of a [`Call::NextChunk`], or of a start that is not dispatched.
    pub fn of(call: Instruction<'ir>) -> Self {
        let first = if Call::of(call) == Some(Call::NextChunk) { 2 } else { 3 };
        let [is_last, lower, upper] = [0, 1, 2].map(|at| call.operand(first + at));
        Slots { is_last, lower, upper }
    }
}

/// A loop's count in 64 bits. Flang's last index is unsigned, and wraps for an empty loop.
pub fn trips_to<'ir>(out: &Builder<'ir>, last: Value<'ir>, is_signed: bool) -> Value<'ir> {
    let next = |it: Value<'ir>| out.binary(Opcode::LLVMAdd, it, out.integer(it.integer_bits(), 1));
    if is_signed { next(out.resize(last, 64, true)) } else { out.resize(next(last), 64, false) }
}
