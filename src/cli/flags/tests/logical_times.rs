use super::{check, csv, jsonl, read_files};

#[test]
fn batches_are_counted_over_all_files() {
    let files: [(&str, &[u8]); 2] = [("1.csv", b"v\n1\n2\n\n3\n"), ("2.csv", b"v\n4\n5\n")];
    check(read_files(&files, "--number v --batch 2 --cuts"), &["1", "2", "end 0", "3", "4", "end 1", "5", "end 2"]);
    check(csv("v\n1\n2\n", "--number v --batch 2 --cuts"), &["1", "2", "end 0"]);
}

#[test]
fn an_epoch_ends_when_a_later_one_starts() {
    let text = "e,d,v\n-3,1,1\n-3,2,2\n8\n\"8\",-1,1\n";
    let expected = ["1", "2 x2", "bad 4:*", "end -3", "1 x-1", "end 8"];
    check(csv(text, "--number v --epoch e --diff d --cuts"), &expected);
    check(jsonl("{\"e\":1}\n{\"e\":4}\n", "--number e --epoch e --cuts"), &["1", "end 1", "4", "end 4"]);
}

#[test]
fn a_falling_epoch_is_fatal_and_a_malformed_one_a_bad_row_even_without_cuts() {
    check(csv("e\n5\n4\n", "--number e --epoch e"), &["5", "fatal in.csv:3:*never fall"]);
    check(csv("e\n5\n5.5\n", "--number e --epoch e"), &["5", "bad 3:*not an integer"]);
}

#[test]
fn an_unused_diff_column_stops_the_run() {
    check(csv("v,Diff\n1,-1\n", "--number v"), &["fatal *--no-diff"]);
    check(jsonl("{\"v\":1,\"diff\":-1}", "--number v"), &["fatal *--no-diff"]);
}

#[cfg(unix)]
#[test]
fn a_silent_pipe_still_ends_its_logical_time() {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    use recant_formats::input::Event;

    let (pipe, mut writer) = std::io::pipe().unwrap();
    let mut reader =
        super::open(&super::job(&format!("/dev/fd/{} --number v --cuts", pipe.as_raw_fd())), None, ".".as_ref());
    for (expected, text) in [(0, "k,v\na,1\n"), (1, "b,2\r")] {
        writer.write_all(text.as_bytes()).unwrap();
        assert!(matches!(reader.next_event(), Ok(Some(Event::Block(block))) if block.records() == 1));
        assert!(matches!(reader.next_event(), Ok(Some(Event::EndOfTime { epoch, .. })) if epoch == expected));
    }
}
