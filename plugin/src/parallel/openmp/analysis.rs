//! From a sketch to what the model is told about a region, and what it may choose.

use super::captures::Capture;
use super::foresight::Foresight;
use super::layout::Layout;
use super::length::{Length, Measurer};
use super::library::may_set_errno;
use super::memory::Memory;
use super::nest::Nest;
use super::premise::Premise;
use super::runtime::OUTLINED_CAPTURES;
use super::{Verdict, features, guard, independence, state};
use crate::analysis::graph;
use crate::analysis::slope::{Slope, Slopes};
use auspex_llvm::{Builder, Function, Value};
use auspex_policy::fusion::graph::MAX_NODES;
use auspex_policy::openmp::{Allowed, Region, WHOLE};

pub struct Analysis<'a, 'ir> {
    pub layout: &'a Layout<'ir>,
    pub slopes: &'a Slopes<'a, 'ir>,
    pub foresight: &'a Foresight<'a, 'ir>,
    /// One for each worksharing loop.
    pub nests: Vec<Nest<'ir>>,
    /// What a guard has to test before iterations move to other threads.
    pub premises: Vec<Premise<'ir>>,
    /// Why no other schedule is allowed.
    pub restraint: Option<&'static str>,
}

const ROUNDING: &str =
    "another would round its sum differently (allow that with AUSPEX_REASSOCIATE=1)";
const DEPENDENCE: &str = "its iterations may touch the same memory";
const ERRNO: &str = "it may set its thread's errno (avoid that with -fno-math-errno)";

/// Hands `then` a legal region.
pub fn study<'ir, T>(
    name: &str,
    sketch: Function<'ir>,
    captures: &[Capture<'ir>],
    reassociate: bool,
    then: impl FnOnce(&Analysis, Region) -> T,
) -> Verdict<T> {
    let graph = graph::of(sketch).ok_or(format!("its graph has over {MAX_NODES} nodes"))?;
    let layout = &Layout::of(sketch)?;
    let state = state::check(layout, reassociate)?;
    let slopes = &Slopes::new(layout.function.module(), &layout.flow, &state.private);
    let memory = &Memory::new(layout, captures);
    let foresight = &Foresight::new(memory, slopes, !state.depends_on_order);
    let nest = |parallel| {
        Nest::of(&Measurer { flow: &layout.flow, slopes, foresight, parallel }, parallel)
    };
    let nests = layout.loops.iter().map(|parallel| nest(parallel.id)).collect();
    let prove = |&parallel| {
        independence::of_iterations(memory, parallel, reassociate)
            .filter(|it| foresight.can_test(it))
    };
    let proofs: Option<Vec<Premise>> = layout.loops.iter().map(prove).collect();
    let may_move = proofs.is_some() && !state.depends_on_order;
    let mut all_code = graph::with_callees(sketch).into_iter().flat_map(Function::instructions);
    let restraint = match () {
        () if state.depends_on_order => Some(ROUNDING),
        () if !may_move => Some(DEPENDENCE),
        () => all_code.any(may_set_errno).then_some(ERRNO),
    };
    let premises = proofs.into_iter().flatten().filter(|it| may_move && !it.clauses.is_empty());
    let premises = premises.collect();
    let analysis = Analysis { layout, slopes, foresight, nests, premises, restraint };

    let features = features::of(layout, slopes, &analysis.nests, state.reductions);
    let is_uneven = |nest: &Nest| nest.trend != Slope::Flat || nest.may_end_sooner;
    let region = Region {
        name: name.to_owned(),
        graph,
        features: features.to_vec(),
        work_is_bounded: !analysis.holds(Nest::is_unbounded)
            && layout.loops.iter().all(|parallel| foresight.can_tell(parallel.last_index())),
        is_balanced: !analysis.holds(is_uneven) && features.conditional < WHOLE / 2,
        allowed: Allowed { serial: true, schedules: restraint.is_none(), smaller_teams: may_move },
        work: analysis.constant_work(),
    };
    Ok(then(&analysis, region))
}

impl<'ir> Analysis<'_, 'ir> {
    fn holds(&self, test: impl Fn(&Nest<'ir>) -> bool) -> bool {
        self.nests.iter().any(|nest| nest.holds(&test))
    }

    /// Writes a guard into the sketch itself, to see whether it folds.
    fn constant_work(&self) -> Option<f64> {
        let sketch = self.layout.function;
        let captures: Vec<Value> = sketch.parameters().skip(OUTLINED_CAPTURES).collect();
        let unreachable = Builder::starting(sketch);
        let work = guard::write(self, &unreachable, &captures, f64::INFINITY).work.as_f64();
        unreachable.finish_function();
        work
    }

    /// The work of an iteration, where that is a constant.
    pub fn iteration_work(&self) -> Option<f64> {
        fn pass(nest: &Nest) -> Option<f64> {
            nest.inner.iter().try_fold(nest.own_work(), |work, inner| match inner.length {
                Length::Constant(length) => Some(work + inner.share * length as f64 * pass(inner)?),
                _ => None,
            })
        }
        if let [only] = &self.nests[..] { pass(only) } else { None }
    }
}
