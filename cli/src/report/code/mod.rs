//! Reads a linked program's machine code, for what each function calls and how deep its stack goes.
//!
//! `llvm-objdump` decodes it, so every compiler's code and every library's is measured alike.

mod arm;
mod instruction;
mod riscv;
mod walk;
mod x86;

pub use walk::{Gap, Usage};

use super::program::Program;
use anyhow::{Context, Result, ensure};
use auspex_corpus::{llvm_tool, process};
use instruction::{Instruction, Text};
use object::{Architecture, Endian, File, Object, ObjectKind, ObjectSection};
use rayon::prelude::*;
use std::io::Write;
use std::process::Command;
use walk::Code;

type Decode<'a> = dyn Fn(&Text) -> Instruction + Sync + 'a;

/// It would take minutes to read more.
const MOST_CODE_BYTES: u64 = 8 << 20;

/// One for each of the program's symbols. `None` for a kind of program that is not read.
pub fn usage(bytes: &[u8], program: &Program) -> Result<Option<Vec<Usage>>> {
    let file = File::parse(bytes).ok().filter(|it| it.kind() != ObjectKind::Relocatable);
    let Some(file) = file else { return Ok(None) };
    let word_at = |address| {
        let data = file.sections().find_map(|it| it.data_range(address, 4).ok().flatten())?;
        Some(i64::from(file.endianness().read_i32_bytes(data.try_into().ok()?)))
    };
    let (decode, options): (&Decode, &[&str]) = match file.architecture() {
        // It does not learn every floating-point unit from the file.
        Architecture::Arm => {
            (&|text| arm::decode(text, false, &word_at), &["--mattr=+fp-armv8,+dsp"])
        }
        Architecture::Aarch64 => (&|text| arm::decode(text, true, &word_at), &[]),
        Architecture::Riscv32 | Architecture::Riscv64 => (&riscv::decode, &[]),
        Architecture::X86_64 => (&x86::decode, &["--x86-asm-syntax=intel"]),
        _ => return Ok(None),
    };
    let functions = program.symbols.iter().filter(|symbol| symbol.is_function);
    let code_bytes: u64 = functions.map(|symbol| symbol.extent.end - symbol.extent.start).sum();
    ensure!(code_bytes <= MOST_CODE_BYTES, "it has more than {} MB of code", MOST_CODE_BYTES >> 20);
    if code_bytes == 0 {
        return Ok(None);
    }

    let mut copy = tempfile::NamedTempFile::new().context("cannot create a temporary file")?;
    copy.write_all(bytes)?;
    let mut objdump = Command::new(llvm_tool("llvm-objdump")?);
    objdump
        .args(["-d", "-z", "--no-show-raw-insn", "--no-debuginfod"])
        .args(options)
        .arg(copy.path());
    let listing = process::output(&mut objdump).context("cannot run llvm-objdump")?;
    ensure!(listing.status.success(), "llvm-objdump cannot read it");
    let listing = String::from_utf8_lossy(&listing.stdout);
    let mut instructions: Vec<_> =
        listing.par_lines().filter_map(Text::parse).map(|it| decode(&it)).collect();
    instructions.sort_by_key(|instruction| instruction.address);
    let return_bytes = if file.architecture() == Architecture::X86_64 { 8 } else { 0 };
    let code = Code::new(&instructions, &program.symbols, return_bytes);
    Ok(Some((0..program.symbols.len()).into_par_iter().map(|it| code.usage_of(it)).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_line_of_a_listing_gives_an_instruction_at_its_address(
            name in "(push|pop|ldr|ldm|stp|add|sub|mov|lea|li|lui|auipc|jalr?|bl?x?|call|and)(eq)?(\\.w)?",
            operands in "((sp|rsp|r1|pc|#?-?0x[0-9a-f]{1,17}|lsl #[0-9]{1,3}|[\\[\\]{}()!<@é-])(, | )?){0,6}",
        ) {
            let line = format!("  1f0:   \t{name}\t{operands}");
            let text = Text::parse(&line).unwrap();
            let arms = [false, true].map(|is_64| arm::decode(&text, is_64, &|_| Some(-8)));
            for instruction in arms.into_iter().chain([riscv::decode(&text), x86::decode(&text)]) {
                prop_assert_eq!(instruction.address, 0x1f0);
            }
        }
    }
}
