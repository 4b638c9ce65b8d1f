//! The Thumb-2 instructions that have a 16-bit form.

use super::Part::{self, Number, Other, Value};
use auspex_policy::regalloc::colouring::{ANY, Form, Saving};

/// `r0` to `r7`.
const LOW: u32 = 0xff;
const ALL_LOW: &[Form] = &[Form::within(LOW)];
const LOW_IN_PLACE: &[Form] = &[Form::tied(LOW, 1)];
const LOW_IN_EITHER_PLACE: &[Form] = &[Form::tied(LOW, 1), Form::tied(LOW, 2)];
const SUM: &[Form] = &[Form::within(LOW), Form::tied(ANY, 1), Form::tied(ANY, 2)];

pub fn read(name: &str, parts: &[Part], savings: &mut Vec<Saving>) {
    let Some(name) = name.strip_prefix("t2") else { return };
    let mut add = |values: &[u32], forms| savings.push(Saving::of(2, values, forms));
    let reaches = |offset: i64, size: i64| offset % size == 0 && (0..32 * size).contains(&offset);
    match (name, parts) {
        ("LDRi12" | "STRi12" | "ADDri", &[Value(data), Other, ..]) => add(&[data], ALL_LOW),
        ("LDRi12" | "STRi12", &[Value(data), Value(base), Number(at), ..]) if reaches(at, 4) => {
            add(&[data, base], ALL_LOW)
        }
        ("LDRHi12" | "STRHi12", &[Value(data), Value(base), Number(at), ..]) if reaches(at, 2) => {
            add(&[data, base], ALL_LOW)
        }
        ("LDRBi12" | "STRBi12", &[Value(data), Value(base), Number(0..32), ..]) => {
            add(&[data, base], ALL_LOW)
        }
        (
            "LDRs" | "LDRBs" | "LDRHs" | "LDRSBs" | "LDRSHs" | "STRs" | "STRBs" | "STRHs",
            &[Value(data), Value(base), Value(index), Number(0), ..],
        ) => add(&[data, base, index], ALL_LOW),
        ("LDR_POST" | "STR_POST", &[Value(one), Value(other), Value(_), Number(4), ..]) => {
            add(&[one, other], ALL_LOW)
        }
        ("LDRpci" | "LEApcrel", &[Value(to), ..])
        | ("MOVi" | "CMPri", &[Value(to), Number(0..256), ..])
        | ("MOVCCi", &[Value(to), _, Number(0..256), ..]) => add(&[to], ALL_LOW),
        ("ADDri" | "SUBri", &[Value(to), Value(from), Number(0..8), ..])
        | ("RSBri" | "SXTB" | "SXTH" | "UXTB" | "UXTH", &[Value(to), Value(from), Number(0), ..])
        | ("MOVCClsl" | "MOVCClsr" | "MOVCCasr", &[Value(to), _, Value(from), ..])
        | (
            "LSLri" | "LSRri" | "ASRri" | "MVNr" | "REV" | "REV16" | "REVSH" | "TSTrr" | "CMNzrr",
            &[Value(to), Value(from), ..],
        ) => add(&[to, from], ALL_LOW),
        ("ADDri" | "SUBri", &[Value(to), Value(from), Number(8..256), ..]) => {
            add(&[to, from], LOW_IN_PLACE)
        }
        (_, &[Value(to), Value(left), Value(right), ..]) => match name {
            "ADDrr" => add(&[to, left, right], SUM),
            "SUBrr" => add(&[to, left, right], ALL_LOW),
            "ANDrr" | "ORRrr" | "EORrr" | "ADCrr" | "MUL" => {
                add(&[to, left, right], LOW_IN_EITHER_PLACE)
            }
            "BICrr" | "SBCrr" | "LSLrr" | "LSRrr" | "ASRrr" | "RORrr" => {
                add(&[to, left, right], LOW_IN_PLACE)
            }
            _ => {}
        },
        _ => {}
    }
    // With its branch, a comparison with zero becomes one `cbz`, where that reaches.
    if let ("CMPri", &[Value(tested), Number(0), ..]) = (name, parts) {
        savings.push(Saving::of(1, &[tested], ALL_LOW));
    }
}
