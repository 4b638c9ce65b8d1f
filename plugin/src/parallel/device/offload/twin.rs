//! Shows that the device's code for a region is the host's. The two come from separate compiles of
//! the source, so the first leaves a digest in the name of a symbol, and the second looks for it in
//! the images that it embeds.
//!
//! For a CPU the front end writes the same IR twice, and all of it is compared. For a GPU it shares
//! out loops in another way. There the loops' bodies, all callees and a serial region are compared
//! in full, and the code around shared loops by its calls, its real arithmetic and its constants.

use super::super::site::{is_for_device, is_target_region};
use super::super::sketch::with_callees;
use super::super::worksharing::{FORKS, Handout};
use super::{Legal, require};
use crate::analysis::flow::Flow;
use auspex_llvm::{Function, Instruction, Module, Opcode, Value};
use auspex_policy::files::digest;
use std::collections::{BTreeSet, HashMap};

/// LLVM's `OffloadBinary` starts with these, a version of 4 bytes and its size in 8.
const MAGIC: &[u8] = b"\x10\xff\x10\xad";
/// Every target computes these intrinsics exactly.
const EXACT: [&[u8]; 6] = [b"fabs", b"copysign", b"floor", b"ceil", b"trunc", b"fma"];

/// In the compile for a device. Says whether it has a region.
pub fn sign(module: Module) -> bool {
    let regions = Vec::from_iter(module.definitions().filter(|&it| is_target_region(it)));
    let is_gpu = regions.iter().any(|region| region.has_kernel_convention());
    for &region in &regions {
        let code = if is_gpu { code_for_any_target(region) } else { whole_code(region, true) };
        module.add_marker(&marker(region, &code));
        module.add_marker(&marker(region, &rounding(region)));
    }
    !regions.is_empty()
}

pub fn check(region: Function, may_round: bool) -> Legal<()> {
    let images = images(region.module());
    require(!images.is_empty(), "this compile has no code for the device")?;
    let all_have = |texts: &[String]| {
        let names = Vec::from_iter(texts.iter().map(|text| marker(region, text)));
        let has =
            |image: &[u8], name: &String| image.windows(name.len()).any(|it| it == name.as_bytes());
        images.iter().all(|image| names.iter().any(|name| has(image, name)))
    };
    require(
        all_have(&[whole_code(region, true), code_for_any_target(region)]),
        "that may have other code for it",
    )?;
    let is_fast_math = functions(region)
        .into_iter()
        .flat_map(Function::instructions)
        .any(Instruction::may_be_fused);
    let rounds_alike = !is_fast_math && all_have(&[rounding(region)]);
    require(
        may_round || rounds_alike,
        "that may round otherwise (AUSPEX_REASSOCIATE=1 allows that)",
    )
}

fn marker(region: Function, text: &str) -> String {
    format!("__auspex_twin_{}", &digest(&[region.name(), text.as_bytes()])[..32])
}

/// None, unless all that is embedded can be read.
fn images(module: Module<'_>) -> Vec<&[u8]> {
    let mut images = Vec::new();
    for variable in module.variables().filter(|it| it.section() == b".llvm.offloading") {
        let Some(mut rest) = variable.bytes() else { return Vec::new() };
        while !rest.is_empty() {
            let size = rest.strip_prefix(MAGIC).and_then(|it| it.get(4..12)?.try_into().ok());
            let size = size.map(u64::from_le_bytes).filter(|&size| size > 0);
            let Some((image, later)) = size.and_then(|it| rest.split_at_checked(it as usize))
            else {
                return Vec::new();
            };
            images.push(image);
            rest = later;
        }
    }
    images
}

/// Without those that only combine a reduction's parts.
fn functions(region: Function) -> Vec<Function> {
    let is_helper = |it: &Function| {
        ["omp.reduction", "omp_reduction", "omp$reduction"]
            .iter()
            .any(|part| it.display_name().contains(part))
    };
    // With debug information, a region only passes its parameters on to this function.
    let body = region.module().function(&[region.name(), b"_debug__"].concat()).unwrap_or(region);
    with_callees(&[body]).into_iter().filter(|it| !is_helper(it)).collect()
}

