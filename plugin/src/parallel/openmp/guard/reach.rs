//! How much memory a region's iterations divide among them, and so may place on their nodes.
//!
//! A page lies on the node of the thread that first writes it. One store for each page is enough
//! for that, so it is the span of the addresses that counts, and not the bytes that are moved.

use super::mirror::{At, Guard, Sample};
use crate::analysis::flow::LoopId;
use crate::analysis::slope::Slope;
use crate::parallel::openmp::analysis::Analysis;
use crate::parallel::openmp::cost;
use crate::parallel::openmp::library::written;
use crate::parallel::openmp::nest::Nest;
use auspex_llvm::Opcode::*;
use auspex_llvm::Predicate::*;
use auspex_llvm::{Builder, Instruction, Value};

const PAGE_BYTES: f64 = 4096.0;
/// What one pass of a `memcpy` or the like stands for.
const FILL_BYTES: f64 = 16.0;
/// So many strides that only the running program knows are measured. The rest count as a page.
const MAX_MEASURED: usize = 16;

/// The bytes of the largest array, as `double`s.
#[derive(Clone, Copy)]
pub struct Reach<'to> {
    pub written: Value<'to>,
    /// Written or read.
    pub used: Value<'to>,
}

/// How an address moves. Accesses that agree in this count once.
#[derive(PartialEq)]
struct Walk<'ir> {
    writes: bool,
    /// Bytes from one iteration of the worksharing loop to the next.
    stride: Stride<'ir>,
    /// The least that it moves in any loop, up to a page.
    finest: f64,
    /// Whether it moves in each of the inner loops around it.
    moves: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stride<'ir> {
    Bytes(f64),
    /// From the first iteration's to the last one's, and no less than so many bytes.
    OfAddress(Value<'ir>, f64),
}

struct Surveyor<'a, 'ir, 'to> {
    guard: Guard<'a, 'ir, 'to>,
    parallel: LoopId,
    measured: usize,
    /// The inner loops around, each with its length.
    around: Vec<(Option<LoopId>, Value<'to>)>,
    spans: Vec<(bool, Value<'to>)>,
}

pub fn write_reach<'to>(
    analysis: &Analysis,
    out: &Builder<'to>,
    captures: &[Value<'to>],
) -> Reach<'to> {
    let mut spans = Vec::new();
    for (&parallel, nest) in analysis.layout.loops.iter().zip(&analysis.nests) {
        let mut guard = Guard::new(analysis, out, captures);
        guard.trips = guard.count_trips(parallel);
        let mut surveyor =
            Surveyor { guard, parallel: parallel.id, measured: 0, around: Vec::new(), spans };
        surveyor.visit(nest);
        spans = surveyor.spans;
    }
    let largest = |only_written: bool| {
        let counted = spans.iter().filter(|(writes, _)| *writes || !only_written);
        counted.map(|span| span.1).reduce(|a, b| out.greater(a, b)).unwrap_or(out.real(0.0))
    };
    Reach { written: largest(true), used: largest(false) }
}

impl<'ir, 'to> Surveyor<'_, 'ir, 'to> {
    fn visit(&mut self, nest: &Nest<'ir>) {
        let mut seen = Vec::new();
        for step in &nest.steps {
            if let Some(walk) = self.walk(nest, step.instruction).filter(|it| !seen.contains(it)) {
                let span = self.span(&walk);
                self.spans.push((walk.writes, span));
                seen.push(walk);
            }
        }
        for inner in &nest.inner {
            let length = self.guard.length(inner, Sample::Middle);
            self.around.push((inner.id, length));
            self.visit(inner);
            self.around.pop();
        }
    }

    /// None unless each iteration has its own part of shared memory.
    fn walk(&mut self, nest: &Nest<'ir>, access: Instruction<'ir>) -> Option<Walk<'ir>> {
        let Analysis { slopes, foresight, memory, .. } = self.guard.analysis;
        let address = written(access).or(access.accessed_pointer())?;
        let across = slopes.of(address, self.parallel);
        (across != Slope::Flat && !memory.is_private(address)).then_some(())?;
        let bytes = cost::bytes(access).unwrap_or(FILL_BYTES);
        // Scattered stores may each start a page. Scattered updates add to what is already there.
        let is_update = access.is_atomic()
            || nest.steps.iter().any(|it| {
                it.instruction.opcode() == LLVMLoad && it.instruction.operand(0) == address
            });
        let writes = written(access).is_some();
        let scattered = if writes && !is_update { PAGE_BYTES } else { bytes };
        let step = |slope| match slope {
            Slope::Steady(by) => Some(by.unsigned_abs() as f64),
            _ => None,
        };
        // The rows of a collapsed loop may lie farther apart than its steps show.
        let is_collapsed = || writes && slopes.wraps(address, self.parallel);
        let stride = match across {
            Slope::Steady(by) if !is_collapsed() => Stride::Bytes(by.unsigned_abs() as f64),
            Slope::Loaded => Stride::Bytes(scattered),
            _ if !writes => Stride::Bytes(bytes),
            Slope::Irregular => Stride::Bytes(scattered),
            _ if foresight.can_tell(address) && self.measured < MAX_MEASURED => {
                self.measured += 1;
                Stride::OfAddress(address, step(across).unwrap_or(bytes))
            }
            _ => Stride::Bytes(PAGE_BYTES),
        };
        let inner = |&(id, _): &(Option<LoopId>, _)| {
            id.map_or(Slope::Steady(FILL_BYTES as i64), |id| slopes.of(address, id))
        };
        let widest =
            if writes && (!is_update || step(across).is_some()) { PAGE_BYTES } else { bytes };
        let finest = self.around.iter().map(inner).filter_map(step).fold(widest, f64::min);
        let moves = self.around.iter().map(|it| inner(it) != Slope::Flat).collect();
        Some(Walk { writes, stride, finest, moves })
    }

    fn span(&mut self, walk: &Walk<'ir>) -> Value<'to> {
        let (out, trips) = (self.guard.out, self.guard.out.to_real(self.guard.trips));
        let across = match walk.stride {
            Stride::Bytes(bytes) => self.guard.scaled(trips, bytes),
            Stride::OfAddress(address, least) => {
                let [first, last] = [Sample::First, Sample::Last].map(|sample| {
                    out.resize(
                        self.guard.value(address, At { sample, is_half_way: false }),
                        64,
                        true,
                    )
                });
                let (up, down) =
                    (out.binary(LLVMSub, last, first), out.binary(LLVMSub, first, last));
                out.greater(
                    out.to_real(out.pick(LLVMIntSGT, up, down)),
                    self.guard.scaled(trips, least),
                )
            }
        };
        let lengths = self.around.iter().zip(&walk.moves).filter(|(_, moves)| **moves);
        let Some(passes) = lengths.map(|(it, _)| it.1).reduce(|a, b| out.binary(LLVMFMul, a, b))
        else {
            return across;
        };
        let finest = match walk.stride {
            Stride::Bytes(bytes) => self.guard.scaled(trips, bytes.min(walk.finest)),
            Stride::OfAddress(..) => out.lesser(across, self.guard.scaled(trips, walk.finest)),
        };
        out.greater(across, out.binary(LLVMFMul, finest, passes))
    }
}
