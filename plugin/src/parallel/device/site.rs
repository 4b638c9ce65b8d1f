//! Finds the OpenCL kernels and the OpenMP `target` regions.

use auspex_llvm::{Function, Module};
use std::collections::BTreeMap;

pub struct Site<'ir> {
    pub name: String,
    pub function: Function<'ir>,
    pub is_target_region: bool,
}

pub fn find(module: Module) -> Vec<Site> {
    let mut sites = Vec::new();
    let mut regions = Vec::new();
    for function in module.functions() {
        if let Some(place) = region_place(function.name()) {
            regions.push((place, function));
        } else if is_opencl_kernel(function) {
            let name = function.display_name().into_owned();
            sites.push(Site { name, function, is_target_region: false });
        }
    }
    // Offloading compiles each region again for the device. The host's compile speaks for both.
    if !regions.is_empty() && !is_for_device(module) {
        regions.sort_by_key(|&((holder, line, repeat), _)| (line, repeat, holder));
        let mut seen = BTreeMap::new();
        for ((holder, ..), function) in regions {
            let ordinal = seen.entry(holder).and_modify(|ordinal| *ordinal += 1).or_insert(0);
            let name = format!("{holder}#{ordinal}");
            sites.push(Site { name, function, is_target_region: true });
        }
    }
    sites.retain(|site| site.function.is_defined());
    sites
}

/// In the compile for a device, too.
pub fn is_target_region(function: Function) -> bool {
    region_place(function.name()).is_some()
}

pub fn is_for_device(module: Module) -> bool {
    module.has_flag("openmp-device")
}

/// CUDA and HIP kernels have those conventions too, but not OpenCL's metadata.
fn is_opencl_kernel(function: Function) -> bool {
    function.has_kernel_convention() && function.metadata_numbers("kernel_arg_addr_space").is_some()
}

/// Reads `__omp_offloading_DEVICE_INODE_FUNCTION_lLINE`, and the `_REPEAT` that follows it when a
/// line has several regions.
fn region_place(name: &[u8]) -> Option<(&str, u32, u32)> {
    let name = str::from_utf8(name.strip_prefix(b"__omp_offloading_")?).ok()?;
    let (holder, place) = name.splitn(3, '_').nth(2)?.rsplit_once("_l")?;
    let (line, repeat) = place.split_once('_').unwrap_or((place, "0"));
    Some((holder, line.parse().ok()?, repeat.parse().ok()?))
}
