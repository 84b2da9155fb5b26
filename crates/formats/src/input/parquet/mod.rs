//! Parquet, as text that the rest of the input layer reads: a line with the columns' names and the paths of those that
//! are doubles, and then a JSON object for each row.

mod leaf;
mod tree;

use std::fs::File;
use std::io::{self, BufRead, Cursor, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parquet::basic::Type;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::scanner::MOST_RECORD_BYTES;
use super::schema::is_in;
use leaf::Leaf;
use tree::Node;

/// A batch of rows is about this large when decoded, and the text is handed on in pieces of this size.
const BATCH_BYTES: usize = 240 << 10;

pub struct Rows {
    file: SerializedFileReader<File>,
    row: Node,
    /// The file's leaf columns that are read, in the order in which `row` counts them.
    columns: Vec<usize>,
    groups: Range<usize>,
    group: Group,
    text: Cursor<Vec<u8>>,
    bytes_read: Arc<AtomicU64>,
}

#[derive(Default)]
struct Group {
    leaves: Vec<Leaf>,
    batch: usize,
    /// The rows that have yet to be decoded, and those that have been but are not yet text.
    stored: usize,
    decoded: usize,
    bytes_per_row: f64,
}

impl Rows {
    /// Rows have only the `wanted` columns, if any are named.
    pub fn open(file: File, wanted: Option<&[String]>, bytes_read: Arc<AtomicU64>) -> io::Result<Self> {
        let file = SerializedFileReader::new(file).map_err(unreadable)?;
        let schema = file.metadata().file_metadata().schema_descr();
        let fields = schema.root_schema().get_fields();
        let is_wanted = |name: &str| wanted.is_none_or(|wanted| wanted.iter().any(|column| is_in(column, name)));
        let columns =
            (0..schema.num_columns()).filter(|&leaf| is_wanted(schema.get_column_root(leaf).name())).collect();
        let row = Node::row(fields.iter().filter(|field| is_wanted(field.name())));
        let names: Vec<_> = fields.iter().map(|field| field.name()).collect();
        let doubles = schema.columns().iter().filter(|leaf| leaf.physical_type() == Type::DOUBLE);
        let mut header = serde_json::to_vec(&(names, doubles.map(|leaf| leaf.path().parts()).collect::<Vec<_>>()))?;
        header.push(b'\n');
        let groups = 0..file.num_row_groups();
        Ok(Self { file, row, columns, groups, group: Group::default(), text: Cursor::new(header), bytes_read })
    }

    fn open_group(&self, index: usize) -> Result<Group> {
        let reader = self.file.get_row_group(index)?;
        let stored = usize::try_from(reader.metadata().num_rows())?;
        let (mut leaves, mut decoded_bytes) = (Vec::new(), 0_usize);
        for &column in &self.columns {
            let chunk = reader.metadata().column(column);
            let values = usize::try_from(chunk.num_values())?;
            if values / stored.max(1) > MOST_RECORD_BYTES {
                return Err(tree::too_long());
            }
            let bytes = usize::try_from(chunk.uncompressed_size())?.max(values.saturating_mul(size_of::<u64>()));
            decoded_bytes = decoded_bytes.saturating_add(bytes);
            leaves.push(Leaf::new(chunk.column_descr(), reader.get_column_reader(column)?));
        }
        let chunks = reader.metadata().columns().iter();
        let bytes_per_row = chunks.map(|chunk| chunk.compressed_size() as f64).sum::<f64>() / stored as f64;
        let batch = BATCH_BYTES.div_ceil((decoded_bytes / stored.max(1)).max(1));
        Ok(Group { leaves, batch, stored, decoded: 0, bytes_per_row })
    }

    /// Writes some more rows, or none at the end of the file.
    fn refill(&mut self) -> Result<()> {
        self.text.set_position(0);
        self.text.get_mut().clear();
        while self.group.stored == 0 && self.group.decoded == 0 {
            let Some(index) = self.groups.next() else { return Ok(()) };
            self.group = self.open_group(index)?;
        }
        let (group, text) = (&mut self.group, self.text.get_mut());
        if group.decoded == 0 {
            group.decoded = group.batch.min(group.stored);
            group.stored -= group.decoded;
            group.leaves.iter_mut().try_for_each(|leaf| leaf.decode(group.decoded))?;
            self.bytes_read.fetch_add((group.bytes_per_row * group.decoded as f64) as u64, Ordering::Relaxed);
        }
        while group.decoded > 0 && text.len() < BATCH_BYTES {
            self.row.write(&mut group.leaves, text)?;
            text.push(b'\n');
            group.decoded -= 1;
        }
        Ok(())
    }
}

impl Read for Rows {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.text.fill_buf()?.is_empty() {
            self.refill().map_err(unreadable)?;
        }
        self.text.read(buffer)
    }
}

fn unreadable(error: ParquetError) -> io::Error {
    io::Error::other(match error {
        ParquetError::NYI(what) => format!("this Parquet file cannot be read: {what}"),
        error => {
            let cause = error.to_string().replace("Parquet error: ", "");
            format!("the Parquet data is cut short or damaged ({cause}); get a whole copy")
        }
    })
}
