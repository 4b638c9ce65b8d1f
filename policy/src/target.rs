//! The targets on which code may change.

/// Those that the `tune` model has training data for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    X86,
    Thumb,
    AArch64,
    RiscV,
    Wasm,
}

impl Target {
    pub const ALL: [Target; 5] =
        [Target::X86, Target::Thumb, Target::AArch64, Target::RiscV, Target::Wasm];

    pub fn name(self) -> &'static str {
        ["x86-64", "thumb", "aarch64", "riscv32", "wasm32"][self as usize]
    }

    /// `None` for any other processor, and for Mach-O and COFF.
    pub fn of(triple: &str) -> Option<Target> {
        match split(triple)?.0 {
            "x86_64" => Some(Target::X86),
            "thumbv7m" | "thumbv7em" | "thumbv8m.main" => Some(Target::Thumb),
            "aarch64" => Some(Target::AArch64),
            "riscv32" => Some(Target::RiscV),
            "wasm32" => Some(Target::Wasm),
            _ => None,
        }
    }
}

/// Whether tests run code for this target. Code for any other is left just as stock makes it.
pub fn is_tested(triple: &str) -> bool {
    Target::of(triple).is_some()
        || split(triple).is_some_and(|(architecture, system)| match architecture {
            "thumbv6m" => true,
            "armv7" | "armv7a" | "thumbv7" | "thumbv7a" | "riscv64" => system.contains("linux"),
            _ => false,
        })
}

/// The architecture and the rest. `None` for Mach-O and COFF, and for short pointers on 64 bits.
fn split(triple: &str) -> Option<(&str, &str)> {
    const OTHERS: &str = "apple darwin macos ios tvos watchos xros driverkit macho \
        windows win32 mingw cygwin uefi coff x32 ilp32";
    let (architecture, system) = triple.split_once('-').unwrap_or((triple, ""));
    let is_other = OTHERS.split(' ').any(|word| system.contains(word));
    (!is_other).then_some((architecture, system))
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

    #[test]
    fn a_near_relative_of_a_tested_target_is_not_tested() {
        for (tested, relative) in [
            ("x86_64-unknown-linux-gnu", "x86_64-unknown-linux-gnux32"),
            ("x86_64-unknown-none-elf", "x86_64-unknown-none-coff"),
            ("aarch64-unknown-linux-musl", "aarch64_be-unknown-linux-musl"),
            ("aarch64-unknown-none-elf", "aarch64-unknown-ios"),
            ("thumbv6m-unknown-none-eabi", "thumbv6m-apple-none-macho"),
            ("thumbv8m.main-unknown-none-eabi", "thumbv8m.base-unknown-none-eabi"),
            ("armv7-unknown-linux-gnueabihf", "armv7-unknown-none-eabi"),
            ("riscv64-unknown-linux-gnu", "riscv64-unknown-none-elf"),
            ("wasm32", "wasm64"),
        ] {
            assert!(is_tested(tested) && !is_tested(relative), "{tested}, {relative}");
        }
    }
}
