//! RISC-V prologues and epilogues as calls to shared routines, as with `-msave-restore`. The
//! module brings its own copy of the routines, so the link needs no library for them.

use crate::llvm::{Function, Module};
use std::fmt::Write;

/// `ra`, then `s0` upwards, from the top of the frame down.
const REGISTERS: usize = 13;
/// The stack stays aligned to 16 bytes, so the routines work in steps of four registers.
const STEP: usize = 4;

pub fn is_legal(module: Module, function: Function) -> bool {
    let features = function.string_attribute("target-features").unwrap_or_default();
    // A smaller register file, a better way to save, the user's own routines, or a register that
    // holds a global variable and must not be restored.
    let rules_it_out = |feature: &[u8]| {
        [&b"+e"[..], b"+zcmp", b"+xqccmp", b"+save-restore"].contains(&feature)
            || feature.starts_with(b"+reserve-x")
    };
    // Code with a section of its own may run while the rest is out of reach.
    function.section().is_empty()
        && !features.is_empty()
        && !features.split(|&byte| byte == b',').any(rules_it_out)
        && !function.has_attribute_named("shadowcallstack")
        && !["cf-protection-branch", "cf-protection-return"]
            .iter()
            .any(|flag| module.has_flag(flag))
        && !function.has_attribute_named("hw-shadow-stack")
}

pub fn enable(function: Function) {
    let features = function.string_attribute("target-features").unwrap_or_default();
    function.set_string_attribute("target-features", &[features, b",+save-restore"].concat());
}

/// Weak and in a group, so a program keeps one copy, or libgcc's if it has that anyway.
pub fn define_routines(module: Module) {
    let mut text = String::from(".ifndef __riscv_save_0\n");
    text += ".pushsection .text.__auspex_save_restore,\"axG\",@progbits,__auspex_save_restore,comdat\n.p2align 1\n";
    let steps = || (0..REGISTERS).step_by(STEP).map(|first| first..REGISTERS.min(first + STEP));
    let slot = |register: usize| 4 * (STEP - 1 - register % STEP);
    let name = |register: usize| {
        if register == 0 { "ra".to_owned() } else { format!("s{}", register - 1) }
    };
    let mut line = |line: String| writeln!(text, "{line}").expect("a string takes any text");
    let label = |kind: &str, count: usize| {
        let symbol = format!("__riscv_{kind}_{count}");
        format!(".weak {symbol}\n.hidden {symbol}\n.type {symbol},@function\n{symbol}:")
    };

    // Each routine makes the whole frame first, because a signal may use what lies below it.
    for (index, registers) in steps().enumerate() {
        let frame = 16 * (index + 1);
        registers.clone().for_each(|count| line(label("save", count)));
        line(format!("addi sp, sp, -{frame}"));
        for register in 0..registers.end {
            line(format!("sw {}, {}(sp)", name(register), frame - 4 * (register + 1)));
        }
        line("jr t0".into());
    }
    for registers in steps().rev() {
        registers.clone().for_each(|count| line(label("restore", count)));
        registers
            .for_each(|register| line(format!("lw {}, {}(sp)", name(register), slot(register))));
        line("addi sp, sp, 16".into());
    }
    module.append_assembly(&(text + "ret\n.popsection\n.endif\n"));
}
