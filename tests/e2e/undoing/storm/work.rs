//! Random calls of each kind that is saved.

use fastrand::Rng;
use ssh_mcp_tests::*;

pub const SETUP: &str = r"mkdir -p tree/d/e tree/g tree/repo/src pack/e; cd tree
    for name in a b d/a d/b.log d/e/f g/c.log repo/one repo/src/two ../pack/a ../pack/e/f; do echo $name >$name; done
    ln -s a l; tar cf ../pack.tar -C ../pack .; sqlite3 app.db 'create table t(x)'
    cd repo; git init -q --template=; git config user.name t; git config user.email t@t; git add .; git commit -qm one";

/// What a call may do, which decides what can be expected of it and of its undo.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Writes,
    /// Also to the neighbour's files.
    Destroys,
    Moves,
    SetsModes,
}

pub struct Work {
    pub tool: &'static str,
    pub arguments: Value,
    pub effects: Vec<Effect>,
}

pub fn random_call(rng: &mut Rng, tree: &str) -> Work {
    use Effect::*;
    let files = ["a", "b", "c", "'x y'", "l", "d/a", "d/b.log", "d/e/f", "g/c.log", "repo/one"];
    let directories = ["d", "d/e", "g", "h", "h/i"];
    let [file, second] = [(); 2].map(|()| rng.choice(files).unwrap());
    let [directory, other] = [(); 2].map(|()| rng.choice(directories).unwrap());
    let text = rng.u32(..);
    let path = format!("{tree}/{}", file.trim_matches('\''));
    let commands = [
        (Writes, format!("echo {text} >{file}")),
        (Writes, format!("echo {text} >>{file}")),
        (Writes, format!("sed -i s/^/{text}/ {file}")),
        (Writes, format!("rm {file}")),
        (Writes, format!("cp {file} {second}")),
        (Writes, format!("ln -sfn {directory} l")),
        (Writes, format!("mkdir -p {directory} && echo {text} >{directory}/a")),
        (Writes, format!("rm -f {directory}/*.log")),
        (Destroys, format!("rm -rf {directory}")),
        (Destroys, format!("cp -r {directory} {other}")),
        (Moves, format!("mv {file} {second}")),
        (Moves, format!("mv {directory} {other}")),
        (Moves, format!("for f in {directory}/*.log; do mv \"$f\" \"$f.old\"; done")),
        (Moves, format!("find {directory} -name '*.log' -exec mv {{}} g/ \\;")),
        (Destroys, format!("find {directory} -type f -delete")),
        (Writes, format!("find {directory} -name a -type f | xargs -r sed -i s/^/{text}/")),
        (Writes, format!("cd repo && echo {text} >src/two && git stash")),
        (Writes, "git -C repo reset --hard".to_owned()),
        (Destroys, "git -C repo clean -fd".to_owned()),
        (Writes, format!("tar xf ../pack.tar -C {directory}")),
        (Writes, format!("rsync -aI ../pack/ {directory}/")),
        (Destroys, format!("rsync -aI --delete ../pack/ {directory}/")),
        (
            SetsModes,
            format!("chmod -R {} {directory}", rng.choice(["go=", "g+w", "o+rX"]).unwrap()),
        ),
        (SetsModes, format!("chmod 7{}0 {file}", rng.u8(..8))),
        (Writes, format!("sqlite3 app.db 'insert into t values({text})'")),
    ];
    let script = format!("perl -e 'unlink q(b); open F, q(>), q({directory}/a); print F {text}'");
    let (tool, effect, arguments) = match rng.usize(..commands.len() + 5) {
        0 => (
            "ssh_file_write",
            Writes,
            json!({"files": {"path": path, "content": text.to_string()}}),
        ),
        1 => (
            "ssh_upload",
            Destroys,
            json!({"local_path": "site", "remote_path": format!("{tree}/{directory}")}),
        ),
        2..5 => ("ssh_exec", Writes, json!({"command": script, "cwd": tree, "save": [tree]})),
        number => {
            let (effect, command) = &commands[number - 5];
            ("ssh_exec", *effect, json!({"command": command, "cwd": tree}))
        }
    };
    Work { tool, arguments, effects: vec![effect] }
}

pub fn random_plan(rng: &mut Rng, tree: &str) -> Work {
    let (mut steps, mut effects, mut save) = (Vec::new(), Vec::new(), json!([]));
    for _ in 0..rng.usize(2..5) {
        let mut work = random_call(rng, tree);
        save = work.arguments.as_object_mut().unwrap().remove("save").unwrap_or(save);
        // Most of these commands fail now and then, which would leave few plans with several steps.
        if let Some(Value::String(command)) = work.arguments.get_mut("command") {
            *command += "; true";
        }
        steps.push(json!({"tool": work.tool, "arguments": work.arguments}));
        effects.extend(work.effects);
    }
    let rollback = rng.bool();
    if rollback {
        steps.push(json!({"tool": "ssh_exec", "arguments": {"command": "false"}}));
    }
    let arguments = json!({"steps": steps, "rollback": rollback, "save": save});
    Work { tool: "ssh_plan", arguments, effects }
}
