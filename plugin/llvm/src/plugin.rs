//! What a host asks of a plugin. The methods are in the order of a compile.

use crate::allocation::Allocation;
use crate::machine::{BackEnd, Code};
use crate::options::Machine;
use crate::ranges::{RangeAdvisor, Ranges};
use crate::{Analyses, Function, Host, Instruction, Module};
use anyhow::{Error, Result};
use std::ffi::CStr;

/// The places in a default pipeline where named passes can go.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub enum Point {
    /// Before all else in a compile, even at `-O0`.
    EveryBuild,
    /// Before the optimiser, in a compile.
    Start,
    /// After the optimiser. With LTO, that is at the link.
    End,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Compile,
    ThinLink,
    FullLink,
}

/// One of LLVM's default pipelines. Mirrored in `shim/plugin.cpp`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Pipeline {
    pub stage: Stage,
    pub speed_level: u32,
    pub size_level: u32,
    /// It ends in bitcode for a link.
    pub awaits_link: bool,
}

/// A step that the shim adds to the back end, and takes only for a function that wants it.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum MachineStep {
    /// Tells the register allocator that every block runs once.
    LevelFrequencies,
    /// Calls [`Plugin::reassign_registers`].
    ReassignRegisters,
    /// Keeps the notes that `-g` adds from swaying the layout of blocks.
    HideFrameNotes,
    /// Calls [`Plugin::repeat_constants`].
    RepeatConstants,
    /// On RISC-V, keeps tail merging from losing a value that a branch tests.
    KeepTestedValues,
}

impl Pipeline {
    pub fn optimises(self) -> bool {
        self.speed_level > 0
    }
}

/// Threads share it, so what it knows of a module it [attaches](Module::attach) to that module.
/// Where a method can change code, it returns whether it did.
pub trait Plugin: Sync {
    /// The names of the passes that go at `point`, in their order.
    fn passes_at(&self, point: Point) -> Vec<String>;
    fn has_pass(&self, name: &str) -> bool;

    /// Before any other pass of a default pipeline.
    fn open(&self, module: Module, pipeline: Pipeline) -> Result<bool>;
    fn run_pass(&self, host: &Host, module: Module, name: &str, parameters: &str) -> Result<bool>;
    /// At a link, for what a compile has put off. Says whether the module changed.
    fn resume(&self, host: &Host, module: Module) -> Result<bool>;
    /// Just before the optimiser.
    fn start(&self, host: &Host, module: Module, pipeline: Pipeline) -> Result<()>;
    /// For each run of LLVM's inliner. `None` leaves it to LLVM's own advisor.
    fn inline_advisor(&self, module: Module, phase: &str) -> Result<Option<Box<dyn Advisor>>>;
    /// Between the stages in which a function is simplified. `place` counts them.
    fn peephole(&self, host: &Host, function: Function, place: u32) -> Result<bool>;
    /// Before each optional pass over a function or a loop. `pass` is the name of its class.
    fn skips_optimiser_pass(&self, module: Module, pass: &[u8]) -> bool;

    /// Before the back end is set up. Only clang, `llc` and drafts call it.
    fn prepare_back_end(&self, module: Module, machine: &mut Machine);
    /// Whether there is anything to steer. If the back end `holds_code`, it calls [`Self::share_code`].
    fn begin_back_end(&self, module: Module, holds_code: bool) -> bool;
    /// The back end has gone on to this function.
    fn enter(&self, module: Module, function: Option<Function>);
    /// Before each optional pass of the back end. `pass` is its description.
    fn skips_machine_pass(&self, module: Module, pass: &[u8]) -> bool;
    fn wants(&self, function: Function, step: MachineStep) -> bool;
    fn repeat_constants(&self, code: Code, function: Function) -> Result<()>;
    /// Just before the greedy allocator starts on `function`. `None` leaves it to LLVM's advice.
    fn range_advisor(&self, ranges: &Ranges, function: Function) -> Result<Option<RangeAdvisor>>;
    fn reassign_registers(&self, allocation: &Allocation, function: Function) -> Result<()>;
    /// Under IPRA, the classes of the registers that callers may count on `function` to keep.
    /// `None` leaves LLVM's record as it is.
    fn trusted_classes(&self, function: Function) -> Option<&'static CStr>;
    /// On each function's finished code.
    fn inspect(&self, code: Code, function: Function) -> Result<()>;
    /// On the finished code of all functions.
    fn share_code<'ir>(&self, back_end: &'ir BackEnd, module: Module<'ir>) -> Result<bool>;
    fn end_back_end(&self, module: Module) -> Result<()>;

    /// Gets each error and panic of the methods above. What it hands back fails the compile.
    fn intercept(&self, module: Module, error: Error) -> Option<Error>;
}

/// Advises one run of LLVM's inliner over one module.
pub trait Advisor {
    /// Other passes have run since the last decision.
    fn enter_pass(&mut self);
    /// Whether to inline, or `None` where LLVM's own advisor decides.
    fn decide(&mut self, analyses: &Analyses, call: Instruction) -> Result<Option<bool>>;
    /// Why the last decision was taken, for its remark.
    fn reason(&self) -> String;
    fn record(&mut self, inlined: bool);
    fn finish(&mut self) -> Result<()>;
}
