//! Linters and formatters.

use super::{
    table::{Program, change, judged_by, mild, program, read, risky, routine},
    unknown,
};

const CHECKS: &str = "checks or formats the project";

pub const PROGRAMS: &[Program] = &[
    program("gofmt goimports gofumpt", &[read("?-l|-d|-e|-s"), mild("", CHECKS)]).single_dash(),
    program(
        "shfmt",
        &[read("?-l|-d|-i|-s|-ci|-bn|-sr|-p|-ln|-f|--diff|--list|--indent"), mild("", CHECKS)],
    )
    .single_dash(),
    program(
        "black isort yapf autopep8",
        &[
            judged_by(
                "--check|--check-only|--diff ?-q|-v|-l|-r|-S|--color|--line-length|--profile|\
                 --quiet|--verbose|--exclude",
                unknown::judge_switches,
            ),
            mild("", CHECKS),
        ],
    ),
    program("rustfmt", &[read("--check ?--edition|-l|-v|-q"), mild("", CHECKS)]),
    program(
        "clang-format",
        &[
            read("?-n|--dry-run|-Werror|--Werror|-style|--style|-dump-config|--dump-config"),
            mild("", CHECKS),
        ],
    )
    .single_dash(),
    program(
        "flake8",
        &[
            read(
                "?--max-*|--select|--ignore|--extend-*|--exclude|--count|--statistics|\
                 --show-source|-q|-v",
            ),
            mild("", CHECKS),
        ],
    ),
    program("ruff", &[read("version|rule|linter|config"), mild("", CHECKS)]),
    program("codespell", &[read("?-S|-L|-q|-I|--skip|--ignore-words*|--count"), mild("", CHECKS)]),
    program(
        "pydocstyle vulture mccabe cpplint checkbashisms jsonlint jshint",
        &[read("!-i|--in-place|--reporter")],
    ),
    program("dotenv-linter", &[risky(".. fix|f", "rewrites files of settings"), read("!-f|--fix")]),
    program(
        "pyupgrade autoflake docformatter pytype pyre basedpyright ty radon xenon \
         interrogate pylama prospector djlint oxlint standard xo tslint htmlhint knip \
         madge dprint taplo stylua luacheck ktlint detekt checkstyle pmd spotbugs \
         google-java-format scalafmt swiftlint swiftformat hlint ormolu fourmolu \
         perlcritic perltidy phpcbf phpmd rector reek erb_lint golint revive errcheck \
         gosec vale proselint typos cspell markdownlint-cli2 mdl mdformat lychee \
         commitlint lint-staged yamlfmt nixfmt alejandra cmake-format astyle uncrustify \
         indent tidy spectral buf cookstyle puppet-lint salt-lint osv-scanner trufflehog \
         detect-secrets sonar-scanner",
        &[change("push", unknown::judge), routine("", CHECKS)],
    ),
    program(
        "ansible-lint pylint mypy pyright bandit pip-audit safety rubocop standardrb \
         brakeman eslint prettier biome stylelint markdownlint golangci-lint staticcheck \
         govulncheck clang-tidy cppcheck phpstan psalm phpcs php-cs-fixer pint \
         actionlint semgrep gitleaks sqlfluff pre-commit vue-tsc",
        &[mild("", "checks or formats the project")],
    ),
    program("shellcheck yamllint pyflakes pycodestyle", &[read("")]),
];

#[test]
fn examples() {
    super::check(
        "read gofmt -l .
        change gofmt -l -w .
        read black --check --diff src
        change black src
        read clang-format --dry-run a.c
        change clang-format -i a.c",
    );
}
