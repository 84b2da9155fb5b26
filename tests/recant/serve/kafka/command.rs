//! Topics as the tables and the views of `recant sql`.

use super::Kafka;
use crate::cluster;
use crate::command::Folder;

const TABLE: &str = "CREATE TABLE sales (id BIGINT PRIMARY KEY, shop TEXT, amount BIGINT) WITH (kafka = 'sales');";
const TOTALS: &str = "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop";

fn sale(id: i32, shop: &str, amount: i32) -> (i32, String, Option<String>) {
    (id % 3, id.to_string(), Some(format!(r#"{{"id":{id},"shop":"{shop}","amount":{amount}}}"#)))
}

#[test]
fn a_stored_job_takes_each_message_once_and_sends_its_changes_on() {
    let kafka = Kafka::with_topics(&["sales", "totals"]);
    let folder = Folder::new().with(
        "job.sql",
        format!("{TABLE} CREATE VIEW totals WITH (kafka = 'totals') AS {TOTALS}; SELECT count(*) FROM sales"),
    );
    let line = format!("sql -f job.sql --kafka {} --state state --emit changes", kafka.0.bootstrap_servers());
    kafka.send("sales", [sale(1, "north", 5), sale(2, "south", 7), sale(3, "north", 1)]);
    assert_eq!(folder.run(&line, "").rows(), ["0,1,3"]);
    assert_eq!(folder.run(&line, "").rows(), [""; 0]);
    kafka.send("sales", [sale(1, "north", 50), (2, "2".into(), None)]);
    assert_eq!(folder.run(&line, "").rows(), ["1,-1,3", "1,1,2"]);
    let sent = Vec::from_iter(kafka.consume("totals", 5).into_values().map(|value| String::from_utf8(value).unwrap()));
    assert_eq!(sent[4], r#"{"epoch":1,"diff":1,"shop":"north","total":51}"#);
    kafka.send("sales", [(0, String::new(), Some(r#"{"id":9,"amount":"many"}"#.into()))]);
    folder.run(&line, "").fails(1, &["sales/0:1", "many"]);
}

#[test]
fn a_first_message_that_is_no_object_spoils_no_other() {
    let (kafka, folder) = (Kafka::with_topics(&["sales"]), Folder::new().with("job.sql", format!("{TABLE} {TOTALS}")));
    kafka.send("sales", [(0, String::new(), Some("[1]".into())), sale(3, "north", 1)]);
    let run = folder.run(&format!("sql -f job.sql --kafka {} --on-error skip", kafka.0.bootstrap_servers()), "");
    assert_eq!(run.says(&["no JSON object"]).rows(), ["north,1"]);
}

#[test]
fn a_topic_is_followed_and_its_slowest_partition_holds_the_watermark() {
    let kafka = Kafka::with_topics(&["clicks"]);
    let script = "CREATE TABLE clicks (t BIGINT) WITH (kafka = 'clicks', time = t, lateness = '0', batch = 2); \
                  SELECT window_start, count(*) FROM tumble(clicks, t, 10) GROUP BY window_start ORDER BY 1";
    let (folder, click) = (Folder::new().with("job.sql", script), |partition, t| {
        (partition, String::new(), Some(format!(r#"{{"t":{t}}}"#)))
    });
    kafka.send(
        "clicks",
        [click(0, 21), click(0, 22), click(0, 35), click(1, 1), click(1, 2), click(1, 3), click(2, 11)],
    );
    let mut running =
        folder.start(&format!("sql -f job.sql --kafka {} --follow -o out.csv", kafka.0.bootstrap_servers()));
    running.until(|| folder.rows("out.csv") == ["0,3", "10,1", "20,2", "30,1"]);
    kafka.send("clicks", [click(1, 36)]);
    running.until(|| folder.rows("out.csv").ends_with(&["30,2".into()]));
    running.stop().says(&["0 late rows"]);
}

#[test]
fn what_a_killed_run_could_not_send_is_sent_by_the_next() {
    let (kafka, script) = (
        Kafka::with_topics(&["totals"]),
        "CREATE VIEW v WITH (kafka = 'totals') AS SELECT sum(v) AS total FROM 'a.csv'; SELECT count(*) FROM 'a.csv'",
    );
    let folder = Folder::new().with("job.sql", script).with("a.csv", "v\n1\n");
    let line = format!("sql -f job.sql --kafka {} --state state --emit changes -o log", kafka.0.bootstrap_servers());
    kafka.0.broker_down(1).unwrap();
    let mut running = folder.start(&line);
    let is_stored = || {
        let files = ["state/state.sqlite", "state/state.sqlite-wal"]
            .map(|name| std::fs::read(folder.path(name)).unwrap_or_default());
        memchr::memmem::find(&files.concat(), br#""total":1}"#).is_some()
    };
    running.until(is_stored);
    std::thread::sleep(std::time::Duration::from_millis(300));
    running.kill();
    kafka.0.broker_up(1).unwrap();
    folder.append("a.csv", "2\n");
    folder.run(&line, "").rows();
    let sent = Vec::from_iter(kafka.consume("totals", 3).into_values().map(|value| String::from_utf8(value).unwrap()));
    assert_eq!(
        sent,
        [(0, 1, 1), (1, -1, 1), (1, 1, 3)]
            .map(|(epoch, diff, total)| format!(r#"{{"epoch":{epoch},"diff":{diff},"total":{total}}}"#))
    );
}

#[test]
fn processes_divide_the_partitions_of_a_topic_and_go_on_from_their_states() {
    let (kafka, folder) = (Kafka::with_topics(&["sales"]), Folder::new().with("job.sql", format!("{TABLE} {TOTALS}")));
    let line = format!("sql -f job.sql --kafka {} --state state-# -w 1", kafka.0.bootstrap_servers());
    kafka.send("sales", [sale(1, "north", 5), sale(2, "south", 7), sale(3, "north", 1), sale(1, "north", 6)]);
    assert_eq!(cluster::run(&folder, &[&*line; 2])[0].rows(), ["north,7", "south,7"]);
    kafka.send("sales", [sale(1, "north", 50), (2, "2".into(), None)]);
    assert_eq!(cluster::run(&folder, &[&*line; 2])[0].rows(), ["north,51"]);
}

/// There are more processes than partitions.
#[test]
fn the_slowest_partition_of_any_process_holds_the_watermark_of_a_topic_that_is_followed() {
    let kafka = Kafka::with_topics(&["clicks"]);
    let script = "CREATE TABLE clicks (t BIGINT) WITH (kafka = 'clicks', time = t, lateness = '0', batch = 2); \
                  SELECT window_start, sum(weight) FROM tumble(clicks, t, 10), 'weights.csv' GROUP BY 1 ORDER BY 1";
    let (folder, peers) =
        (Folder::new().with("job.sql", script).with("weights.csv", "weight\n1\n"), cluster::free_addresses(4));
    let click = |(partition, t)| (partition, String::new(), Some(format!(r#"{{"t":{t}}}"#)));
    kafka.send("clicks", [(0, 21), (0, 22), (0, 35), (1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (2, 11)].map(click));
    let line = format!("sql -f job.sql --kafka {} --follow -o out.csv -w 1", kafka.0.bootstrap_servers());
    let [mut first, others @ ..] =
        [0, 1, 2, 3].map(|at| folder.start(&format!("{line} --peers {} --process {at}", peers.join(","))));
    first.until(|| folder.rows("out.csv") == ["0,5", "10,1", "20,2", "30,1"]);
    kafka.send("clicks", [click((1, 36))]);
    first.until(|| folder.rows("out.csv").ends_with(&["30,2".into()]));
    first.stop().says(&["0 late rows"]);
    drop(others);
}
