//! The record of a motif: how it is written, and how the view reads it back.

use recant::canon::Fingerprint;
use recant::document::{Document, Path};
use recant::prelude::*;
use recant::similar::Similarity;
use recant_formats::output::Column;
use recant_formats::row::{Cell, Record};

use super::cells::{self, float, number};
use crate::cli::intake::Rows;
use crate::cli::job::{Report, ReportKind};

const REPEAT: &str = "repeat";
const NEAR: &str = "near";

pub fn report() -> Report {
    let columns = ["count", "path", "size", "json"].map(Column::plain).into();
    Report { kind: ReportKind::Motifs, keys: vec!["kind".into(), "motif".into()], columns }
}

pub fn records(documents: Rows<'_, Document>, similarity: Similarity) -> Rows<'_, Record> {
    let repeats = documents.clone().repeated_subtrees();
    let repeats = repeats.map(|it| record(REPEAT, it.hash, it.count, &it.path, it.values as i64, &it.preview));
    repeats.concat(documents.near_motifs(similarity).map(|it| {
        let fields = it.shape.root().fields().count() as i64;
        record(NEAR, it.family, it.count, &it.path, fields, &it.shape.to_string())
    }))
}

fn record(kind: &str, motif: Fingerprint, count: i64, path: &Path, size: i64, json: &str) -> Record {
    let cells = vec![number(count), Cell::Text(path.as_str().into()), number(size), Cell::Text(json.into())];
    Record { key: cells::key(&[kind, &format!("{motif:.16}")]), window: None, cells }
}

pub struct MotifRow<'a> {
    pub is_repeat: bool,
    pub motif: String,
    pub count: i64,
    pub path: &'a str,
    pub size: i64,
    pub json: &'a str,
}

impl<'a> MotifRow<'a> {
    pub fn new(record: &'a Record) -> Option<Self> {
        let [count, Cell::Text(path), size, Cell::Text(json)] = &record.cells[..] else { return None };
        let mut key = cells::paths(&record.key);
        let (is_repeat, motif) = (key.next()? == REPEAT, key.next()?);
        Some(Self { is_repeat, motif, count: float(count)? as i64, path, size: float(size)? as i64, json })
    }
}
