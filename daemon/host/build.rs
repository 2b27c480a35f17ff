//! Joins each file of `programs/` with the libraries that it names, and makes a constant of it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=lib\ncargo::rerun-if-changed=programs");
    let mut code = String::new();
    let mut sources = Vec::new();
    let mut kinds = String::new();
    for folder in ["reading", "changing", "shell", "kinds"] {
        code += &format!("pub mod {folder} {{\n");
        let mut entries =
            fs::read_dir(format!("programs/{folder}"))?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let name = entry.file_name().to_string_lossy().replace(".sh", "");
            let source = assemble(&format!("programs/{folder}/{name}.sh"), &mut HashSet::new())?;
            code += &constant(&name, &source);
            if folder == "kinds" {
                kinds += &format!("({name:?}, kinds::{}),", name.to_uppercase());
            }
            sources.push((format!("{folder}/{name}"), source));
        }
        code += "}\n";
    }
    code += &format!("pub const KINDS: &[(&str, Program)] = &[{kinds}];\n");
    code += &format!("pub const SOURCES: &[(&str, &str)] = &{sources:?};\n");
    fs::write(PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("programs.rs"), code)
}

/// Each `. lib/NAME.sh` line gives way to that library, unless the program has it already.
fn assemble(path: &str, included: &mut HashSet<String>) -> io::Result<String> {
    let text =
        fs::read_to_string(path).map_err(|error| io::Error::other(format!("{path}: {error}")))?;
    let mut source = String::new();
    for line in text.split_inclusive('\n') {
        match line.strip_prefix(". lib/").map(str::trim) {
            Some(library) if included.insert(library.to_owned()) => {
                let text = assemble(&format!("lib/{library}"), included)?;
                source += &match library.strip_suffix(".awk") {
                    Some(name) => as_variable(name, &text),
                    None => text,
                };
            }
            Some(_) => {}
            None => source += line,
        }
    }
    Ok(source)
}

/// An awk program becomes the shell variable `NAME_awk`.
fn as_variable(path: &str, program: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    let code = program.lines().filter(|line| !line.trim_start().starts_with('#'));
    let text: String = code.flat_map(|line| [line, "\n"]).collect();
    assert!(!text.contains('\''), "{path} must write a quote as \\047");
    format!("# shellcheck disable=SC2016\n{name}_awk='{text}'\n")
}

/// Comments and indentation are left out, since a host would only spend time on them.
fn constant(name: &str, source: &str) -> String {
    let lines = source.lines().map(str::trim_start);
    let code = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    let text: String = code.flat_map(|line| [line, "\n"]).collect();
    let declared = source.lines().filter_map(|line| line.strip_prefix("# input "));
    let inputs: Vec<&str> = declared.filter_map(|rest| rest.split(':').next()).collect();
    let name = name.to_uppercase();
    format!(
        "pub const {name}: crate::Program = crate::Program {{ text: {text:?}, inputs: &{inputs:?} }};\n"
    )
}
