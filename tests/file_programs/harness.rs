//! Runs one program between a script that sets the scene and one that looks at the result.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use ssh_mcp_host::{Program, SOURCES};
use ssh_mcp_tests::{AWKWARD, lab, unique};

/// Stands for the scratch directory in inputs and in what is printed.
pub const HERE: &str = "@here";
const MARKER: &str = "mark-of-the-harness";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tools {
    Dash,
    Bash,
    BusyBox,
    Uutils,
}

impl Tools {
    const ALL: [Self; 4] = [Self::Dash, Self::Bash, Self::BusyBox, Self::Uutils];

    /// The shell, and the directory that comes first in `PATH` or makes up all of it.
    fn shell_and_path(self) -> (&'static str, &'static str) {
        match self {
            Self::Dash => ("/bin/dash", "/usr/bin"),
            Self::Bash => ("/bin/bash", "/usr/bin"),
            Self::BusyBox => ("/srv/2210/bin/sh", "/srv/2210/bin"),
            Self::Uutils => ("/bin/dash", "/usr/lib/cargo/bin/coreutils:/usr/bin"),
        }
    }
}

/// Named values. Of two with one name, the later counts.
#[derive(Clone, Default)]
pub struct Values(Vec<(&'static str, String)>);

impl Values {
    pub fn set(mut self, name: &'static str, value: impl ToString) -> Self {
        self.0.push((name, value.to_string()));
        self
    }

    fn assignments(&self) -> String {
        self.0.iter().map(|(name, value)| format!("{name}={} ", quote(value))).collect()
    }

    fn assert_has_each(&self, kind: &str, program: Program) {
        let (_, source) =
            SOURCES.iter().find(|(_, source)| code_of(source) == program.text).unwrap();
        for declared in source.lines().filter_map(|line| line.strip_prefix(kind)) {
            let name = declared.split(':').next().unwrap();
            assert!(self.0.iter().any(|(given, _)| *given == name), "{name} is not set");
        }
    }
}

fn code_of(source: &str) -> String {
    let lines = source.lines().map(str::trim_start);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .flat_map(|line| [line, "\n"])
        .collect()
}

fn quote(value: &str) -> String {
    format!("'{}'", value.replace('\'', r"'\''"))
}

/// A program with all that the daemon would give it.
#[derive(Clone)]
pub struct Call {
    pub program: Program,
    pub inputs: Values,
    pub list: Vec<String>,
    pub records: Vec<Values>,
    /// What is sent at the mark `send`.
    pub stream: Option<Vec<u8>>,
    /// What is said once that has been staged.
    pub decision: &'static str,
    pub as_root: bool,
}

impl Call {
    pub fn new(program: Program, inputs: Values) -> Self {
        Self {
            program,
            inputs,
            list: Vec::new(),
            records: Vec::new(),
            stream: None,
            decision: "commit",
            as_root: false,
        }
    }

    /// A command that runs it under the tools of the trial, and any that the scene has put in `~/bin`.
    pub fn command(&self) -> String {
        self.inputs.assert_has_each("# input ", self.program);
        let list: Vec<String> = self.list.iter().map(|item| quote(item)).collect();
        let mut text =
            format!("marker={MARKER}\n{}\nset -- {}\n", self.inputs.assignments(), list.join(" "));
        if !self.records.is_empty() {
            text += "for_each_record() {\n";
            for record in &self.records {
                record.assert_has_each("# record ", self.program);
                text += &format!("{}\n\"$1\"\n", record.assignments());
            }
            text += "}\n";
        }
        format!(r#"PATH=~/bin:$tools "$shell" -c {}"#, quote(&(text + self.program.text)))
    }

    /// Tries it under each set of tools. `before` and `after` are bash with GNU's tools, and have an
    /// awkward name in `$odd`.
    pub fn tried(&self, before: &str, after: &str) -> [Trial; 4] {
        std::thread::scope(|scope| {
            let threads =
                Tools::ALL.map(|tools| scope.spawn(move || self.trial(tools, before, after)));
            threads.map(|thread| thread.join().unwrap())
        })
    }

    fn trial(&self, tools: Tools, before: &str, after: &str) -> Trial {
        let top = format!("/var/tmp/{}", unique());
        let here = format!("{top}/work");
        let (shell, path) = tools.shell_and_path();
        let script = format!(
            r#"export HOME={top} LC_ALL=C; shell={shell} tools={path} odd={odd}; umask 022
            [ -x "${{tools%%:*}}/stat" ] && mkdir {top} {here} && cd {here} || exit
            trap 'cd /; chmod -R u+rwx {top}; rm -rf {top}' EXIT
            (set -e; {before}
            ) </dev/null; [ $? = 0 ] || exit
            {command}
            echo "{MARKER} after-the-program"; {after}"#,
            odd = quote(AWKWARD),
            command = self.command(),
        );
        // Locks are shared by the whole host, so each trial has keys of its own.
        let script = script.replace(HERE, &here).replace("@trial", &unique());
        let as_nobody = "setpriv --reuid 65534 --regid 65534 --groups 100";
        let start = format!("{} env -i PATH=/usr/bin", if self.as_root { "" } else { as_nobody });
        let mut ssh = Command::new("ssh");
        ssh.arg("-F").arg(lab::directory().join("ssh_config")).arg("lab");
        ssh.arg(format!("cd / && {start} timeout 60 bash --norc -c {}", quote(&script)));
        let piped = ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let mut printed = Vec::new();
        while output.read_until(b'\n', &mut printed).unwrap() > 0 {
            let Some(stream) = &self.stream else { continue };
            if printed.ends_with(format!("{MARKER} send\n").as_bytes()) {
                input.write_all(stream).unwrap();
            } else if printed.ends_with(format!("{MARKER} staged\n").as_bytes()) {
                writeln!(input, "{}", self.decision).unwrap();
            }
        }
        let stderr =
            String::from_utf8_lossy(&child.wait_with_output().unwrap().stderr).into_owned();
        let printed = String::from_utf8_lossy(&printed).replace(&here, HERE);
        let mut sections: Vec<(String, String)> = Vec::new();
        for section in printed.split(&format!("{MARKER} ")).skip(1) {
            let (label, data) = section.split_once('\n').unwrap();
            sections.push((label.trim_end().to_owned(), data.to_owned()));
        }
        assert!(printed.contains("after-the-program"), "{tools:?}: {before:?} failed: {stderr}");
        Trial { tools, before: before.to_owned(), sections, stderr }
    }
}

#[derive(Debug)]
pub struct Trial {
    pub tools: Tools,
    before: String,
    /// The label and the data of each, with those of `after` at the end.
    pub sections: Vec<(String, String)>,
    pub stderr: String,
}

impl Trial {
    /// The data of each section whose label starts with these words.
    pub fn all(&self, words: &str) -> Vec<&str> {
        let starts = |label: &str| format!("{label} ").starts_with(&format!("{words} "));
        self.sections.iter().filter(|(label, _)| starts(label)).map(|(_, data)| &**data).collect()
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(!self.all(words).is_empty(), "no mark {words:?} in {self:?}");
        self
    }

    /// Checks what `after` has printed since the last mark.
    #[track_caller]
    pub fn leaves(&self, expected: &str) -> &Self {
        let (_, found) = self.sections.last().unwrap();
        assert_eq!(found.trim_end(), expected, "after {:?}: {self:?}", self.before);
        self
    }
}
