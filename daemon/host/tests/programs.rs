//! Checks of each program as a whole, with its libraries.

use std::path::Path;
use std::process::Command;

use ssh_mcp_host::SOURCES;

/// The program after assignments to its declared inputs, as the daemon sends it.
fn with_inputs(source: &str) -> String {
    let declared = source.lines().filter_map(|line| {
        line.strip_prefix("# input ").or(line.strip_prefix("# record "))?.split(':').next()
    });
    let assignments: String = declared.map(|name| format!("{name}=$(cat)\n")).collect();
    format!("#!/bin/sh\n{assignments}{source}")
}

#[test]
fn each_passes_shellcheck_and_reads_no_unassigned_variable() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs");
    std::fs::create_dir_all(&folder).unwrap();
    let mut shellcheck = Command::new("shellcheck");
    // A library has functions and results that not every program uses.
    shellcheck.args(["--norc", "--format=gcc", "--exclude=SC2034,SC2317"]);
    for (name, source) in SOURCES {
        assert!(!source.contains("SC2154"), "{name}");
        let file = folder.join(name.replace('/', "-"));
        std::fs::write(&file, with_inputs(source)).unwrap();
        shellcheck.arg(file);
    }
    let output = shellcheck.output().expect("shellcheck is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}
