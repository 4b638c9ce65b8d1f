//! Lets the recorder of `auspex sweep device` time each launch, and steer it.

use super::super::site::Site;
use super::launch::Constructs;
use auspex_llvm::{Builder, Predicate};
use auspex_policy::device::region_id;

/// What `auspex_target_begin` answers, unless the region is to be launched.
const ON_HOST: i64 = 1;
const SKIP: i64 = 2;

/// Says whether there was a launch.
pub fn survey<'ir>(sites: &[Site<'ir>], constructs: &Constructs<'ir>) -> bool {
    let mut has_changed = false;
    for (site, launch) in
        sites.iter().flat_map(|site| constructs.launches(site).map(move |it| (site, it)))
    {
        let Some(fallback) = launch.fallback() else { continue };
        let (builder, launching) = Builder::splitting(launch.call);
        let id = builder.integer(64, region_id(&launch.module().source_file(), &site.name) as i64);
        let arguments = [id, launch.device(), launch.arguments()];
        let way =
            builder.call_library("auspex_target_begin", Some(builder.integer_type(32)), &arguments);
        let is = |answer| builder.compare(Predicate::LLVMIntEQ, way, builder.integer(32, answer));
        let running = builder.new_block();
        builder.branch(is(SKIP), fallback.after, running);
        builder.enter(running);
        builder.branch(is(ON_HOST), fallback.call.block(), launching);

        let next = fallback.after.instructions().next().expect("a block has a terminator");
        Builder::before(next).call_library("auspex_target_end", None, &[]);
        has_changed = true;
    }
    has_changed
}
