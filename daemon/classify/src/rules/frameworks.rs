//! The task runners of application frameworks, where one word can empty a database.

use super::{
    interpreters::{inline_code, operands_as_code},
    queries,
    table::{
        AS_UNKNOWN, BY_VERB, Program, change, destructive, dry_run, grave, mild, program, read,
        risky, routine, unlisted,
    },
    unknown,
};
use crate::{args::Args, walk::Call, word::Word};

const EMPTIES: &str = "drops or empties the application's database";
const MIGRATES: &str = "migrates or fills the application's database";
const IN_APPLICATION: &str = "runs code with the application's access to its data";
const PREPARES: &str = "builds, checks or starts the application";
const ROLLS_BACK: &str = "rolls back migrations, dropping what they added";

pub const PROGRAMS: &[Program] = &[
    program(
        "make gmake",
        &[read("-v ?- $"), dry_run("-n|--just-print"), change("", unknown::judge_tasks)],
    )
    .value_options("-C -f -I -o -W"),
    program("invoke nx turbo lerna grunt gulp tox nox", &[change("", unknown::judge_tasks)]),
    program(
        "rails rake",
        &[
            grave(
                ".. db:drop*|db:reset*|db:purge*|db:truncate_all|db:migrate:reset|db:schema:load|\
                 db:structure:load|db:seed:replant",
                EMPTIES,
            ),
            destructive(
                ".. db:rollback*|db:migrate:down*|db:migrate:redo*|db:setup|VERSION=0",
                ROLLS_BACK,
            ),
            risky("runner|r|console|c", IN_APPLICATION).and_judge(operands_as_code),
            mild(
                "generate|g|routes|test|spec|new|server|s|about|stats|notes|db:version|\
                 db:migrate:status|db:create|db:schema:dump|assets:precompile|tmp:*|\
                 zeitwerk:check",
                PREPARES,
            ),
            risky(".. db:*", MIGRATES),
            mild("-T|--tasks", "lists the tasks"),
            change("", unknown::judge_tasks),
        ],
    ),
    program(
        "artisan",
        &[
            grave("migrate:fresh|migrate:refresh|migrate:reset|db:wipe", EMPTIES),
            destructive("migrate:rollback", ROLLS_BACK),
            destructive("queue:clear|horizon:clear", "deletes queued jobs"),
            destructive(
                "key:generate !--show",
                "replaces the key that encrypts the application's data",
            ),
            read("-V ?- $"),
            risky("tinker", IN_APPLICATION).and_judge(artisan_tinker),
            mild("queue:failed|about|list|env", PREPARES),
            risky("migrate|db:seed !--pretend", MIGRATES),
            risky("horizon:terminate|queue:restart", "restarts the queue's workers"),
            mild(
                "make:*|*:cache|cache:clear|config:clear|route:clear|view:clear|event:clear|\
                 optimize*|storage:link|*:list|*:status|*:show|test|serve|up|queue:work|\
                 vendor:publish|key:generate|package:discover",
                PREPARES,
            ),
            routine(
                "help|inspire|completion|db:table|db:monitor|queue:monitor|lang:publish|\
                 stub:publish|ide-helper:*",
                PREPARES,
            ),
            AS_UNKNOWN,
        ],
    )
    .value_options("--execute"),
    program(
        "manage.py django-admin",
        &[
            grave("flush|reset_db|reset_schema", EMPTIES),
            destructive("migrate * zero", ROLLS_BACK),
            risky("shell|shell_plus", IN_APPLICATION).and_judge(django_shell),
            change("dbshell", input_as_sql),
            mild("showmigrations|check|version|clear*cache", PREPARES),
            mild("migrate --plan|--check", PREPARES),
            risky("migrate|loaddata", MIGRATES),
            mild(
                "test|makemigrations|sql*|collectstatic|runserver|startapp|startproject|dumpdata|\
                 diffsettings|inspectdb|*messages|show_urls",
                PREPARES,
            ),
            routine("help|findstatic|graph_models|spectacular|createcachetable|compress", PREPARES),
            AS_UNKNOWN,
        ],
    )
    .value_options("-c --command"),
    program(
        "console",
        &[
            grave("doctrine:database:drop|doctrine:schema:drop|d:d:d", EMPTIES),
            destructive("doctrine:fixtures:load !--append", EMPTIES),
            mild("list|about|help|debug:*|lint:*|router:match|*:status", PREPARES),
            mild("cache:clear|cache:warmup|make:*|assets:install|*:validate|*:diff", PREPARES),
            AS_UNKNOWN,
        ],
    ),
    program(
        "prisma",
        &[
            grave("migrate reset", EMPTIES),
            grave("db push --force-reset", EMPTIES),
            mild("generate|validate|format|init|studio|version", PREPARES),
            mild("migrate status|diff", PREPARES),
            mild("db pull", PREPARES),
        ],
    ),
    program(
        "sequelize sequelize-cli typeorm knex",
        &[
            grave("db:drop|schema:drop", EMPTIES),
            destructive("*:undo*|*:revert", ROLLS_BACK),
            mild("*:status|*:show|*:list|*:generate|*:create|*:make|init", PREPARES),
        ],
    ),
    program(
        "alembic flask",
        &[
            destructive(".. downgrade", ROLLS_BACK),
            mild("current|history|heads|branches|show|check|revision|init|run|routes", PREPARES),
            mild("db current|history|heads|init|migrate|revision", PREPARES),
        ],
    ),
    program(
        "mix",
        &[
            grave("ecto.drop|ecto.reset", EMPTIES),
            destructive("ecto.rollback", ROLLS_BACK),
            risky("ecto.migrate|ecto.setup", MIGRATES),
            mild("release", PREPARES),
            change("", unknown::judge_tasks),
        ],
    ),
    program(
        "flyway liquibase",
        &[
            grave(".. clean|dropAll|drop-all", EMPTIES),
            destructive(".. undo", ROLLS_BACK),
            mild(".. info|validate|status|history|*SQL|*-sql|diff", PREPARES),
        ],
    ),
    program(
        "wp",
        &[
            grave("db drop|reset|clean", EMPTIES),
            destructive("site empty", "deletes the site's content"),
            destructive("db import", "replaces the site's database"),
            destructive("search-replace !--dry-run", "rewrites the site's database"),
            read("--info ?- $"),
            change("db query", operands_as_sql),
            read(
                "cli|core|plugin|theme|option|user|post|site list|get|status|version|info \
                !--exec|--require",
            ),
            mild("cache|transient|rewrite", "renews the site's caches"),
            mild("db export|size|check|tables", "saves or examines the site's database"),
            mild(
                "* list|get|status|version|check-update|verify-checksums|download|install",
                "examines the site, or installs {}",
            ),
            routine(
                "post|comment|term|menu|media create|generate|import",
                "adds content to the site",
            ),
            routine("scaffold|help|export", PREPARES),
            AS_UNKNOWN,
        ],
    )
    .reads_with(
        "--allow-root --path --url --format --field --fields --status --role --post_type --skip-*",
        "",
    ),
    program(
        "drush",
        &[
            grave("sql-drop|sql:drop|site-install|site:install|si", EMPTIES),
            mild(
                "status|st|pml|cget|cr|cache:rebuild|cc|*:list|*:status|*:show|*:get|ws|sql-dump|\
                 sql:dump|cex|config:export|cron",
                PREPARES,
            ),
        ],
    ),
    program(
        "gitlab-ctl gitlab-backup gitlab-rake",
        &[
            grave("cleanse|restore|gitlab:setup|gitlab:backup:restore", EMPTIES),
            read("status|tail|service-list"),
            mild(
                "create|gitlab:backup:create|gitlab:*check|gitlab:env:info|*:status",
                "checks or backs up GitLab",
            ),
        ],
    ),
    program(
        "occ magento",
        &[mild(
            "status|check|list|*:list|*:status|*:get|*:show|*:info|cache:*|files:scan",
            PREPARES,
        )],
    ),
    program(
        "celery airflow dbt sidekiqctl",
        &[mild(".. worker|beat|flower|debug|deps|parse", PREPARES), BY_VERB],
    )
    .value_options("-A --app -b"),
    program(
        "gunicorn uvicorn hypercorn daphne waitress-serve puma unicorn streamlit \
         jupyter http.server http-server serve nodemon mkdocs hugo jekyll \
         fastapi rackup tensorboard torchrun",
        &[unlisted("deploy|gh-deploy"), mild("", PREPARES)],
    ),
    program(
        "just task",
        &[read("--list|--summary|--list-all ?--unsorted $"), change("", unknown::judge_tasks)],
    ),
];

fn artisan_tinker(call: &mut Call, args: &Args, _: &[Word]) {
    for code in args.values("--execute") {
        inline_code(call, code);
    }
}

fn django_shell(call: &mut Call, args: &Args, _: &[Word]) {
    let input = call.input_text();
    for code in args.values("-c|--command").chain(&input) {
        inline_code(call, code);
    }
}

fn input_as_sql(call: &mut Call, _: &Args, _: &[Word]) {
    if let Some(input) = call.input_text() {
        queries::sql(call, &input.text);
    }
}

fn operands_as_sql(call: &mut Call, _: &Args, operands: &[Word]) {
    for query in operands {
        queries::sql(call, &query.text);
    }
}

#[test]
fn examples() {
    super::check(
        "risky bundle exec rails db:migrate
        change php artisan cache:clear
        change pytest -k delete
        destructive alembic downgrade -1
        destructive make db-reset
        final bundle exec rake db:drop
        final php artisan migrate:fresh --seed
        final python3 manage.py flush --noinput
        final npx prisma migrate reset",
    );
}
