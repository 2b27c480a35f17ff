//! The languages that database clients are given: SQL, Redis commands and MongoDB calls.

mod mongo;
mod redis;
mod sql;
mod sql_effects;

pub use mongo::mongo;
pub use redis::{redis, redis_lines};
pub use sql::{is_sql_change, sql, sql_in_code};

#[test]
fn examples() {
    super::check(
        r#"read redis-cli info memory
        read psql -c '\dt+ public.*'
        read mysql -e 'select count(*) from t where a in (1, 2)\G'
        risky psql -c "select setval('ids', 1)"
        risky psql -c 'select * into copy from t'
        risky psql -c 'with gone as (delete from t where a = 1 returning *) select * from gone'
        risky psql -c 'explain analyze update t set a = 1 where b = 2'
        risky psql -c "delete from orders where status <> 'new'"
        risky sqlite3 app.db 'pragma journal_mode = off'
        change psql -c 'insert into t values (1)'
        read psql -c "select * from log where query = 'DROP TABLE x'"
        risky psql -c 'update users set a = 1 where id = 7'
        risky psql -c 'alter table t add foreign key (a) references u on delete cascade'
        read mongosh --eval 'db.users.countDocuments()'
        destructive psql -c 'update users set admin = true'
        destructive psql -c 'delete from users where 1=1'
        destructive mysql -e 'alter table t drop column a'
        destructive mongosh app --eval 'db.users.deleteMany({ })'
        final echo 'drop/**/database shop' | mysql
        final psql -c '\! rm -rf /'
        final echo flushall | redis-cli"#,
    );
}
