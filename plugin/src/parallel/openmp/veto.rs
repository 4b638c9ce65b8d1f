//! What the running program must show before a region leaves the default. The model sees only an
//! estimate of the work; these tests hold whatever it says.

use super::analysis::Analysis;
use super::guard::{self, Reach};
use auspex_llvm::Opcode::LLVMFMul;
use auspex_llvm::Predicate::*;
use auspex_llvm::{Builder, Value};
use auspex_policy::machine::Machine;
use auspex_policy::openmp::profile::REACH;
use auspex_policy::openmp::{Config, Profile, Schedule, break_even};

/// Cores idle only if the most work that there can be is within this factor of what was planned for.
const SLACK: f64 = 4.0;
/// One thread may be the first to write so many bytes.
const SERIAL_REACH: f64 = (512 << 10) as f64;
/// Data stays in the caches, whatever its node, up to this share of the last one.
const CACHED_SHARE: f64 = 0.125;
const LEAST_CACHED: f64 = (1 << 20) as f64;
/// With so many quarter cycles for each byte, a loop does not wait for memory.
const BUSY_PER_BYTE: f64 = 16.0;
/// Without a machine file, a team up to this size is taken to be on one node.
const ONE_NODE_THREADS: i64 = 16;
/// `omp_proc_bind_spread`.
const SPREAD: i64 = 4;

pub struct Veto<'a> {
    pub machine: &'a Machine,
    pub profile: &'a Profile,
}

impl Veto<'_> {
    /// Whether `config` may run. `work` is the estimate, which is below `step` if there is one.
    pub fn lets<'ir>(
        &self,
        out: &Builder<'ir>,
        analysis: &Analysis,
        captures: &[Value<'ir>],
        config: Config,
        work: Value<'ir>,
        step: Option<f64>,
    ) -> Value<'ir> {
        let mut is_safe = out.integer(1, 1);
        if config.idles_cores() && !analysis.is_estimate_sure(SLACK) {
            let least = break_even(self.machine);
            let planned =
                step.map_or(out.greater(work, out.real(least)), |it| out.real(it.max(least)));
            let limit = out.binary(LLVMFMul, planned, out.real(SLACK));
            let bound = guard::write_bound(
                analysis,
                out,
                captures,
                limit.as_f64().unwrap_or(f64::INFINITY),
            );
            is_safe = out.either(out.is_less(bound, limit), self.has_timed(out, work));
        }
        if config != Config::DEFAULT && (self.machine.numa_nodes > 1 || self.machine.is_generic()) {
            let reach = guard::write_reach(analysis, out, captures);
            is_safe = out.both(is_safe, self.keeps_placement(out, config, reach, work));
        }
        if config.schedule.chunks_per_thread().is_some() {
            is_safe = out.both(is_safe, guard::write_independence(analysis, out, captures));
        }
        is_safe
    }

    fn has_timed<'ir>(&self, out: &Builder<'ir>, work: Value<'ir>) -> Value<'ir> {
        let mut spans: Vec<(f64, f64)> = Vec::new();
        for sample in self.profile.0.iter().filter(|sample| !sample.is_erratic()) {
            let (from, to) = (sample.work / REACH, sample.work.max(1.0) * REACH);
            match spans.last_mut() {
                Some(last) if from <= last.1 => last.1 = to,
                _ => spans.push((from, to)),
            }
        }
        spans.into_iter().fold(out.integer(1, 0), |any, (from, to)| {
            let is_above = out.is_less(out.real(from - 1.0), work);
            out.either(any, out.both(is_above, out.is_below(work, to)))
        })
    }

    /// A loop that may touch many pages first keeps its mapping, and so does one that streams
    /// through such pages.
    fn keeps_placement<'ir>(
        &self,
        out: &Builder<'ir>,
        config: Config,
        reach: Reach<'ir>,
        work: Value<'ir>,
    ) -> Value<'ir> {
        let cached = (self.machine.l3_bytes as f64 * CACHED_SHARE).max(LEAST_CACHED);
        let ask = |name| out.call_library(name, Some(out.integer_type(32)), &[]);
        if config.schedule == Schedule::Serial {
            return out.is_below(reach.written, SERIAL_REACH);
        }
        let is_small = out.is_below(reach.used, cached);
        if config.schedule == Schedule::Default {
            // A folded team that is spread has each block on the node where the full team has it.
            let is_spread =
                out.compare(LLVMIntEQ, ask("omp_get_proc_bind"), out.integer(32, SPREAD));
            return out.either(is_small, is_spread);
        }
        let is_busy = out.is_less(out.binary(LLVMFMul, reach.used, out.real(BUSY_PER_BYTE)), work);
        let places_little = out.is_below(reach.written, cached);
        if !self.machine.is_generic() {
            return out.either(is_small, out.both(is_busy, places_little));
        }
        let is_few =
            out.compare(LLVMIntSLE, ask("omp_get_max_threads"), out.integer(32, ONE_NODE_THREADS));
        out.either(out.either(is_small, is_busy), out.both(is_few, places_little))
    }
}
