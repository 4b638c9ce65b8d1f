//! What is known about each function while the inliner changes the module.
//!
//! Functions are known by name, because passes delete and replace them and addresses get reused.
//! A callee is summarised once and a caller is updated as it grows, so work stays linear.

use super::body::Body;
use super::rules::Rule;
use super::stack::{self, Excess};
use super::{Build, Site, Stage, build_depends_on, defences, fragile, place, uses};
use crate::analysis::bytes;
use crate::analysis::call_graph::{self, FunctionId};
use crate::session::{Session, exclusion};
use auspex_llvm::{Function, Instruction, Module};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A module may double, and a tiny one may gain this many instructions besides.
const GROWTH_FACTOR: i64 = 2;
const GROWTH_ALLOWANCE: i64 = 1000;

#[derive(Default)]
pub struct Node {
    pub recursive: bool,
    pub fragile: bool,
    /// Any other rule that settles all the calls to it and in it.
    pub bound_by: Option<Rule>,
    /// It is excluded, or an excluded function uses it.
    pub stays_stock: bool,
    pub height: i32,
    /// The inliner has been through this function's calls.
    pub visited: bool,
    pub inlined_calls: i32,
    frame_growth: u64,
    stack_excess: Excess,
    size: Size,
    body: Option<Rc<Body>>,
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub functions: i64,
    pub instructions: i64,
    pub calls: i64,
}

/// The function whose calls are being decided.
#[derive(Default)]
pub struct Caller {
    id: Option<FunctionId>,
    pub body: Body,
    declined: FxHashMap<FunctionId, i32>,
}

/// What inlining one call would do, noted while the call still exists.
pub struct Change {
    caller: FunctionId,
    callee: FunctionId,
    callee_body: Rc<Body>,
    callee_dies: bool,
    frame_bytes: u64,
    /// The callee's, where the decision departs from stock's.
    stack_excess: Option<Excess>,
}

#[derive(Default)]
pub struct Ledger {
    ids: FxHashMap<Box<[u8]>, FunctionId>,
    nodes: Vec<Node>,
    pub caller: Caller,
    pub module: Size,
    instruction_cap: i64,
    pub stage: Stage,
    pub build: Build,
}

impl Size {
    fn of(body: &Body) -> Size {
        Size {
            functions: 1,
            instructions: body.instructions.into(),
            calls: body.calls_to_defined.into(),
        }
    }
}

impl Change {
    pub(super) fn of(site: &Site) -> Change {
        Change {
            caller: site.caller_id,
            callee: site.callee_id,
            callee_body: site.callee_body.clone(),
            callee_dies: site.is_last_use,
            frame_bytes: site.callee_body.stack_bytes.saturating_add(site.call.byval_bytes()),
            stack_excess: None,
        }
    }
}

impl Ledger {
    pub fn new(session: &Session, module: Module, stage: Stage) -> Ledger {
        let mut ledger = Ledger { stage, build: Build::of(session, module), ..Ledger::default() };
        let functions: Vec<_> =
            module.definitions().map(|function| (function, ledger.id(function))).collect();
        let mut callees = vec![Vec::new(); ledger.nodes.len()];
        for (function, id) in functions {
            let mut instructions = 0;
            for instruction in
                function.instructions().filter(|&instruction| !bytes::is_marker(instruction))
            {
                instructions += 1;
                if let Some(callee) = instruction.callee().filter(|callee| callee.is_defined()) {
                    callees[id.0].push(ledger.id(callee));
                }
            }
            ledger
                .resize(id, Size { functions: 1, instructions, calls: callees[id.0].len() as i64 });
        }
        for (node, position) in ledger.nodes.iter_mut().zip(call_graph::positions(&callees)) {
            (node.recursive, node.height) = (position.recursive, position.height);
        }
        for function in build_depends_on(session, module, stage) {
            let id = ledger.id(function);
            ledger.nodes[id.0].fragile = true;
        }
        ledger.bind(place::used_across_sections(module), Rule::Place);
        ledger.bind(defences::hardened_unevenly(module), Rule::Defences);
        ledger.bind(defences::checking_objects(session, module), Rule::Defences);
        if stage == Stage::BeforeLink {
            ledger.bind(fragile::foldable_at_link(module), Rule::LinkMayFold);
        }
        for function in exclusion::with_all_used(module) {
            let id = ledger.id(function);
            ledger.nodes[id.0].stays_stock = true;
        }
        ledger.instruction_cap = GROWTH_FACTOR * ledger.module.instructions + GROWTH_ALLOWANCE;
        ledger
    }

    fn bind(&mut self, functions: Vec<Function>, rule: Rule) {
        for function in functions {
            let id = self.id(function);
            self.nodes[id.0].bound_by.get_or_insert(rule);
        }
    }

