//! What a function's mangled name gives away.

use auspex_llvm::Function;

/// As a C programmer wrote it: not mangled, and not a local that ThinLTO has renamed.
pub fn is_plain(function: Function) -> bool {
    let name = function.name();
    !name.starts_with(b"_Z") && !is_rust(function) && !name.contains(&b'.')
}

pub fn is_rust(function: Function) -> bool {
    is_rust_symbol(function.name())
}

pub fn is_rust_symbol(name: &[u8]) -> bool {
    // The older mangling ends in `17h`, a hash of 16 digits and `E`.
    let has_hash = name.last_chunk::<20>().is_some_and(|end| end.starts_with(b"17h"));
    name.starts_with(b"_RN") || name.starts_with(b"_RIN") || (name.starts_with(b"_ZN") && has_hash)
}

/// Such as `_ZTv0_n24_NSdD1Ev`: offsets, and then the name of the function that it leads to.
pub fn is_std_thunk(function: Function) -> bool {
    function.name().strip_prefix(b"_ZT").is_some_and(|rest| {
        let offsets = rest.iter().take_while(|byte| b"vhn_0123456789".contains(byte)).count();
        rest[offsets..].starts_with(b"NS")
    })
}

pub fn is_in_std(function: Function) -> bool {
    is_std_symbol(function.name())
}

fn is_std_symbol(name: &[u8]) -> bool {
    [&b"_ZS"[..], b"_ZNS", b"_ZNKS", b"_ZNOS", b"_ZNKRS"]
        .iter()
        .any(|start| name.starts_with(start))
}

/// Also the tables of its classes, `new` and `delete`, and what exceptions need.
pub fn is_in_cpp_library(name: &[u8]) -> bool {
    const STARTS: &str = "_ZTVS _ZTVNS _ZTIS _ZTINS _ZTTS _ZTTNS _ZTVN10__cxxabiv1 _Znw _Zna _Zdl \
        _Zda __cxa_ __gxx_ _Unwind_ __dynamic_cast __dso_handle";
    is_std_symbol(name) || STARTS.split(' ').any(|start| name.starts_with(start.as_bytes()))
}
