//! Against a server of the tests' own. They need `initdb`, `pg_ctl` and `psql` on the path.
#![cfg(all(unix, feature = "postgres"))]

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::{Command, Output};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;
use std::{fs, thread};

use rand::RngExt;

use crate::cluster::free_addresses;
use crate::command::{Folder, eventually};
use crate::manual::{examples, shell};
use crate::state::{net, random};

/// The user that a server runs as in place of root.
const NOBODY: u32 = 65534;

struct Postgres {
    folder: Folder,
    address: String,
}

impl Postgres {
    fn with(sql: &str) -> Self {
        let server = Self { folder: Folder::new(), address: free_addresses(1).remove(0) };
        fs::set_permissions(server.folder.path(""), fs::Permissions::from_mode(0o777)).unwrap();
        server.run("initdb", &["-D", "data", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-sync"]);
        let port = server.address.rsplit_once(':').unwrap().1;
        let settings = format!(
            "port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\nwal_level = logical\nfsync = off\n"
        );
        server.folder.append("data/postgresql.conf", &settings);
        server.control(&["start"]);
        server.sql(sql);
        server
    }

    fn try_to_run(&self, program: &str, arguments: &[&str]) -> Output {
        let mut command = Command::new(program);
        if self.folder.path("").metadata().unwrap().uid() == 0 {
            std::os::unix::process::CommandExt::uid(&mut command, NOBODY);
        }
        command
            .args(arguments)
            .current_dir(self.folder.path(""))
            .output()
            .expect("PostgreSQL's programs must be on the path")
    }

    fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = self.try_to_run(program, arguments);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn control(&self, arguments: &[&str]) {
        self.run("pg_ctl", &[&["-D", "data", "-l", "log", "-w"], arguments].concat());
    }

    fn url(&self) -> String {
        format!("postgres://tester@{}/postgres", self.address)
    }

    fn sql(&self, sql: &str) -> Vec<String> {
        self.run("psql", &["-XqAt", "-F,", &self.url(), "-c", sql]).lines().map(String::from).collect()
    }

    /// A folder with this script, in which `URL` stands for the server's.
    fn job(&self, script: &str) -> Folder {
        Folder::new().with("job.sql", script.replace("URL", &self.url()))
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.try_to_run("pg_ctl", &["-D", "data", "-m", "immediate", "stop"]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn one_of_several_processes_reads_the_tables_and_a_single_query_leaves_nothing_behind() {
    let server = Postgres::with(
        "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT n, n % 3 FROM generate_series(1, 99) n",
    );
    let query = "SELECT v, count(*) FROM t GROUP BY v ORDER BY v";
    let folder = server.job(&format!("CREATE TABLE t WITH (postgres = 'URL'); {query}"));
    assert_eq!(folder.run("sql -f job.sql", "").rows(), server.sql(query));
    assert_eq!(server.sql("SELECT count(*) FROM pg_publication"), ["0"]);
    for _ in 0..3 {
        assert_eq!(
            crate::cluster::run(&folder, &["sql -f job.sql --state state-# -w 1"; 2])[0].rows(),
            server.sql(query)
        );
        server.sql("UPDATE t SET v = v + 1 WHERE id % 4 = 0; DELETE FROM t WHERE id = (SELECT max(id) FROM t)");
    }
}

/// Each transaction takes from an account what it gives to its new entry, so every owner's total stays 0.
#[test]
#[ignore = "needs PostgreSQL"]
fn a_view_equals_the_server_s_through_kills_and_restarts_and_shows_no_half_transaction() {
    const VIEW: &str = "SELECT owner, sum(balance + total) AS owed, sum(entries) AS entries FROM accounts JOIN \
                        (SELECT account, sum(amount) AS total, count(*) AS entries FROM entries GROUP BY account) e \
                        ON account = accounts.id GROUP BY owner";
    let server = Postgres::with(
        "CREATE TABLE accounts (id int PRIMARY KEY, owner text, balance numeric(12, 2));
         CREATE TABLE entries (id bigserial PRIMARY KEY, account int, amount numeric(12, 2));
         INSERT INTO accounts SELECT n, 'owner ' || n % 3, 0 FROM generate_series(0, 9) n;
         INSERT INTO entries (account, amount) SELECT n % 10, 0 FROM generate_series(1, 12000) n;
         CREATE PROCEDURE trade() LANGUAGE plpgsql AS $$ DECLARE a int; x numeric; BEGIN FOR n IN 1..5 LOOP
             a := floor(random() * 10); x := round((random() * 100)::numeric, 2);
             UPDATE accounts SET balance = balance - x, owner = 'owner ' || floor(random() * 3) WHERE id = a;
             PERFORM pg_sleep(random() / 3);
             INSERT INTO entries (account, amount) VALUES (a, x);
             IF random() < 0.3 THEN
                 DELETE FROM entries WHERE id = (SELECT max(id) - 10 FROM entries) AND account = a RETURNING amount INTO x;
                 UPDATE accounts SET balance = balance + coalesce(x, 0) WHERE id = a;
             END IF;
             IF random() < 0.1 THEN ROLLBACK; ELSE COMMIT; END IF;
         END LOOP; END $$",
    );
    let folder = server.job(&format!("CREATE TABLE accounts WITH (postgres = 'URL'); CREATE TABLE entries WITH (postgres = 'URL', table = 'public.entries'); {VIEW}"));
    let (line, is_done, mut random) =
        ("sql -f job.sql --state state --emit changes -o log", AtomicBool::new(false), random(3));
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while !is_done.load(SeqCst) {
                    server.try_to_run("psql", &["-Xq", &server.url(), "-c", "CALL trade()"]);
                }
            });
        }
        let rounds = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            for round in 0..24 {
                let mut running = folder.start(&format!("{line} --follow -w {}", random.random_range(1..=3)));
                if round % 6 == 5 {
                    let grown = || {
                        let (folder, rows) = (&folder, folder.rows("log").len());
                        move || folder.rows("log").len() > rows + 20
                    };
                    running.until(grown());
                    server.control(&["restart", "-m", if round % 12 == 5 { "immediate" } else { "fast" }]);
                    running.until(grown());
                }
                thread::sleep(Duration::from_millis(random.random_range(0..700)));
                running.kill();
            }
        }));
        is_done.store(true, SeqCst);
        rounds.unwrap();
    });
    folder.run(line, "").rows();
    let (log, mut expected) =
        (folder.read("log"), server.sql(&VIEW.replace("sum(balance + total)", "sum(balance + total)::float")));
    expected.sort();
    assert_eq!(Vec::from_iter(net(&log)), Vec::from_iter(expected.iter().map(|row| (&**row, 1))));
    assert!(log.lines().count() > 150 && log.lines().skip(1).all(|line| line.split(',').nth(3) == Some("0")));
    assert_eq!(server.sql("SELECT count(*) FROM pg_replication_slots"), ["1"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn values_and_changes_of_every_kind_arrive() {
    let server = Postgres::with(
        r#"CREATE TABLE "Odd" (id int PRIMARY KEY, ok bool, day date, at timestamptz, x float8, n numeric, note text);
           INSERT INTO "Odd" VALUES (1, true, '2026-01-05', '2026-01-05 10:00:00.5+01', 0.1, 1.25, ''),
               (2, NULL, NULL, NULL, 'NaN', NULL, (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 999) n))"#,
    );
    let folder = server.job(r#"CREATE TABLE t WITH (postgres = 'URL', table = '"Odd"'); SELECT id, ok, day, at, x, n, length(note) FROM t ORDER BY id"#);
    let rows = |flags: &str| {
        Vec::from_iter(folder.run(&format!("sql -f job.sql {flags}"), "").rows().into_iter().map(String::from))
    };
    assert_eq!(rows("--state state"), ["1,true,2026-01-05,2026-01-05T09:00:00.5Z,0.1,1.25,0", "2,,,,NaN,,31968"]);
    for change in [
        r#"UPDATE "Odd" SET ok = false"#,
        r#"ALTER TABLE "Odd" REPLICA IDENTITY FULL; UPDATE "Odd" SET id = 7 WHERE id = 2"#,
        r#"DELETE FROM "Odd" WHERE id = 1"#,
        r#"ALTER TABLE "Odd" ADD extra int; TRUNCATE "Odd"; INSERT INTO "Odd" (id) VALUES (3)"#,
    ] {
        server.sql(change);
        assert_eq!(rows("--state state"), rows(""), "{change}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_dot_is_part_of_a_column_s_name() {
    let server =
        Postgres::with(r#"CREATE TABLE t ("k.id" int PRIMARY KEY, "a.b" int); INSERT INTO t VALUES (1, 2), (3, 4)"#);
    let folder = server.job("CREATE TABLE t WITH (postgres = 'URL'); SELECT * FROM t");
    assert_eq!(folder.run("sql -f job.sql --state state", "").rows(), ["1,2", "3,4"]);
    server.sql(r#"UPDATE t SET "a.b" = 5; DELETE FROM t WHERE "k.id" = 1"#);
    assert_eq!(folder.run("sql -f job.sql --state state", "").rows(), ["3,5"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_signal_cuts_no_transaction_short() {
    let server = Postgres::with("CREATE TABLE t (id serial PRIMARY KEY)");
    let folder = server.job("CREATE TABLE t WITH (postgres = 'URL', batch = 7); SELECT count(*) FROM t");
    let line = "sql -f job.sql --state state --emit changes -o log";
    folder.run(line, "").rows();
    for pause in [0, 100, 200] {
        let mut running = folder.start(&format!("{line} --follow"));
        running.until(|| !server.sql("SELECT 1 FROM pg_replication_slots WHERE active").is_empty());
        server.sql("INSERT INTO t SELECT FROM generate_series(1, 50000)");
        thread::sleep(Duration::from_millis(pause));
        running.stop();
        eventually(|| server.sql("SELECT 1 FROM pg_replication_slots WHERE active").is_empty());
    }
    folder.run(line, "").rows();
    assert_eq!(Vec::from_iter(net(&folder.read("log"))), [("150000", 1)]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_cannot_be_followed_gets_a_clear_error() {
    let server = Postgres::with(
        "CREATE TABLE t (id int PRIMARY KEY, v int); CREATE TABLE loose (v int); INSERT INTO t VALUES (1, 2)",
    );
    let script = |table: &str| format!("CREATE TABLE {table} WITH (postgres = 'URL'); SELECT sum(v) FROM {table}");
    let run = |folder: &Folder| folder.run("sql -f job.sql --state state", "");
    run(&server.job(&script("loose"))).fails(1, &["public.loose has no key", "primary key"]);
    server.sql("CREATE TABLE parent (v int PRIMARY KEY); CREATE TABLE child () INHERITS (parent)");
    run(&server.job(&script("parent"))).fails(1, &["inherit from public.parent"]);
    run(&server.job(&script("absent"))).fails(1, &["no table \"absent\""]);
    let secret = run(&server.job(&script("t").replace("URL", &server.url().replace('@', ":hunter2@"))));
    secret.fails(2, &["PGPASSWORD"]);

    let other = "CREATE TABLE u WITH (postgres = 'URL', table = 't', publication = 'own'); SELECT * FROM t, u";
    run(&server.job(&format!("CREATE TABLE t WITH (postgres = 'URL'); {other}"))).fails(2, &["t and u", "publication"]);

    let (dropped, changed, followed) = (server.job(&script("t")), server.job(&script("t")), server.job(&script("t")));
    assert_eq!(run(&dropped).says(&["slot recant_"]).rows(), ["2"]);
    eventually(|| server.sql("SELECT 1 FROM pg_replication_slots WHERE active").is_empty());
    server.sql("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots");
    run(&dropped).fails(1, &["slot recant_", "has been dropped", "new state"]);

    run(&changed).rows();
    let mut running = followed.start("sql -f job.sql --follow -o out.csv");
    running.until(|| followed.rows("out.csv") == ["2"]);
    server.sql("ALTER TABLE t ALTER v TYPE numeric USING v / 3.0; INSERT INTO t VALUES (2, 2)");
    running.end().fails(1, &["public.t", "\"v\"", "changed its type"]);
    run(&changed).fails(1, &["public.t", "\"v\"", "changed its type"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_password_comes_from_a_file_and_is_not_stored() {
    let server = Postgres::with(
        "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1); ALTER USER tester PASSWORD 'a&b c%@'",
    );
    fs::write(server.folder.path("data/pg_hba.conf"), "host all all 127.0.0.1/32 scram-sha-256\n").unwrap();
    server.control(&["restart"]);
    let folder = server
        .job("CREATE TABLE t WITH (postgres = 'URL', password_file = 'secret'); SELECT * FROM t")
        .with("secret", "wrong");
    folder.run("sql -f job.sql", "").fails(1, &["password authentication failed"]);
    let folder = folder.with("secret", "a&b c%@\n");
    assert_eq!(folder.run("sql -f job.sql --state state", "").rows(), ["1"]);
    let stored = fs::read(folder.path("state/state.sqlite")).unwrap();
    assert!(memchr::memmem::find(&stored, b"a&b c").is_none());
}

/// A slot's name is random, so the one that the lesson shows is replaced by the server's.
#[test]
#[ignore = "needs PostgreSQL"]
fn the_lesson_prints_what_it_shows_and_leaves_nothing_behind() {
    let (server, folder) = (Postgres::with("SELECT 1"), Folder::new());
    let page = fs::read_to_string("docs/learn/postgres.md").unwrap();
    let shown_slot = page.split_once("for the slot ").unwrap().1.split_once(';').unwrap().0;
    let slots = || server.sql("SELECT slot_name FROM pg_replication_slots");
    let with_slot = |text: &str| text.replace(shown_slot, &slots().concat());
    let run = |command: &str| shell(&format!("export DB={} PSQLRC=/dev/null\n{command}", server.url()), &folder);

    let (steps, mut follower) = (examples(&page, "shell-session"), None);
    assert!(steps.len() >= 10, "only {} commands were found", steps.len());
    for (command, printed) in steps {
        if let Some(line) = command.strip_prefix("recant ").and_then(|line| line.strip_suffix(" &")) {
            follower = Some(folder.start(line));
        } else if command == "kill %1" {
            assert_eq!(follower.take().unwrap().stop().stderr, printed);
            eventually(|| server.sql("SELECT 1 FROM pg_replication_slots WHERE active").is_empty());
        } else if command.starts_with("cat ") {
            follower.as_mut().unwrap().until(|| run(&command) == printed);
        } else {
            let output = run(&with_slot(&command));
            assert_eq!(output, with_slot(&printed), "{command}");
        }
    }
    assert!(slots().is_empty() && server.sql("SELECT 1 FROM pg_publication").is_empty());
}
