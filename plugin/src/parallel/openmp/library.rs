//! The functions without a body whose effects are known: none can see the team or the schedule.

use auspex_llvm::Instruction;

/// Each also with the suffix `f` or `l`. `lgamma` is missing because it writes `signgam`.
const QUICK_MATH: &str = "ceil copysign fabs fdim floor fma fmax fmin frexp ilogb ldexp llrint \
    llround logb lrint lround modf nearbyint nextafter rint round scalbn sqrt trunc";
const SLOW_MATH: &str = "acos acosh asin asinh atan atan2 atanh cabs carg cbrt ccos cexp clog \
    cos cosh cpow csin csqrt erf erfc exp exp10 exp2 expm1 fmod hypot log log10 log1p log2 pow \
    remainder sin sincos sinh tan tanh tgamma";
const QUICK: &str = "abs labs llabs __muldc3 __mulsc3 __mulxc3 __divdc3 __divsc3 __divxc3";
/// How the names of `mod`, `modulo` and whole powers start in flang's runtime.
const FORTRAN_MATH: [&str; 5] =
    ["_FortranAMod", "_FortranAcpow", "_FortranAzpow", "_FortranAFPow", "_FortranAExponent"];
const SCANS: &str = "bcmp memchr memcmp strchr strcmp strlen strncmp";
const FATAL: &str = "abort exit __assert_fail __assert_rtn __clang_call_terminate _ZSt9terminatev \
    _FortranAStopStatement _FortranAStopStatementText _FortranAReportFatalUserError";
const ALLOCATORS: &str = "aligned_alloc calloc malloc _Znam _Znwm";
const RELEASERS: &str = "free _ZdaPv _ZdaPvm _ZdlPv _ZdlPvm";
/// Each holds a lock that all threads share, or reads the clock, so a team gains nothing on them.
const SERVICES: &str = "clock clock_gettime fflush fprintf fputc fputs fwrite gettimeofday \
    omp_get_wtime perror printf putchar puts rand time __fprintf_chk __printf_chk";
const LENGTHY_SERVICES: &str = "atof atoi atol realloc snprintf sprintf strcpy strncpy strtod strtof \
    strtol strtoul __snprintf_chk __sprintf_chk";
/// How the names of the C++ library and its runtime start, and those of Fortran's output.
const REPORTING: [&str; 8] =
    ["_ZSt", "_ZNSt", "_ZNKSt", "_ZNSo", "_ZNSa", "__cxa_", "_Unwind_", "_FortranAio"];

/// Intrinsics that claim to touch memory or to have effects, and are harmless.
const NOTES: &str = "assume dbg expect invariant lifetime prefetch stackrestore stacksave";
/// Intrinsics that touch no memory, and yet differ from thread to thread.
const PERSONAL: &str =
    "addressofreturnaddress frameaddress returnaddress sponentry stackaddress thread threadlocal";

#[derive(Clone, Copy, PartialEq)]
pub enum Known {
    /// Costs nothing when the program runs.
    Note,
    /// An intrinsic that is about one instruction.
    Operation,
    Quick,
    Slow,
    /// Reads memory for a time that its arguments do not tell.
    Scan,
    /// `memcpy`, `memmove` or `memset`: the target, the source and the length.
    Fill,
    Allocate,
    Release,
    /// May use state that threads share, such as a stream, so that the order of calls shows.
    Service,
    /// Ends the program: an exception cannot leave a region.
    Fatal,
}

fn lists(list: &str, name: &[u8]) -> bool {
    list.split_ascii_whitespace().any(|listed| listed.as_bytes() == name)
}

fn lists_math(list: &str, name: &[u8]) -> bool {
    lists(list, name) || matches!(name, [stem @ .., b'f' | b'l'] if lists(list, stem))
}

pub fn known(call: Instruction) -> Option<Known> {
    let (callee, name) = (call.callee()?, call.callee_name());
    if let Some(stem) = call.intrinsic_stem() {
        return match stem {
            b"memcpy" | b"memmove" | b"memset" => Some(Known::Fill),
            b"trap" | b"ubsantrap" => Some(Known::Fatal),
            _ if lists(NOTES, stem) || name.starts_with(b"llvm.experimental.noalias") => {
                Some(Known::Note)
            }
            _ if lists(PERSONAL, stem) || call.touches_memory() || call.has_side_effects() => None,
            _ if lists(SLOW_MATH, stem) => Some(Known::Slow),
            _ => Some(Known::Operation),
        };
    }
    let text = callee.display_name();
    let is_library_failure = text.starts_with("_ZSt")
        && (text.contains("__throw_") || text.contains("__glibcxx_assert_fail"));
    match () {
        () if lists(FATAL, name) || is_library_failure => Some(Known::Fatal),
        () if callee.is_defined() => None,
        () if lists(QUICK, name) || lists_math(QUICK_MATH, name) => Some(Known::Quick),
        () if lists_math(SLOW_MATH, name) => Some(Known::Slow),
        () if FORTRAN_MATH.iter().any(|start| text.starts_with(start)) => Some(Known::Slow),
        () if lists(ALLOCATORS, name) => Some(Known::Allocate),
        () if lists(RELEASERS, name) => Some(Known::Release),
        () if lists(SERVICES, name) || lists(LENGTHY_SERVICES, name) => Some(Known::Service),
        () => lists(SCANS, name).then_some(Known::Scan),
    }
}

/// Whether a call that is known takes a time that its arguments do not tell.
pub fn is_lengthy(call: Instruction) -> bool {
    let name = call.callee_name();
    lists(SCANS, name) || lists(LENGTHY_SERVICES, name) || name == b"calloc"
}

/// Whether it is of a library through which a program reports a failure.
pub fn may_report(call: Instruction) -> bool {
    REPORTING.iter().any(|start| call.callee_name().starts_with(start.as_bytes()))
}

/// The name of a function of libm or of its intrinsic, without the suffix for its type.
pub fn math_stem(call: Instruction<'_>) -> Option<&[u8]> {
    let name = call.intrinsic_stem().unwrap_or(call.callee_name());
    let stems = [name, name.split_last()?.1];
    stems.into_iter().find(|stem| lists_math(SLOW_MATH, name) && lists(SLOW_MATH, stem))
}

/// False under `-fno-math-errno`, where clang declares that libm touches no memory.
pub fn may_set_errno(call: Instruction) -> bool {
    let name = call.callee_name();
    (lists_math(QUICK_MATH, name) || lists_math(SLOW_MATH, name)) && call.touches_memory()
}

/// The address that an instruction writes to, where it is the only one.
pub fn written(instruction: Instruction) -> Option<auspex_llvm::Value> {
    use auspex_llvm::Opcode::*;
    match instruction.opcode() {
        LLVMStore => Some(instruction.operand(1)),
        LLVMAtomicRMW | LLVMAtomicCmpXchg => Some(instruction.operand(0)),
        _ => (known(instruction) == Some(Known::Fill)).then(|| instruction.operand(0)),
    }
}
