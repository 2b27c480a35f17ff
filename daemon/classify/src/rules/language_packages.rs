//! The package managers of programming languages, and the managers of their versions.

use super::{
    interpreters::judge_script,
    table::{
        BY_VERB, Program, change, destructive, judged_by, mild, program, read, risky, routine,
        unlisted,
    },
    unknown,
};
use crate::{
    args::{Args, Syntax},
    pattern::matches,
    walk::Call,
    word::Word,
};

const REMOVES: &str = "removes packages: {}";
const INSTALLS: &str = "installs {}";
const UPDATES: &str = "upgrades packages";

pub const PROGRAMS: &[Program] = &[
    program(
        "pip pip3 pipx",
        &[
            destructive("uninstall*", REMOVES),
            read(
                "list|show|freeze|check|debug|inspect|help|search|environment|hash !--log|\
                 --log-file|--python",
            ),
            read("config list|get|debug"),
            read("index versions"),
            read("cache dir|info|list"),
            read("-V ?- $"),
            change("run", run_tool),
            mild("install|inject", INSTALLS),
            mild(
                "download|wheel|cache|hash|ensurepath|config|upgrade",
                "changes what pip keeps for this login",
            ),
            routine("upgrade-all|reinstall|lock", "changes what pip keeps for this login"),
            unlisted(""),
        ],
    )
    .reads_with(
        "-floquv --outdated --user --local --verbose --files --all --short --not-required \
         --format --exclude-editable --disable-pip-version-check",
        "",
    ),
    program(
        "npm pnpm yarn bun",
        &[
            mild(
                "uninstall|remove|rm|un|r !-g|--global|--location",
                "removes packages from a project",
            ),
            destructive("uninstall|remove|rm|un|r", REMOVES),
            destructive("unpublish|deprecate", "withdraws a published package"),
            read("-v ?- $"),
            read("pkg get"),
            read("cache ls|list|dir"),
            judged_by("version|config ?--json $", built_into_npm),
            judged_by("v|la|find|fund|query|help|help-search|diff|sbom|get", built_into_npm),
            risky("publish", "publishes a package"),
            read(
                "ls|list|ll|view|info|show|outdated|why|explain|root|prefix|whoami|search|ping|\
                 bin",
            ),
            read("config get|list|ls"),
            read("audit !--fix $"),
            read("run|run-script $"),
            risky("update|upgrade|up -g|--global", UPDATES),
            risky("audit fix --force", UPDATES),
            mild(
                "install|i|ci|add|update|upgrade|up|prune|dedupe|rebuild|link",
                "installs a project's packages",
            ),
            mild(
                "cache|store|audit|config|init|create|pack|version|set|pkg|doctor|login",
                "changes a project or what {program} keeps",
            ),
            mild("$", "installs a project's packages"),
            change("exec|dlx|x", run_tool),
            change("run *.ts|*.js", run_tool),
            change("*.ts|*.js", run_subcommand_as_tool),
            change("prisma|knex|sequelize|typeorm|rimraf", run_subcommand_as_tool),
            unlisted("owner|access|token|dist-tag|team|org|adduser"),
            change("run|run-script", unknown::judge_tasks),
            change("", unknown::judge_tasks),
        ],
    )
    .value_options("--prefix --cwd -C -w --filter")
    .reads_with(
        "-agl --all --global --json --long --parseable --depth --omit --prod* --audit-level",
        "",
    ),
    program(
        "npx bunx pnpx uvx",
        &[change("-c|--call", super::shells::command_option), change("", run_operands)],
    )
    .value_options("-p -c --package")
    .options_end_after(1),
    program(
        "bundle poetry pipenv uv pdm rye hatch pixi conda mamba micromamba composer \
         rbenv pyenv asdf mise direnv nvm fnm rvm sdk rustup corepack volta nodenv goenv \
         jenv tfenv",
        &[
            read("version ?-s|--short $"),
            read("tree --frozen|--locked"),
            read("-v ?- $"),
            read("config list|get"),
            read("config --list|-l|--show|--get ?--show*|-g|--global $"),
            read("install --list|-l ?- $"),
            read(
                "plugin|plugins|tool|target|component|override|self|global|cache list|ls|show|\
                 dir",
            ),
            read("pip check|tree"),
            read("python find|dir"),
            change("exec|run", run_tool),
            read(
                "list|ls|show|info|outdated|versions|which|current|search|why|why-not|depends|\
                 prohibits|licenses|graph|ls-remote|list-all|where|prefix|root|platform|about|\
                 suggests|fund|help|commands|shims|whence|latest !--install",
            ),
            read("env|pip|toolchain|python list|info|show|freeze"),
            mild("install|add|require|update|sync|lock|i", "installs a project's packages"),
            mild(
                "pip|tool|python|toolchain|component|target|env install|add|compile|sync|create|\
                 export|use",
                INSTALLS,
            ),
            mild(
                "init|new|create|create-project|venv|build|check|validate|audit|export|config|\
                 dump-autoload|dumpautoload|diagnose|activate|deactivate|shell|use|local|global|\
                 default|alias|rehash|allow|enable|prepare|test|lint|fmt|clear-cache",
                "prepares a project or its tools",
            ),
            change("run-script", unknown::judge_tasks),
            routine(
                "version|tree|requirements|doctor|status|reshim|pin|cache|binstubs|package|gem|\
                 bump|archive|format|develop",
                "prepares a project or its tools",
            ),
            routine("plugin add|install", INSTALLS),
            routine("python pin", "prepares a project or its tools"),
        ],
    )
    .reads_with(
        "-aDin --name --all --direct --tree --outdated --installed --latest --json --format \
         --path --envs",
        "",
    ),
    program(
        "pkg opkg nix-env cpan luarocks pecl pear cabal stack conan ansible-galaxy",
        &[
            read("info|list|list-installed|list-upgradable ?-"),
            mild("install|add|update", INSTALLS),
            routine("build|test|configure|setup|haddock|env", "builds or checks the project"),
            BY_VERB,
        ],
    ),
    program(
        "gem",
        &[
            destructive("uninstall|remove|rm", REMOVES),
            read(
                "list|ls|info|search|outdated|env|environment|which|contents|dependency|\
                 specification|query|help",
            ),
            read("-v ?- $"),
            mild("install", INSTALLS),
            mild("build|fetch", "builds or fetches packages"),
            unlisted(""),
        ],
    )
    .reads_with("-adl --local --all", ""),
    program(
        "ncu depcheck pipdeptree pip-sync",
        &[routine("", "examines or updates a project's packages")],
    ),
];

