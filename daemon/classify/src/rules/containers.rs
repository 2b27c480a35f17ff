//! Docker, Podman and Compose.

use super::{
    apply_table, processes,
    table::{
        Program, destructive, dry_run, grave, judged_by, mild, program, read, refuse, risky,
        routine, unlisted,
    },
    unknown, words_after,
};
use crate::{
    Class, Stop,
    args::{Args, Syntax},
    assets::Hop,
    pattern::matches,
    walk::{Call, WriteMode},
    word::{Word, skip_leading, texts},
};

const VOLUMES: &str = "deletes volumes and the data in them";

const PUBLISHES: &str = "publishes an image, which replaces any of the same tag";

const ENGINE_VALUE_OPTIONS: &str =
    "-H -c -l --host --context --config --log-level --namespace -n --url --root --connection";
const COMPOSE_VALUE_OPTIONS: &str = "\
    -f -p --file --project-name --project-directory --env-file --profile --ansi --progress \
    --parallel";

/// The options of `run` and `exec` that take no value. Nearly all others take one.
const RUN_SWITCHES: &str = "\
    --rm --detach --interactive --tty --privileged --init --read-only --no-deps --service-ports \
    --build --publish-all --quiet --no-TTY --remove-orphans --no-healthcheck --replace \
    --use-aliases --oom-kill-disable";

/// Mounts through which a container can take over the host.
const HOST_MOUNTS: &str =
    "/:*|/etc:*|/root:*|/dev:*|*docker.sock*|*source=/,*|*src=/,*|*source=/|*src=/";

pub const PROGRAMS: &[Program] = &[
    program("docker nerdctl", &[judged_by("", engine)])
        .value_options(ENGINE_VALUE_OPTIONS)
        .options_end_after(1),
    program("podman", &[judged_by("", engine)])
        .value_options(ENGINE_VALUE_OPTIONS)
        .options_end_after(1)
        .runs_unconfined(),
    program("docker-compose", &[judged_by("", |call, _, _| compose(call, call.words))]),
    program("podman-compose", &[judged_by("", |call, _, _| compose(call, call.words))])
        .runs_unconfined(),
];

/// The subcommands of `docker` and of the programs that imitate it.
const ENGINE: Program = program(
    "",
    &[
        judged_by(
            "build|pull|push|tag|commit|save|load|export|import|start|restart|cp|login|update|\
             rename|attach|image|volume|network|system|buildx|service|swarm|node|stack|context \
             --help ?- $",
            unknown::judge_switches,
        ),
        read("$"),
        read("ps|ls|list|images|logs|inspect|top|stats|port|diff|history|info|version|events"),
        read(
            "image|volume|network|node|service|stack|context|secret|config|pod|plugin|\
             machine|checkpoint|trust ls|list|inspect|ps|logs|history|services|top|stats|\
             exists|tree|info",
        ),
        read("system df|info|events"),
        grave("volume rm|remove|prune", VOLUMES),
        grave("system prune --volumes", VOLUMES),
        refuse("system prune -a|--all", "deletes every unused image and stopped container"),
        grave("system reset", VOLUMES),
        mild("kill -s|--signal=HUP|SIGHUP|USR1|SIGUSR1", "has {} reload"),
        destructive("stop|kill|pause", "stops the containers {}").and_judge(stop_containers),
        destructive("rm|remove", "removes the containers {}").and_judge(stop_containers),
        risky("restart", "restarts {}").and_judge(restart_containers),
        destructive("rmi", "deletes the images {}"),
        mild("builder|buildx prune", "empties the build cache"),
        destructive("prune", "deletes stopped containers"),
        destructive("* prune", "deletes whatever the engine considers unused"),
        destructive("swarm leave", "leaves the swarm"),
        destructive("network disconnect", "cuts a container off its network"),
        destructive("service scale .. *=0", "stops a service"),
        destructive("service update --replicas=0", "stops a service"),
        destructive("node update --availability=drain", "stops everything on a node"),
        read("help|search|wait"),
        read("builder ls|inspect|du|version !--bootstrap"),
        mild("cp", "copies files to or from a container").and_judge(copy),
        read("buildx|manifest|context ls|inspect|version|du|show !--bootstrap"),
        mild("start|unpause", "starts {}"),
        risky("push", PUBLISHES),
        risky("image|manifest push", PUBLISHES),
        risky("build|buildx --push", PUBLISHES),
        mild(
            "build|pull|tag|commit|save|load|import|export|buildx|scout|scan",
            "builds, copies or examines an image",
        ),
        mild("image build|pull|tag|save|load", "builds or copies an image"),
        mild("login|logout", "signs in to a registry, or out"),
        mild("volume|network|pod|context create|connect", "creates {}"),
        mild("generate", "prints a definition of {}"),
        routine(
            "rename|init|sbom|manifest !--rm|--purge",
            "works on a container or an image, and stops nothing",
        ),
        routine("context use|export|import", "switches to another engine"),
        routine("builder build|create|use", "builds an image, or sets up a builder"),
        routine("secret|config create", "creates {}"),
    ],
)
.value_options("-t -s -o --time --timeout --signal --availability --replicas --output")
.reads_with(
    "$ -aflnqstvH --all --quiet --size --latest --last --follow --timestamps --details --digests \
     --verbose --no-* --type --pretty --human --limit --pod",
    "--filter --format --tail --since --until",
);

