//! From a sketch to what the model is told about a region, and what it may choose.

use super::ceiling::Ceiling;
use super::foresight::Foresight;
use super::launch::Launch;
use super::layout::{Layout, Parallel, Part};
use super::length::Measurer;
use super::library::{Known, known, may_set_errno};
use super::markers::Marker;
use super::memory::Memory;
use super::nest::Nest;
use super::premise::Premise;
use super::runtime::{OUTLINED_CAPTURES, Sharing};
use super::state::State;
use super::{Verdict, features, guard, independence, require, state, waiting};
use crate::analysis::graph;
use crate::analysis::slope::{Slope, Slopes};
use auspex_llvm::{Builder, Function, Instruction, Value};
use auspex_policy::openmp::{Allowed, Region, WHOLE};

pub struct Analysis<'a, 'ir> {
    pub layout: &'a Layout<'ir>,
    pub slopes: &'a Slopes<'a, 'ir>,
    pub memory: &'a Memory<'a, 'ir>,
    pub foresight: &'a Foresight<'a, 'ir>,
    /// One for each worksharing loop.
    pub nests: Vec<Nest<'ir>>,
    /// The same. None if nothing bounds the work.
    pub ceilings: Option<Vec<Ceiling<'ir>>>,
    /// What a guard has to test before iterations move to other threads.
    pub premises: Vec<Premise<'ir>>,
    /// Why no other schedule is allowed.
    pub restraint: Option<String>,
    /// Whether `schedule(auto)` becomes static blocks where the model chooses nothing.
    pub settles_auto: bool,
}

/// Hands `then` a legal region.
pub fn study<'ir, T>(
    launch: &Launch<'_, 'ir>,
    sketch: Function<'ir>,
    reassociate: bool,
    then: impl FnOnce(&Analysis, Region) -> T,
) -> Verdict<T> {
    let layout = &Layout::of(sketch)?;
    let state = state::check(layout, reassociate)?;
    let slopes = &Slopes::new(layout.function.module(), &layout.flow, &state.private);
    waiting::check(layout, slopes)?;
    let memory = &Memory::new(layout, &launch.captures, &state.private);
    let foresight = &Foresight::new(memory, slopes, !state.depends_on_order);
    let measurer =
        |it: Parallel| Measurer { flow: &layout.flow, slopes, foresight, parallel: it.id };
    let nests = Vec::from_iter(layout.loops.iter().map(|&it| Nest::of(&measurer(it), it.id)));
    let ceiling = |(&parallel, nest)| Ceiling::of(&measurer(parallel), memory, parallel, nest);
    let ceilings: Option<Vec<Ceiling>> = layout.loops.iter().zip(&nests).map(ceiling).collect();
    let ceilings = ceilings.filter(|_| is_bounded_by_loops(layout));
    let (premises, restraint) = match may_move(launch, foresight, memory, &state, reassociate) {
        Ok(premises) => (premises, None),
        Err(reason) => (Vec::new(), Some(reason)),
    };

    let features = features::of(layout, slopes, &nests, state.reductions);
    let is_uneven = |nest: &Nest| nest.trend != Slope::Flat || nest.may_end_sooner;
    let is_balanced =
        !nests.iter().any(|nest| nest.holds(&is_uneven)) && features.conditional < WHOLE / 2;
    let has = |sharing| layout.loops.iter().any(|parallel| parallel.sharing() == sharing);
    let may_fold = !has(Sharing::Blocks) || (launch.is_editable && !state.depends_on_order);
    let allowed = Allowed {
        serial: true,
        schedules: restraint.is_none(),
        smaller_teams: may_fold && !has(Sharing::Chunks),
    };
    let settles_auto = has(Sharing::Auto) && allowed.schedules && is_balanced;
    let analysis = Analysis {
        layout,
        slopes,
        memory,
        foresight,
        nests,
        ceilings,
        premises,
        restraint,
        settles_auto,
    };
    let in_loops = |block| layout.parallel_around(block).is_some();
    let region = Region {
        name: launch.site.name.clone(),
        graph: graph::of(sketch).unwrap_or_else(|| graph::of_first_part(sketch, in_loops)),
        features: features.to_vec(),
        work_is_bounded: analysis.ceilings.is_some(),
        is_balanced,
        allowed,
        work: analysis.constant_work(),
    };
    Ok(then(&analysis, region))
}

