//! Acts on the advice, under `AUSPEX_DEVICE=apply`: a `target` region gets the `if` clause that its
//! author did not write.
//!
//!     before:     if (launch(region) fails) region();
//!     after:      if (small && unmapped && apart || launch(region) fails) region();
//!
//! The device works on copies, and the host on the originals, with other threads and perhaps other
//! code. The model only says what is small. Plain code shows that each difference leaves no trace:
//!
//! 1. **The same code runs** (`twin`). `declare variant`, `metadirective` and `#ifdef` can give the
//!    device code that the host's IR does not show. So the device's compile signs each region, and
//!    every embedded image must have the signature that the host computes, and round alike.
//! 2. **It starts from the same data** (`guard`). At run time no section is on the device, so each
//!    copy would be fresh. All that the region reads is such a section, a value or a constant
//!    (`effects`): no global variable, device pointer or pointer without a section.
//! 3. **It leaves the same data** (`effects`). All that it writes would be copied back. At run time
//!    nothing that is written overlaps another section (`guard`), so no copy hides a write or is
//!    spared one. What a `from` section holds where it is not written is undefined on the device.
//! 4. **It cannot tell where it is** (`effects`). It calls only libm and the runtime's loops, and
//!    no address becomes data.
//! 5. **Its threads do not show** (`sharing`). Each write is in a loop that all teams and threads
//!    share, so it happens once however many there are. Iterations pass on nothing but a reduction
//!    whose order cannot matter. The program has no race, so their order does not matter either.
//! 6. **Nothing else runs meanwhile.** It is no task, its function starts none, and at run time it
//!    is in no parallel region. A thread that OpenMP does not know must not map the same data.
//!
//! `AUSPEX_REASSOCIATE=1` gives up equal rounding, and nothing else.

mod effects;
mod guard;
mod launch;
mod maps;
mod outline;
mod place;
mod presence;
mod residence;
mod sharing;
mod survey;
mod twin;

pub use launch::Constructs;
pub use residence::Residence;
pub use survey::survey;
pub use twin::sign;

use super::site::Site;
use crate::session::{self, Session, exclusion, targets};
use anyhow::{Context, Result};
use auspex_llvm::{Function, Host};
use auspex_policy::device::{Advisor, Device, Kept, Kernel, Rule, SCHEMA, UNKNOWN_GROUP};
use guard::{Guard, Sizes};
use launch::Launch;
use maps::flag;

/// Why a region stays on the device, to follow "as".
type Legal<T> = Result<T, String>;

fn require(holds: bool, otherwise: &str) -> Legal<()> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

/// There is at least one region. Says whether any got a guard.
pub fn apply<'ir>(
    session: &Session,
    host: &Host,
    regions: &[(&Site<'ir>, &Kernel)],
    constructs: &Constructs<'ir>,
    advisor: &Advisor,
) -> Result<bool> {
    let module = regions[0].0.function.module();
    if !targets::admit(module, SCHEMA.policy) {
        return Ok(false);
    }
    exclusion::mark(session, module)?;
    let names = Vec::from_iter(regions.iter().map(|(site, _)| site.function.name()));
    let mut draft = host.draft(module, &module.to_bitcode()).context("cannot copy the module")?;
    outline::draw(&mut draft, &names);

    let mut guards = Vec::new();
    for (&(site, kernel), name) in regions.iter().zip(names) {
        let outline = draft.module().function(name).context("a region has no usable name")?;
        let rule = |kept| advisor.rule(kernel, UNKNOWN_GROUP, kept);
        let sizes = Sizes { copied: rule(Kept::NONE)?, uncopied: rule(Kept::ALL)? };
        let may_round = session.settings().reassociate;
        let planned = plan(site, outline, constructs, may_round).and_then(|own| {
            require(kernel.kept.is_none(), "some of its data is already there")?;
            let is_ever_slower = sizes.copied != Rule::always(Device::Gpu);
            require(is_ever_slower, "that is expected to be faster at every size").map(|()| own)
        });
        let text = match &planned {
            Ok(_) if kernel.is_parallel() => {
                format!("runs on the host {sizes} (by {})", advisor.labels.description())
            }
            Ok(_) => format!("runs on the host {sizes} (one thread runs it)"),
            Err(reason) => format!("stays on the device, as {reason}"),
        };
        let text = format!("target region '{}' {text}", site.name.escape_debug());
        session::remark(SCHEMA.policy, site.function, planned.is_ok(), &text);
        guards.extend(planned.into_iter().flatten().map(|guard| (guard, sizes.clone())));
    }
    guards.iter().for_each(|(guard, sizes)| guard.write(sizes));
    Ok(!guards.is_empty())
}

fn plan<'a, 'ir>(
    site: &Site<'ir>,
    outline: Function,
    constructs: &'a Constructs<'ir>,
    may_round: bool,
) -> Legal<Vec<Guard<'a, 'ir>>> {
    let launches = Vec::from_iter(constructs.launches(site));
    require(!launches.is_empty(), "this compile does not offload it")?;
    // The other side of an `if` clause calls it too.
    let calls = site.function.references().filter(|it| it.callee() == Some(site.function));
    require(calls.count() <= launches.len(), "it has an `if` clause")?;
    let guard = |launch: &'a Launch<'ir>| {
        check_construct(launch)?;
        let uses = effects::of(outline, launch)?;
        sharing::check(site.function, outline, may_round)?;
        Guard::new(launch, &uses, constructs)
    };
    let guards = launches.into_iter().map(guard).collect::<Legal<_>>()?;
    twin::check(site.function, may_round).map(|()| guards)
}

fn check_construct(launch: &Launch) -> Legal<()> {
    use flag::*;
    let holder = launch.call.function();
    require(!exclusion::is_excluded(holder), "its function is excluded")?;
    require(launch.fallback().is_some(), "it has no code for the host")?;
    // The front end moves a launch that is a task to a function of this name.
    let is_task = holder.display_name().starts_with(".omp_outlined.");
    let entries = launch.maps.as_ref().filter(|_| !is_task);
    let entries = entries.ok_or("it is a task, as with `nowait` or `depend`")?;
    let starts_task = holder.callees().any(|it| it.name() == b"__kmpc_omp_target_task_alloc");
    require(!starts_task, "a `nowait` construct in its function may map the same data")?;
    require(!launch.has_mapper(), "it has a mapper")?;
    require(!entries.iter().any(|it| it.has(PRESENT)), "its data has to be there already")?;
    let known =
        TO | FROM | ALWAYS | PARAMETER | PRIVATE | LITERAL | IMPLICIT | CLOSE | ATTACH | MEMBER_OF;
    require(!entries.iter().any(|it| it.has(!known)), "it has a kind of map that is not followed")
}
