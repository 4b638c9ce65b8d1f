//! Inline assembly that minds where it is put, or how often.

use auspex_llvm::{Instruction, Module, Value};

/// Assembly that needs an immediate operand, or whose directives may stop the build if it is live.
pub fn is_picky(call: Instruction) -> bool {
    let Some((text, constraints)) = call.called().and_then(Value::as_asm) else { return false };
    // Targets have many letters for immediates, so only what surely takes a variable is trusted.
    let takes_variables = |constraint: &[u8]| {
        matches!(constraint.first(), None | Some(b'=' | b'~' | b'!' | b'{' | b'*' | b'0'..=b'9'))
            || (constraint.len() == 1 && b"rmqlxwf".contains(&constraint[0]))
            || constraint == b"rm"
    };
    let stops = |directive: &[u8]| text.windows(directive.len()).any(|window| window == directive);
    !constraints.split(|&byte| byte == b',').all(takes_variables)
        || stops(b".err")
        || stops(b".abort")
        || stops(b".warning")
}

/// Assembly with a named label or a directive, which may not assemble twice.
pub fn may_define_symbols(call: Instruction) -> bool {
    any_statement(call, |statement| {
        statement.starts_with('.') || statement.contains('=') || has_named_label(statement)
    })
}

/// Assembly that surely does not assemble twice.
pub fn is_unrepeatable(call: Instruction) -> bool {
    any_statement(call, |statement| {
        [".macro", ".equiv", ".eqv"].iter().any(|directive| statement.starts_with(directive))
            || has_named_label(statement)
    })
}

fn any_statement(call: Instruction, test: impl Fn(&str) -> bool) -> bool {
    let Some((text, _)) = call.called().and_then(Value::as_asm) else { return false };
    // This is `%=`, a number that differs in each copy. The colon would be taken for a label's.
    let text = String::from_utf8_lossy(text).replace("${:uid}", "$uid");
    text.split(['\n', ';']).map(str::trim).any(test)
}

/// Numbered labels may repeat, and an operand with a colon has spaces or sigils before it.
fn has_named_label(statement: &str) -> bool {
    let Some((labels, _)) = statement.rsplit_once(':') else { return false };
    labels
        .split(':')
        .map(str::trim)
        .take_while(|label| !label.contains([' ', '\t', '%', '{', ',']))
        .any(|label| !label.bytes().all(|byte| byte.is_ascii_digit()) && !label.contains("$uid"))
}

/// Assembly that needs the registers which a function with a dynamic frame keeps for itself.
pub fn is_crowded(call: Instruction, module: Module) -> bool {
    let Some((_, constraints)) = call.called().and_then(Value::as_asm) else { return false };
    let (frame_registers, most): (&[&str], _) = match module.pointer_bytes() {
        8 => (&["{bp}", "{rbp}", "{fp}", "{x29}"], 12),
        _ => (&["{bp}", "{ebp}", "{fp}", "{r7}", "{r11}"], 4),
    };
    let is_no_register = |constraint: &str| {
        ["memory}", "cc}", "flag}", "flags}", "fpsr}"].iter().any(|end| constraint.ends_with(end))
            || constraint.starts_with(|first: char| first.is_ascii_digit() || first == '!')
    };
    let constraints = String::from_utf8_lossy(constraints);
    frame_registers.iter().any(|register| constraints.contains(register))
        || constraints.split(',').filter(|constraint| !is_no_register(constraint)).count() > most
}
