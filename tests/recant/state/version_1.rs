//! Stores of version 1 were read by other rules, and take corrections by today's.
//!
//! Each test says what the release that wrote its store was given.

use super::fixtures::unpack;
use crate::command::Folder;

fn stored(name: &str) -> Folder {
    unpack(Folder::new(), format!("tests/recant/state/fixtures/version-1/rules/{name}.sqlite.zst").as_ref())
}

#[test]
fn floats_and_padded_keys_are_found_by_their_retractions() {
    let line = "group --diff d --key k --agg sum:v --state state";
    let folder = stored("spellings").with("moved.csv", "k,v,d\n41.0,0.1,1\n41 ,0.2,1\nb,19.99,1\n");
    assert_eq!(folder.run(&format!("{line} moved.csv"), "").says(&["skipped 3 rows"]).rows(), ["41,0.3", "b,19.99"]);
    let changes = folder.run(&format!("{line} --emit changes"), "k,v,d\n41,0.10,-1\nb,19.99,-1\n");
    assert_eq!(changes.rows(), ["0,1,41,0.3", "0,1,b,19.99", "1,-1,41,0.3", "1,-1,b,19.99", "1,1,41,0.2"]);
    assert_eq!(folder.run(&format!("{line} --emit changes"), "k,v,d\n41,0.2,-1\n").rows(), ["2,-1,41,0.2"]);
}

/// It had `id,v / 1,5 / 2,7 / 1.0,6`, and counted three rows.
#[test]
fn of_two_spellings_of_an_upsert_key_the_later_stands() {
    let (folder, line) = (stored("upserts"), "group --upsert id --batch 1 --agg count,sum:v --state state");
    assert_eq!(folder.run(line, "id,v\n").rows(), ["2,13"]);
    assert_eq!(folder.run(line, "id,v\n1,1\n").rows(), ["2,8"]);
    assert_eq!(folder.run(&format!("{line} --snapshot"), "id,v\n2,7\n").rows(), ["1,7"]);
}

/// It had the JSON numbers 7 and 8.0.
#[test]
fn counted_numbers_are_their_canonical_text() {
    let line = "group --diff d --agg count,exact-distinct:v --state state";
    assert_eq!(stored("items").run(line, "v,d\n7,1\n8,-1\n").rows(), ["2,1"]);
}

/// It had a 100 on Monday 5 January 2026.
#[test]
fn a_job_keeps_its_sketches_its_alignment_and_its_guard() {
    let (folder, line) = (stored("defaults"), "window --time t --size 1w --lateness 1d --agg p99:v --state state");
    for flag in ["", "--accuracy 0.01"] {
        let run = folder.run(&format!("{line} {flag}"), "t,v\n");
        assert!(run.rows()[0].starts_with("2026-01-01T00:00:00Z,2026-01-08T00:00:00Z,100.3"), "{}", run.stdout);
    }
    folder.run(line, "t,v\n2124-01-01T00:00:00Z,1\n").rows();
    folder.run(line, "t,v\n2026-01-06T00:00:00Z,1\n").says(&["1 late row"]);

    let fresh = Folder::new();
    fresh.run(line, "t,v\n2026-01-05T10:00:00Z,100\n").rows();
    fresh.run(&format!("{line} --accuracy 0.01"), "t,v\n").fails(1, &["another job"]);
}

/// It had `ms / 100 / 12`, with no last line break.
#[test]
fn a_half_written_row_is_corrected() {
    let folder = stored("unfinished").with("a.csv", "ms\n100\n1234\n5");
    assert_eq!(folder.run("group a.csv --agg sum:ms,min:ms --state state", "").rows(), ["1339,5"]);
}

#[test]
fn it_asks_about_a_parquet_file_once() {
    let bytes = crate::defaults::parquet::file::<parquet::data_type::Int32Type>("int32 ms", &[5]);
    let (folder, line) =
        (stored("unfinished").with("a.parquet", bytes), "group a.parquet --agg sum:ms,min:ms --state state");
    folder.run(line, "").fails(1, &["may have been read before", "--append"]);
    for flag in ["--append", ""] {
        assert_eq!(folder.run(&format!("{line} {flag}"), "").rows(), ["117,5"]);
    }
}
