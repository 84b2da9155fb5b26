//! Arrow batches in messages.

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, DataType};

/// It begins each message of a stream, before the length.
const CONTINUATION: [u8; 4] = [0xff; 4];

/// A whole stream. There must be a batch, and all must have one schema.
pub fn write(batches: &[RecordBatch]) -> Result<Vec<u8>, ArrowError> {
    let mut writer = StreamWriter::try_new(Vec::new(), batches[0].schema_ref())?;
    batches.iter().try_for_each(|batch| writer.write(batch))?;
    writer.into_inner()
}

/// Refuses whatever could stand for far more than its own size.
pub fn read(bytes: &[u8]) -> Result<Vec<RecordBatch>, String> {
    check_messages(bytes).ok_or("it is no stream in the IPC format, or is compressed")?;
    let (mut decoder, mut rest, mut batches) = (StreamDecoder::new(), Buffer::from(bytes), Vec::new());
    while !rest.is_empty() {
        batches.extend(decoder.decode(&mut rest).map_err(|error| error.to_string())?);
    }
    decoder.finish().map_err(|error| error.to_string())?;
    let schema = decoder.schema().ok_or("it has no schema")?;
    match schema.fields().iter().find(|field| !is_plain(field.data_type())) {
        Some(field) => {
            Err(format!("the column {:.60?} is {}; cast it to a plain type", field.name(), field.data_type()))
        }
        None => Ok(batches),
    }
}

/// Whether each of its values has bytes of its own.
fn is_plain(kind: &DataType) -> bool {
    use DataType::*;
    match kind {
        List(item) | LargeList(item) => is_plain(item.data_type()),
        Struct(fields) => !fields.is_empty() && fields.iter().all(|field| is_plain(field.data_type())),
        _ => kind.is_primitive() || matches!(kind, Boolean | Utf8 | LargeUtf8 | Binary | LargeBinary),
    }
}

/// No batch may be compressed, have columns that share their bytes, or claim more rows than it has bits.
fn check_messages(mut rest: &[u8]) -> Option<()> {
    while !rest.is_empty() {
        let (length, after) = rest.strip_prefix(&CONTINUATION)?.split_first_chunk()?;
        let (header, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        if header.is_empty() {
            break;
        }
        let message = arrow_ipc::root_as_message(header).ok()?;
        rest = after.get(usize::try_from(message.bodyLength()).ok()?..)?;
        let is_sound = match message.header_as_record_batch() {
            None => message.header_as_schema().is_some(),
            Some(batch) => {
                let used =
                    batch.buffers()?.iter().fold(0_u64, |sum, it| sum.saturating_add(it.length().cast_unsigned()));
                let body = message.bodyLength().cast_unsigned();
                batch.compression().is_none() && used <= body && batch.length().cast_unsigned() <= 8 * body
            }
        };
        is_sound.then_some(())?;
    }
    Some(())
}
