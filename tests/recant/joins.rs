//! `recant join`, and `--upsert` for every command.

use crate::command::{Folder, recant};

fn tables() -> Folder {
    Folder::new().with("l.csv", "k,v\n1,a\n1,a\n2,b\n,n\n").with("r.csv", "v;id;w\nx;1;p\ny;3;q\nz;;r\n")
}

#[test]
fn each_kind_keeps_the_rows_that_sql_keeps() {
    let matched = ["1,a,x,p", "1,a,x,p"];
    for (kind, header, before, after) in [
        ("inner", "k,v,right_v,w", vec![], vec![]),
        ("left", "k,v,right_v,w", vec![",n,,"], vec!["2,b,,"]),
        ("right", "k,v,right_v,w", vec![",,z,r"], vec!["3,,y,q"]),
        ("full", "k,v,right_v,w", vec![",,z,r", ",n,,"], vec!["2,b,,", "3,,y,q"]),
    ] {
        let run = tables().run(&format!("join l.csv r.csv --on K=id --kind {kind} -w 3"), "");
        assert_eq!(run.stdout.lines().next(), Some(header));
        assert_eq!(run.rows(), [&before[..], &matched, &after].concat(), "{kind}");
    }
    assert_eq!(tables().run("join l.csv r.csv --on k=id --kind semi", "").stdout, "k,v\n1,a\n1,a\n");
    assert_eq!(tables().run("join l.csv r.csv --on k=id --kind anti", "").stdout, "k,v\n,n\n2,b\n");
}

#[test]
fn a_side_without_epochs_is_there_from_the_first() {
    let log = "e,d,k,w\n3,1,8,z\n4,1,7,x\n5,-1,7,x\n5,1,7,y\n9,-1,7,y\n";
    let run = Folder::new()
        .with("l.csv", "k,v\n7,p\n")
        .run("join l.csv - --on k --kind left --epoch e --diff d --emit changes", log);
    let expected = "epoch,diff,k,v,w\n3,1,7,p,\n4,-1,7,p,\n4,1,7,p,x\n5,-1,7,p,x\n5,1,7,p,y\n9,-1,7,p,y\n9,1,7,p,\n";
    assert_eq!(run.stdout, expected, "{}", run.stderr);
}

#[test]
fn two_logs_are_merged_by_epoch() {
    let folder = Folder::new()
        .with("l.csv", "e,k,t\n1,k,10\n5,k,3\n")
        .with("r.csv", "t,k,w,e\n7,k,b,0\n7,k,a,0\n10,k,c,2\n11,k,d,2\n");
    let run = folder.run("join l.csv r.csv --on k --kind asof --time t --epoch e --emit changes", "");
    assert_eq!(run.stdout, "epoch,diff,k,t,right_t,w\n1,1,k,10,7,a\n2,-1,k,10,7,a\n2,1,k,10,10,c\n5,1,k,3,,\n");
}

#[test]
fn as_of_orders_by_a_times_full_precision() {
    let right = "at,w\n2024-01-01 01:00:00.0004+01:00,early\n2024-01-01T00:00:00.0006Z,late\n";
    let folder = Folder::new().with("r.csv", right);
    let line = "join - r.csv --kind asof --time t=at";
    assert!(folder.run(line, "t\n2024-01-01T00:00:00.0005Z\n").rows()[0].ends_with("early"));
    folder.run(line, "t\n17\n").fails(1, &["numbers", "dates"]);
}

#[test]
fn json_keeps_its_types_and_every_key() {
    let left = "{\"u\":{\"id\":1},\"ok\":true}\n{\"n\":2.5,\"u\":{\"id\":2}}\n";
    let folder = Folder::new().with("l.jsonl", left).with("r.csv", "id,name\n2,two\n");
    let run = folder.run("join l.jsonl r.csv --on u.id=id --output jsonl", "");
    assert_eq!(
        run.stdout, "{\"u\":{\"id\":2},\"ok\":null,\"n\":2.5,\"u.id\":\"2\",\"name\":\"two\"}\n",
        "{}",
        run.stderr
    );
}