/// What a guard has to test for another schedule, or why there is none.
fn may_move<'ir>(
    launch: &Launch,
    foresight: &Foresight<'_, 'ir>,
    memory: &Memory<'_, 'ir>,
    state: &State,
    reassociate: bool,
) -> Verdict<Vec<Premise<'ir>>> {
    let layout = memory.layout;
    let is_chosen = |parallel: &Parallel| parallel.sharing().is_users_choice();
    require(!layout.loops.iter().any(is_chosen), "it has a schedule clause")?;
    require(launch.is_editable, "its loop is in a function that cannot be inlined")?;
    require(
        !state.depends_on_order,
        "another would round its sum differently (allow that with AUSPEX_REASSOCIATE=1)",
    )?;
    require(!state.needs_blocks, "a private variable may last from one iteration to the next")?;

    let in_blocks = || layout.loops.iter().filter(|it| it.sharing() == Sharing::Blocks);
    let runs_on =
        |it: &Parallel<'ir>| layout.before_barrier(it.start).any(|next| next == Marker::Start);
    require(!in_blocks().any(runs_on), "a nowait loop may rely on the next being shared alike")?;
    // The first block of a loop is the thread's that runs `master`.
    let meets_master = |it: Instruction<'ir>| match Marker::of(it) {
        Some(Marker::Start) => layout.before_barrier(it).any(|next| next == Marker::Master),
        Some(Marker::Master) => layout.before_barrier(it).any(|next| next == Marker::Start),
        _ => false,
    };
    require(!layout.live_instructions().any(meets_master), "a master section may rely on it")?;

    let blocks = in_blocks().flat_map(|parallel| &layout.flow[parallel.id].blocks);
    let own: Vec<Instruction> = blocks.flat_map(|block| block.instructions()).collect();
    let callees = own.iter().filter_map(|it| it.callee()).flat_map(graph::with_callees);
    let code: Vec<Instruction> =
        callees.flat_map(Function::instructions).chain(own.clone()).collect();
    let is_live = |it: &&Instruction<'ir>| {
        it.function() != layout.function || !layout.flow.is_doomed(it.block())
    };
    let is_service = |it: &Instruction| known(*it) == Some(Known::Service);
    require(
        !code.iter().filter(is_live).any(is_service),
        "the order of its calls to the C library shows",
    )?;
    let prove = |&parallel| {
        independence::of_iterations(memory, parallel, reassociate)
            .filter(|it| foresight.can_test(it))
    };
    let proofs: Option<Vec<Premise>> = in_blocks().map(prove).collect();
    let proofs = proofs.ok_or("its iterations may touch the same memory")?;
    require(
        !code.into_iter().any(may_set_errno),
        "it may set its thread's errno (avoid that with -fno-math-errno)",
    )?;
    Ok(proofs.into_iter().filter(|it| !it.clauses.is_empty()).collect())
}

/// Whether the worksharing loops, each run once, are all that a team can gain on between two waits.
fn is_bounded_by_loops(layout: &Layout) -> bool {
    let is_paced = |it: &Parallel| layout.flow[it.id].parent.is_none_or(|id| layout.waits_in(id));
    let is_section = |marker| matches!(marker, Marker::Master | Marker::Single);
    let is_long = |it: Instruction, flag: Instruction| {
        let is_short = !it.is_call()
            || Marker::of(it).is_some()
            || matches!(known(it), Some(Known::Note | Known::Operation));
        !is_short || layout.flow.loop_of(it.block()) != layout.flow.loop_of(flag.block())
    };
    let runs_beside_another = |it: Instruction| match layout.part(it.block()) {
        Part::Section(flag) if is_long(it, flag) => {
            let is_single = |marker| marker == Marker::Single;
            let is_itself_single = Marker::of(flag).is_some_and(is_single);
            layout
                .before_barrier(flag)
                .any(|next| is_section(next) && (is_itself_single || is_single(next)))
        }
        _ => false,
    };
    layout.loops.iter().all(is_paced) && !layout.live_instructions().any(runs_beside_another)
}

impl Analysis<'_, '_> {
    /// Writes a guard into the sketch itself, to see whether it folds.
    fn constant_work(&self) -> Option<f64> {
        let sketch = self.layout.function;
        let captures: Vec<Value> = sketch.parameters().skip(OUTLINED_CAPTURES).collect();
        let unreachable = Builder::starting(sketch);
        let work = guard::write(self, &unreachable, &captures).work.as_f64();
        unreachable.finish_function();
        work
    }

    /// Whether the work is within `factor` of the estimate, whatever the input is.
    pub fn is_estimate_sure(&self, factor: f64) -> bool {
        let is_sure = |((parallel, nest), ceiling): ((&Parallel, &Nest), &Ceiling)| {
            self.layout.flow[parallel.id].parent.is_none()
                && nest.inner.is_empty()
                && ceiling.work <= factor * nest.own_work()
        };
        let loops = || self.layout.loops.iter().zip(&self.nests);
        // The estimate leaves out a loop only if the guard has seen that it is not reached.
        self.ceilings.as_ref().is_some_and(|ceilings| loops().zip(ceilings).all(is_sure))
    }

    /// The work of an iteration, where that is a constant.
    pub fn iteration_work(&self) -> Option<f64> {
        fn pass(nest: &Nest) -> Option<f64> {
            nest.inner.iter().try_fold(nest.own_work(), |work, inner| {
                Some(work + inner.share * inner.length.as_constant()? as f64 * pass(inner)?)
            })
        }
        let runs_once = self.layout.flow[self.layout.loops[0].id].parent.is_none();
        if let [only] = &self.nests[..] { pass(only).filter(|_| runs_once) } else { None }
    }
}