    pub fn node(&self, id: FunctionId) -> &Node {
        &self.nodes[id.0]
    }

    pub fn find(&self, function: Function) -> Option<&Node> {
        self.ids.get(function.name()).map(|&id| self.node(id))
    }

    pub fn has_visited(&self, function: Function) -> bool {
        self.find(function).is_some_and(|node| node.visited)
    }

    /// Calls to `callee` that the current caller has kept so far.
    pub fn declined_here(&self, callee: FunctionId) -> i32 {
        self.caller.declined.get(&callee).copied().unwrap_or(0)
    }

    pub fn module_is_full(&self) -> bool {
        self.module.instructions > self.instruction_cap
    }

    pub fn frame_growth_after(&self, change: &Change) -> u64 {
        self.node(change.caller).frame_growth.saturating_add(change.frame_bytes)
    }

    /// Whether the stack stays within the default cap if this call departs from stock. If it does,
    /// `change` is charged with what that adds.
    pub fn affords_departure(&self, site: &Site, change: &mut Change, inlines: bool) -> bool {
        let [caller, callee] =
            [site.caller_id, site.callee_id].map(|id| self.node(id).stack_excess);
        let callee = if inlines { callee.inlined(site) } else { callee.declined(site) };
        let fits = caller.with(callee, inlines).bytes() <= stack::MAX_EXCESS_BYTES;
        change.stack_excess = fits.then_some(callee);
        fits
    }

    pub fn visit<'ir>(
        &mut self,
        call: Instruction<'ir>,
        caller: Function<'ir>,
        callee: Function<'ir>,
    ) -> Site<'ir> {
        let (caller_id, callee_id) = (self.id(caller), self.id(callee));
        if self.caller.id != Some(caller_id) {
            self.leave_caller();
            self.caller =
                Caller { id: Some(caller_id), body: Body::of(caller), ..Caller::default() };
            self.resize(caller_id, Size::of(&self.caller.body));
            self.nodes[caller_id.0].visited = true;
            if self.build.is_bare {
                self.count_excess_below(caller, caller_id);
            }
        }
        let callee_body = self.nodes[callee_id.0].body.clone().unwrap_or_else(|| {
            let body = Rc::new(Body::of(callee));
            self.resize(callee_id, Size::of(&body));
            self.nodes[callee_id.0].body.insert(body).clone()
        });
        let is_last_use = uses::is_last_use(call, callee);
        Site { call, caller, callee, caller_id, callee_id, callee_body, is_last_use }
    }

    /// Before any is spent here, because the calls that come later may have spent it all.
    fn count_excess_below(&mut self, caller: Function, id: FunctionId) {
        for callee in caller.instructions().filter_map(Instruction::callee) {
            if let Some(&other) = self.ids.get(callee.name()).filter(|&&other| other != id) {
                let excess = self.node(id).stack_excess.with(self.node(other).stack_excess, false);
                self.nodes[id.0].stack_excess = excess;
            }
        }
    }

    pub fn leave_caller(&mut self) {
        if let Some(id) = self.caller.id.take() {
            self.nodes[id.0].body = None;
        }
    }

    /// LLVM's own advisor may be about to change `function`.
    pub fn forget_body(&mut self, function: Function) {
        let id = self.id(function);
        self.nodes[id.0].body = None;
    }

    pub fn record(&mut self, change: Change, inlined: bool) {
        if change.stack_excess.is_some() || inlined {
            let callee = change.stack_excess.unwrap_or(self.node(change.callee).stack_excess);
            let excess = &mut self.nodes[change.caller.0].stack_excess;
            *excess = excess.with(callee, inlined);
        }
        if !inlined {
            *self.caller.declined.entry(change.callee).or_default() += 1;
            return;
        }
        self.caller.body.absorb(&change.callee_body);
        self.resize(change.caller, Size::of(&self.caller.body));
        self.nodes[change.caller.0].frame_growth = self.frame_growth_after(&change);
        self.nodes[change.caller.0].inlined_calls += 1;
        if change.callee_dies {
            self.resize(change.callee, Size::default());
            self.nodes[change.callee.0].body = None;
        }
    }

    fn id(&mut self, function: Function) -> FunctionId {
        self.ids.get(function.name()).copied().unwrap_or_else(|| {
            let id = FunctionId(self.nodes.len());
            self.nodes.push(Node::default());
            self.ids.insert(function.name().into(), id);
            id
        })
    }

    fn resize(&mut self, id: FunctionId, size: Size) {
        let old = std::mem::replace(&mut self.nodes[id.0].size, size);
        self.module.functions += size.functions - old.functions;
        self.module.instructions += size.instructions - old.instructions;
        self.module.calls += size.calls - old.calls;
    }
}