#[test]
fn json_keys_that_are_blank_or_padded_keep_their_values() {
    let folder = Folder::new().with("l.jsonl", r#"{"id":1," ":2,"a":3,"a ":4}"#).with("r.csv", "id,b\n1,5\n");
    let run = folder.run("join l.jsonl r.csv --on id", "");
    assert_eq!(run.stdout, concat!(r#"id,"["" ""]",a,"[""a ""]",b"#, "\n1,2,3,4,5\n"), "{}", run.stderr);
}

#[test]
fn bad_rows_and_limits_name_their_cause() {
    let folder = tables().with("big.csv", "k,d\n1,4000000000000000000\n").with("log.csv", "k,d\n1,1\n2,-1\n");
    folder.run("join l.csv log.csv --on k --diff d", "").fails(1, &["log.csv:3", "no live row"]);
    folder.run("join l.csv r.csv --on k", "").fails(1, &["r.csv:1", "\"k\""]);
    folder.run("join l.csv l.csv --on k --diff d", "").fails(1, &["--diff", "neither"]);
    folder.run("join l.csv big.csv --on k --diff d", "").fails(1, &["over a million", "--emit changes"]);
    folder.run("join big.csv big.csv --on k --diff d --emit changes", "").fails(1, &["2^63"]);
    assert_eq!(
        folder.run("join l.csv big.csv --on k --diff d --emit changes", "").rows(),
        ["0,8000000000000000000,1,a"]
    );
    for flags in ["l.csv", "- -", "l.csv l.csv --kind asof", "l.csv l.csv --output otlp", "l.csv l.csv --plot p.svg"] {
        folder.run(&format!("join --on k {flags}"), "").fails(2, &[]);
    }
}

#[test]
fn an_upsert_replaces_the_row_with_its_identity() {
    let input = "id,k,v\n1,a,2\n2,a,10\n1,b,5\n1,b,5\n";
    for batch in [1, 100] {
        let run = recant(&format!("group --key k --agg count,min:v --upsert id --batch {batch} --stats"), input);
        assert_eq!(run.rows(), ["a,1,10", "b,1,5"]);
    }
    let folder = Folder::new().with("r.csv", "k,w\na,x\nb,y\n");
    assert_eq!(folder.run("join - r.csv --on k --upsert id", input).rows(), ["1,b,5,y", "2,a,10,x"]);
}

#[test]
fn each_half_of_an_upsert_is_late_on_its_own() {
    let line = "window --time t --size 100 --agg sum:v --upsert id --lateness 10 --max-jump none --batch 1";
    let folder = Folder::new();
    let run = folder.run(&format!("{line} --rejects r.jsonl"), "id,t,v\nk,100,1\nj,210,2\nk,210,4\n");
    assert_eq!(run.says(&["1 late row"]).rows(), ["100,200,1", "200,300,6"]);
    assert!(folder.read("r.jsonl").contains("\"line\":4,\"reason\":\"late: the row that it replaces"));
    assert_eq!(folder.run(line, "id,t,v\nk,150,1\nk,50,2\n").says(&["1 late row"]).rows(), [""; 0]);
}

#[test]
fn an_identity_in_json_is_its_canonical_text() {
    let input = "{\"k\":1,\"v\":1}\n{\"k\":\"1\",\"v\":2}\n{\"k\":1.0,\"v\":4}\n";
    assert_eq!(recant("group --input jsonl --upsert k --key k --agg sum:v", input).rows(), ["1,4"]);
    recant("group --upsert , --agg count", "k\n1\n").fails(2, &["at least one column"]);
}

#[test]
fn a_key_prints_as_the_left_has_it_and_only_shared_names_change() {
    let folder =
        Folder::new().with("l.jsonl", "{\"k\":1.0,\"v\":1}\n").with("r.jsonl", "{\"k\":1,\"v\":2,\"right_v\":3}\n");
    let run = folder.run("join l.jsonl r.jsonl --on k --kind full --output jsonl", "");
    assert_eq!(run.stdout.trim(), r#"{"k":1.0,"v":1,"right_right_v":2,"right_v":3}"#);
}

#[test]
fn the_earliest_error_is_reported_in_every_mode() {
    for emit in ["result", "changes"] {
        tables().run(&format!("join - l.csv --on k --emit {emit}"), "k,v\n1,a\n2\n3,c\n4,\"x\n").fails(1, &[":3:"]);
    }
}

#[test]
fn thousands_of_columns_keep_their_order_and_get_names_of_their_own() {
    let line = |cell: &dyn Fn(usize) -> String| (0..5000).map(cell).collect::<Vec<_>>().join(",");
    let left = format!("k,{}\n1,{}\n", line(&|n| format!("c{n}")), line(&|n| format!("l{n}")));
    let right = format!("{{\"K\":1,{}}}\n", line(&|n| format!("\"C{n}\":\"r{n}\"")));
    let run = Folder::new().with("l.csv", &left).with("r.jsonl", right).run("join l.csv r.jsonl --on k", "");
    let added = [line(&|n| format!("right_C{n}")), line(&|n| format!("r{n}"))];
    let expected: String = left.lines().zip(added).map(|(own, added)| format!("{own},{added}\n")).collect();
    assert!(run.stdout == expected, "{}", run.stderr);
}

#[test]
fn an_as_of_result_is_that_of_the_rows_that_are_left_at_the_end() {
    let left = "e,d,t\n1,1,10\n1,1,20\n2,-1,10\n3,1,30\n4,1,10\n5,-1,20\n";
    let right = "e,d,t,w\n1,1,5,a\n2,1,25,b\n3,1,8,c\n6,-1,25,b\n6,1,28,d\n";
    let folder = Folder::new().with("l.csv", left).with("r.csv", right);
    let run = folder.run("join l.csv r.csv --kind asof --time t --epoch e --diff d -w 3", "");
    assert_eq!(run.stdout, "t,right_t,w\n10,8,c\n30,28,d\n", "{}", run.stderr);
}
