//! What the choice of registers adds to an x86-64 instruction.

use super::Part::{self, NoRegister, Number, Other, Value};
use auspex_policy::regalloc::colouring::{ANY, Form, Saving};

/// Those that need no REX prefix: `rax` to `rdi`, and of their low bytes, the first four.
const OLD: u32 = 0xff;
const OLD_BYTES: u32 = 0xf;
const NO_PREFIX: &[Form] = &[Form::within(OLD)];
const FIRST_IS_BYTE: &[Form] = &[Form { colours: [OLD_BYTES, OLD, OLD], tie: 0 }];
const ALL_ARE_BYTES: &[Form] = &[Form::within(OLD_BYTES)];
/// As a base, `r12` needs an index byte, and `rbp` and `r13` need an offset.
const NOT_R12: &[Form] = &[Form::within(ANY ^ 1 << 12)];
const NOT_RBP_OR_R13: &[Form] = &[Form::within(ANY ^ 1 << 5 ^ 1 << 13)];
const ACCUMULATOR: &[Form] = &[Form::within(1)];
const IN_PLACE: &[Form] = &[Form::tied(ANY, 1)];
/// These have a short form for the accumulator and an immediate of its full width.
const ARITHMETIC: [&str; 7] = ["ADD", "AND", "CMP", "OR", "SUB", "TEST", "XOR"];

pub fn read(name: &str, parts: &[Part], savings: &mut Vec<Saving>) {
    let mut add = |bytes, values: &[u32], forms| savings.push(Saving::of(bytes, values, forms));
    let is_address = |five: &[Part]| matches!(five, [_, Number(1 | 2 | 4 | 8), _, _, NoRegister]);
    let address = parts.windows(5).position(is_address).map_or(0..0, |start| start..start + 5);
    if let [Value(base), _, index, offset, _] = parts[address.clone()] {
        if index == NoRegister {
            add(1, &[base], NOT_R12);
        }
        if offset == Number(0) {
            add(1, &[base], NOT_RBP_OR_R13);
        }
    }

    let (stem, form) = name.split_at(name.find(char::is_numeric).unwrap_or(name.len()));
    match (form, parts) {
        ("8ri", &[Value(to), .., Number(_)]) if ARITHMETIC.contains(&stem) => {
            add(1, &[to], ACCUMULATOR)
        }
        ("32ri" | "64ri32", &[Value(to), .., Number(..-128 | 128..) | Other])
            if ARITHMETIC.contains(&stem) =>
        {
            add(1, &[to], ACCUMULATOR)
        }
        ("64r" | "64_32r", &[Value(to), Value(from), _, NoRegister, Number(0), _])
            if stem == "LEA" =>
        {
            add(1, &[to, from], IN_PLACE)
        }
        _ => {}
    }

    let is_wide = form.starts_with("64") && !["64_32r", "64ImmSExti8"].contains(&form);
    if is_wide && !["CALL", "JMP", "PUSH"].contains(&stem) {
        return;
    }
    // Data comes first, as only it can be a byte.
    let (data, pointers) = ([&parts[..address.start], &parts[address.end..]], &parts[address]);
    let mut values = Vec::new();
    for part in data.into_iter().flatten().chain(pointers) {
        match *part {
            Value(value) if values.len() < 3 && !values.contains(&value) => values.push(value),
            _ => {}
        }
    }
    let has_data = data.into_iter().flatten().any(|part| matches!(part, Value(_)));
    let is_on_bytes = has_data && (form.starts_with('8') || stem == "SETCCr");
    let forms = match () {
        _ if is_on_bytes && pointers.is_empty() => ALL_ARE_BYTES,
        _ if is_on_bytes => FIRST_IS_BYTE,
        _ if form == "32rr8" => {
            values.reverse();
            FIRST_IS_BYTE
        }
        _ => NO_PREFIX,
    };
    if !values.is_empty() {
        add(1, &values, forms);
    }
}