/// Made by the front end, for a construct.
fn is_outlined(function: Function) -> bool {
    function.name().starts_with(b"__omp_offloading_")
        || function.display_name().contains("omp_outlined")
}

fn is_runtime(call: Instruction) -> bool {
    call.callee_name().starts_with(b"__kmpc_")
}

/// All that may differ between targets in the results of the same code.
fn rounding(region: Function) -> String {
    let triple = region.module().triple();
    let architecture = triple.split('-').next().unwrap_or_default();
    let mut ways = BTreeSet::new();
    for function in functions(region) {
        let fuses =
            function.lists_target_feature("+fma") || ["aarch64", "nvptx64"].contains(&architecture);
        for instruction in function.instructions() {
            let is_library =
                instruction.is_float() && instruction.callee().is_some_and(|it| !it.is_defined());
            match instruction.intrinsic_stem() {
                _ if instruction.may_be_fused() => ways.insert("fast math"),
                Some(b"fmuladd") if fuses => ways.insert("fused"),
                Some(stem) if EXACT.contains(&stem) => false,
                _ => is_library && ways.insert(architecture),
            };
        }
        ways.extend(
            function
                .string_attribute("denormal-fp-math-f32")
                .or(function.string_attribute("denormal-fp-math"))
                .and_then(|it| str::from_utf8(it).ok()),
        );
    }
    format!("rounding {ways:?}")
}

/// What a device adds to a region's first function: one more parameter, before the others, and on a
/// GPU a test that sends idle threads away.
fn is_prologue(instruction: Instruction, first: Function) -> bool {
    let is_start = |value: Value| {
        value.as_instruction().is_some_and(|it| it.callee_name() == b"__kmpc_target_init")
    };
    let is_test = |value: Value| value.operands().any(is_start);
    let is_extra = instruction.opcode() == Opcode::LLVMStore
        && first.parameters().next() == Some(instruction.operand(0));
    is_extra && is_for_device(first.module())
        || is_test(*instruction)
        || instruction.condition().is_some_and(is_test)
}

fn whole_code(region: Function, with_runtime: bool) -> String {
    let functions = functions(region);
    let own = |function: &Function<'_>| {
        let instructions = function.instructions().filter(|&it| !is_prologue(it, functions[0]));
        // A GPU's idle threads return on their own.
        let is_exit = |it: &Instruction| it.opcode() == Opcode::LLVMRet && it.operands().len() == 0;
        spelt(instructions.filter(|it| with_runtime || !is_exit(it)), with_runtime)
    };
    functions.iter().map(own).collect()
}

fn is_fork(call: Instruction) -> bool {
    FORKS.contains(&call.callee_name()) || call.callee_name().starts_with(b"__kmpc_parallel_")
}

fn code_for_any_target(region: Function) -> String {
    let mut instructions = functions(region).into_iter().flat_map(Function::instructions);
    if !instructions.any(|it| is_fork(it) || Handout::of(it).is_some()) {
        return whole_code(region, false);
    }
    let (mut bodies, mut around) = (BTreeSet::new(), BTreeSet::new());
    for function in functions(region) {
        if !is_outlined(function) {
            bodies.insert(format!(
                "{} {}",
                function.display_name(),
                spelt(function.instructions(), false)
            ));
            continue;
        }
        let flow = Flow::of(function);
        let mut inside = Vec::new();
        for (id, _) in
            flow.instructions().filter_map(Handout::of).filter_map(|it| it.inner_loop(&flow))
        {
            let is_body = |block: &_| {
                flow.contains(id, *block)
                    && *block != flow[id].header
                    && !flow[id].latches.contains(block)
            };
            let body =
                Vec::from_iter(function.blocks().filter(is_body).flat_map(|it| it.instructions()));
            if !body.iter().copied().any(is_fork) {
                bodies.insert(spelt(body.iter().copied(), false));
                inside.extend(body.iter().map(|it| it.block()));
            }
        }
        inside.dedup();
        let rest = flow.blocks.iter().filter(|block| !inside.contains(block));
        around.extend(rest.flat_map(|block| block.instructions()).flat_map(traits));
    }
    format!("{bodies:?} {around:?}")
}

