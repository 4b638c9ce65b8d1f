//! Writes the test that sends a launch to the host.

use super::effects::Uses;
use super::launch::{Constructs, Launch};
use super::maps::{Entry, flag};
use super::{Legal, presence};
use auspex_llvm::{Block, Builder, Opcode, Predicate, Value};
use auspex_policy::device::{Device, Rule};

/// What an iteration stands for where it has no data of its own: a `float`, there and back.
const BYTES_PER_ITERATION: i64 = 8;

/// Where the host is expected to win.
#[derive(Clone)]
pub struct Sizes {
    pub copied: Rule,
    /// For a loop with more iterations than bytes, such as a sum of a series. Its bytes say nothing
    /// of its work.
    pub uncopied: Rule,
}

struct Section<'a, 'ir> {
    entry: &'a Entry<'ir>,
    is_used: bool,
    is_written: bool,
    probes: Vec<i64>,
}

pub struct Guard<'a, 'ir> {
    launch: &'a Launch<'ir>,
    on_host: Block<'ir>,
    /// Without the members of structs.
    sections: Vec<Section<'a, 'ir>>,
}

impl std::fmt::Display for Sizes {
    fn fmt(&self, text: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.copied.first, &self.copied.crossovers[..]) {
            (_, []) => write!(text, "at every size"),
            (Device::Cpu, [end]) => write!(text, "below {end} bytes"),
            (Device::Cpu, [end, again, ..]) => write!(text, "below {end} bytes and from {again}"),
            (Device::Gpu, [start]) => write!(text, "from {start} bytes"),
            (Device::Gpu, [start, end, ..]) => write!(text, "from {start} to {end} bytes"),
        }?;
        write!(text, ", if none of its data is on the device")
    }
}

fn favours_host<'ir>(builder: &Builder<'ir>, rule: &Rule, bytes: Value<'ir>) -> Value<'ir> {
    let at_first = builder.integer(1, (rule.first == Device::Cpu).into());
    rule.crossovers.iter().fold(at_first, |so_far, &crossover| {
        let is_past =
            builder.compare(Predicate::LLVMIntUGE, bytes, builder.integer(64, crossover as i64));
        builder.binary(Opcode::LLVMXor, so_far, is_past)
    })
}

impl<'a, 'ir> Guard<'a, 'ir> {
    pub fn new(launch: &'a Launch<'ir>, uses: &Uses, constructs: &Constructs<'ir>) -> Legal<Self> {
        let section = |(index, entry): (usize, &'a Entry<'ir>)| {
            let usage = uses.get(&index);
            let probes = match entry.has(flag::PRIVATE) {
                true => Vec::new(),
                false => presence::probes(launch.module(), entry, usage, constructs)?,
            };
            Ok(Section {
                entry,
                is_used: usage.is_some(),
                is_written: usage.is_some_and(|it| it.is_written),
                probes,
            })
        };
        let entries = launch.maps.iter().flatten().enumerate();
        let whole = entries.filter(|(_, it)| it.is_memory() && it.parent().is_none());
        let on_host = launch.fallback().expect("the construct was checked").call.block();
        Ok(Guard { launch, on_host, sections: whole.map(section).collect::<Legal<_>>()? })
    }

    /// The cheapest tests come first, and the first that fails leads to the launch.
    pub fn write(&self, sizes: &Sizes) {
        let (builder, on_device) = Builder::splitting(self.launch.call);
        let builder = &builder;
        let go_on_if = |holds: Value<'ir>| {
            let next = builder.new_block();
            builder.branch(holds, next, on_device);
            builder.enter(next);
        };
        let ask = |name, arguments: &[Value<'ir>]| {
            builder.call_library(name, Some(builder.integer_type(32)), arguments)
        };
        let is_no = |answer| builder.compare(Predicate::LLVMIntEQ, answer, builder.integer(32, 0));

        go_on_if(self.is_small(builder, sizes));
        self.layout_tests(builder).into_iter().for_each(go_on_if);
        go_on_if(is_no(ask("omp_get_level", &[])));
        let named = builder.resize(self.launch.device(), 32, true);
        let is_default = builder.compare(Predicate::LLVMIntEQ, named, builder.integer(32, -1));
        let device = builder.select(is_default, ask("omp_get_default_device", &[]), named);
        for section in &self.sections {
            for &offset in &section.probes {
                let byte = builder.offset(section.entry.start, builder.integer(64, offset));
                go_on_if(is_no(ask("omp_target_is_present", &[byte, device])));
            }
        }
        builder.jump(self.on_host);
    }

    fn is_small(&self, builder: &Builder<'ir>, sizes: &Sizes) -> Value<'ir> {
        let number = |number| builder.integer(64, number);
        let entries = self.launch.maps.iter().flatten().filter(|it| it.is_memory());
        let bytes = entries.fold(number(0), |sum, entry| {
            let copied = builder.binary(
                Opcode::LLVMMul,
                builder.freeze(entry.bytes),
                number(entry.copies()),
            );
            builder.binary(Opcode::LLVMAdd, sum, copied)
        });
        let iterations = builder.freeze(self.launch.iterations().unwrap_or(number(0)));
        let work = builder.binary(Opcode::LLVMMul, iterations, number(BYTES_PER_ITERATION));
        builder.select(
            builder.compare(Predicate::LLVMIntUGT, iterations, bytes),
            favours_host(builder, &sizes.uncopied, work),
            favours_host(builder, &sizes.copied, bytes),
        )
    }

    /// No section that is used is empty, and none that is written overlaps another.
    fn layout_tests(&self, builder: &Builder<'ir>) -> Vec<Value<'ir>> {
        let span = |section: &Section<'a, 'ir>| {
            let start = builder.freeze(builder.resize(section.entry.start, 64, false));
            (start, builder.binary(Opcode::LLVMAdd, start, builder.freeze(section.entry.bytes)))
        };
        let spans = Vec::from_iter(self.sections.iter().map(span));
        let mut tests = Vec::new();
        for (index, (section, &(start, end))) in self.sections.iter().zip(&spans).enumerate() {
            tests.extend(
                section.is_used.then(|| builder.compare(Predicate::LLVMIntULT, start, end)),
            );
            for (other, &(other_start, other_end)) in self.sections[..index].iter().zip(&spans) {
                if section.is_written || other.is_written {
                    let is_before = builder.compare(Predicate::LLVMIntULE, end, other_start);
                    let is_after = builder.compare(Predicate::LLVMIntULE, other_end, start);
                    tests.push(builder.binary(Opcode::LLVMOr, is_before, is_after));
                }
            }
        }
        tests
    }
}
