//! The conventions, attributes and intrinsics that shared code may have. They are allowed by name,
//! so that code which uses something unknown is left alone.

/// C, fast, cold, and Arm's three.
pub const CONVENTIONS: [u32; 6] = [0, 8, 9, 66, 67, 68];

/// Sanitizers add their checks later, and need each function's attributes and lifetimes for that.
pub const SANITIZER_PREFIX: &str = "sanitize_";

pub const FORBIDDEN_ATTRIBUTES: &[&str] = &[
    "alignstack",
    "convergent",
    "hybrid_patchable",
    "inalloca",
    "jumptable",
    "naked",
    "nest",
    "nocf_check",
    "noduplicate",
    "nomerge",
    "optforfuzzing",
    "optnone",
    "preallocated",
    "presplitcoroutine",
    "returns_twice",
    "strictfp",
    "swiftasync",
    "swifterror",
    "swiftself",
];

/// These steer code generation, and hold for any part of a function as they do for the whole.
pub const STRING_ATTRIBUTE_PREFIXES: &[&str] = &[
    "alloc-family",
    "approx-func-fp-math",
    "branch-protection-pauth-lr",
    "branch-target-enforcement",
    "denormal-fp-math",
    "disable-tail-calls",
    "frame-pointer",
    "guarded-control-stack",
    "less-precise-fpmad",
    "min-legal-vector-width",
    "no-builtin",
    "no-infs-fp-math",
    "no-jump-tables",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "no-trapping-math",
    "prefer-vector-width",
    "probe-stack",
    "sign-return-address",
    "stack-probe-size",
    "stack-protector-buffer-size",
    "target-abi",
    "target-cpu",
    "target-features",
    "trap-func-name",
    "tune-cpu",
    "unsafe-fp-math",
    "use-soft-float",
    "warn-stack-size",
    // Shared code does not get it.
    "wasm-export-name",
];

/// Intrinsics that do the same in any function, by the first part of their names.
pub const PORTABLE_INTRINSICS: &str = "abs bitreverse bswap ceil copysign cos ctlz ctpop cttz exp exp2 \
    fabs floor fma fmuladd fptosi fptoui fshl fshr is ldexp log log10 log2 maximum maxnum memcpy \
    memmove memset minimum minnum nearbyint pow powi prefetch ptrmask rint round roundeven sadd \
    scmp sin smax smin smul sqrt ssub tan trunc uadd ucmp umax umin umul usub vector";

/// Intrinsics that move only with their whole function.
pub const RESIDENT_INTRINSICS: &[&str] = &[
    "aarch64.neon.",
    "arm.neon.",
    "eh.typeid.for",
    "invariant.",
    "lifetime.",
    "load.relative",
    "stackrestore",
    "stacksave",
    "threadlocal.address",
    "trap",
    "ubsantrap",
    "va_",
    "x86.avx",
    "x86.sse",
];
