//! The targets on which code may change, and the one reading of a target triple.

/// A target on which tests run code. Code for any other is left just as stock makes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Triple {
    pub architecture: Architecture,
    /// Only for [`Architecture::Arm`].
    pub arm: Option<Arm>,
    pub tuned: Target,
    /// There is no operating system to speak of, and a linker script says where code goes.
    pub is_bare: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    AArch64,
    Arm,
    RiscV,
    Wasm,
}

/// The instructions of a 32-bit Arm target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arm {
    ThumbV6M,
    ThumbV8MBase,
    ThumbV7M,
    ThumbV8M,
    ThumbV7A,
    V7A,
}

/// Those that the `tune` model has training data for. Each stands for its whole architecture.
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

    pub fn of(triple: &str) -> Option<Target> {
        Some(Triple::parse(triple)?.tuned)
    }
}

impl Triple {
    /// It has next to none of the wide instructions, and stock has no outliner for it.
    pub fn is_thumb1(self) -> bool {
        matches!(self.arm, Some(Arm::ThumbV6M | Arm::ThumbV8MBase))
    }

    /// At `-Oz`, stock runs LLVM's machine outliner.
    pub fn stock_outlines(self) -> bool {
        matches!(self.architecture, Architecture::AArch64 | Architecture::RiscV)
            || matches!(self.arm, Some(Arm::ThumbV7M | Arm::ThumbV8M))
    }

    /// `None` for any other processor, for Mach-O and COFF, and for short pointers on 64 bits.
    pub fn parse(text: &str) -> Option<Triple> {
        use Architecture::{AArch64, RiscV, Wasm, X86_64};
        const OTHERS: &str = "apple darwin macos ios tvos watchos xros driverkit macho \
            windows win32 mingw cygwin uefi coff x32 ilp32";
        let (name, system) = text.split_once('-').unwrap_or((text, ""));
        let has = |words: &str| words.split(' ').any(|word| system.contains(word));
        let arm = |version| (Architecture::Arm, Some(version), Target::Thumb);
        let (architecture, arm, tuned) = match name {
            _ if has(OTHERS) => return None,
            "x86_64" => (X86_64, None, Target::X86),
            "aarch64" => (AArch64, None, Target::AArch64),
            "riscv32" | "riscv64" => (RiscV, None, Target::RiscV),
            "wasm32" => (Wasm, None, Target::Wasm),
            "thumbv6m" => arm(Arm::ThumbV6M),
            "thumbv8m.base" => arm(Arm::ThumbV8MBase),
            "thumbv7m" | "thumbv7em" => arm(Arm::ThumbV7M),
            "thumbv8m.main" => arm(Arm::ThumbV8M),
            "thumbv7" | "thumbv7a" => arm(Arm::ThumbV7A),
            "armv7" | "armv7a" => arm(Arm::V7A),
            _ => return None,
        };
        Some(Triple {
            architecture,
            arm,
            tuned,
            is_bare: architecture != Wasm && !has("linux bsd"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_trained_targets_are_known() {
        assert_eq!(Target::of("thumbv7em-unknown-none-eabihf"), Some(Target::Thumb));
        assert_eq!(Target::of("x86_64-pc-linux-gnu"), Some(Target::X86));
        for triple in ["x86_64-pc-windows-msvc", "aarch64-apple-macosx", "thumbv7r-none-eabi", ""] {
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
            ("thumbv8m.main-unknown-none-eabi", "thumbv8.1m.main-unknown-none-eabi"),
            ("armv7-unknown-linux-gnueabihf", "armv7r-unknown-none-eabi"),
            ("riscv64-unknown-linux-gnu", "riscv64be-unknown-linux-gnu"),
            ("wasm32", "wasm64"),
        ] {
            let [one, other] = [tested, relative].map(Triple::parse);
            assert!(one.is_some() && other.is_none(), "{tested}, {relative}");
        }
    }

    #[test]
    fn a_target_without_a_system_is_bare_unless_it_is_webassembly() {
        let triples = ["riscv32-unknown-unknown-elf", "x86_64-unknown-freebsd14", "wasm32"];
        assert_eq!(triples.map(|it| Triple::parse(it).unwrap().is_bare), [true, false, false]);
    }
}
