//! Corpora made from small build trees, with the real clang.

use auspex_corpus::{Corpus, Extraction, Module, Split, extract, llvm_tool};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const C: &str = "static int twice(int x) { return x + x; }\nint f(int x) { return twice(x); }\n";
const CXX: &str = "template <class T> T larger(T a, T b) { return a < b ? b : a; }
    struct Guard { ~Guard(); };
    void work(int);
    void f(int x) { Guard guard; work(larger(x, 3)); }\n";

/// A source tree in `my tree/`, whose build folder is `my tree/build/`.
struct Tree(TempDir);

impl Tree {
    fn with(files: &[(&str, &str)]) -> Tree {
        let tree = Tree(tempfile::tempdir().unwrap());
        fs::create_dir_all(tree.build()).unwrap();
        for (name, text) in files {
            let path = tree.root().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        tree
    }

    fn root(&self) -> PathBuf {
        self.0.path().join("my tree")
    }

    fn build(&self) -> PathBuf {
        self.root().join("build")
    }

    fn corpus(&self) -> PathBuf {
        self.0.path().join("corpus")
    }

    fn entry(&self, file: &str, command: &str) -> Value {
        json!({ "directory": self.build(), "file": file, "command": command })
    }

    fn extract_text(&self, database: &str) -> anyhow::Result<Extraction> {
        fs::write(self.build().join("compile_commands.json"), database).unwrap();
        let before = files_under(&self.root());
        let result = extract(&self.build(), &self.corpus());
        assert_eq!(files_under(&self.root()), before, "wrote in the tree");
        result
    }

    fn extract(&self, commands: &[(&str, &str)]) -> anyhow::Result<Extraction> {
        let entries = commands.iter().map(|(file, line)| self.entry(file, line));
        self.extract_text(&entries.collect::<Value>().to_string())
    }

    fn modules(&self) -> Vec<Module> {
        Corpus::open(&self.corpus()).unwrap().projects.remove(0).modules
    }

    fn open_error(&self) -> String {
        format!("{:#}", Corpus::open(&self.corpus()).unwrap_err())
    }
}

fn extracted() -> Tree {
    let tree = Tree::with(&[("a.c", C)]);
    tree.extract(&[("../a.c", "cc -Oz -c ../a.c")]).unwrap();
    tree
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = glob::glob(&format!("{}/**/*", folder.display())).unwrap();
    paths.map(Result::unwrap).collect()
}

fn clang(folder: &Path) -> Command {
    let mut command = Command::new(llvm_tool("clang").unwrap());
    command.current_dir(folder);
    command
}

/// Compiles a module in an empty folder, which must then hold the object and nothing else.
fn object(module: &Module) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let mut command = clang(folder.path());
    command.args(&module.flags).args(["-x", "ir"]).arg(&module.bitcode);
    let output = command.args(["-o", "out.o"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let object = folder.path().join("out.o");
    assert_eq!(files_under(folder.path()), [object.as_path()]);
    fs::read(object).unwrap()
}

#[test]
fn a_module_compiles_to_the_object_of_the_original_command() {
    for flags in [
        "-Oz ../a.c",
        "-O2 -fPIC ../a.c",
        "-O0 ../a.c",
        "-Oz -ffunction-sections ../a.cpp",
        "-Oz --target=riscv32-none-elf -march=rv32imc ../a.c",
    ] {
        let tree = Tree::with(&[("a.c", C), ("a.cpp", CXX)]);
        let file = flags.rsplit(' ').next().unwrap();
        tree.extract(&[(file, &format!("cc -c {flags} -o a.o"))]).unwrap();
        let mut direct = clang(&tree.build());
        assert!(direct.args(flags.split(' ')).arg("-c").status().unwrap().success());
        let expected = fs::read(tree.build().join("a.o")).unwrap();
        assert!(object(&tree.modules()[0]) == expected, "{flags}");
    }
}

#[test]
fn side_outputs_lto_and_auspex_itself_are_dropped() {
    for flags in [
        "-MD -MF a.d -MT a.o -MJ a.json -Wp,-MMD,b.d -g -gsplit-dwarf -fstack-usage -ftime-trace",
        "-fsave-optimization-record -Rpass=inline -save-temps --serialize-diagnostics a.dia",
        "--coverage",
        "-flto=thin -fwhole-program-vtables",
        "-flto=auto -fno-fat-lto-objects",
        "-emit-llvm",
        "-fpass-plugin=missing/libauspex.so -fplugin=missing/libauspex.so",
    ] {
        let tree = Tree::with(&[("a.c", C)]);
        tree.extract(&[("../a.c", &format!("cc -Oz {flags} -c ../a.c"))]).unwrap();
        assert!(object(&tree.modules()[0]).starts_with(b"\x7fELF"), "{flags}");
    }
}

#[test]
fn commands_are_read_however_they_were_recorded() {
    let needs_define = "#include <a b.h>\nint f(void) { int unused; return sizeof TEXT; }\n";
    let tree = Tree::with(&[
        ("a.c", needs_define),
        ("my include/a b.h", ""),
        ("build/outer.rsp", "@inner.rsp\r\n-Oz"),
        ("build/inner.rsp", "\"-I../my include\" -DTEXT=\\\"x\\\""),
    ]);
    let arguments = ["cc", "-I", "../my include", "-DTEXT=\"a b\"", "-c", "../a.c"];
    let database = json!([
        { "directory": ".", "file": "../a.c", "arguments": arguments },
        tree.entry("../a.c", "/usr/bin/ccache gcc-12 @outer.rsp @a.o.modmap -c ../a.c"),
        tree.entry("../a.c", "env A=b gcc @inner.rsp -fconserve-stack -Wall -Werror -c ../a.c"),
    ]);
    let extraction = tree.extract_text(&format!("\u{feff}{database}")).unwrap();
    assert_eq!((extraction.modules, extraction.skipped), (3, vec![]));
}

#[test]
fn the_compilers_name_gives_language_and_target() {
    let tree = Tree::with(&[("a.c", CXX), ("b.c", "_Static_assert(__arm__, \"\");")]);
    let commands = [("../a.c", "g++-12 -c ../a.c"), ("../b.c", "arm-none-eabi-gcc -c ../b.c")];
    assert_eq!(tree.extract(&commands).unwrap().skipped, []);
}

#[test]
fn a_compiler_with_no_triple_in_its_name_is_asked_or_refused() {
    let wrapper = "#!/bin/sh\ntouch litter\necho riscv32-unknown-elf\n";
    let tree = Tree::with(&[("a.c", C), ("wrapper.txt", wrapper)]);
    // A file that this process had open for writing could be busy when another test forks.
    let mut install = Command::new("install");
    assert!(
        install.current_dir(tree.root()).args(["wrapper.txt", "cc"]).status().unwrap().success()
    );
    for (compiler, triple) in [
        ("../cc", "riscv32"),
        ("ccache /absent/em++", "wasm32"),
        ("avr-gcc-7.3.0 -mmcu=atmega328p", "avr"),
        ("msp430-gcc", "msp430"),
        ("/absent/aarch64-none-elf-gcc", "aarch64"),
        ("absent-wrapper -target thumbv6m-none-eabi", "thumbv6m"),
    ] {
        tree.extract(&[("../a.c", &format!("{compiler} -c ../a.c"))]).unwrap();
        assert!(tree.modules()[0].triple().starts_with(triple), "{compiler}");
    }
    for (compiler, named) in [
        ("absent-wrapper", "is unknown"),
        ("/absent/bin/gcc", "is unknown"),
        ("env PATH=/absent gcc", "is unknown"),
        ("true", "is unknown"),
        ("clang --target=x86_64-linux-gnu -mthumb", "-mthumb is not for"),
        ("clang --target=x86_64-linux-gnu -arch arm64", "-arch"),
    ] {
        let error = tree.extract(&[("../a.c", &format!("{compiler} -c ../a.c"))]).unwrap_err();
        assert!(error.to_string().contains(named), "{compiler}: {error}");
    }
}

#[test]
fn the_dry_run_deletes_no_database_entry() {
    let files = [("a.c", C), ("build/a.json", "{}"), ("build/own.cfg", "-MJa.json")];
    let tree = Tree::with(&files);
    for flags in ["-MJa.json", "--config=./own.cfg", "-Xarch_host -MJa.json -DA"] {
        tree.extract(&[("../a.c", &format!("clang {flags} -c ../a.c"))]).unwrap();
    }
}

#[test]
fn a_corpus_replaces_only_one_of_its_own_kind() {
    let tree = extracted();
    let description = tree.corpus().join("corpus_description.json");
    let own = fs::read_to_string(&description).unwrap();
    let again = || tree.extract(&[("../a.c", "cc -Os -c ../a.c")]);
    for other in [r#"{"modules": ["a.c"]}"#, &own.replace("\"split\": null", "\"split\": \"test\"")]
    {
        fs::write(&description, other).unwrap();
        assert!(again().unwrap_err().to_string().contains("another kind of corpus"));
    }
    // As after a kill.
    fs::remove_file(&description).unwrap();
    again().unwrap();

    fs::remove_file(&description).unwrap();
    fs::remove_file(tree.corpus().join("a.c.cmd")).unwrap();
    assert!(again().unwrap_err().to_string().contains("a.c.bc is in the way"));
}

#[test]
fn flags_for_all_modules_keep_the_target_of_their_bitcode() {
    let tree = Tree::with(&[("a.c", C)]);
    tree.extract(&[("../a.c", "cc --target=riscv32-none-elf -c ../a.c")]).unwrap();
    let describe = |flags: &[&str]| {
        let description = json!({"modules": ["a.c"], "global_command_override": flags});
        fs::write(tree.corpus().join("corpus_description.json"), description.to_string()).unwrap();
    };
    for flags in [["-Oz", "-c"], ["-cc1", "-Oz"]] {
        describe(&flags);
        assert!(tree.modules()[0].triple().starts_with("riscv32"));
    }
    describe(&["-Oz", "--target=aarch64-linux-gnu"]);
    assert!(tree.open_error().contains("a.c.bc is for riscv32"));
}

#[test]
fn precompiled_headers_need_not_be_built() {
    let tree = Tree::with(&[("a.c", "number n;"), ("build/pch.h", "typedef int number;")]);
    let pch = "cc -Xclang -include-pch -Xclang pch.h.pch";
    let extraction = tree.extract(&[
        ("pch.h", "cc -x c-header -c pch.h -o pch.h.pch"),
        ("../a.c", &format!("{pch} -c ../a.c")),
        ("../a.c", &format!("{pch} -Xclang -include -Xclang pch.h -c ../a.c")),
    ]);
    let extraction = extraction.unwrap();
    assert_eq!(extraction.modules, 2);
    assert_eq!(extraction.skipped[0].1, "a precompiled header");
}

#[test]
fn modules_get_distinct_names_and_duplicates_are_dropped() {
    let tree = Tree::with(&[("x/a.c", C), ("y/a.c", C)]);
    let extraction = tree.extract(&[
        ("../x/a.c", "cc -c ../x/a.c -o 1.o"),
        ("../x/a.c", "cc -c ../x/a.c -o 2.o"),
        ("../x/a.c", "cc -c ../x/a.c -DWIDE"),
        ("../y/a.c", "cc -c ../y/a.c"),
    ]);
    assert!(extraction.unwrap().skipped[0].1.contains("duplicate"));
    let names: Vec<_> = tree.modules().into_iter().map(|module| module.name).collect();
    assert_eq!(names, ["x/a.c", "x/a.c.2", "y/a.c"]);
}

#[test]
fn each_skipped_file_has_its_reason() {
    let tree = Tree::with(&[
        ("a.c", C),
        ("b.s", ""),
        ("c.S", ""),
        ("broken.c", "#include \"generated.h\""),
        ("d.f90", ""),
        ("build/loop.rsp", "@loop.rsp"),
    ]);
    let cases = [
        ("b.s", "", "an assembly file"),
        ("c.S", "", "an assembly file"),
        ("broken.c", "", "'generated.h' file not found"),
        ("missing.c", "", "no such file"),
        ("d.f90", "", "not a C or C++ source file"),
        ("e.c", "@missing.rsp", "missing.rsp"),
        ("f.c", "@loop.rsp", "includes itself"),
        ("g.c", "'", "unclosed quote"),
    ];
    let mut entries = vec![tree.entry("../a.c", "cc -c ../a.c")];
    for (file, flag, _) in cases {
        entries.push(tree.entry(&format!("../{file}"), &format!("cc {flag} -c ../{file}")));
    }
    let extraction = tree.extract_text(&json!(entries).to_string()).unwrap();
    assert_eq!(extraction.modules, 1);
    for (file, _, expected) in cases {
        let (_, reason) = extraction.skipped.iter().find(|(path, _)| path.ends_with(file)).unwrap();
        assert!(reason.contains(expected), "{file}: {reason}");
    }
}

#[test]
fn a_missing_garbled_or_useless_database_is_an_error_that_names_it() {
    let tree = Tree::with(&[("a.s", "")]);
    for result in [
        extract(&tree.build(), &tree.corpus()),
        tree.extract_text("[{\"directory\":"),
        tree.extract_text("[]"),
        tree.extract(&[("../a.s", "cc -c ../a.s")]),
    ] {
        assert!(result.unwrap_err().to_string().contains("compile_commands.json"));
    }
    assert!(tree.open_error().contains("corpus"));
}

#[test]
fn a_missing_or_truncated_file_is_named() {
    let tree = extracted();
    for name in ["a.c.bc", "a.c.cmd", "corpus_description.json"] {
        let path = tree.corpus().join(name);
        let whole = fs::read(&path).unwrap();
        for length in [0, 6, whole.len() / 2, whole.len() - 4] {
            fs::write(&path, &whole[..length]).unwrap();
            assert!(tree.open_error().contains(name), "{name} cut to {length}");
        }
        fs::remove_file(&path).unwrap();
        assert!(tree.open_error().contains(name));
        fs::write(&path, whole).unwrap();
    }
}

#[test]
fn a_newer_format_is_refused() {
    let tree = extracted();
    let description = r#"{ "auspex_version": 99 }"#;
    fs::write(tree.corpus().join("corpus_description.json"), description).unwrap();
    assert!(tree.open_error().contains("format version 99"));
}

#[test]
fn bitcode_of_an_older_llvm_is_read_and_that_of_a_newer_one_refused() {
    let tree = extracted();
    let path = tree.corpus().join("corpus_description.json");
    let mut description: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    assert_eq!(description["auspex_llvm"], auspex_policy::LLVM_VERSION);
    let mut set = |llvm: &str| {
        description["auspex_llvm"] = llvm.into();
        fs::write(&path, description.to_string()).unwrap();
    };
    set("9");
    assert_eq!(tree.modules().len(), 1);
    set("100");
    assert!(tree.open_error().contains("its bitcode is from LLVM 100"));
}

#[test]
fn a_corpus_from_mlgo_is_one_project() {
    let tree = extracted();
    let description = r#"{ "has_thinlto": false, "modules": ["a.c"] }"#;
    fs::write(tree.corpus().join("corpus_description.json"), description).unwrap();
    let command = "-cc1 -triple x86_64-pc-linux-gnu -emit-obj -Oz -fembed-bitcode=all ";
    fs::write(tree.corpus().join("a.c.cmd"), command.replace(' ', "\0")).unwrap();
    let projects = Corpus::open(&tree.corpus()).unwrap().projects;
    assert_eq!((projects.len(), projects[0].split), (1, None));
    let object = object(&projects[0].modules[0]);
    assert!(!object.windows(7).any(|bytes| bytes == b".llvmbc"));
}

#[test]
fn a_split_is_spelled_the_same_everywhere() {
    for split in [Split::Train, Split::Validation, Split::Test] {
        assert_eq!(split.to_string().parse::<Split>().unwrap(), split);
        assert_eq!(json!(split), split.to_string());
    }
}

#[test]
fn a_missing_tool_says_what_to_install() {
    let error = llvm_tool("llvm-no-such-tool").unwrap_err().to_string();
    assert!(error.contains("apt-get install llvm-"));
}

#[test]
fn a_cross_gccs_headers_and_abi_are_clangs() {
    let source = "#include <limits.h>\n#include <stdint.h>\n#include <string.h>\nenum e { ONE };\n\
        _Static_assert(sizeof(enum e) == 1 && sizeof(int_fast8_t) == 4 && PATH_MAX, \"\");\n\
        _Static_assert(_Generic((int32_t)0, long: 1) && __STDC_VERSION__ == 201710, \"\");\n\
        #if defined __FLT16_MAX__ || !_NANO_FORMATTED_IO\n#error\n#endif\n";
    let tree = Tree::with(&[("a.c", source)]);
    let command = "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=auto -specs nano.specs -Os \
        -Wa,-a,-ad,-alms=a.lst -fno-tree-sra -fcyclomatic-complexity -DA=error:\\ x -c ../a.c";
    let changes = tree.extract(&[("../a.c", command)]).unwrap().changes;
    assert_eq!(
        Vec::from_iter(&changes.dropped),
        ["-fcyclomatic-complexity", "-fno-tree-sra", "-mfpu=auto"]
    );
    assert!(changes.objections.is_empty(), "{changes:?}");
    let module = &tree.modules()[0];
    assert!(
        module.triple() == "thumbv7em-unknown-none-eabihf" && module.flags.contains(&"-Oz".into())
    );
}

#[test]
fn an_absent_cross_gcc_is_known_by_its_name() {
    let tree = Tree::with(&[("a.c", C)]);
    for (compiler, triple) in [
        ("/absent/riscv-none-elf-gcc -march=rv32imac -mabi=ilp32", "riscv32"),
        ("/absent/aarch64-none-elf-gcc -mabi=lp64", "aarch64"),
    ] {
        let extraction = tree.extract(&[("../a.c", &format!("{compiler} -c ../a.c"))]).unwrap();
        assert!(extraction.changes.objections.first().unwrap().contains("cannot ask"));
        assert!(tree.modules()[0].triple().starts_with(triple), "{compiler}");
    }
}

#[test]
fn inline_assembly_finds_its_files_from_any_folder() {
    let source = r#"__asm__(".incbin \"logo\""); void f(void) { __asm__(".include \"nop.s\""); }"#;
    let tree =
        Tree::with(&[("a.c", source), ("build/logo", "text"), ("inc/nop.s", "nop\n"), ("b.c", C)]);
    tree.extract(&[("../a.c", "cc -I../inc -c ../a.c"), ("../b.c", "cc -I../inc -c ../b.c")])
        .unwrap();
    let modules = tree.modules();
    let mut clang = Command::new(llvm_tool("clang").unwrap());
    clang
        .args(&modules[0].flags)
        .args(["-x", "ir"])
        .arg(&modules[0].bitcode)
        .args(["-o", "/dev/null"]);
    assert!(clang.status().unwrap().success());
    assert!(modules[1].flags.iter().all(|flag| !flag.starts_with("-I")));
}
