//! The targets that the `tune` model has training data for.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    X86,
    Thumb,
    AArch64,
    RiscV,
    Wasm,
}

impl Target {
    /// `None` for any other processor, and for Mach-O and COFF.
    pub fn of(triple: &str) -> Option<Target> {
        const NOT_ELF: [&str; 8] =
            ["apple", "darwin", "macho", "windows", "uefi", "cygwin", "x32", "ilp32"];
        let (architecture, system) = triple.split_once('-').unwrap_or((triple, ""));
        if NOT_ELF.iter().any(|word| system.contains(word)) {
            return None;
        }
        match architecture {
            "x86_64" => Some(Target::X86),
            "thumbv7m" | "thumbv7em" | "thumbv8m.main" => Some(Target::Thumb),
            "aarch64" => Some(Target::AArch64),
            "riscv32" => Some(Target::RiscV),
            "wasm32" => Some(Target::Wasm),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_trained_targets_are_known() {
        assert_eq!(Target::of("thumbv7em-unknown-none-eabihf"), Some(Target::Thumb));
        assert_eq!(Target::of("x86_64-pc-linux-gnu"), Some(Target::X86));
        for triple in ["x86_64-pc-windows-msvc", "aarch64-apple-macosx", "thumbv6m-none-eabi", ""] {
            assert_eq!(Target::of(triple), None);
        }
    }
}
