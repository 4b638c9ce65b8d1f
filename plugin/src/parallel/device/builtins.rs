//! What the functions of OpenCL C, libm, LLVM and libomp do, by their names.

use auspex_llvm::Instruction;

#[derive(Clone, Copy, PartialEq)]
pub enum Builtin {
    GlobalId,
    LocalId,
    GroupId,
    /// The work-items or the work-groups of the launch.
    GlobalSize,
    LocalSize,
    Barrier,
    Atomic,
    MultiplyAdd,
    /// As cheap as an addition.
    Simple,
    Division,
    Transcendental,
    /// Copies or fills memory.
    Block,
    /// `vload4` and the like.
    VectorLoad,
    VectorStore,
    ImageRead,
    ImageWrite,
    /// Does nothing on a device.
    Free,
    Unknown,
}

const NAMES: [(Builtin, &str); 12] = [
    (Builtin::GlobalId, "get_global_id get_global_linear_id omp_get_thread_num"),
    (Builtin::LocalId, "get_local_id get_local_linear_id get_sub_group_local_id"),
    (Builtin::GroupId, "get_group_id omp_get_team_num"),
    (Builtin::GlobalSize, "get_global_size get_num_groups omp_get_num_teams"),
    (Builtin::LocalSize, "get_local_size get_enqueued_local_size omp_get_num_threads"),
    (Builtin::Barrier, "barrier __kmpc_barrier __kmpc_end_reduce __kmpc_end_reduce_nowait"),
    (Builtin::MultiplyAdd, "fma fmuladd mad mad24 mad_hi mad_sat mix dot cross"),
    (
        Builtin::Simple,
        "abs abs_diff fabs min max fmin fmax minnum maxnum minimum maximum smin smax umin umax \
         clamp floor ceil round rint nearbyint trunc sign step copysign select bitselect mul24 \
         mul_hi rotate fshl fshr popcount ctpop clz ctz ctlz cttz bswap hadd rhadd add_sat sub_sat \
         sadd uadd ssub usub any all isnan isinf isfinite shuffle shuffle2 upsample vector",
    ),
    (
        Builtin::Division,
        "sqrt rsqrt divide recip fmod remainder hypot length distance normalize smoothstep",
    ),
    (
        Builtin::Transcendental,
        "exp exp2 exp10 expm1 log log2 log10 log1p pow pown powr powi rootn cbrt sin cos tan \
         sincos sinpi cospi asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf erfc tgamma \
         lgamma",
    ),
    (Builtin::Block, "memcpy memmove memset memset_pattern16 async_work_group_copy"),
    (
        Builtin::Free,
        "lifetime assume expect dbg experimental invariant stacksave stackrestore prefetch \
         mem_fence read_mem_fence write_mem_fence get_work_dim get_global_offset",
    ),
];

const PREFIXES: [(Builtin, &str); 11] = [
    (Builtin::Atomic, "atom_"),
    (Builtin::Atomic, "atomic_"),
    (Builtin::Atomic, "__kmpc_critical"),
    (Builtin::Barrier, "work_group_"),
    (Builtin::Simple, "convert_"),
    (Builtin::Simple, "sub_group_"),
    (Builtin::VectorLoad, "vload"),
    (Builtin::VectorStore, "vstore"),
    (Builtin::ImageRead, "read_image"),
    (Builtin::ImageWrite, "write_image"),
    (Builtin::Free, "__kmpc_"),
];

impl Builtin {
    /// None unless it is a call.
    pub fn of(call: Instruction) -> Option<Builtin> {
        call.is_call().then(|| {
            let name = call.intrinsic_stem().unwrap_or_else(|| unmangled(call.callee_name()));
            Builtin::named(str::from_utf8(name).unwrap_or_default())
        })
    }

    fn named(name: &str) -> Builtin {
        let relaxed = ["native_", "half_", "fast_"].iter().find_map(|it| name.strip_prefix(it));
        let name = relaxed.unwrap_or(name);
        let listed = |name| NAMES.iter().find(|(_, names)| names.split(' ').any(|it| it == name));
        // libm spells the `float` versions `sinf` and so on.
        let found = listed(name).or_else(|| listed(name.strip_suffix('f')?));
        let found = found.or_else(|| PREFIXES.iter().find(|(_, start)| name.starts_with(start)));
        found.map_or(Builtin::Unknown, |&(builtin, _)| builtin)
    }
}

/// `min` for `_Z3minii`.
fn unmangled(name: &[u8]) -> &[u8] {
    let plain = || {
        let rest = name.strip_prefix(b"_Z")?;
        let digits = rest.iter().take_while(|letter| letter.is_ascii_digit()).count();
        rest[digits..].get(..str::from_utf8(&rest[..digits]).ok()?.parse().ok()?)
    };
    plain().unwrap_or(name)
}
