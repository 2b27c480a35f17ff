//! Which folder may use which. `main.rs` says what each one is for.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;
use walkdir::WalkDir;

/// Each folder, and the paths that it may name besides its own and `support`.
const MAY_USE: &[(&str, &str)] = &[
    ("support", ""),
    ("config", ""),
    ("call", ""),
    ("masking", ""),
    ("report", "call masking"),
    ("inbox", "call"),
    ("plan", "inbox::messages call::PathState"),
    ("ssh", "config call masking::Mask inbox plan"),
    ("audit", "config call masking::as_shell_word report inbox"),
    ("view", "inbox::messages audit::history"),
    ("phone", "config call masking inbox audit::history view"),
    ("inspect", "config call masking report inbox plan ssh audit"),
    ("gate", "config call masking report inbox plan ssh audit inspect"),
    ("run", "config call masking report inbox plan ssh audit inspect gate"),
    ("tools", "call masking::Mask report plan inspect run::outcome gate::Refusal"),
    ("server", "config call masking report inbox plan ssh audit inspect gate run tools phone"),
    ("window", "inbox::messages audit::history view"),
    (
        "cli",
        "config call masking report inbox plan ssh audit inspect gate run tools phone server window",
    ),
];

/// Each Rust file below a folder of `src`: the folder, the path and the text.
fn sources() -> Vec<(String, PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Vec::new();
    for entry in WalkDir::new(&root).min_depth(2) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let folder = path.strip_prefix(&root).unwrap().iter().next().unwrap();
            let text = fs::read_to_string(&path).unwrap();
            sources.push((folder.display().to_string(), path, text));
        }
    }
    assert!(!sources.is_empty());
    sources
}

#[test]
fn each_folder_uses_only_those_it_may() {
    let crate_path = Regex::new(r"\bcrate::([\w:{]+)").unwrap();
    let mut faults = Vec::new();
    for (folder, path, text) in sources() {
        let (_, others) = MAY_USE.iter().find(|(known, _)| *known == folder).expect(&folder);
        for found in crate_path.captures_iter(&text) {
            let used = format!("{}::", &found[1]);
            let mut allowed = others.split_whitespace().chain([folder.as_str(), "support"]);
            if !allowed.any(|prefix| used.starts_with(&format!("{prefix}::"))) {
                faults.push(format!("{} uses {}", path.display(), &found[1]));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn reading_code_cannot_reach_a_changing_script() {
    for (folder, path, text) in sources() {
        let can_change = text.contains("IS_READ: bool = false") || text.contains("changing::");
        assert!(folder == "run" || !can_change, "{path:?}");
        assert!(folder != "tools" || !text.contains("HostAccess"), "{path:?}");
    }
}

#[test]
fn programs_that_read_name_no_program_that_changes_files() {
    let changing = Regex::new(
        r"(?m)^[^#]*(^|[;&|({]|then|do|else|-exec)\s*(rm|mv|cp|ln|mkdir|rmdir|touch|chmod|chown|truncate|tee)\s",
    )
    .unwrap();
    for (name, source) in ssh_mcp_host::SOURCES {
        for line in source.lines().filter(|_| name.starts_with("reading/")) {
            assert!(!changing.is_match(line), "{name}: {line}");
        }
    }
}

/// The file that defines what `path` names, if `from` has a `use` of it.
fn defining_file(from: &Path, path: &str) -> PathBuf {
    let module_of = |file: &Path| match file.file_name().is_some_and(|name| name == "mod.rs") {
        true => file.parent().unwrap().to_owned(),
        false => file.with_extension(""),
    };
    let file_of = |module: &Path| {
        [module.with_extension("rs"), module.join("mod.rs")].into_iter().find(|file| file.exists())
    };
    let mut module = module_of(from);
    for name in path.split("::") {
        match name {
            "crate" => module = Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
            "super" => drop(module.pop()),
            "self" => {}
            _ if file_of(&module.join(name)).is_some() => module.push(name),
            _ => {
                let file = file_of(&module).unwrap();
                let passed_on =
                    uses(&file).into_iter().find(|used| used.ends_with(&format!("::{name}")));
                return passed_on.map_or_else(|| file.clone(), |used| defining_file(&file, &used));
            }
        }
    }
    file_of(&module).unwrap()
}

/// The paths within the crate that a file names in its `use` and `mod` lines, outside its tests.
fn uses(file: &Path) -> Vec<String> {
    let line =
        Regex::new(r"(?m)^(?:pub\S* )?(?:use ((?:crate|super|self)::[^;]+)|mod (\w+));").unwrap();
    let mut paths = Vec::new();
    for found in line.captures_iter(&fs::read_to_string(file).unwrap()) {
        let path = found
            .get(1)
            .map_or_else(|| format!("self::{}", &found[2]), |path| path.as_str().into());
        let (start, names) = path.split_once('{').unwrap_or(("", &path));
        let names = names.split([',', '}']).filter_map(|name| name.split_whitespace().next());
        paths.extend(names.map(|name| format!("{start}{name}")));
    }
    paths
}

#[test]
fn the_core_has_no_circle_of_imports() {
    let core =
        sources().into_iter().filter(|(folder, ..)| ["server", "gate", "run"].contains(&&**folder));
    let imports = |file: &Path| uses(file).iter().map(|path| defining_file(file, path)).collect();
    let mut left: BTreeMap<PathBuf, Vec<PathBuf>> =
        core.map(|(_, file, _)| (file.clone(), imports(&file))).collect();
    assert!(left.values().flatten().any(|used| used.ends_with("gate/state.rs")));
    // A file is in no circle if it imports none of those that are left, or none imports it.
    while let Some(free) = left.keys().find(|file| {
        !left[*file].iter().any(|used| used != *file && left.contains_key(used))
            || !left.values().flatten().any(|used| used == *file)
    }) {
        left.remove(&free.clone());
    }
    assert_eq!(Vec::from_iter(left.keys()), Vec::<&PathBuf>::new());
}
