//! The RISC-V instructions that have a compressed form for some registers only.

use super::Part::{self, Number, Other, Value};
use auspex_policy::regalloc::colouring::{ANY, Form, Saving};

/// `x8` to `x15`.
const COMMON: u32 = 0xff00;
const ALL_COMMON: &[Form] = &[Form::within(COMMON)];
const IN_PLACE: &[Form] = &[Form::tied(ANY, 1)];
const IN_EITHER_PLACE: &[Form] = &[Form::tied(ANY, 1), Form::tied(ANY, 2)];
const COMMON_IN_PLACE: &[Form] = &[Form::tied(COMMON, 1)];
const COMMON_IN_EITHER_PLACE: &[Form] = &[Form::tied(COMMON, 1), Form::tied(COMMON, 2)];
/// The first is compared with `x0`.
const COMMON_AND_ZERO: &[Form] = &[Form { colours: [COMMON, 1, ANY], tie: 0 }];

pub fn read(name: &str, parts: &[Part], savings: &mut Vec<Saving>) {
    let mut add = |values: &[u32], forms| savings.push(Saving::of(2, values, forms));
    match (name, parts) {
        ("LW" | "SW", &[Value(data), Value(base), Number(at @ 0..128)]) if at % 4 == 0 => {
            add(&[data, base], ALL_COMMON)
        }
        ("LD" | "SD", &[Value(data), Value(base), Number(at @ 0..256)]) if at % 8 == 0 => {
            add(&[data, base], ALL_COMMON)
        }
        ("ADDI", &[Value(to), Other, Number(_)]) => add(&[to], ALL_COMMON),
        ("ADDI" | "ADDIW", &[Value(to), Value(from), Number(-32..32)])
        | ("SLLI", &[Value(to), Value(from), _]) => add(&[to, from], IN_PLACE),
        ("ANDI", &[Value(to), Value(from), Number(-32..32)])
        | ("SRLI" | "SRAI", &[Value(to), Value(from), _]) => add(&[to, from], COMMON_IN_PLACE),
        ("BEQ" | "BNE", &[Value(left), Value(right), _]) => add(&[left, right], COMMON_AND_ZERO),
        (_, &[Value(to), Value(left), Value(right)]) => match name {
            "ADD" => add(&[to, left, right], IN_EITHER_PLACE),
            "AND" | "OR" | "XOR" | "ADDW" => add(&[to, left, right], COMMON_IN_EITHER_PLACE),
            "SUB" | "SUBW" => add(&[to, left, right], COMMON_IN_PLACE),
            _ => {}
        },
        _ => {}
    }
}
