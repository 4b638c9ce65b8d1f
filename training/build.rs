//! Builds the library that confines Ray's sockets, so that a node needs no C headers or linker.

use std::path::Path;

const SOURCE: &str = "src/measure/cluster/confine.c";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let library =
        Path::new(&std::env::var_os("OUT_DIR").expect("Cargo sets it")).join("confine.so");
    let mut compile = cc::Build::new().debug(false).get_compiler().to_command();
    compile.args(["-shared", "-fPIC", SOURCE, "-o"]).arg(library);
    assert!(compile.status().expect("there is a C compiler").success(), "cannot build {SOURCE}");
}
