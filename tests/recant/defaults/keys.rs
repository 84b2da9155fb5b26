//! Which cells are one key, and which are null.

use crate::command::{Folder, recant};

#[test]
fn a_join_matches_other_spellings_of_its_key() {
    for (name, right) in [
        ("r.csv", "id,w\n1.0,x\n2.0,y\n"),
        ("r.csv", "id,w\n1 ,x\n2 ,y\n"),
        ("r.csv", "id,w\n\"1.00\",x\n\t2,y\n"),
        ("r.jsonl", "{\"id\":1e0,\"w\":\"x\"}\n{\"id\":\"2.0\",\"w\":\"y\"}\n"),
    ] {
        let folder = Folder::new().with("l.csv", "id,v\n1,a \n2,b\n").with(name, right);
        assert_eq!(folder.run(&format!("join l.csv {name} --on id"), "").rows(), ["1,a ,x", "2,b,y"], "{right}");
    }
}

#[test]
fn an_instant_is_one_key_at_any_offset() {
    let folder = Folder::new().with("l.csv", "at,v\n2026-05-04T09:00:00Z,a\n");
    let folder = folder.with("r.csv", "at,w\n2026-05-04T10:00:00+01:00,x\n2026-05-04T09:00:00+01:00,y\n");
    assert_eq!(folder.run("join l.csv r.csv --on at", "").rows(), ["2026-05-04T09:00:00Z,a,x"]);
    let groups = ["2026-05-04T08:00:00Z,1", "2026-05-04T09:00:00Z,2"];
    assert_eq!(folder.run("group l.csv r.csv --key at --agg count", "").rows(), groups);
}

#[test]
fn a_group_prints_the_canonical_text() {
    let cells = "k\n41.0\n41\n-0.0\n007\n7\n1.10\n1.1\nKo\u{308}ln\n Köln\n";
    let run = recant("group --key k --agg count", cells);
    assert_eq!((run.rows(), &*run.stderr), (vec!["0,1", "1.1,1", "1.10,1", "7,1", "007,1", "41,2", "Köln,2"], ""));
    let run = recant("group --key k --agg count --decimal-comma", "k;v\n41,0;1\n41;1\n41.000;1\n");
    assert_eq!(run.rows(), ["41,2", "41.000,1"]);
}

#[test]
fn a_json_value_is_one_key_however_it_is_written() {
    let line = "group --input jsonl --key k --agg count";
    assert_eq!(recant(line, "{\"k\":7}\n{\"k\":7.0}\n{\"k\":7e0}\n{\"k\":1.10}\n").rows(), ["1.1,1", "7,3"]);
    let objects = "{\"k\":{\"a\":1.0,\"b\":2}}\n{\"k\":{\"b\":2,\"a\":1}}\n";
    assert_eq!(recant(line, objects).rows(), [r#""{""a"":1,""b"":2}",2"#]);
}

#[test]
fn csv_and_json_are_counted_alike() {
    let folder = Folder::new().with("a.csv", "v,b\n7,true\n8,true\n");
    let folder = folder.with("b.json", r#"[{"v":7,"b":true},{"v":8.0,"b":true}]"#);
    let line = "group a.csv b.json --agg exact-distinct:v,distinct:v,entropy:v,exact-distinct:b";
    assert_eq!(folder.run(line, "").rows(), ["2,2,1.0,1"]);
}

#[test]
fn a_correction_finds_its_row_under_another_spelling() {
    assert_eq!(recant("group --upsert id --agg count,sum:v", "id,v\n1,5\n1.0 ,7\n").rows(), ["1,7"]);
    assert_eq!(recant("group --diff d --key k --agg count", "d,k\n1,a\n1,4.0\n-1, 4\n").rows(), ["a,1"]);
}

#[test]
fn compare_reads_a_json_string_as_group_does() {
    let run = recant("compare --input jsonl --value v", "{\"v\":\"5\"}\n{\"v\":\"10\"}\n");
    assert!(run.rows()[0].starts_with("0,1,5,10,increasing,"), "{}", run.stdout);
}

#[test]
fn na_is_null_in_a_column_of_numbers_and_namibia_as_a_key() {
    let input = "v\n1\n2\nNA\n";
    assert_eq!(recant("group --agg count:v,mean:V,exact-distinct:v", input).rows(), ["2,1.5,2"]);
    assert_eq!(recant("group --agg count:v", input).rows(), ["3"]);
    assert_eq!(recant("group --key v --agg count,sum:v", input).rows()[2], "NA,1,");
}

#[test]
fn a_named_null_is_null_in_each_of_its_spellings() {
    assert_eq!(recant("group --agg count:v,sum:v --null -999", "v\n1\n-999\n-999.0\n").rows(), ["1,1"]);
}

#[test]
fn a_null_upsert_key_is_a_bad_row() {
    let line = "group --upsert id --agg count";
    recant(line, "id,v\n,1\n,5\n").fails(1, &[":2:", "\"id\"", "--upsert"]);
    recant(&format!("{line} --input jsonl"), "{\"id\":1}\n{\"id\":null}\n").fails(1, &[":2:", "--upsert"]);
    let run = recant(&format!("{line} --on-error skip"), "id,v\n,1\n ,5\nNA,2\n");
    assert_eq!(run.says(&["2 bad rows"]).rows(), ["1"]);
}

#[test]
fn a_code_with_an_e_is_text_among_text_and_a_number_among_numbers() {
    let canon = |cells: &str| recant("canon --input csv", &format!("v\n{cells}")).stdout;
    assert_eq!(canon("3A2\n3E2\n"), "{\"v\":\"3A2\"}\n{\"v\":\"3E2\"}\n");
    assert_eq!(canon("0e12345\n0e54321\n"), "{\"v\":\"0e12345\"}\n{\"v\":\"0e54321\"}\n");
    assert_eq!(canon("3E2\n5\n"), "{\"v\":300}\n{\"v\":5}\n");
    let profile = recant("profile", "well\n3A2\n3E2\n");
    assert!(profile.rows().concat().contains("3E2") && !profile.stdout.contains("300"), "{}", profile.stdout);
}