/// What no code for sharing out a loop has.
fn traits(instruction: Instruction) -> Vec<String> {
    use Opcode::*;
    if let Some(callee) = instruction.callee() {
        let is_own = !is_outlined(callee)
            && !is_runtime(instruction)
            && (instruction.intrinsic().is_none() || instruction.is_float());
        return Vec::from_iter(is_own.then(|| callee.display_name().into_owned()));
    }
    let opcode = instruction.opcode();
    if matches!(opcode, LLVMGetElementPtr | LLVMAlloca | LLVMSwitch | LLVMExtractValue) {
        return Vec::new();
    }
    let is_telling = |it: &Value| {
        it.is_float_constant() || it.as_i64().is_some_and(|number| !(-1..=1).contains(&number))
    };
    let constants = instruction.operands().filter(is_telling).filter_map(Value::number_text);
    let is_real = matches!(
        opcode,
        LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem | LLVMFNeg | LLVMFCmp
    );
    constants
        .map(|it| it.escape_ascii().to_string())
        .chain(is_real.then(|| format!("{opcode:?}")))
        .collect()
}

/// Values are numbered as they come up, and a variable is the same wherever a target keeps it.
fn spelt<'ir>(instructions: impl Iterator<Item = Instruction<'ir>>, with_runtime: bool) -> String {
    let (mut text, mut numbers) = (String::new(), HashMap::new());
    for instruction in instructions {
        let is_storage =
            matches!(instruction.opcode(), Opcode::LLVMAlloca | Opcode::LLVMAddrSpaceCast)
                || instruction.intrinsic_stem() == Some(b"lifetime");
        if is_storage || is_runtime(instruction) && !with_runtime {
            continue;
        }
        let kind = (
            instruction.opcode(),
            instruction.predicate(),
            instruction.real_predicate(),
            instruction.relaxed_update(),
        );
        text += &format!(
            "\n{kind:?} {} {} {}",
            instruction.is_float(),
            instruction.scalar_bits(),
            instruction.lanes()
        );
        // A GPU's region starts in its second block, so only a block that is jumped to has a name.
        let block = instruction.block();
        let jumps = || block.predecessors().map(|it| it.terminator());
        let is_named = jumps().any(|jump| !is_prologue(jump, block.function()));
        let mut values =
            Vec::from_iter([*instruction].into_iter().chain(is_named.then(|| block.label())));
        if let Some(offset) = instruction.function().module().offset(*instruction) {
            text += &format!(
                " {} {:?}",
                offset.fixed,
                Vec::from_iter(offset.terms.iter().map(|it| it.1))
            );
        }
        // The runtime is told the source's place first.
        values.extend(instruction.operands().skip(is_runtime(instruction).into()));
        if instruction.opcode() == Opcode::LLVMPHI {
            values.extend(instruction.incoming().map(|(_, from)| from.label()));
        }
        values.into_iter().for_each(|value| spell_value(value, &mut numbers, &mut text));
    }
    text
}

fn spell_value<'ir>(
    value: Value<'ir>,
    numbers: &mut HashMap<Value<'ir>, usize>,
    text: &mut String,
) {
    let is_cast = value.as_opcode(Opcode::LLVMAddrSpaceCast).is_some()
        || value.is_global_address() && value.as_symbol().is_none() && value.operands().len() == 1;
    if is_cast {
        return spell_value(value.operand(0), numbers, text);
    }
    if let Some(number) = value.number_text() {
        return *text += &format!(" {}", number.escape_ascii());
    }
    if let Some(function) = value.as_function() {
        // An intrinsic's name ends in its address spaces.
        let name = function.display_name();
        let name = if name.starts_with("llvm.mem") {
            name.split(".p").next().unwrap_or_default()
        } else {
            &name
        };
        return *text += &format!(" @{}", if is_outlined(function) { "" } else { name });
    }
    let count = numbers.len();
    let number = *numbers.entry(value).or_insert(count);
    *text += &format!(" %{number}{}", if value.is_zero() { "=0" } else { "" });
    // A variable's operand is what it holds at first, which says nothing unless it is constant.
    if number == count && value.is_constant() && !value.is_mutable_global() {
        value.operands().for_each(|part| spell_value(part, numbers, text));
    }
}
