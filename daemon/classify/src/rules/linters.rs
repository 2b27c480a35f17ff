//! Linters and formatters.

use super::{
    table::{ANY, Program, judged_by, mild, program, read, reader, risky},
    unknown,
};

const CHECKS: &str = "checks or formats the project";

pub const PROGRAMS: &[Program] = &[
    program("gofmt", &[read("?-l|-d|-e|-s"), mild("", CHECKS)]).single_dash(),
    program(
        "black isort",
        &[
            judged_by(
                "--check|--check-only|--diff ?-q|-v|-l|--color|--line-length|--profile|--quiet",
                unknown::judge_switches,
            ),
            mild("", CHECKS),
        ],
    ),
    program(
        "flake8",
        &[
            read("?--max-*|--select|--ignore|--extend-*|--exclude|--count|--statistics"),
            mild("", CHECKS),
        ],
    ),
    program("dotenv-linter", &[risky(".. fix|f", "rewrites files of settings"), mild("", CHECKS)]),
    program(
        "ansible-lint pylint mypy pyright bandit pip-audit safety rubocop standardrb brakeman \
         eslint prettier biome stylelint markdownlint golangci-lint staticcheck govulncheck \
         clang-tidy cppcheck phpstan psalm phpcs php-cs-fixer pint actionlint semgrep gitleaks \
         sqlfluff pre-commit vue-tsc ruff rustfmt shfmt goimports clang-format codespell pyflakes \
         pycodestyle yapf autopep8 oxlint gosec trufflehog",
        &[mild("", CHECKS)],
    ),
    reader("shellcheck yamllint", ANY, ""),
];

#[test]
fn examples() {
    super::check(
        "read gofmt -l .
        change gofmt -l -w .
        read black --check --diff src
        change black src",
    );
}
