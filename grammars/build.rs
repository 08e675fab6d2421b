//! Compiles the generated parser of the contract language, and lists the files in `libraries`.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=contract/src");
    cc::Build::new().std("c11").include("contract/src").file("contract/src/parser.c").compile("tree-sitter-contract");
    println!("cargo::rerun-if-changed=libraries");
    list_files("libraries", "libraries.rs")?;
    list_files("libraries/route-files", "route_files.rs")?;
    list_files("libraries/routes", "frameworks.rs")
}

/// Writes an array of the name and text of each data file in a folder, so that adding a library takes no Rust.
fn list_files(folder: &str, output: &str) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".toml") {
            let path = format!("/{folder}/{name}");
            entries.push(format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?})))"));
        }
    }
    entries.sort();
    let target = env::var_os("OUT_DIR").expect("cargo sets this for a build script");
    fs::write(Path::new(&target).join(output), format!("[{}]", entries.join(",\n")))
}