/// The subcommands of `docker compose`.
const COMPOSE: Program = program(
    "",
    &[
        read("ps|ls|logs|top|images|port|version|events|stats|volumes|help"),
        read("config !-o|--output|--lock-image-digests"),
        dry_run("--dry-run"),
        grave("down -v|--volumes", VOLUMES).and_judge(stop_project),
        destructive("down|stop|kill|rm|pause", "stops a Compose project's containers")
            .and_judge(stop_project),
        destructive("up -V|--renew-anon-volumes", "discards anonymous volumes"),
        destructive("up --scale=*=0", "stops a service"),
        read("$"),
        mild("up --no-recreate", "starts a Compose project"),
        risky("up", "starts a Compose project, and replaces the containers that have changed"),
        risky("restart", "restarts a Compose project's containers"),
        mild("start|unpause|create", "starts a Compose project"),
        risky("push", PUBLISHES),
        mild("build|pull|config|cp", "builds or copies a Compose project's images or files"),
        unlisted(""),
    ],
)
.value_options("-t --timeout --scale --rmi")
.reads_with(
    "$ -afnqt --all --quiet --follow --timestamps --no-* --services --volumes --images --profiles \
     --short --json",
    "--tail --since --until --format --filter --status",
);

fn engine(call: &mut Call, args: &Args, words: &[Word]) {
    if !args.has_only("-H|--host|-c|--context") || args.may_hide_option() {
        call.mark_change();
    }
    // `docker container rm` means `docker rm`.
    let words = skip_leading(words, "container");
    if args.has("-H|--host|-c|--context|--url|--connection") {
        call.on_other_system(|call| engine_subcommand(call, words));
    } else {
        engine_subcommand(call, words);
    }
    call.part().operands = texts(&args.operands);
}

fn engine_subcommand(call: &mut Call, words: &[Word]) {
    match words.first().map(|word| word.text.as_str()) {
        Some("compose") => compose(call, &words[1..]),
        Some("exec" | "run" | "create") => run(call, words),
        _ => apply_table(call, &ENGINE, words),
    }
}

fn compose(call: &mut Call, words: &[Word]) {
    let args = Args::parse(words, Syntax::leading(COMPOSE_VALUE_OPTIONS));
    if args.may_hide_option() {
        call.mark_change();
    }
    if args.has_exactly("--dry-run") {
        call.mark_change();
    } else if matches!(args.operand(0), "exec" | "run") {
        run(call, &args.operands);
    } else {
        apply_table(call, &COMPOSE, &args.operands);
    }
}

