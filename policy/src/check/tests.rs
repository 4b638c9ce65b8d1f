//! Each check accepts a right change, and refuses that change with any one thing wrong.

use super::listing::{Access, Block, Instruction, Note, Operand};
use super::*;
use crate::target::Target;

/// Instructions are split by `;`. `=R` is written, `%N:R` is a virtual register, `%N:` one that has
/// no place yet, `@x` is a symbol, `(R)` is only read, `_` is no register, and `.size N` is a note.
fn function(name: &str, text: &str) -> Listing {
    let mut listing = Listing { name: name.into(), is_local: true, ..Listing::default() };
    let instructions = text.split(';').map(|line| instruction(line.trim())).collect();
    listing.blocks.push(Block { successors: Vec::new(), instructions });
    let names = "RAX RBX RBP RCX RDI RSP FP0 X0 X1 X2 X5 X8 X10 CPSR".split(' ');
    listing.units = names.zip(0..).map(|(name, unit)| (name.into(), vec![unit])).collect();
    listing.masks.push(["RBX".into()].into());
    listing
}

fn instruction(line: &str) -> Instruction {
    let mut words = line.split(' ');
    let name = words.next().unwrap();
    if name == ".size" {
        let note = Some(Note::Size(words.next().unwrap().parse().unwrap()));
        return Instruction { note, ..Instruction::default() };
    }
    let (is_call, is_jump) = (name.contains("CALL"), name.contains("TAIL"));
    let mut instruction = Instruction {
        name: name.into(),
        is_call: is_call || is_jump,
        is_return: is_jump || name.contains("RET"),
        is_label: name.ends_with("LABEL"),
        mask: (is_call && !line.contains("(maskless)")).then_some(0),
        may_throw: is_call && !line.contains("(nounwind)"),
        ..Instruction::default()
    };
    for word in words.filter(|word| !["(maskless)", "(nounwind)"].contains(word)) {
        let bare = word.trim_matches(['=', '(', ')']);
        let (value, register) = bare.split_once(':').unwrap_or(("%0", bare));
        let operand = match (word.strip_prefix('@'), word.parse()) {
            (Some(name), _) => Operand::Symbol { name: name.into(), offset: 0, flags: 0 },
            (_, Ok(number)) => Operand::Number(number),
            _ if register.is_empty() => Operand::Value(value[1..].parse().unwrap()),
            _ => Operand::Register(register.into()),
        };
        let is_made = matches!(operand, Operand::Value(_)) && word.contains('=');
        if is_made || matches!(operand, Operand::Register(_)) {
            let value = value[1..].parse().unwrap();
            let access = Access { register: register.into(), value, ..Access::default() };
            if word.contains('=') { &mut instruction.writes } else { &mut instruction.reads }
                .push(access);
        }
        instruction.operands.extend((!word.contains('(')).then_some(operand));
    }
    instruction
}

fn assert_refused(outcome: anyhow::Result<()>, reason: &str) {
    let text = format!("{:#}", outcome.expect_err(reason));
    assert!(text.contains(reason), "{text}");
}

fn shared(target: Target, old: Listing, new: Listing, fragment: &str) -> anyhow::Result<()> {
    fragments(target, &[old], &[new, function("shared", fragment)])
}

