//! The attributes and target features that the tests of `tune` cover. A function with any other
//! gets stock code: it may have a frame, a register or a defence that no action knows of.

use crate::target::Target;

/// Of a function as a whole. A name that ends in `-` stands for all that start with it.
const ATTRIBUTES: &str = "allockind allocsize alwaysinline builtin cold convergent \
    coro_elide_safe coro_only_destroy_when_complete disable_sanitizer_instrumentation hot \
    inlinehint memory minsize mustprogress nobuiltin nocallback nocf_check noduplicate nofree \
    noimplicitfloat noinline nomerge nonlazybind noprofile norecurse noredzone noreturn \
    nosanitize_bounds nosanitize_coverage nosync nounwind null_pointer_is_valid optsize \
    shadowcallstack skipprofile speculatable ssp sspreq sspstrong uwtable vscale_range willreturn \
    alloc- approx-func-fp-math auspex- branch-target-enforcement denormal-fp-math \
    denormal-fp-math-f32 disable-tail-calls dontcall- frame-pointer guarded-control-stack \
    less-precise-fpmad \
    min-legal-vector-width no-builtin- no-builtins no-infs-fp-math no-inline-line-tables \
    no-jump-tables no-nans-fp-math no-signed-zeros-fp-math no-trapping-math nooutline \
    prefer-vector-width probe-stack sample-profile- sign-return-address sign-return-address-key \
    stack-probe-size stack-protector-buffer-size target-abi target-cpu target-features \
    trap-func-name tune-cpu unsafe-fp-math use-sample-profile use-soft-float warn-stack-size \
    wasm-export-name zero-call-used-regs";

const X86: &str = "64bit adx aes amx-bf16 amx-complex amx-fp16 amx-int8 amx-tile avx avx2 \
    avx512bf16 avx512bitalg avx512bw avx512cd avx512dq avx512f avx512fp16 avx512ifma avx512vbmi \
    avx512vbmi2 avx512vl avx512vnni avx512vp2intersect avx512vpopcntdq avxifma avxneconvert avxvnni \
    avxvnniint16 avxvnniint8 bmi bmi2 cldemote clflushopt clwb clzero cmov cmpccxadd crc32 cx16 cx8 \
    enqcmd f16c fma fma4 fsgsbase fxsr gfni hreset invpcid kl lwp lzcnt mmx movbe movdir64b movdiri \
    mwaitx pclmul pconfig pku popcnt prefetchi prfchw ptwrite rdpid rdpru rdrnd rdseed \
    retpoline-external-thunk retpoline-indirect-branches retpoline-indirect-calls rtm sahf \
    serialize sgx sha sha512 shstk sm3 sm4 sse sse2 sse3 sse4.1 sse4.2 sse4a ssse3 tbm tsxldtrk \
    uintr usermsr vaes vpclmulqdq waitpkg wbnoinvd widekl x87 xop xsave xsavec xsaveopt xsaves";

const AARCH64: &str = "aes am bf16 bti ccdp ccidx ccpp complxnum crc crypto dit dotprod ete \
    fix-cortex-a53-835769 flagm fp-armv8 fp16fml fpac fullfp16 i8mm jsconv lse mec mte neon \
    outline-atomics pauth perfmon predres rand ras rcpc rdm reserve-x18 rme sb sha2 sha3 sm4 spe \
    spe-eef ssbs strict-align sve sve-bitperm sve2 trbe v8.1a v8.2a v8.3a v8.4a v8.5a v8.6a v8.7a \
    v8a v9.1a v9.2a v9a wfxt";

const THUMB: &str = "8msecext armv6-m armv7-a armv7-m armv7e-m armv8-m.base armv8-m.main d32 dsp \
    execute-only fp-armv8d16 fp-armv8d16sp fp16 fp64 hwdiv hwdiv-arm long-calls neon no-movt \
    read-tp-tpidruro reserve-r9 soft-float strict-align thumb-mode vfp2 vfp2sp vfp3 vfp3d16 \
    vfp3d16sp vfp3sp vfp4 vfp4d16 vfp4d16sp vfp4sp";

const RISC_V: &str = "32bit 64bit a b c d e f i m relax save-restore unaligned-scalar-mem \
    unaligned-vector-mem zaamo zalrsc zba zbb zbc zbkb zbs zca zcb zcd zcf zcmp zicond zicsr \
    zifencei zmmul";

const WASM: &str = "atomics bulk-memory bulk-memory-opt call-indirect-overlong extended-const \
    multivalue mutable-globals nontrapping-fptoint reference-types sign-ext simd128 tail-call";

pub fn is_attribute(name: &str) -> bool {
    let is_it = |known: &str| known == name || known.ends_with('-') && name.starts_with(known);
    ATTRIBUTES.split(' ').any(is_it)
}

pub fn features(target: Target) -> impl Iterator<Item = &'static str> {
    let names = match target {
        Target::X86 => X86,
        Target::Thumb => THUMB,
        Target::AArch64 => AARCH64,
        Target::RiscV => RISC_V,
        Target::Wasm => WASM,
    };
    names.split(' ')
}
