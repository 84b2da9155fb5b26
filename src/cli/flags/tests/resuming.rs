use recant_formats::input::Position;

use super::{check, read_from};

type Files<'a> = [(&'a str, &'a [u8])];

/// The lines of a run that goes on from `position`, which it moves to its last logical time.
fn go_on(position: &mut Position, files: &Files, flags: &str) -> Vec<String> {
    let (lines, mut positions) =
        read_from(Some(position.clone()), tempfile::tempdir().unwrap().path(), files, &format!("{flags} --cuts"));
    *position = positions.pop().map_or(position.clone(), |(_, last)| last);
    lines
}

fn one(position: &mut Position, text: &str, flags: &str) -> Vec<String> {
    go_on(position, &[("in.csv", text.as_bytes())], flags)
}

#[test]
fn a_run_resumed_at_any_logical_time_is_the_rest_of_an_unbroken_one() {
    let padding = "x".repeat(30_000);
    let rows = |range: std::ops::Range<u32>, end: &str| -> String {
        range.map(|n| format!("{},{n},\"{padding}\n\"{end}", n / 3)).collect()
    };
    let first = format!("e,v,p\r\n{}\r\n", rows(0..10, "\r\n"));
    let grown = format!("{first}{}", rows(10..20, "\n"));
    let packed = zstd::encode_all(&b"v,e\n20,6\n\n21,7\nbad,7\n22,8"[..], 1).unwrap();
    let array = br#"[{"e": 8, "v": 23}, {"e": 9, "v": 24}, {"e": 10, "v": 25}]"#;
    let files: &Files = &[
        ("1.csv", first.as_bytes()),
        ("1.csv.1", grown.as_bytes()),
        ("1.csv", first.as_bytes()),
        ("4.csv.zst", &packed),
        ("5.json", array),
    ];
    let folder = tempfile::tempdir().unwrap();
    let without_notes = |lines: &[String]| lines.iter().filter(|line| !line.starts_with("note")).cloned().collect();
    for flags in ["--number v --cuts --epoch e", "--number v --cuts --batch 4", "--number v --cuts --batch 5"] {
        let (unbroken, positions) = read_from(Some(Position::default()), folder.path(), files, flags);
        let values: Vec<u32> = unbroken.iter().filter_map(|line| line.parse().ok()).collect();
        assert_eq!(values, Vec::from_iter(0..26));
        for (index, (done, position)) in positions.iter().enumerate() {
            let (rest, later) = read_from(Some(position.clone()), folder.path(), files, flags);
            let [rest, expected]: [Vec<_>; 2] = [without_notes(&rest), without_notes(&unbroken[*done..])];
            assert_eq!(rest, expected, "{flags}");
            assert!(later.iter().map(|later| &later.1).eq(positions[index + 1..].iter().map(|later| &later.1)));
        }
    }
}

#[test]
fn a_file_may_grow_inside_its_last_row() {
    let position = &mut Position::default();
    check(one(position, "v\n1", "--number v"), &["1", "end 0"]);
    check(one(position, "v\n12", "--number v"), &["1 x-1", "12", "end 1"]);
    check(one(position, "v\n12\nx\n", "--number v"), &["bad 3:*", "note *skipped 1 row", "end 2"]);
    assert_eq!(position.inputs[0].rows, 2);
}

#[test]
fn epochs_and_the_style_of_times_carry_over() {
    let (position, flags) = (&mut Position::default(), "--time t --epoch e --append");
    check(one(position, "e,t\n5,1970-01-02\n", flags), &["86400000", "end 5"]);
    check(one(position, "e,t\n4,1970-01-02\n", flags), &["fatal in.csv:2:*not later than 5"]);
    check(one(position, "e,t\n5,7\n", flags), &["bad 2:*a number among dates", "end 5"]);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_always_new_and_must_have_later_epochs() {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    let piped = |position: &mut Position, text: &str| {
        let (pipe, mut writer) = std::io::pipe().unwrap();
        writer.write_all(text.as_bytes()).unwrap();
        drop(writer);
        go_on(position, &[], &format!("/dev/fd/{} --number e --epoch e", pipe.as_raw_fd()))
    };
    let (position, holds) = (&mut Position::default(), "note the state holds 2 rows, up to epoch 5;*");
    check(piped(position, "e\n5\n5\n"), &["5", "5", "end 5"]);
    check(piped(position, "e\n5\n5\n"), &[holds, "fatal *not later than 5"]);
    check(piped(position, "e\n6\n"), &[holds, "6", "end 6"]);
}
