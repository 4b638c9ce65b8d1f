//! RAM, stack and compressed size, and rows that stay the same across compilers.

use super::*;

/// Its deepest chain is `_start`, `wide`, `cases` and `leaf`.
const CHAIN: &str = "volatile int port; int filled[25] = {1}, zeroed[50];
    #define APART __attribute__((noinline))
    APART int leaf(int i) { volatile int a[10]; a[i] = port; return a[port] + filled[i] + zeroed[i]++; }
    APART int cases(int i) {
      switch (i) { case 0: port++; case 1: port *= 3; case 2: port--; break; case 3: port = 9;
        case 4: port = leaf(i) + leaf(port); case 5: port ^= i; case 6: port += i; }
      return port; }
    APART int wide(int i) { volatile int a[1500]; a[i] = cases(i);
    #ifdef __ARM_PCS_VFP
      __asm__ volatile(\"\" ::: \"d8\", \"d9\");
    #endif
      return a[port]; }
    void _start(void) { for (;;) port = wide(port) + leaf(1); }";

impl Workspace {
    fn run(&self, command: &str) {
        let words = Vec::from_iter(command.split_whitespace());
        let status = Command::new(words[0]).args(&words[1..]).current_dir(self.path("")).status();
        assert!(status.unwrap().success(), "{command}");
    }
}

#[test]
fn the_deepest_stack_is_the_sum_of_the_compilers_own_frames() {
    let workspace = Workspace::new("-Oz");
    workspace.write("chain.c", CHAIN);
    let clang = auspex_corpus::llvm_tool("clang").unwrap().display().to_string();
    // Clang's figures for x86-64 leave out the address that each of three calls pushes.
    for (compiler, pushed) in [
        ("arm-none-eabi-gcc -mcpu=cortex-m33 -mfloat-abi=hard".to_owned(), 0),
        ("arm-none-eabi-gcc -mcpu=cortex-m7 -O0".into(), 0),
        ("riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -msave-restore".into(), 0),
        (format!("{clang} -fuse-ld=lld --target=thumbv6m-none-eabi"), 0),
        (format!("{clang} -fuse-ld=lld --target=riscv64-unknown-elf"), 0),
        (format!("{clang} -fuse-ld=lld --target=aarch64-none-elf"), 0),
        (format!("{clang} -fuse-ld=lld --target=x86_64-linux-gnu -static -mno-red-zone"), 24),
    ] {
        let (compiler, flags) = compiler.split_once(' ').unwrap();
        workspace.run(&format!("{compiler} -Os {flags} -w -fstack-usage -c chain.c"));
        let library = if compiler.ends_with("gcc") { "-lgcc" } else { "" };
        workspace.run(&format!("{compiler} {flags} -nostdlib chain.o {library} -o chain"));
        let usage = String::from_utf8(workspace.read("chain.su")).unwrap();
        let frames =
            usage.lines().map(|line| line.split('\t').nth(1).unwrap().parse::<i64>().unwrap());
        let image = &workspace.report("chain")["images"][0];
        let stack = &image["stack"];
        assert_eq!(number(&stack["bytes"]), frames.sum::<i64>() + pushed, "{flags}");
        assert_eq!(items(&stack["path"]), ["_start", "wide", "cases", "leaf"], "{flags}");
        assert!(items(&stack["not_counted"]).is_empty(), "{flags}: {stack}");
        assert!((304..1 << 12).contains(&number(&image["ram_bytes"])), "{flags}");
        assert!(number(&image["compressed_bytes"]) < number(&image["flash_bytes"]), "{flags}");
    }
}

#[test]
fn what_the_stack_leaves_out_is_said() {
    let workspace = Workspace::new("-Oz");
    let source = "int (*volatile hook)(char *);
        int _start(int n) { char a[n]; return n > 9 ? hook(a) + 1 : _start(n + 1) * _start(n + 2); }";
    workspace.write("a.c", source);
    workspace.run("arm-none-eabi-gcc -mcpu=cortex-m4 -Os -nostdlib a.c -o a");
    let gaps = &workspace.report("a")["images"][0]["stack"]["not_counted"];
    assert_eq!(items(gaps), ["recursion", "calls_through_pointers", "variable_frames"]);
    assert_eq!(
        workspace.command("report a --max-size 1K").output().unwrap().status.code(),
        Some(0)
    );
    assert_eq!(
        workspace.command("report a --max-size 0x10").output().unwrap().status.code(),
        Some(3)
    );
    assert!(workspace.fail("report a --max-growth 0").contains("second program"));
}

#[test]
fn a_function_is_one_row_for_gcc_and_for_lto() {
    let workspace = Workspace::new("-Oz");
    let source = |name| {
        format!(
        "extern volatile int r; __attribute__((noinline)) static void work(int n, int k) {{ while (n--) r += k * r; }}
         __attribute__((noinline)) void {name}(void) {{ work(r, 3); work(r + 1, 3); }}"
    )
    };
    workspace.write("a.c", source("other") + "volatile int r;");
    workspace
        .write("b.c", source("own") + "void other(void); void _start(void) { own(); other(); }");
    workspace.run("arm-none-eabi-gcc -mcpu=cortex-m4 -O2 -nostdlib a.c b.c -o old");
    workspace.llvm(
        "clang",
        "--target=thumbv7em-none-eabi -Oz -flto -fuse-ld=lld -nostdlib a.c b.c -o new",
    );
    let report = workspace.report("old new");
    let functions = having(&report["symbols"], "kind", "function");
    let mut names = Vec::from_iter(functions.iter().map(|row| row["name"].as_str().unwrap()));
    names.sort_unstable();
    assert_eq!(names, ["_start", "other", "own", "work"]);
    assert!(functions.iter().all(|row| row["baseline_bytes"] != 0 && row["auspex_bytes"] != 0));
}

#[test]
fn a_helpers_bytes_are_its_callers() {
    let workspace = Workspace::new("-Oz");
    let function = |name: &str, body: &str| {
        format!(".type {name},%function\n{name}: {body}\nbx lr\n.size {name},.-{name}\n")
    };
    for (program, first, second) in [("old", 0, 1), ("new", 1, 0)] {
        let [first, second] = [first, second].map(|it| format!("OUTLINED_FUNCTION_{it}"));
        let parts = [
            function("_start", &format!("bl {first}\nbl {first}")),
            function("other", &format!("bl {second}")),
            function(&first, ".rept 5\nnop\n.endr"),
            function(&second, &format!("bl {first}")),
        ];
        workspace.write("a.s", format!(".thumb\n.globl _start\n{}", parts.concat()));
        workspace.llvm(
            "clang",
            &format!("--target=thumbv7em-none-eabi -fuse-ld=lld -nostdlib a.s -o {program}"),
        );
    }
    let report = workspace.report("old new");
    let rows = items(&report["symbols"])
        .into_iter()
        .map(|it| (it["name"].as_str().unwrap(), number(&it["auspex_bytes"]), change(it)));
    assert_eq!(Vec::from_iter(rows), [("_start", 10 + 8, 0), ("other", 6 + 6 + 4, 0)]);
}

#[test]
fn a_component_is_the_sum_of_its_modules() {
    let workspace = Workspace::new("-Oz");
    workspace.llvm("clang", "--target=wasm32 -Oz -nostdlib -Wl,--no-entry,--export-all,--allow-undefined build/part0.c -o core");
    let section = |kind: u8, body: &[u8]| {
        let length = [0, 7, 14].map(|shift| (body.len() >> shift) as u8 & 127);
        [&[kind, length[0] | 128, length[1] | 128, length[2]], body].concat()
    };
    let component =
        |sections: &[Vec<u8>]| [b"\0asm\x0d\0\x01\0".to_vec(), sections.concat()].concat();
    let module = section(1, &workspace.read("core"));
    workspace
        .write("app", component(&[section(4, &component(std::slice::from_ref(&module))), module]));
    let report = workspace.report("core app");
    assert_eq!(number(&report["auspex_bytes"]), 2 * number(&report["baseline_bytes"]));
    let row = having(&report["symbols"], "name", "a0_0")[0];
    assert_eq!(change(row), number(&row["baseline_bytes"]));
}

#[test]
fn the_summary_holds_no_markup_of_the_users() {
    use pulldown_cmark::{Event, Options, Parser, Tag};
    let workspace = Workspace::new("-Oz");
    workspace.link_hostile_names();
    let summary = workspace.succeed("report stock auspex --logs logs --top 99").0;
    let events = Vec::from_iter(Parser::new_ext(&summary, Options::ENABLE_TABLES));
    let acts = |it: &&Event| {
        matches!(
            it,
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Emphasis | Tag::Link { .. })
        )
    };
    assert_eq!(events.iter().find(acts), None);
    assert!(events.iter().any(|it| matches!(it, Event::Code(text) if text.contains("<img"))));
}
