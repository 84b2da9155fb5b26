//! Feeds a load to a circuit, and sums up its output in the workers.

use std::sync::Mutex;

use dbsp::circuit::{CircuitConfig, StepSize};
use dbsp::dynamic::DowncastTrait;
use dbsp::trace::{BatchReader as _, Cursor};
use dbsp::utils::Tup2;
use dbsp::{BatchReader, DBData, OrdIndexedZSet, RootCircuit, Runtime, Stream, ZWeight};

use crate::Result;
use crate::lap::{Answer, Lap, Output};
use crate::load::{Load, Row};

pub type Indexed<V> = Stream<RootCircuit, OrdIndexedZSet<u64, V>>;

/// What the workers have emitted in this logical time.
static EMITTED: Mutex<Vec<Output>> = Mutex::new(Vec::new());

/// Rows are keyed by `project` on their way in, so that the circuit sorts its input only once.
pub fn drive<V: DBData>(
    load: &Load,
    workers: usize,
    project: impl Fn(Row) -> (u64, V),
    build: fn(&Indexed<V>),
) -> Result<Lap> {
    drive_inputs(load, workers, |row| Some((0, project(row))), move |[rows]| build(rows))
}

/// As [`drive`], where `project` also picks one of several inputs for a row, or drops it.
pub fn drive_inputs<R: Copy, V: DBData, const N: usize>(
    load: &Load<R>,
    workers: usize,
    project: impl Fn(R) -> Option<(usize, (u64, V))>,
    build: impl Fn(&[Indexed<V>; N]) + Clone + Send + 'static,
) -> Result<Lap> {
    // The best of the settings tried: they help with two workers, and change little with one.
    let config =
        CircuitConfig::with_workers(workers).with_step_size(StepSize::FullSteps).with_allow_input_during_commit(false);
    let (mut circuit, inputs) = Runtime::init_circuit(config, move |circuit| {
        let inputs = [(); N].map(|()| circuit.add_input_indexed_zset::<u64, V>());
        build(&inputs.each_ref().map(|(rows, _)| rows.clone()));
        Ok(inputs.map(|(_, input)| input))
    })?;
    let mut total = Output::default();
    Lap::run(load, |changes| {
        let mut tuples = [(); N].map(|()| Vec::with_capacity(changes.len()));
        for &(row, diff) in changes {
            if let Some((input, (key, value))) = project(row) {
                tuples[input].push(Tup2(key, Tup2(value, diff as ZWeight)));
            }
        }
        inputs.iter().zip(&mut tuples).for_each(|(input, tuples)| input.append(tuples));
        circuit.transaction()?;
        for part in EMITTED.lock().map_err(|_| "a worker panicked")?.drain(..) {
            total.changes += part.changes;
            total.checksum = [total.checksum, part.checksum].into_iter().sum();
        }
        Ok(total)
    })
}

/// Reads batches through their cursor, because the typed iterator would box every key and value.
pub fn sink<B: BatchReader<R = ZWeight, Time = ()> + Clone>(
    stream: &Stream<RootCircuit, B>,
    answer: impl Fn(&B::Key, &B::Val) -> Option<Answer> + 'static,
) {
    stream.inspect(move |batch| {
        let (mut cursor, mut output) = (batch.inner().cursor(), Output::default());
        while cursor.key_valid() {
            while cursor.val_valid() {
                // SAFETY: these are the batch's own types of weight, key and value.
                let weight = *unsafe { cursor.weight().downcast::<ZWeight>() };
                let (key, value) = unsafe { (cursor.key().downcast(), cursor.val().downcast()) };
                answer(key, value).into_iter().for_each(|answer| output.take(answer, weight as isize));
                cursor.step_val();
            }
            cursor.step_key();
        }
        EMITTED.lock().expect("no other worker has panicked").push(output);
    });
}