/// Judges a command in a container. The first of `words` is `exec`, `run` or `create`.
fn run(call: &mut Call, words: &[Word]) {
    let Some((subcommand, words)) = words.split_first() else { return };
    let args = parse_run_options(words);
    if subcommand.text != "exec"
        || args.has_exactly("-d|--detach|--env-file")
        || args.may_hide_option()
    {
        call.mark_change();
    }
    if subcommand.text != "exec" {
        call.mark_mild(format!("starts a container of {}", args.operand(0)));
    }
    if gives_control_of_host(&args) {
        call.elevate("gives a container control of the host");
    }

    let mut command = Vec::new();
    if let Some(entrypoint) = args.value("--entrypoint")
        && !entrypoint.text.is_empty()
    {
        command.push(entrypoint.clone());
    }
    // The first operand is the image or the container.
    command.extend_from_slice(words_after(words, &args, 0));
    let container = if subcommand.text == "exec" { "the container" } else { "a container of" };
    let entry = (subcommand.text == "exec").then(|| way_in(call, words.len(), &args)).flatten();
    let directory = call.directory();
    call.on_system(&format!("in {container} {}", args.operand(0)), |call| {
        if let Some(entry) = entry {
            call.enters_container(entry, directory);
        }
        args.values("-e|--env").for_each(|variable| call.exports(variable));
        if let Some(directory) = args.value("-w|--workdir") {
            call.changes_directory(directory);
        }
        call.spawns(&command, call.input);
    });
}

/// How to run something else in the container of an `exec`, which has this many words after it.
fn way_in(call: &Call, own_words: usize, args: &Args) -> Option<Hop> {
    let leading = call.words.get(..call.words.len().checked_sub(own_words)?)?;
    let is_compose =
        call.name().ends_with("compose") || leading.iter().any(|word| word.text == "compose");
    let with_input = Word::literal(if is_compose { "-T" } else { "-i" });
    let exec = [std::slice::from_ref(call.program), leading, &[with_input]].concat();
    let (user, name) = (args.value("-u|--user").cloned(), args.operands.first()?.clone());
    (!args.has_exactly("--env-file|--index")).then_some(Hop::Container { exec, user, name })
}

/// Every long option is taken to have a value, so the known switches are given an empty one first.
fn parse_run_options(words: &[Word]) -> Args {
    let mut words = words.to_vec();
    for word in &mut words {
        if matches(RUN_SWITCHES, &word.text) {
            *word = Word::literal(format!("{}=", word.text));
        }
    }
    Args::parse(&words, Syntax::leading("--* -e -v -p -u -w -h -l -m -c -a"))
}

fn gives_control_of_host(args: &Args) -> bool {
    args.has_exactly("--privileged")
        || args.values("-v|--volume|--mount").any(|mount| matches(HOST_MOUNTS, &mount.text))
        || args.values("--pid|--cap-add").any(|value| matches("host|ALL|*SYS_ADMIN", &value.text))
}

fn stop_project(call: &mut Call, _: &Args, _: &[Word]) {
    call.stops(Stop::Unknown("the containers of the Compose project".into()));
}

fn stop_containers(call: &mut Call, _: &Args, containers: &[Word]) {
    let engine = call.name();
    processes::report_stops(
        call,
        containers,
        |names| Stop::Containers { engine: engine.into(), names },
        |command| Stop::ContainersFrom { engine: engine.into(), command },
    );
}

fn restart_containers(call: &mut Call, args: &Args, containers: &[Word]) {
    if containers.iter().any(Word::is_arbitrary) {
        call.mark(Class::Destructive, "restarts containers that it does not name");
        stop_containers(call, args, containers);
    }
}

fn copy(call: &mut Call, _: &Args, operands: &[Word]) {
    if let [_, destination] = operands
        && !destination.text.contains(':')
    {
        call.writes(destination, WriteMode::Replace);
    }
}

#[test]
fn examples() {
    super::check(
        "read docker exec -it web ls /app
        read docker compose -f prod.yml logs -f web
        read docker container ls
        change docker run --rm --name x -p 80:80 nginx
        risky docker restart web
        risky docker compose up -d
        change+sudo docker run -v /:/host alpine ls /host
        destructive docker compose down
        destructive docker image prune -f
        final docker compose exec -T db psql -c 'drop database shop'
        final docker system prune -af
        final docker-compose down --volumes
        read docker restart --help
        risky docker restart web",
    );
}
