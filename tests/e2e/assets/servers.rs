//! A database of a test's own, on a real server on the lab host or in a container there.

use ssh_mcp_tests::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Engine {
    Postgres,
    Mariadb,
}

/// Its owner has its name and `password`, and the role NAME_reader may read `orders`.
pub struct Database {
    pub engine: Engine,
    pub name: String,
    pub password: String,
    pub container: Option<String>,
}

const POSTGRES_SCHEMA: &str = "
    CREATE TYPE mood AS ENUM ('new', 'paid');
    CREATE TABLE customers (id serial PRIMARY KEY, name text, phone text);
    CREATE TABLE orders (id serial PRIMARY KEY, customer int REFERENCES customers, note text, state mood, scan bytea);
    CREATE TABLE events (day int PRIMARY KEY) PARTITION BY RANGE (day);
    CREATE TABLE early PARTITION OF events FOR VALUES FROM (0) TO (9);
    CREATE SCHEMA archive; CREATE TABLE archive.old (id int);
    CREATE VIEW notes AS SELECT note FROM orders;
    CREATE FUNCTION twice(int) RETURNS int LANGUAGE sql AS 'SELECT 2 * 1';
    INSERT INTO customers (name, phone) VALUES ('Zoë', '555'), (E'two\\nlines', NULL);
    INSERT INTO orders (customer, note, state, scan) VALUES (1, 'first', 'paid', '\\x00ff'); INSERT INTO events VALUES (3);
    GRANT SELECT ON orders TO NAME_reader; ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO NAME_reader;
    ALTER DATABASE NAME SET search_path = public, archive;";

const MARIADB_SCHEMA: &str = "
    CREATE TABLE customers (id int AUTO_INCREMENT PRIMARY KEY, name text, phone text);
    CREATE TABLE orders (id int AUTO_INCREMENT PRIMARY KEY, customer int, note text, scan blob, FOREIGN KEY (customer) REFERENCES customers (id));
    CREATE VIEW notes AS SELECT note FROM orders;
    CREATE TABLE prices (cents int) WITH SYSTEM VERSIONING; INSERT INTO prices VALUES (1); UPDATE prices SET cents = 2;
    CREATE TRIGGER trimmed BEFORE INSERT ON orders FOR EACH ROW SET NEW.note = trim(NEW.note);
    CREATE FUNCTION twice(n int) RETURNS int DETERMINISTIC RETURN 2 * n;
    INSERT INTO customers (name, phone) VALUES ('Zoë 🙂', '555'), ('two\\nlines', NULL);
    INSERT INTO orders (customer, note, scan) VALUES (1, 'first', x'00ff');";

impl Database {
    pub async fn new(engine: Engine) -> Self {
        let unit = if engine == Engine::Postgres { "postgresql@15-main" } else { "mariadb" };
        lab::root(&format!("systemctl start {unit}")).await;
        Self::fill(engine, None).await
    }

    /// The container has the lab's own programs, and data and sockets of its own.
    pub async fn in_container(engine: Engine) -> Self {
        let container = unique();
        let (start, is_up) = match engine {
            Engine::Postgres => (
                "install -d -o postgres /data /var/run/postgresql; PATH=/usr/lib/postgresql/15/bin:$PATH; \
                 exec setpriv --reuid postgres --regid postgres --clear-groups sh -c \"initdb -N -E UTF8 -A scram-sha-256 --auth-local=peer /data && \
                 exec postgres -F -D /data\"",
                "-u postgres CONTAINER pg_isready",
            ),
            Engine::Mariadb => (
                "install -d -o mysql /data /run/mysqld; mariadb-install-db --user=mysql --datadir=/data --skip-test-db && \
                 exec mariadbd --user=mysql --datadir=/data",
                "CONTAINER mariadb -e 'SELECT 1'",
            ),
        };
        let mounts = "/usr:/usr /usr/bin:/bin /usr/lib:/lib /usr/lib64:/lib64 /etc:/lab";
        let mounts: String = mounts.split(' ').map(|mount| format!("-v {mount}:ro ")).collect();
        let accounts =
            "mkdir -p /etc; cp -a /lab/passwd /lab/group /lab/alternatives /lab/mysql /etc";
        lab::root(&format!("docker run -d --rm --name {container} --network none {mounts} busybox timeout 300 sh -c '{accounts}; {start}'")).await;
        let check = format!("docker exec {}", is_up.replace("CONTAINER", &container));
        until("the server is up", async || lab::attempt(&check).await.0).await;
        Self::fill(engine, Some(container)).await
    }