/// The other package managers take these words for the names of a project's scripts.
fn built_into_npm(call: &mut Call, args: &Args, _: &[Word]) {
    if call.name() != "npm" {
        unknown::judge_tasks(call, args, &args.operands);
    }
}

/// `npx prisma migrate` runs `prisma`.
fn run_operands(call: &mut Call, _: &Args, command: &[Word]) {
    call.spawns(command, call.input);
}

/// `yarn prisma migrate` runs `prisma`.
fn run_subcommand_as_tool(call: &mut Call, args: &Args, _: &[Word]) {
    run_program_or_script(call, &call.words[args.indices[0]..]);
}

/// `bundle exec rake db:drop` runs `rake`.
fn run_tool(call: &mut Call, args: &Args, _: &[Word]) {
    let tool = Args::parse(
        super::words_after(call.words, args, 0),
        Syntax::leading("-n -p --name --with --package --python"),
    );
    run_program_or_script(call, &tool.operands);
    if tool.operands.is_empty() {
        unknown::judge(call, args, &args.operands);
    }
}

/// `uv run fix.py` and `bun fix.ts` run a file.
fn run_program_or_script(call: &mut Call, command: &[Word]) {
    match command {
        [script, arguments @ ..] if matches("*.py *.ts *.js", &script.text) => {
            judge_script(call, script, arguments);
        }
        _ => call.spawns(command, call.input),
    }
}

#[test]
fn examples() {
    super::check(
        "read poetry version
        change poetry version minor
        read npm pkg get name
        change npm pkg set name=shop
        read pyenv install --list",
    );
}
