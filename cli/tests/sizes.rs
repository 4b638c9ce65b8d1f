//! `auspex_policy::sizes` on what clang and lld write for each target.

use auspex_corpus::llvm_tool;
use auspex_policy::sizes::{Size, charged_function_sizes, function_sizes, strong_definitions};
use std::process::Command;

const X86: &str = "--target=x86_64-linux-gnu";
const THUMB: &str = "--target=thumbv7em-none-eabi";
const AARCH64: &str = "--target=aarch64-linux-gnu";
const RISCV: &str = "--target=riscv32-none-elf -march=rv32imc -mno-relax";
const WASM: &str = "--target=wasm32-wasip1 -fno-exceptions";

const SOURCE: &str = r#"
extern "C" int sink(int);
struct Guard { Guard(int); ~Guard(); int value; };
Guard::Guard(int x) : value(sink(x)) {}
Guard::~Guard() { sink(value); }
extern "C" {
inline __attribute__((noinline)) int shared(int x) { return sink(x) * 3; }
__attribute__((cold)) int rare(int x) {
    switch (x) {
    case 0: return sink(1) + 1;
    case 1: return sink(7) * 2;
    case 2: return shared(x) - sink(3);
    case 3: return sink(9) ^ 5;
    case 4: return sink(sink(2));
    case 5: return 3 - sink(77);
    }
    return 0;
}
int are(int) __attribute__((alias("rare")));
__attribute__((section(".text.fast"))) int first(int x) { return sink(x) + 2; }
__attribute__((section(".text.fast"))) int second(int x) { return sink(x) * sink(x + 7); }
int guarded(int x) { Guard guard(x); return sink(x); }
}
"#;

fn clang(flags: &str, file: &str, text: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), text).unwrap();
    let mut clang = Command::new(llvm_tool("clang").unwrap());
    clang.current_dir(&folder).args(["-w", "-Oz", file, "-o", "out"]).args(flags.split(' '));
    assert!(clang.status().unwrap().success(), "{flags}");
    std::fs::read(folder.path().join("out")).unwrap()
}

fn object(flags: &str, file: &str, text: &str) -> Vec<u8> {
    clang(&format!("{flags} -c -ffunction-sections"), file, text)
}

#[test]
fn every_function_is_found_once_with_all_its_bytes() {
    for target in [X86, THUMB, AARCH64, RISCV, WASM] {
        let object = object(target, "a.cpp", SOURCE);
        let (size, mut functions) = (Size::of(&object).unwrap(), function_sizes(&object).unwrap());

        // Padding, and the unwind records that functions have in common, belong to none.
        let sum: u64 = functions.values().map(|function| function.bytes).sum();
        assert!(sum.abs_diff(size.total()) <= 40, "{target}: {sum} of {size:?}");

        functions.remove("__clang_call_terminate");
        let expected =
            ["_ZN5GuardC2Ei", "_ZN5GuardD2Ev", "first", "guarded", "rare", "second", "shared"];
        assert_eq!(Vec::from_iter(functions.keys()), expected, "{target}");
        for (name, function) in &functions {
            assert_eq!(function.shared, name == "shared", "{target}: {name}");
        }
        let exported = strong_definitions(&object).unwrap();
        assert!(exported.contains(&"are") && !exported.contains(&"shared"), "{target}");
    }
}

#[test]
fn jump_tables_count_and_entries_that_the_linker_merges_do_not() {
    for target in [X86, THUMB, AARCH64, RISCV] {
        let flags =
            format!("{target} -fno-exceptions -fno-asynchronous-unwind-tables -fno-unwind-tables");
        let object = object(&flags, "a.cpp", &SOURCE.replace("section(\".text.fast\")", "used"));
        let size = Size::of(&object).unwrap();
        let sum: u64 = function_sizes(&object).unwrap().values().map(|it| it.bytes).sum();
        assert_eq!(sum, size.code + size.data, "{target}");
    }
}

#[test]
fn a_risc_v_call_counts_as_the_linker_leaves_it() {
    let text = "int sink(int); int twice(int x) { return sink(sink(x)) + 1; }";
    let bytes = |flags: &str| function_sizes(&object(flags, "a.c", text)).unwrap()["twice"].bytes;
    assert_eq!(bytes(RISCV) - bytes(&format!("{RISCV} -mrelax")), 8);
}

#[test]
fn a_private_function_has_its_name_in_ir() {
    let text = "define private i32 @hidden(ptr %p) noinline {\n %x = load volatile i32, ptr %p\n ret i32 %x\n}\n\
                define ptr @shown() {\n ret ptr @hidden\n}";
    for target in [X86, THUMB, AARCH64, RISCV, WASM] {
        let functions = function_sizes(&object(target, "a.ll", text)).unwrap();
        assert_eq!(Vec::from_iter(functions.keys()), ["hidden", "shown"], "{target}");
    }
}

#[test]
fn a_wasm_link_keeps_the_sizes_and_zeroed_data_is_free() {
    let text = "char zeros[5000], text[100] = \"a\"; int sink(char *);\n\
                int one(void) { return sink(zeros); } int two(void) { return sink(text) + 1; }";
    let object = object(WASM, "a.c", text);
    let link = "-nostdlib --no-wasm-opt -Wl,--no-entry,--allow-undefined,--no-gc-sections";
    let linked = clang(&format!("{WASM} {link}"), "a.c", text);
    for file in [&object, &linked] {
        assert_eq!(Size::of(file).unwrap().data, 100);
    }
    assert_eq!(function_sizes(&object).unwrap()["two"], function_sizes(&linked).unwrap()["two"]);
}

#[test]
fn a_linked_arm_program_pays_once_for_functions_that_cannot_unwind() {
    let text: String =
        (0..20).map(|n| format!("int f{n}(int x) {{ return x * {n}; }}\n")).collect();
    let linked = clang(&format!("{THUMB} -fuse-ld=lld -nostdlib -Wl,--entry=f0"), "a.c", &text);
    assert_eq!(Size::of(&linked).unwrap().unwind, 8);
}

#[test]
fn a_truncated_file_is_an_error() {
    for target in [X86, WASM] {
        let object = object(target, "a.cpp", SOURCE);
        assert!(Size::of(&object[..object.len() - 1]).is_err(), "{target}");
    }
}

#[test]
fn the_callers_of_an_outlined_body_share_its_bytes() {
    let body = "(volatile int *p) { p[0] = 1; p[9] = 2; p[5] = 3; p[7] = 4; p[2] = 5; p[4] = 6;";
    let text = format!(
        "int f{body} return 1; }} int g{body} return 2; }} int h(int x) {{ return x + 1; }}"
    );
    for target in [THUMB, AARCH64, RISCV] {
        let object = object(target, "a.c", &text);
        let (own, charged) =
            (function_sizes(&object).unwrap(), charged_function_sizes(&object).unwrap());
        let half = own["OUTLINED_FUNCTION_0"].bytes / 2;
        let expected = [own["f"].bytes + half, own["g"].bytes + half, own["h"].bytes];
        assert_eq!(Vec::from_iter(charged.values().map(|size| size.bytes)), expected, "{target}");
    }
}
