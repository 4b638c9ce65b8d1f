//! Makes an outlined function able to run under several schedules, with one copy of its loops.
//!
//! Its second parameter points to the thread's number, which clang's code never reads. A negative
//! number there names a schedule instead.

use super::runtime::{self, Call, LoopStart};
use super::shape::Worksharing;
use auspex_llvm::Opcode::*;
use auspex_llvm::Predicate::*;
use auspex_llvm::{Builder, Function, Instruction, Value};
use auspex_policy::openmp::Schedule;

/// The number that asks for a schedule other than the default.
pub fn request(schedule: Schedule) -> i64 {
    -(schedule as i64)
}

/// The schedule of this run, among those that the region has.
struct Choice<'a, 'ir> {
    schedules: &'a [Schedule],
    requested: Value<'ir>,
}

impl<'ir> Choice<'_, 'ir> {
    /// A constant where all of the region's schedules agree.
    fn number(&self, out: &Builder<'ir>, bits: u32, of: impl Fn(Schedule) -> i64) -> Value<'ir> {
        let has_default = self.schedules.contains(&Schedule::Default);
        let usual = of(if has_default { Schedule::Default } else { self.schedules[0] });
        let others = self.schedules.iter().filter(|&&schedule| of(schedule) != usual);
        others.fold(out.integer(bits, usual), |otherwise, &schedule| {
            let is_it = out.compare(LLVMIntEQ, self.requested, out.integer(32, request(schedule)));
            out.select(is_it, out.integer(bits, of(schedule)), otherwise)
        })
    }

    fn is(&self, out: &Builder<'ir>, test: impl Fn(Schedule) -> bool) -> Value<'ir> {
        self.number(out, 1, |schedule| test(schedule).into())
    }
}

fn is_static(schedule: Schedule) -> bool {
    matches!(schedule, Schedule::Default | Schedule::Static)
}

fn is_dispatched(schedule: Schedule) -> bool {
    !is_static(schedule) && schedule != Schedule::Serial
}

/// Monotonic, so that the thread with the last iteration runs it last, as `lastprivate` needs.
fn runtime_kind(schedule: Schedule) -> i64 {
    match schedule {
        Schedule::Default | Schedule::Serial => runtime::STATIC,
        Schedule::Static => runtime::STATIC_CHUNKED,
        Schedule::DynamicCoarse | Schedule::DynamicFine => runtime::DYNAMIC | runtime::MONOTONIC,
        Schedule::Guided => runtime::GUIDED | runtime::MONOTONIC,
    }
}

pub fn generalise<'ir>(
    outlined: Function<'ir>,
    loops: &[Worksharing<'ir>],
    schedules: &[Schedule],
) {
    let is_for_teams = |it: &Instruction| {
        matches!(Call::of(*it), Some(Call::Barrier | Call::Reduce | Call::EndReduce))
    };
    let team_calls: Vec<Instruction> = outlined.instructions().filter(is_for_teams).collect();
    let first = outlined.entry().instructions().find(|it| it.opcode() != LLVMAlloca);
    let top = Builder::before(first.expect("a block has a terminator"));
    let number = outlined.parameters().nth(1).expect("an outlined function has two numbers");
    let choice = Choice { schedules, requested: top.load(top.integer_type(32), number) };
    for worksharing in loops {
        run_in_chunks(worksharing, &choice);
    }
    if schedules.contains(&Schedule::Serial) {
        team_calls.into_iter().for_each(|call| skip_when_serial(call, &choice));
    }
}

fn skip_when_serial<'ir>(call: Instruction<'ir>, choice: &Choice<'_, 'ir>) {
    let (out, rest) = Builder::splitting(call);
    let result = (!call.is_void()).then(|| out.slot(out.integer(32, 1)));
    out.when(choice.is(&out, |schedule| schedule != Schedule::Serial), || {
        let copy = out.copy(call);
        result.into_iter().for_each(|result| out.store(*copy, result));
    });
    if let Some(result) = result {
        call.replace_uses_with(out.load(call.type_of(), result));
    }
    out.jump(rest);
    call.erase();
}

