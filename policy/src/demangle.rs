//! Rust and C++ symbols as their sources write them. Rust's older scheme is valid C++ too, so a
//! caller asks [`rust`] first.

use cpp_demangle::DemangleOptions;
use std::fmt;

pub fn rust(symbol: &str) -> Option<String> {
    // The older scheme has a hash as the last part of the path.
    let is_rust = symbol.starts_with("_R") || symbol.starts_with("_ZN") && symbol.contains("17h");
    let name = is_rust.then(|| rustc_demangle::try_demangle(symbol).ok())??;
    Some(format!("{name:#}"))
}

/// `None` if the name would be longer than `most_bytes`.
pub fn cpp(symbol: &str, most_bytes: usize) -> Option<String> {
    cpp_with(symbol, DemangleOptions::new(), most_bytes)
}

/// The same without parameters or a result.
pub fn cpp_path(symbol: &str, most_bytes: usize) -> Option<String> {
    cpp_with(symbol, DemangleOptions::new().no_params().no_return_type(), most_bytes)
}

pub(crate) fn cpp_with(
    symbol: &str,
    options: DemangleOptions,
    most_bytes: usize,
) -> Option<String> {
    // Without the prefix, `f` would be read as the type `float`.
    symbol.starts_with("_Z").then_some(())?;
    let mut name = Bounded { text: String::new(), most_bytes };
    cpp_demangle::Symbol::new(symbol).ok()?.structured_demangle(&mut name, &options).ok()?;
    Some(name.text).filter(|text| text.len() <= most_bytes)
}

struct Bounded {
    text: String,
    most_bytes: usize,
}

impl fmt::Write for Bounded {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        self.text += more;
        if self.text.len() > self.most_bytes { Err(fmt::Error) } else { Ok(()) }
    }
}
