//! Makes an outlined function able to run under several schedules, with one copy of its loops.
//!
//! Its second parameter points to the thread's number, which no front end's code reads. A negative
//! number there names a schedule instead, or the size of a team to stand in for.
//!
//! A smaller team *folds* the full one: each thread takes the blocks of several, in their order.
//! Iterations that shared a thread still do, so this needs no proof that they are independent.
//!
//!     4 threads   | 0 1 2 | 3 4 5 | 6 7 | 8 9 |
//!     2 threads   | 0 1 2   3 4 5 | 6 7   8 9 |      and not   | 0 1 2 3 4 | 5 6 7 8 9 |

use super::runtime::{self, Call, LoopStart, Sharing, Slots, trips_to};
use super::shape::Worksharing;
use auspex_llvm::Opcode::*;
use auspex_llvm::Predicate::*;
use auspex_llvm::{Builder, Function, Instruction, Value};
use auspex_policy::openmp::Schedule;

/// The number that asks for a schedule other than the default.
pub fn request(schedule: Schedule) -> i64 {
    -(schedule as i64)
}

/// Requests below this ask to fold a team of so many more threads.
const FOLDING: i64 = -(Schedule::ALL.len() as i64);

/// Of a team size in 32 bits, and also the way back.
pub fn folding_request<'ir>(out: &Builder<'ir>, number: Value<'ir>) -> Value<'ir> {
    out.binary(LLVMSub, out.integer(32, FOLDING), number)
}

/// All that an outlined function has to be able to do.
pub struct Ways {
    pub schedules: Vec<Schedule>,
    pub folds: bool,
    /// Whether `schedule(auto)` is static by default.
    pub settles_auto: bool,
}

/// The way of this run.
struct Choice<'a, 'ir> {
    ways: &'a Ways,
    requested: Value<'ir>,
}

impl<'ir> Choice<'_, 'ir> {
    /// A constant where all of the region's schedules agree.
    fn number(&self, out: &Builder<'ir>, bits: u32, of: impl Fn(Schedule) -> i64) -> Value<'ir> {
        let schedules = &self.ways.schedules;
        let has_default = schedules.contains(&Schedule::Default);
        let usual = of(if has_default { Schedule::Default } else { schedules[0] });
        let others = schedules.iter().filter(|&&schedule| of(schedule) != usual);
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

pub fn generalise<'ir>(outlined: Function<'ir>, loops: &[Worksharing<'ir>], ways: &Ways) {
    let is_for_teams = |it: &Instruction| {
        Call::of(*it)
            .is_some_and(|call| !matches!(call, Call::LoopStart | Call::LoopEnd | Call::Flush))
    };
    let team_calls: Vec<Instruction> = outlined.instructions().filter(is_for_teams).collect();
    let starts = outlined.instructions().filter_map(LoopStart::of);
    let automatic = Vec::from_iter(starts.filter(|it| it.sharing() == Some(Sharing::Auto)));
    let first = outlined.entry().instructions().find(|it| it.opcode() != LLVMAlloca);
    let top = Builder::before(first.expect("a block has a terminator"));
    let number = outlined.parameters().nth(1).expect("an outlined function has two numbers");
    let choice = Choice { ways, requested: top.load(top.integer_type(32), number) };
    loops.iter().for_each(|worksharing| run_in_chunks(worksharing, &choice));
    automatic.into_iter().for_each(|start| choose_for_auto(start, &choice));
    if ways.schedules.contains(&Schedule::Serial) {
        team_calls.into_iter().for_each(|call| skip_when_serial(call, &choice));
    }
}

/// Such a loop already asks for chunk after chunk, which the runtime gives under any schedule.
fn choose_for_auto<'ir>(start: LoopStart<'ir>, choice: &Choice<'_, 'ir>) {
    let (out, call) = (Builder::before(start.call), start.call);
    let as_written = call.operand(LoopStart::KIND).as_i64().expect("its kind is known");
    let kind = |schedule| match schedule {
        Schedule::Default if !choice.ways.settles_auto => as_written,
        _ => runtime_kind(schedule),
    };
    call.set_operand(LoopStart::KIND, choice.number(&out, 32, kind));
    let trips =
        trips_to(&out, out.binary(LLVMSub, call.operand(4), call.operand(3)), start.is_signed);
    let chunk = out.resize(chunk_size(&out, start, trips, choice), start.bits, false);
    let is_chunked = choice.is(&out, |schedule| schedule.chunks_per_thread().is_some());
    let place = start.chunk_place();
    call.set_operand(place, out.select(is_chunked, chunk, call.operand(place)));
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
    let slots = Slots::of(start.call);
    let trips =
        trips_to(&out, out.load(out.integer_type(start.bits), slots.upper), start.is_signed);
    let last = out.binary(LLVMSub, trips, number(1));
    out.store(out.integer(32, 0), slots.is_last);
    let [lower, upper, stride] = [number(0), last, trips].map(|initial| out.slot(initial));
    // The runtime gets slots of its own, so that the loop's bounds can stay in registers.
    let lend = |last, call: &dyn Fn([Value<'ir>; 4])| {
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
        let folded = choice
            .ways
            .folds
            .then(|| out.resize(folding_request(&out, choice.requested), 64, true));
        let is_folded = |team| out.compare(LLVMIntSGT, team, number(0));
        let last_thread =
            |team| out.select(is_folded(team), out.binary(LLVMSub, team, number(1)), last);
        let by = lend(folded.map_or(last, last_thread), &|[flag, from, to, by]| {
            let rest = [kind, flag, from, to, by, number(1), out.load(wide, chunk)];
            call("__kmpc_for_static_init_8", None, &rest);
        });
        if let Some(team) = folded {
            out.when(is_folded(team), || {
                let from = block_start(&out, out.load(wide, lower), team, trips);
                let next_thread = out.binary(LLVMAdd, out.load(wide, upper), number(1));
                out.store(
                    out.binary(LLVMSub, block_start(&out, next_thread, team, trips), number(1)),
                    upper,
                );
                out.store(from, lower);
            });
        }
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
        lend(last, &|slots| {
            let more = call("__kmpc_dispatch_next_8", Some(out.integer_type(32)), &slots);
            out.when(out.compare(LLVMIntEQ, more, out.integer(32, 0)), || {
                out.store(trips, slots[1])
            });
        });
    });
    let (from, to) = (out.load(wide, lower), out.load(wide, upper));
    out.branch(out.compare(LLVMIntSLE, from, last), take, finish);

    out.enter(take);
    out.store(out.resize(from, start.bits, false), slots.lower);
    out.store(out.resize(out.pick(LLVMIntSLT, to, last), start.bits, false), slots.upper);
    out.store(out.resize(out.compare(LLVMIntSGE, to, last), 32, false), slots.is_last);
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

/// As libomp shares a loop: the first threads get one iteration more than the rest.
fn block_start<'ir>(
    out: &Builder<'ir>,
    thread: Value<'ir>,
    team: Value<'ir>,
    trips: Value<'ir>,
) -> Value<'ir> {
    let (each, spare) = (out.binary(LLVMSDiv, trips, team), out.binary(LLVMSRem, trips, team));
    out.binary(LLVMAdd, out.binary(LLVMMul, thread, each), out.pick(LLVMIntSLT, thread, spare))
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
