//! Jobs that are scripts.

use tonic::Code;

use super::api::*;
use super::service::{Client, Service, Subscription, refused, wait};
use crate::command::Folder;

pub const SCRIPT: &str = "
    CREATE TABLE orders (id BIGINT PRIMARY KEY, shop BIGINT, total DECIMAL(12, 2));
    CREATE TABLE shops (shop BIGINT, region BIGINT) WITH (diff = 'd');
    CREATE VIEW regions AS SELECT region, sum(total) AS revenue FROM orders JOIN shops USING (shop) GROUP BY region;
    SELECT max(100 / revenue) AS most FROM regions";

pub fn script(sql: &str) -> JobOptions {
    JobOptions { sql: sql.into(), ..Default::default() }
}

pub fn add(client: &Client, tables: &[(&str, &'static str)]) -> Result<u64, tonic::Status> {
    let tables = tables
        .iter()
        .map(|&(table, rows)| TableRows { table: table.into(), rows: rows.into(), ..Default::default() })
        .collect();
    let answer = wait(client.stub().add_changes(AddChangesRequest { job: "j".into(), tables, ..Default::default() }))?;
    Ok(answer.into_inner().logical_time)
}

pub fn view(client: &Client, view: &str) -> Vec<String> {
    client.select(GetWindowsRequest { job: "j".into(), view: view.into(), ..Default::default() }).unwrap()
}

#[test]
fn several_tables_change_in_one_logical_time_and_the_views_outlive_a_restart() {
    let folder = Folder::new();
    let service = Service::start(&folder.path("state"), "");
    let client = &service.client;
    client.create("j", script(SCRIPT)).unwrap();
    let first = add(client, &[("orders", "id,shop,total\n1,7,1.50\n2,7,2.50\n"), ("shops", "shop,region,d\n7,1,1\n")]);
    assert_eq!((view(client, "regions"), view(client, "")), (vec!["1,4".to_owned()], vec!["25".to_owned()]));

    let request = SubscribeRequest {
        job: "j".into(),
        view: "regions".into(),
        after_logical_time: first.ok(),
        ..Default::default()
    };
    let mut regions = Subscription(wait(client.stub().subscribe(request)).unwrap().into_inner());
    let second = add(client, &[("shops", "shop,region,d\n7,1,-1\n7,2,1\n"), ("orders", "id,shop,total\n2,7,0.50\n")]);
    assert_eq!(regions.next().unwrap(), (second.unwrap(), vec![("1,4".into(), -1), ("2,2".into(), 1)]));

    let with_a_bad_row = [("shops", "shop,region,d\n7,3,1\n"), ("orders", "id,shop,total\n3,7,much\n")];
    refused(add(client, &with_a_bad_row), Code::InvalidArgument, "much");
    refused(add(client, &[("orders", "id,shop,total\n2,7,-1.50\n")]), Code::InvalidArgument, "division by zero");
    refused(add(client, &[("order", "id\n")]), Code::InvalidArgument, "orders");
    assert_eq!(view(client, "regions"), ["2,2"]);
    drop(regions);
    service.stop();

    let service = Service::start(&folder.path("state"), "-w 3");
    assert_eq!(view(&service.client, "regions"), ["2,2"]);
    add(&service.client, &[("orders", "id,shop,total\n1,7,0.50\n")]).unwrap();
    assert_eq!(view(&service.client, "result"), ["100"]);
}

#[test]
fn an_add_that_is_refused_binds_none_of_its_parts_to_a_table() {
    let folder = Folder::new();
    let Service { client, .. } = &Service::start(&folder.path("state"), "");
    let table = |name| format!("CREATE TABLE {name} (id BIGINT PRIMARY KEY) WITH (input = 'debezium');");
    client.create("j", script(&(table("a") + &table("b") + "SELECT count(*) FROM a JOIN b USING (id)"))).unwrap();
    let orders = r#"{"op":"c","after":{"id":1},"source":{"table":"orders"}}"#;
    let refunds = r#"{"op":"c","after":{"id":1},"source":{"table":"refunds"}}"#;
    refused(add(client, &[("a", orders), ("b", orders), ("b", refunds)]), Code::InvalidArgument, "choose one");
    add(client, &[("a", refunds), ("b", refunds)]).unwrap();
    assert_eq!(view(client, ""), ["1"]);
}

#[test]
fn windows_that_overlap_limit_the_rows_of_an_add() {
    let folder = Folder::new();
    let Service { client, .. } = &Service::start(&folder.path("state"), "");
    client
        .create(
            "j",
            script("CREATE TABLE t (at BIGINT); SELECT * FROM hop((SELECT * FROM hop(t, at, 1, 1000)), at, 1, 1000)"),
        )
        .unwrap();
    refused(add(client, &[("t", "at\n1\n2\n3\n")]), Code::InvalidArgument, "at most 2 rows");
}

#[test]
fn a_script_reaches_none_of_the_server_s_files() {
    let folder = Folder::new().with("secret.csv", "a\n1\n");
    let (service, secret) = (Service::start(&folder.path("state"), ""), folder.path("secret.csv"));
    let secret = secret.display();
    for (sql, why) in [
        (format!("SELECT * FROM '{secret}'"), "reads no file"),
        (format!("CREATE TABLE t (a TEXT) WITH (path = '{secret}'); SELECT * FROM t"), "reads no file"),
        (format!("CREATE TABLE t (a TEXT); CREATE VIEW v WITH (output = '{secret}') AS SELECT * FROM t"), "no option"),
        (format!("CREATE TABLE t (a TIMESTAMP) WITH (timezone = '{secret}'); SELECT * FROM t"), "zone"),
        (format!("COPY (SELECT 1) TO '{secret}'"), "a statement is"),
    ] {
        refused(service.client.create("j", script(&sql)), Code::InvalidArgument, why);
    }
    assert_eq!(folder.read("secret.csv"), "a\n1\n");
}

#[test]
fn an_add_that_passes_a_limit_of_an_operator_is_refused_and_the_job_goes_on() {
    let folder = Folder::new();
    let Service { client, .. } = &Service::start(&folder.path("state"), "");
    let sql = "CREATE TABLE t (x BIGINT) WITH (diff = 'd'); SELECT row_number() OVER (ORDER BY x) FROM t";
    client.create("j", script(sql)).unwrap();
    refused(add(client, &[("t", "x,d\n1,2000000\n")]), Code::InvalidArgument, "too many for OVER");
    add(client, &[("t", "x,d\n1,2\n")]).unwrap();
    assert_eq!(view(client, ""), ["1", "2"]);
}

#[test]
fn a_trusted_retraction_cancels_a_row_that_comes_after_it() {
    let folder = Folder::new();
    let Service { client, .. } = &Service::start(&folder.path("state"), "");
    client
        .create("j", script("CREATE TABLE t (x BIGINT) WITH (diff = 'd', trust_diffs = true); SELECT x FROM t"))
        .unwrap();
    add(client, &[("t", "x,d\n1,-1\n2,1\n")]).unwrap();
    add(client, &[("t", "x,d\n1,1\n")]).unwrap();
    assert_eq!(view(client, ""), ["2"]);
}

#[test]
fn an_extension_leaves_the_default_view_and_gives_its_own_no_past() {
    let folder = Folder::new();
    let service = Service::start(&folder.path("state"), "");
    service.client.create("j", script("CREATE TABLE t (x BIGINT); SELECT sum(x) FROM t")).unwrap();
    let time = add(&service.client, &[("t", "x\n5\n7\n")]).unwrap();
    let sql = "CREATE VIEW least AS SELECT min(x) FROM t".into();
    wait(service.client.stub().extend_job(ExtendJobRequest { job: "j".into(), sql })).unwrap();
    service.stop();

    let Service { client, .. } = &Service::start(&folder.path("state"), "");
    assert_eq!([view(client, ""), view(client, "least")], [["12"], ["5"]]);
    let resume = |view: &str, after| {
        let (job, view) = ("j".into(), view.into());
        let request = SubscribeRequest { job, view, after_logical_time: Some(after), ..Default::default() };
        wait(client.stub().subscribe(request)).map(drop)
    };
    refused(resume("least", time - 1), Code::OutOfRange, "snapshot");
    resume("least", time).and(resume("", time - 1)).unwrap();
}
