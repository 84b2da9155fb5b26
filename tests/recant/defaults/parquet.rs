//! Parquet's types, beside the same values in CSV.

use std::sync::Arc;

use parquet::data_type::{DataType, DoubleType, Int32Type, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::command::Folder;

/// A file of one column, which `field` declares.
pub fn file<T: DataType>(field: &str, values: &[T::T]) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message row {{ required {field}; }}")).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn instants_and_dates_join_to_their_text() {
    const LAST_DAY: i64 = 2_932_896;
    let instant = "int64 k (TIMESTAMP(MILLIS,true))";
    for (bytes, text) in [
        (file::<Int64Type>(instant, &[1_777_885_200_000]), "2026-05-04T09:00:00Z"),
        (file::<Int64Type>(instant, &[LAST_DAY * 86_400_000 + 500]), "9999-12-31T00:00:00.5Z"),
        (file::<Int32Type>("int32 k (DATE)", &[LAST_DAY as i32]), "9999-12-31"),
        (file::<Int64Type>("int64 k (DECIMAL(18,2))", &[110]), "1.1"),
        (file::<DoubleType>("double k", &[41.0]), "41"),
    ] {
        let folder = Folder::new().with("l.csv", format!("k,v\n{text},a\n")).with("r.parquet", bytes);
        assert_eq!(folder.run("join l.csv r.parquet --on k", "").rows(), [format!("{text},a")]);
    }
}

#[test]
fn a_file_that_is_named_after_the_codec_of_its_pages_is_read() {
    let folder = Folder::new().with("x.parquet.gz", file::<Int32Type>("int32 v", &[1, 2]));
    assert_eq!(folder.run("group x.parquet.gz --agg sum:v", "").rows(), ["3"]);
}

#[test]
fn a_diff_column_that_nothing_reads_must_hold_no_retraction() {
    let folder = Folder::new().with("a.parquet", file::<Int32Type>("int32 diff", &[1, -1]));
    folder.run("group a.parquet --agg count", "").fails(1, &["a.parquet:2:", "--diff diff", "--no-diff"]);
}
