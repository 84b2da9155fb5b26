use recant_operators::Number;
use recant_plan::Type;

use super::*;

fn text(text: &str) -> Cell {
    Cell::Text(text.into())
}

fn number(number: impl Into<Number>) -> Cell {
    Cell::Number(number.into())
}

fn options(format: Format) -> WriteOptions {
    WriteOptions { format: Some(format), ..Default::default() }
}

/// The file and the notes that `fill` leads to.
fn written(
    options: WriteOptions,
    purpose: Purpose,
    names: &[&str],
    fill: impl Fn(&mut Writer),
) -> (String, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("out");
    let columns = names.iter().map(|&name| Field::new(name, Type::Any)).collect();
    let mut writer = Writer::open(&WriteOptions { file: Some(file.clone()), ..options }, columns, purpose).unwrap();
    fill(&mut writer);
    let notes = writer.finish().unwrap();
    (std::fs::read_to_string(file).unwrap(), notes)
}

fn result(format: Format, names: &[&str], rows: &[&[Cell]]) -> String {
    written(options(format), Purpose::Result, names, |writer| {
        rows.iter().for_each(|row| writer.row(row.to_vec()).unwrap())
    })
    .0
}

#[test]
fn csv_tells_null_from_empty_text_and_quotes_only_what_needs_it() {
    let rows: [&[Cell]; 3] = [&[Cell::Null, text("")], &[text("a,\"b\""), text("c\nd")], &[text("007"), number(-2.5)]];
    assert_eq!(result(Format::Csv, &["x", "y"], &rows), "x,y\n,\"\"\n\"a,\"\"b\"\"\",\"c\nd\"\n007,-2.5\n");
}

#[test]
fn a_lone_null_is_no_blank_line() {
    assert_eq!(result(Format::Csv, &["x"], &[&[Cell::Null]]), "x\n\"\"\n");
}

#[test]
fn the_header_appears_without_rows() {
    assert_eq!(result(Format::Csv, &["x", "y"], &[]), "x,y\n");
    assert_eq!(result(Format::Table, &["x", "y"], &[]), "x  y\n─  ─\n");
    assert_eq!(result(Format::Jsonl, &["x", "y"], &[]), "");
}

#[test]
fn formulas_are_guarded_in_a_file_unless_verbatim() {
    let write = |verbatim, purpose| {
        written(WriteOptions { verbatim, ..options(Format::Csv) }, purpose, &["@x"], |writer| {
            ["=f(1,2)", "-1.5", "+a", "\tb"].iter().for_each(|cell| writer.row([text(cell)]).unwrap());
        })
    };
    let (guarded, notes) = write(false, Purpose::Result);
    assert_eq!(guarded, "'@x\n\"'=f(1,2)\"\n-1.5\n'+a\n'\tb\n");
    assert!(matches!(&notes[..], [note] if note.contains("4 cells")));

    let untouched = ("@x\n\"=f(1,2)\"\n-1.5\n+a\n\tb\n".to_owned(), vec![]);
    assert_eq!(write(true, Purpose::Result), untouched);
    assert_eq!(write(false, Purpose::Log).0, guarded);
}

#[test]
fn json_lines_embed_json_and_escape_text() {
    let line =
        result(Format::Jsonl, &["a\"", "b", "top"], &[&[text("[\n"), Cell::Null, Cell::Json("[[\"x\",2]]".into())]]);
    assert_eq!(line.strip_suffix('\n'), Some(r#"{"a\"":"[\n","b":null,"top":[["x",2]]}"#));
}

#[test]
fn json_lines_keep_every_number() {
    let row = [number(f64::NAN), number(f64::INFINITY), number(f64::NEG_INFINITY), number((1_i128 << 70) + 1)];
    let line = result(Format::Jsonl, &["a", "b", "c", "d"], &[&row]);
    assert_eq!(line.trim_end(), r#"{"a":"NaN","b":"inf","c":"-inf","d":1180591620717411303425}"#);
}

#[test]
fn a_table_aligns_numbers_right_and_text_by_its_width_on_screen() {
    let rows: [&[Cell]; 3] = [&[text("東京"), number(5)], &[text("a\nb"), number(12.5)], &[text("c"), Cell::Null]];
    assert_eq!(result(Format::Table, &["k", "n"], &rows), "k        n\n────  ────\n東京     5\na\\nb  12.5\nc\n");
}

#[test]
fn a_live_table_repeats_its_header_only_when_a_column_grows() {
    let (table, _) = written(options(Format::Table), Purpose::Log, &["n"], |writer| {
        for count in [1, 2, 30, 4] {
            writer.row([number(count)]).unwrap();
            writer.flush().unwrap();
        }
    });
    assert_eq!(table, "n\n─\n1\n2\n\n n\n──\n30\n 4\n");
}

#[test]
fn one_huge_cell_does_not_pad_the_other_rows_to_its_width() {
    let table =
        result(Format::Table, &["k", "n"], &[&[text(&"x".repeat(100_000)), number(1)], &[text("y"), number(2)]]);
    assert_eq!(table.lines().last(), Some(format!("y{}2", " ".repeat(61)).as_str()));
}