#[test]
fn a_fragment_that_ends_in_a_call_must_be_its_run() {
    let old = || function("f", "MOV64rm =RDI RSP 1 _ 16 _; CALL64pcrel32 @g (RDI); RET64");
    let check =
        |new: &str, fragment: &str| shared(Target::X86, old(), function("f", new), fragment);
    let (new, fragment) =
        ("CALL64pcrel32 @shared (RSP) (=RDI); RET64", "MOV64rm =RDI RSP 1 _ 24 _; TAILJMPd64 @g");
    check(new, fragment).unwrap();

    assert_refused(check(new, &fragment.replace("24", "16")), "MOV64rm becomes");
    assert_refused(check(new, &fragment.replace("@g", "@h")), "CALL64pcrel32 becomes");
    assert_refused(check(new, &format!(".size 16; {fragment}")), "unwind rules are wrong");
    assert_refused(
        check(new, &format!("NOOP; ANNOTATION_LABEL @in; {fragment}")),
        "inside a block",
    );
    assert_refused(check(&new.replace(" (=RDI)", ""), fragment), "hides what it writes");
    assert_refused(check(&new.replace(" (RSP)", ""), fragment), "hides what it reads");
    assert_refused(
        check(&new.replace("(RSP)", "(RSP) (nounwind)"), fragment),
        "table of call sites",
    );
    assert_refused(check(&new.replace("; RET64", ""), fragment), "is lost");
    assert_refused(check(&new.replace("; RET64", "; .size 16; RET64"), fragment), "rules change");
}

#[test]
fn a_fragment_that_returns_needs_a_free_slot_and_is_counted() {
    let check = |text: &str, edit: fn(&mut Listing, &mut Listing)| {
        let mut old = function("f", &format!("{text}; MOV32ri =RAX 1; RET64"));
        let mut new =
            function("f", &format!("{text}; CALL64pcrel32 @shared (=RAX) (maskless); RET64"));
        new.reported_bytes = 8;
        edit(&mut old, &mut new);
        shared(Target::X86, old, new, "MOV32ri =RAX 1; RET64")
    };
    check("NOOP", |_, _| {}).unwrap();

    assert_refused(check("MOV64mr RSP 1 _ -8 _ RDI", |_, _| {}), "red zone");
    assert_refused(check("NOOP", |_, new| new.reported_bytes = 0), "misses 8 bytes");
    assert_refused(check("NOOP", |old, _| old.section = ".ram".into()), "leaves its section");
    assert_refused(check("NOOP", |old, _| old.has_unwind_table = true), "loses its unwind table");
    let hardens: fn(&mut Listing, &mut Listing) =
        |old, _| drop(old.attributes.insert("zero-call-used-regs".into(), "all".into()));
    assert_refused(check("NOOP", hardens), "not hardened");
}

#[test]
fn a_fragment_may_not_overwrite_a_live_return_address() {
    let check = |rest: &str| {
        let old = function("f", &format!("ADDI =X10 X0 1; {rest}"));
        let new = function("f", &format!("PseudoCALL @shared (X0) (=X10) (maskless); {rest}"));
        shared(Target::RiscV, old, new, "ADDI =X10 X0 1; PseudoRET")
    };
    check("LW =X1 X2 12; PseudoRET").unwrap();
    assert_refused(check("PseudoRET"), "overwrites a live register");
}

#[test]
fn an_epilogue_must_tell_unwinders_its_frame() {
    let check = |fragment| {
        let old = function("f", "POP64r =RCX; RET64");
        shared(Target::X86, old, function("f", "TAILJMPd64 @shared (=RCX)"), fragment)
    };
    check(".size 16; POP64r =RCX; .size 8; RET64").unwrap();
    assert_refused(check("POP64r =RCX; RET64"), "wrong frame");
}

