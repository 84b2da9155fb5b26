//! The export formats, as far as Rust can read them. `tests/interop` has other programs read them.

use std::{env, fs};

use recant::export::v1::{self, Message, value::Kind};
use recant::export::{ExportError, OtlpMetrics, PrometheusMetrics};
use recant::sketch::{DdSketch, HyperLogLog, Sketch};
use recant::{Number, Window};

use crate::command::{Folder, recant};

#[test]
fn the_checked_in_messages_are_those_of_the_schema() {
    let (folder, checked_in) = (Folder::new(), "crates/formats/src/export/v1/recant.v1.rs");
    let schema = protox::compile(["recant/v1/results.proto"], ["proto"]).unwrap();
    let mut config = prost_build::Config::new();
    config.type_attribute(".", "#[non_exhaustive]").out_dir(folder.path("")).compile_fds(schema).unwrap();
    let generated = folder.read("recant.v1.rs");
    if env::var_os("RECANT_REGENERATE").is_some() {
        fs::write(checked_in, &generated).unwrap();
    }
    let is_current = fs::read_to_string(checked_in).unwrap().lines().eq(generated.lines());
    assert!(is_current, "{checked_in} is stale; run this test with RECANT_REGENERATE=1");
}

#[test]
fn every_number_comes_back_from_its_message() {
    let integers = [0, i64::MIN.into(), u64::MAX.into(), 1 << 100, (1 << 100) + 1, 1 - (1 << 126), i128::MAX];
    let floats = [0.1, 1e300, 5e-324, f64::NAN, f64::NEG_INFINITY];
    let decimals = [(1999, -2), (25, -1), (-15, -8), (1234567890123456789, -2), (1, 300), (9, 37), (3, -324)];
    let decimals = decimals.map(|(digits, exponent)| Number::decimal(digits, exponent));
    for number in integers.map(Number::from).into_iter().chain(floats.map(Number::from)).chain(decimals) {
        let bytes = v1::Number::from(number).encode_to_vec();
        assert_eq!(Number::try_from(&v1::Number::decode(&*bytes).unwrap()), Ok(number));
    }
    assert!(Number::try_from(&v1::Number::default()).is_err());
}

#[test]
fn a_sketch_comes_back_only_whole_and_as_its_own_kind() {
    let mut sketch = DdSketch::default();
    sketch.update(250.into(), 3);
    let mut message = v1::Sketch::from(&sketch);
    assert_eq!(DdSketch::try_from(&message).unwrap().to_bytes(), sketch.to_bytes());
    assert!(HyperLogLog::try_from(&message).is_err());
    message.data.truncate(5);
    assert!(DdSketch::try_from(&message).is_err());
}

#[test]
fn a_negative_count_is_refused_and_leaves_no_trace() {
    let mut sketch = DdSketch::default();
    sketch.update(1.into(), 2);
    sketch.update(9.into(), -1);
    let (mut otlp, mut prometheus) = (OtlpMetrics::default(), PrometheusMetrics::default());
    assert_eq!(otlp.histogram("h", &[], None, &sketch), Err(ExportError::NegativeCount));
    assert_eq!(prometheus.histogram("h", &[], &sketch), Err(ExportError::NegativeCount));
    assert!(otlp.into_bytes().is_empty() && prometheus.into_bytes().is_empty());

    let line = "group --agg ddsketch:v --diff d --trust-diffs --output prometheus";
    recant(line, "v,d\n1,2\n9,-1\n").fails(1, &["ddsketch_v", "negative count", "--trust-diffs"]);
}

#[test]
fn a_change_log_in_protobuf_retracts_what_it_inserted() {
    let folder = Folder::new();
    let line = "window --time t --size 10 --epoch e --agg sum:v --emit changes --output protobuf -o out";
    folder.run(line, "e,t,v\n0,1,5\n7,2,6\n").rows();
    let bytes = fs::read(folder.path("out")).unwrap();
    let (mut rest, mut changes) = (&*bytes, Vec::new());
    while !rest.is_empty() {
        let row = v1::ResultRow::decode_length_delimited(&mut rest).unwrap();
        assert_eq!(row.window.map(Window::from), Some(Window { start: 0, end: 10 }));
        let Some(Kind::Number(sum)) = &row.values[0].value.as_ref().unwrap().kind else { panic!("{row:?}") };
        changes.push((row.epoch, row.diff, Number::try_from(sum).unwrap()));
    }
    assert_eq!(changes, [(Some(0), 1, 5.into()), (Some(7), -1, 5.into()), (Some(7), 1, 11.into())]);
}

#[test]
fn windows_of_days_are_exported_in_seconds() {
    let (folder, line) = (Folder::new(), "window --time t --time-unit d --size 1d --agg count -o out");
    folder.run(&format!("{line} --output otlp"), "t\n2\n").rows();
    folder.run(&format!("{line} --output protobuf"), "t\n2\n").rows();
    let row = v1::ResultRow::decode_length_delimited(&*fs::read(folder.path("out")).unwrap()).unwrap();
    assert_eq!(row.window, Some(v1::Window::new(Window { start: 172_800, end: 259_200 }, v1::TimeUnit::Seconds)));
}

#[test]
fn metrics_refuse_what_they_cannot_carry() {
    for format in ["prometheus", "prometheus-protobuf", "otlp"] {
        let run = |flags| recant(&format!("group --output {format} {flags}"), "v\n1\n");
        run("--agg count --emit changes").fails(2, &[format, "--emit result"]);
        run("--agg count,top5:v").fails(2, &["top5_v", "--output protobuf"]);
        run("--agg hll:v").fails(2, &["hll_v", "distinct:COL"]);
        run("--agg tdigest:v").fails(2, &["tdigest_v", "ddsketch:COL"]);
    }
    recant("group --agg ddsketch:v --accuracy 0.001 --output prometheus-protobuf", "v\n1\n").fails(2, &["--accuracy"]);
    recant("window --time t --size 10 --agg count --output otlp", "t\n-1\n").fails(1, &["[-10, 0)", "1970"]);
}

#[test]
fn a_null_key_and_an_empty_one_are_different_series() {
    let run = recant("group --input jsonl --key k --agg count --output prometheus", "{\"k\":null}\n{\"k\":\"\"}\n");
    let series = [r#"recant_value{aggregate="count"} 1"#, r#"recant_value{aggregate="count",empty_keys="k"} 1"#];
    assert_eq!(run.rows()[1..], series);
}
