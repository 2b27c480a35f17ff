//! Whether a text may change more of its host than files.

use crate::{
    Class, Part, Verdict,
    pattern::matches,
    rules::{Domain, domain_of},
};

/// The clients of the engines that can be saved, and programs that only migrate.
const DATA_PROGRAMS: &str = "\
    psql pg_restore pgcli mysql mariadb mycli alembic flyway liquibase goose dbmate atlas sqitch \
    prisma knex sequelize* typeorm drizzle-kit diesel sqlx migrate";
/// The names of scripts and tasks that work on an application's data.
const DATA_WORDS: &str =
    "*migrat* *seed* *.sql db db:* *:db *:db:* runner tinker dbshell alembic prisma";

impl Verdict {
    /// Whether units, ports, containers or packages may be different afterwards.
    pub fn may_have_effects(&self) -> bool {
        self.changing_programs().any(|(part, name)| {
            let runs_things = matches!(
                domain_of(name),
                Domain::Services | Domain::Processes | Domain::Packages | Domain::Containers
            );
            let touches_only_files =
                part.changes_only_files || (part.names_its_places && !runs_things);
            !touches_only_files && (part.is_risky() || (runs_things && self.is_roots(part)))
        }) || self.parts.iter().any(|part| part.class == Class::Opaque)
    }

    /// Otherwise a package that differs afterwards was changed by somebody else.
    pub fn may_change_packages(&self) -> bool {
        self.changing_programs().any(|(part, name)| {
            let works_on_others = matches!(
                domain_of(name),
                Domain::Services | Domain::Processes | Domain::Containers | Domain::Databases
            );
            !works_on_others && !part.changes_only_files && !part.names_its_places
        }) || self.parts.iter().any(|part| part.class == Class::Opaque)
    }

    /// Whether it changes data, or migrates, in a database that none of its assets stands for.
    pub fn changes_unnamed_database(&self) -> bool {
        self.changing_programs().any(|(part, name)| {
            let reason = part.reason.as_deref().unwrap_or_default();
            let speaks_of_data = ["database", "migrat", "table", "its data"]
                .iter()
                .any(|word| reason.contains(word));
            let is_named_for_it = part.words.iter().any(|word| matches(DATA_WORDS, word));
            let runs_code = matches!(
                domain_of(name),
                Domain::Project
                    | Domain::Interpreter
                    | Domain::Shell
                    | Domain::Unknown
                    | Domain::Packages
            );
            let is_client = matches(DATA_PROGRAMS, name);
            part.is_risky()
                && !part.names_its_places
                && (is_client || (runs_code && (speaks_of_data || is_named_for_it)))
        })
    }

    fn changing_programs(&self) -> impl Iterator<Item = (&Part, &str)> {
        let changing = self.parts.iter().filter(|part| part.class > Class::Read);
        changing.filter_map(|part| Some((part, part.programs().last()?.0)))
    }
}