#[test]
fn routines_must_make_the_frame_that_their_user_expects() {
    let (save, restore) = (
        "ADDI =X2 X2 -8; .size 8; SW X1 X2 4; SW X8 X2 0; JALR =X0 X5 0",
        ".size 8; LW =X1 X2 4; LW =X8 X2 0; ADDI =X2 X2 8; .size 0; PseudoRET",
    );
    let check = |save: &str, restore: &str, frame_bytes| {
        let mut old =
            function("f", "PseudoCALLReg =X5 @__riscv_save_1; PseudoTAIL @__riscv_restore_1");
        (old.saved, old.frame_bytes) = ([("X1".into(), -4), ("X8".into(), -8)].into(), frame_bytes);
        let new = function("f", "PseudoCALLReg =X5 @save; PseudoTAIL @restore");
        routines(4, &[old], &[new, function("save", save), function("restore", restore)])
    };
    check(save, restore, 8).unwrap();

    assert_refused(check(save, restore, 16), "another size");
    assert_refused(check(&save.replace("SW X8", "SD X8"), restore, 8), "holds SD");
    assert_refused(check(&save.replace("; SW X8 X2 0", ""), restore, 8), "X8 is not in its slot");
    assert_refused(check(save, &restore.replace("=X8 X2 0", "=X8 X2 4"), 8), "does not undo");
    assert_refused(check(save, &restore.replace("X2 8; .size 0", "X2 4; .size 4"), 8), "elsewhere");
}

#[test]
fn a_value_may_not_move_to_a_register_that_is_in_use_or_lost_in_a_call() {
    let code = |one: &str, two: &str| {
        let text = "MOV =%1:A; CALL64pcrel32 @g; MOV =%2:B; ADD =%2:B %2:B %1:A; COPY =RAX %2:B; RET64 RAX";
        function("f", &text.replace(":A", &format!(":{one}")).replace(":B", &format!(":{two}")))
    };
    let before = code("RBX", "RCX");
    registers(&before, &code("RBX", "RAX")).unwrap();
    assert_refused(registers(&before, &code("RBX", "RBX")), "MOV overwrites");
    assert_refused(registers(&before, &code("RDI", "RCX")), "CALL64pcrel32 overwrites");

    allocation(&before).unwrap();
    assert_refused(allocation(&code("RBX", "RBX")), "MOV overwrites");
    assert_refused(allocation(&code("RDI", "RCX")), "CALL64pcrel32 overwrites");
}

#[test]
fn a_constant_may_be_made_again_only_as_it_was_and_where_the_flags_are_dead() {
    let old = "tMOVi8 =%1: =CPSR 7; tCMPi8 %9: 0 =CPSR; tADC =%2: %1: CPSR";
    let check = |new: &str| constants(&function("f", old), &function("f", new));
    let (start, again) = ("tMOVi8 =%1: =CPSR 7", "tMOVi8 =%3: =CPSR 7");
    let (test, user) = ("tCMPi8 %9: 0 =CPSR", "tADC =%2: %3: CPSR");
    check(&[start, again, test, user].join(";")).unwrap();

    assert_refused(check(&[start, test, again, user].join(";")), "overwrites flags");
    assert_refused(check(&[start, &again.replace('7', "8"), test, user].join(";")), "is changed");
    assert_refused(check(&[start, "tMOVr =%3: %9:", test, user].join(";")), "is changed");
    check(&[again, test, user].join(";")).unwrap();
    assert_refused(check(&[test, "tADC =%2: %1: CPSR"].join(";")), "is changed");
    assert_refused(check(&[start, again, test].join(";")), "is lost");
    let (old, new) = (format!("{start}; tBcc CPSR"), "tBcc CPSR");
    assert_refused(constants(&function("f", &old), &function("f", new)), "flags go");
}

#[test]
fn a_caller_may_count_only_on_what_a_local_callee_leaves_alone() {
    let check = |kept: &str, call: &str, is_local| {
        let mut usage = Usage::default();
        usage.check(&Listing { is_local, ..function("g", "MOV32ri =RAX 1; RET64") })?;
        let mut caller = function("f", call);
        caller.masks[0].insert(kept.into());
        usage.check(&caller)
    };
    let call = "CALL64pcrel32 @g (nounwind)";
    check("RCX", call, true).unwrap();

    assert_refused(check("RAX", call, true), "counts on RAX");
    assert_refused(check("FP0", call, true), "counts on FP0");
    assert_refused(check("RCX", call, false), "counts on RCX");
    assert_refused(check("RCX", "CALL64pcrel32 @g", true), "counts on RCX");
}