/// Wraps the loop in another that takes chunk after chunk. The default and a serial run have one.
/// All counting is in 64 bits, where a chunk past the end of a narrower index does not wrap.
fn run_in_chunks<'ir>(&Worksharing { start, end }: &Worksharing<'ir>, choice: &Choice<'_, 'ir>) {
    let (out, body) = Builder::splitting(start.call);
    let (wide, number) = (out.integer_type(64), |number| out.integer(64, number));
    let last = out.resize(out.load(out.integer_type(start.bits), start.upper), 64, start.is_signed);
    let trips = out.binary(LLVMAdd, last, number(1));
    let [lower, upper, stride] = [number(0), last, trips].map(|initial| out.slot(initial));
    // The runtime gets slots of its own, so that the loop's bounds can stay in registers.
    let lend = |call: &dyn Fn([Value<'ir>; 4])| {
        let [from, to, by] = [number(0), last, number(1)].map(|initial| out.slot(initial));
        call([out.slot(out.integer(32, 0)), from, to, by]);
        out.store(out.load(wide, from), lower);
        out.store(out.load(wide, to), upper);
        by
    };
    let chunk = out.slot(number(1));
    out.when(choice.is(&out, |schedule| schedule.chunks_per_thread().is_some()), || {
        out.store(chunk_size(&out, start, trips, choice), chunk);
    });
    let (place, kind) = ([start.location, start.thread], choice.number(&out, 32, runtime_kind));
    let call = |name, result, rest: &[Value<'ir>]| {
        out.call_library(name, result, &[&place, rest].concat())
    };
    out.when(choice.is(&out, is_static), || {
        let by = lend(&|[flag, from, to, by]| {
            let rest = [kind, flag, from, to, by, number(1), out.load(wide, chunk)];
            call("__kmpc_for_static_init_8", None, &rest);
        });
        let is_chunked = choice.is(&out, |schedule| schedule == Schedule::Static);
        out.store(out.select(is_chunked, out.load(wide, by), trips), stride);
    });
    out.when(choice.is(&out, is_dispatched), || {
        let rest = [kind, number(0), last, number(1), out.load(wide, chunk)];
        call("__kmpc_dispatch_init_8", None, &rest);
    });

    let [next, take, finish] = [(); 3].map(|()| out.new_block());
    out.jump(next);
    out.enter(next);
    out.when(choice.is(&out, is_dispatched), || {
        lend(&|slots| {
            let more = call("__kmpc_dispatch_next_8", Some(out.integer_type(32)), &slots);
            out.when(out.compare(LLVMIntEQ, more, out.integer(32, 0)), || {
                out.store(trips, slots[1])
            });
        });
    });
    let (from, to) = (out.load(wide, lower), out.load(wide, upper));
    out.branch(out.compare(LLVMIntSLE, from, last), take, finish);

    out.enter(take);
    out.store(out.resize(from, start.bits, false), start.lower);
    out.store(out.resize(out.pick(LLVMIntSLT, to, last), start.bits, false), start.upper);
    out.store(out.resize(out.compare(LLVMIntSGE, to, last), 32, false), start.is_last);
    out.jump(body);

    let (tail, done) = Builder::splitting(end);
    for (bound, slot) in [(from, lower), (to, upper)] {
        tail.store(tail.binary(LLVMAdd, bound, tail.load(wide, stride)), slot);
    }
    let has_chunks = choice.is(&tail, |schedule| schedule.chunks_per_thread().is_some());
    tail.branch(has_chunks, next, finish);

    out.enter(finish);
    out.when(choice.is(&out, is_static), || _ = call("__kmpc_for_static_fini", None, &[]));
    out.jump(done);
    start.call.erase();
    end.erase();
}

fn chunk_size<'ir>(
    out: &Builder<'ir>,
    start: LoopStart<'ir>,
    trips: Value<'ir>,
    choice: &Choice<'_, 'ir>,
) -> Value<'ir> {
    let result = Some(out.integer_type(32));
    let threads = out.call_library("__kmpc_bound_num_threads", result, &[start.location]);
    let each = choice.number(out, 64, |schedule| schedule.chunks_per_thread().unwrap_or(1).into());
    let chunks = out.binary(LLVMMul, out.resize(threads, 64, false), each);
    out.pick(LLVMIntSGT, out.binary(LLVMSDiv, trips, chunks), out.integer(64, 1))
}
