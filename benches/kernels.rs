//! What an update, a merge and a read cost in each plain data structure, with no dataflow around it.
//!
//! ```text
//! cargo bench --bench kernels [-- FILTER]
//! ```

#[path = "../examples/generate/workload.rs"]
mod workload;

use std::hint::black_box;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use recant::exact::{ExactSum, Moments, ValueCounts};
use recant::sketch::{DdSketch, Sketch};
use recant::{Number, Quantile};
use workload::Workload;

/// In the standard workload, a key has this many rows in a window,
const WINDOW_ROWS: usize = 3_000;
/// and this many in a logical time, which is what a merge brings.
const DELTA_ROWS: usize = 100;

/// A data structure, as its three verbs.
struct Kernel<Update, Merge, Read> {
    update: Update,
    merge: Merge,
    read: Read,
}

fn measure<S: Clone + Default, Output>(
    criterion: &mut Criterion,
    name: &str,
    kernel: Kernel<impl Fn(&mut S, Number, isize), impl Fn(&mut S, &S), impl Fn(&S) -> Output>,
) {
    let Kernel { update, merge, read } = kernel;
    let add = |state: &mut S, values: &[Number]| values.iter().for_each(|&value| update(state, value, 1));
    for (kind, values) in
        [("integers", values(Number::from)), ("floats", values(|cents| (cents as f64 / 100.0).into()))]
    {
        let (old, new) = values.split_at(WINDOW_ROWS);
        let (mut window, mut delta) = (S::default(), S::default());
        add(&mut window, old);
        add(&mut delta, new);

        let mut group = criterion.benchmark_group(format!("{name}/{kind}"));
        group.bench_function("read", |bencher| bencher.iter(|| read(black_box(&window))));
        group.bench_function("merge", |bencher| {
            bencher.iter_batched_ref(|| window.clone(), |state| merge(state, black_box(&delta)), BATCH);
        });
        group.throughput(Throughput::Elements(DELTA_ROWS as u64)).bench_function("update", |bencher| {
            bencher.iter_batched_ref(|| window.clone(), |state| add(state, black_box(new)), BATCH);
        });
        group.finish();
    }
}

/// Enough copies of a state to hide the clock's cost, and few enough to stay in the cache.
const BATCH: BatchSize = BatchSize::NumIterations(64);

fn values(convert: fn(i64) -> Number) -> Vec<Number> {
    let events = Workload::new(1).without_retractions().take(WINDOW_ROWS + DELTA_ROWS);
    events.map(|(event, _)| convert(event.value)).collect()
}

fn p99() -> Quantile {
    Quantile::new(0.99).expect("0.99 is a fraction")
}

fn exact_sum(criterion: &mut Criterion) {
    measure(criterion, "ExactSum", Kernel { update: ExactSum::update, merge: ExactSum::merge, read: ExactSum::sum });
}

fn moments(criterion: &mut Criterion) {
    measure(criterion, "Moments", Kernel { update: Moments::update, merge: Moments::merge, read: Moments::variance });
}

fn value_counts(criterion: &mut Criterion) {
    let p99 = p99();
    let read = |counts: &ValueCounts<Number>| counts.quantile(p99);
    measure(criterion, "ValueCounts", Kernel { update: ValueCounts::update, merge: ValueCounts::merge, read });
}

fn dd_sketch(criterion: &mut Criterion) {
    let p99 = p99();
    let merge = |sketch: &mut DdSketch, other: &DdSketch| sketch.merge(other).expect("both have the default accuracy");
    let read = |sketch: &DdSketch| sketch.quantile(p99);
    measure(criterion, "DdSketch", Kernel { update: DdSketch::update, merge, read });
}

criterion_group!(kernels, exact_sum, moments, value_counts, dd_sketch);
criterion_main!(kernels);