    async fn fill(engine: Engine, container: Option<String>) -> Self {
        let (name, password) = (unique(), format!("s3cr@t/{}", unique()));
        let own = Self { engine, name: name.clone(), password: password.clone(), container };
        if engine == Engine::Postgres {
            let roles = format!(
                "CREATE ROLE {name} LOGIN PASSWORD '{password}'; CREATE ROLE {name}_reader; CREATE DATABASE {name} OWNER {name} ENCODING 'UTF8' TEMPLATE template0;"
            );
            own.as_administrator("psql -Xq -v ON_ERROR_STOP=1", &roles).await;
            own.sql(&format!(
                "CREATE EXTENSION pg_buffercache; SET ROLE {name}; {}",
                POSTGRES_SCHEMA.replace("NAME", &name)
            ))
            .await;
        } else {
            let users = format!(
                "CREATE DATABASE {name}; CREATE USER {name}@localhost IDENTIFIED BY '{password}', {name}_reader@localhost; GRANT ALL ON {name}.* TO {name}@localhost;"
            );
            own.as_administrator("mariadb", &users).await;
            let client =
                format!("mariadb --default-character-set=utf8mb4 -u{name} -p{password} {name}");
            own.as_administrator(&client, MARIADB_SCHEMA).await;
            own.sql(&format!("GRANT SELECT ON orders TO {name}_reader@localhost")).await;
        }
        own
    }

    /// What starts a program as the server's administrator, for root.
    pub fn way_in(&self) -> String {
        match (&self.container, self.engine) {
            (None, Engine::Postgres) => "sudo -u postgres".to_owned(),
            (None, Engine::Mariadb) => "sudo".to_owned(),
            (Some(container), Engine::Postgres) => {
                format!("docker exec -i -u postgres {container}")
            }
            (Some(container), Engine::Mariadb) => format!("docker exec -i {container}"),
        }
    }

    async fn as_administrator(&self, program: &str, input: &str) -> String {
        lab::root(&format!("cd /; {} {program} <<'SQL'\n{input}\nSQL", self.way_in())).await
    }

    pub fn client(&self) -> String {
        let program = if self.engine == Engine::Postgres {
            "psql -XqAt -v ON_ERROR_STOP=1"
        } else {
            "mariadb -N"
        };
        format!("{program} {}", self.name)
    }

    pub async fn sql(&self, statements: &str) -> String {
        self.as_administrator(&self.client(), statements).await
    }

    /// Its schema, rows, owners and grants.
    pub async fn everything(&self) -> String {
        let name = &self.name;
        let all = match self.engine {
            Engine::Postgres => {
                self.as_administrator(&format!("pg_dump --create {name}"), "").await
            }
            Engine::Mariadb => {
                let dump = format!(
                    "mariadb-dump --skip-dump-date --dump-history --routines --hex-blob --databases {name}"
                );
                let grants = format!(
                    "SHOW GRANTS FOR {name}@localhost; SHOW GRANTS FOR {name}_reader@localhost;"
                );
                let mut grants: Vec<String> =
                    self.sql(&grants).await.lines().map(String::from).collect();
                grants.sort();
                self.as_administrator(&dump, "").await + &grants.join("\n")
            }
        };
        assert_has(&all, "Zo");
        all.lines().filter(|line| !line.contains("restrict ")).collect::<Vec<_>>().join("\n")
    }

    pub async fn remove(self) {
        match &self.container {
            Some(container) => lab::root(&format!("docker kill {container}")).await,
            None if self.engine == Engine::Postgres => {
                self.as_administrator("psql", &format!("DROP DATABASE {} (FORCE)", self.name)).await
            }
            None => self.sql(&format!("DROP DATABASE {}", self.name)).await,
        };
    }
}
