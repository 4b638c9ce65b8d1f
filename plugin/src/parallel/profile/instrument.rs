//! Writes the calls that `recorder/recorder.c` expects.

use crate::parallel::openmp::site::CHANGED;
use auspex_llvm::{Builder, Function, Instruction, Module, Opcode, Value};
use auspex_policy::openmp::profile::split_label;

pub const ENTRY_PREFIX: &str = "__auspex_record_";
/// The `openmp` policy puts these around a region that it has built in several versions.
const SURVEY_BEGIN: &[u8] = b"__auspex_region_begin";
const SURVEY_END: &[u8] = b"__auspex_region_end";
/// They end the process, or its program, and run no handler.
const ABRUPT_ENDS: [&str; 9] =
    ["_exit", "_Exit", "quick_exit", "execl", "execle", "execlp", "execv", "execve", "execvp"];

pub struct Region {
    pub name: String,
    /// The symbol of the function that its threads run.
    pub outlined: Vec<u8>,
}

pub struct Source<'a> {
    pub folder: &'a [u8],
    pub bitcode_name: String,
    pub bitcode: &'a [u8],
}

/// `functions` are those whose loops and barriers count.
pub fn write(module: Module, functions: &[Function], regions: &[Region], source: &Source) {
    let is_call = |it: &Instruction| it.opcode() == Opcode::LLVMCall;
    let calls = Vec::from_iter(functions.iter().flat_map(|it| it.instructions()).filter(is_call));
    calls.into_iter().for_each(watch);
    if regions.is_empty() {
        return;
    }
    let texts = [source.folder, source.bitcode_name.as_bytes(), source.bitcode];
    let mut shared = Vec::from(texts.map(|bytes| module.add_bytes(bytes)));
    shared.push(module.index(source.bitcode.len() as i64));
    for region in regions {
        let Some(outlined) = module.function(&region.outlined) else { continue };
        let site = module.add_pointer();
        time_calls(region, outlined, site, &shared);
        time_threads(outlined, site);
        // A link must leave it as it is recorded.
        outlined.mark(CHANGED);
    }
    for end in calls_to(module, SURVEY_END) {
        tell(&Builder::before(end), "end", &[]);
        end.erase();
    }
}

fn calls_to<'ir>(module: Module<'ir>, name: &[u8]) -> Vec<Instruction<'ir>> {
    module.function(name).into_iter().flat_map(Function::references).collect()
}

fn tell<'ir>(out: &Builder<'ir>, entry: &str, arguments: &[Value<'ir>]) {
    out.call_library(&format!("{ENTRY_PREFIX}{entry}"), None, arguments);
}

fn after(call: Instruction) -> Builder {
    Builder::before(call.following().next().expect("a block has a terminator"))
}

fn redirect<'ir>(call: Instruction<'ir>, entry: &str, arguments: &[Value<'ir>]) {
    let result = (!call.is_void()).then(|| call.type_of());
    let new =
        Builder::before(call).call_library(&format!("{ENTRY_PREFIX}{entry}"), result, arguments);
    call.replace_uses_with(new);
    call.erase();
}

fn time_calls<'ir>(
    region: &Region,
    outlined: Function<'ir>,
    site: Value<'ir>,
    shared: &[Value<'ir>],
) {
    let module = outlined.module();
    let is_its = |begin: &Instruction| {
        let label = String::from_utf8_lossy(begin.operand(0).as_c_string().unwrap_or_default());
        split_label(&label).0 == region.name
    };
    if let Some(begin) = calls_to(module, SURVEY_BEGIN).into_iter().find(is_its) {
        let arguments = [site].into_iter().chain(begin.arguments()).chain(shared.iter().copied());
        return redirect(begin, "begin", &Vec::from_iter(arguments));
    }
    let is_fork = |call: &Instruction| {
        call.opcode() == Opcode::LLVMCall && call.callee_name().starts_with(b"__kmpc_fork_call")
    };
    // The fork of a region that waits for the link chooses between it and a copy.
    let choices = outlined.references().filter(|it| it.opcode() == Opcode::LLVMSelect);
    let choosers = choices.flat_map(|choice| choice.users()).filter_map(Value::as_instruction);
    for fork in Vec::from_iter(outlined.references().chain(choosers).filter(is_fork)) {
        let out = Builder::before(fork);
        let own = [site, out.text(&region.name), out.real(0.0), out.real(0.0), out.integer(32, 0)];
        let schedule = Some(out.integer_type(32));
        out.call_library(&format!("{ENTRY_PREFIX}begin"), schedule, &[&own, shared].concat());
        tell(&after(fork), "end", &[]);
    }
}

fn time_threads<'ir>(outlined: Function<'ir>, site: Value<'ir>) {
    let first = outlined.entry().instructions().find(|it| it.opcode() != Opcode::LLVMAlloca);
    tell(&Builder::before(first.expect("a block has a terminator")), "enter", &[site]);
    for end in Vec::from_iter(outlined.instructions().filter(|it| it.opcode() == Opcode::LLVMRet)) {
        tell(&Builder::before(end), "leave", &[]);
    }
}

/// In any function, as a region's loops and barriers may be in those that it calls.
fn watch(call: Instruction) {
    let name = String::from_utf8_lossy(call.callee_name());
    let arguments = Vec::from_iter(call.arguments());
    let Some(name) = name.strip_prefix("__kmpc_") else {
        if ABRUPT_ENDS.contains(&&*name) {
            tell(&Builder::before(call), "save", &[]);
        }
        return;
    };
    let (out, is_signed) = (Builder::before(call), !name.ends_with('u'));
    let tell_loop = |lower, upper, step| {
        let [lower, upper] = [lower, upper].map(|bound| out.resize(bound, 64, is_signed));
        tell(&out, "loop", &[lower, upper, out.resize(step, 64, true)]);
    };
    match (name, &arguments[..]) {
        ("barrier" | "cancel_barrier" | "reduce" | "reduce_nowait" | "end_reduce", _) => {
            tell(&out, "wait", &[]);
            tell(&after(call), "resume", &[out.integer(32, name.ends_with("barrier").into())]);
        }
        ("omp_task_alloc", _) => tell(&out, "task", &[]),
        (_, &[_, _, _, _, lower, upper, _, step, _]) if name.starts_with("for_static_init_") => {
            tell_loop(out.load(step.type_of(), lower), out.load(step.type_of(), upper), step);
        }
        (_, &[_, _, _, lower, upper, step, _]) if name.starts_with("dispatch_init_") => {
            tell_loop(lower, upper, step);
        }
        _ => {}
    }
    if matches!(name, "dispatch_init_8" | "dispatch_next_8") {
        redirect(call, name, &arguments);
    }
}
