use recant_plan::TimeStyle;

use super::{check, csv, job, shown};

fn number(text: &str, flags: &str) -> Vec<String> {
    csv(format!("v\n\"{text}\"\n"), &format!("--number v {flags}"))
}

fn time(text: &str, flags: &str) -> Vec<String> {
    csv(format!("t\n\"{text}\"\n"), &format!("--time t {flags}"))
}

#[test]
fn null_words_are_null_only_in_a_column_of_numbers() {
    let text = "k,v\nNA,NA\n007,n/a\n,null\n?,?\n";
    check(csv(text, "--key k --number v --item v --null ?"), &["<NA> - -", "<007> - -", "- - -", "- - -"]);
    check(csv(text, "--item v --null ?"), &["<NA>", "<n/a>", "<null>", "-"]);
}

#[test]
fn numbers_with_one_meaning_are_read() {
    for text in ["-1234.5", " -1234.50 ", "-1.2345e3", "-1,234.5", "-1 234.5", "\u{2212}1234.5"] {
        check(number(text, ""), &["-1234.5"]);
    }
    for text in ["1234,5", "1.234,5", "+1,2345E3"] {
        check(number(text, "--decimal-comma"), &["1234.5"]);
    }
    check(number("0.3", ""), &["0.3"]);
    check(number("9.999999999999998", ""), &["9.999999999999998"]);
}

#[test]
fn doubtful_numbers_name_the_flag() {
    check(number("1,234", ""), &["bad 2:*--decimal-comma"]);
    check(number("1.5", "--decimal-comma"), &["bad 2:*--decimal-comma"]);
    check(number("1e999", ""), &["bad 2:*too large"]);
    check(number("-", ""), &["bad 2:*--null"]);
}

#[test]
fn times_with_one_meaning_are_read() {
    for text in [
        "2021-06-25T14:30:00Z",
        "2021-06-25T16:30:00.9+02:00",
        "2021-06-25 14:30",
        "2021-06-25 14:30:00 UTC",
        "2021/6/25 14:30:00",
        "25.06.2021 14:30",
        "6/25/2021 2:30 PM",
        "June 25, 2021 2:30:00 pm",
        "25/Jun/2021:10:30:00 -0400",
        "Fri, 25 Jun 2021 14:30:00 GMT",
        "1624631400.75",
    ] {
        check(time(text, "--time-unit s"), &["1624631400"]);
    }
    check(time("1970-01-02", "--timezone +01:00"), &["82800000"]);
    check(time("1969-12-31T23:59:59.9995Z", ""), &["-1"]);
}

#[test]
fn doubtful_times_name_the_flag() {
    check(time("02/01/1970", ""), &["bad 2:*--time-format"]);
    check(time("25/06/21", ""), &["bad 2:*--time-format"]);
    check(time("02/01/1970", "--time-format %d/%m/%Y"), &["86400000"]);
    check(time("NA", ""), &["bad 2:*every row needs one"]);
    check(time("9000-01-01", "--time-unit ns"), &["bad 2:*--time-unit"]);
    check(time("1624631400", ""), &["fatal in.csv:2:*--time-unit s"]);
    check(time("1624631400", "--time-unit ms"), &["1624631400"]);
    check(time("44372", ""), &["44372"]);
}

#[test]
fn durations_are_whole_numbers_of_units() {
    let clock = job("").input.rules(None).clock().unwrap();
    let cases =
        [("500ms", 500), ("1h30m", 5_400_000), ("7d", 604_800_000), ("-5m", -300_000), ("1.5s", 1500), ("9", 9)];
    for (text, units) in cases {
        assert_eq!(clock.duration("--size", text), Ok(units));
    }
    for text in ["", "soon", "1us", "0.5", "1mo", "1M", "99999999999999999999"] {
        assert!(matches!(clock.duration("--size", text), Err(recant_plan::Error::Usage(_))), "{text}");
    }
}

#[test]
fn times_print_in_the_zone() {
    let text = |flags, time| shown(&job(flags).input.rules(None).clock().unwrap().cell(time, TimeStyle::Text));
    assert_eq!(text("", -1), "<1969-12-31T23:59:59.999Z>");
    assert_eq!(text("--timezone UTC", 0), "<1970-01-01T00:00:00Z>");
    assert_eq!(text("--timezone Asia/Tokyo", 0), "<1970-01-01T09:00:00+09:00>");
    assert_eq!(text("", i64::MIN), i64::MIN.to_string());
}
