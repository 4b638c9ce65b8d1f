//! Finds where the host starts each `target` region. The front end writes:
//!
//!     if (__tgt_target_kernel(place, device, teams, threads, &region_id, &arguments) != 0)
//!         region(captures);       // the same code, for the host

use super::super::site::Site;
use super::maps::{self, Entry, WORD, flag, stored_at};
use auspex_llvm::{Block, Function, Instruction, Module, Predicate, Value};

/// In libomptarget's `KernelArgsTy`, of this version.
const VERSION: i64 = 3;
const COUNT: i64 = 4;
const ARRAYS: [i64; 4] = [8, 16, 24, 32];
const MAPPERS: i64 = 48;
const ITERATIONS: i64 = 56;

pub struct Launch<'ir> {
    pub call: Instruction<'ir>,
    region: Function<'ir>,
    pub maps: Option<Vec<Entry<'ir>>>,
}

/// What runs a region on the host.
pub struct Fallback<'ir> {
    pub call: Instruction<'ir>,
    /// Where both ways meet again.
    pub after: Block<'ir>,
}

/// All launches of a module.
pub struct Constructs<'ir>(pub Vec<Launch<'ir>>);

impl<'ir> Constructs<'ir> {
    pub fn of(module: Module<'ir>) -> Self {
        let is_offloaded = module.function(b"__tgt_target_kernel").is_some();
        let functions = module.definitions().filter(|_| is_offloaded);
        Constructs(functions.flat_map(Function::instructions).filter_map(Launch::of).collect())
    }

    pub fn launches(&self, site: &Site<'ir>) -> impl Iterator<Item = &Launch<'ir>> {
        let region = site.function;
        self.0.iter().filter(move |launch| launch.region == region)
    }
}

impl<'ir> Launch<'ir> {
    fn of(call: Instruction<'ir>) -> Option<Self> {
        (call.callee_name() == b"__tgt_target_kernel" && call.arguments().len() == 6)
            .then_some(())?;
        let id = call.operand(4).as_symbol()?.name();
        let name = id.strip_prefix(b".")?.strip_suffix(b".region_id")?;
        let mut launch =
            Launch { call, region: call.function().module().function(name)?, maps: None };
        launch.maps = launch.read_maps();
        Some(launch)
    }

    fn read_maps(&self) -> Option<Vec<Entry<'ir>>> {
        (self.argument(0)?.as_i64()? == VERSION).then_some(())?;
        let [bases, starts, sizes, flags] = ARRAYS.map(|offset| self.argument(offset));
        maps::read(self.call, self.argument(COUNT)?, [bases?, starts?, sizes?, flags?])
    }

    fn argument(&self, offset: i64) -> Option<Value<'ir>> {
        stored_at(self.arguments(), offset)
    }

    pub fn module(&self) -> Module<'ir> {
        self.region.module()
    }

    pub fn arguments(&self) -> Value<'ir> {
        self.call.operand(5)
    }

    /// -1 is the default one.
    pub fn device(&self) -> Value<'ir> {
        self.call.operand(1)
    }

    /// Of the loop that its teams share, or 0.
    pub fn iterations(&self) -> Option<Value<'ir>> {
        self.argument(ITERATIONS)
    }

    /// Whether the bases or the starts of its maps are stored in this variable.
    pub fn lists_pointers_in(&self, variable: Value<'ir>) -> bool {
        let mut arrays = ARRAYS[..2].iter().filter_map(|&offset| self.argument(offset));
        arrays.any(|array| array.base_pointer() == variable)
    }

    pub fn has_mapper(&self) -> bool {
        let is_unset = |array: Value<'ir>| {
            let count = self.maps.as_ref().map_or(0, Vec::len) as i64;
            let mapper = |index| stored_at(array.base_pointer(), WORD * index);
            array.is_zero() || (0..count).all(|index| mapper(index).is_some_and(Value::is_zero))
        };
        !self.argument(MAPPERS).is_some_and(is_unset)
    }

    /// `-fopenmp-offload-mandatory` leaves none.
    pub fn fallback(&self) -> Option<Fallback<'ir>> {
        let test =
            self.call.only_user().filter(|it| it.predicate() == Some(Predicate::LLVMIntNE))?;
        let branch = test.only_user().filter(|it| it.condition() == Some(*test))?;
        let [failed, after] = Vec::from_iter(branch.block().successors()).try_into().ok()?;
        let call = failed.instructions().find(|it| it.callee() == Some(self.region))?;
        let is_plain = test.operand(1).is_zero()
            && self.call.following().eq([test, branch])
            && failed.phis().chain(after.phis()).next().is_none();
        is_plain.then_some(Fallback { call, after })
    }

    /// For each parameter of the region: its entry's place among the maps, and its value on the host.
    pub fn parameters(&self) -> Option<Vec<(usize, Value<'ir>)>> {
        let entries = self.maps.as_ref()?.iter().enumerate();
        let passed = Vec::from_iter(entries.filter(|it| it.1.has(flag::PARAMETER)).map(|it| it.0));
        let arguments = self.fallback()?.call.arguments();
        (passed.len() == arguments.len()).then(|| passed.into_iter().zip(arguments).collect())
    }
}
