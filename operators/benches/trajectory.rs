//! What trajectory networks cost: `cargo bench -p recant-operators --bench trajectory -- all`.

use std::cell::Cell;
use std::hint::black_box;
use std::rc::Rc;
use std::time::Instant;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use recant_operators::StateMeter;
use recant_operators::differential_dataflow::input::{Input, InputSession};
use recant_operators::timely::communication::allocator::{Allocator, Thread};
use recant_operators::timely::dataflow::ProbeHandle;
use recant_operators::timely::{WorkerConfig, worker::Worker};
use recant_operators::trajectory::{Bitmap, Network, TrajectoryRows};

/// Four letters and the gaps after them, top row first.
const TEXT: [&str; 7] = [
    "..#...####...###..#...#.",
    ".#.#..#...#.#...#.#...#.",
    "#...#.#...#.#......#.#..",
    "#...#.####..#.......#...",
    "#####.#...#.#......#.#..",
    "#...#.#...#.#...#.#...#.",
    "#...#.####...###..#...#.",
];

fn ink(time: usize, position: usize) -> bool {
    TEXT.iter().rev().nth(position % 8).is_some_and(|row| row.as_bytes()[time % row.len()] == b'#')
}

fn main() {
    // `cargo bench` adds `--bench`, and `cargo test --all-targets` adds nothing.
    if std::env::args().skip(1).any(|argument| !argument.starts_with("--")) {
        corrections();
        growth();
        hard_pictures();
    }
}

fn seconds<R>(work: impl FnOnce() -> R) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64()
}

/// The median seconds of each case. The cases take turns, so that a slow spell of the machine falls on all of them.
fn medians<C>(rounds: usize, cases: &mut [C], mut run: impl FnMut(&mut C) -> f64) -> Vec<f64> {
    let mut times = vec![Vec::new(); cases.len()];
    for _ in 0..rounds {
        cases.iter_mut().zip(&mut times).for_each(|(case, times)| times.push(run(case)));
    }
    times.iter_mut().map(|times| *times.select_nth_unstable_by(rounds / 2, f64::total_cmp).1).collect()
}

/// One stream of text on one worker, from pixels to components.
struct Live {
    slices: usize,
    input: InputSession<u64, ((), (i64, i64)), isize>,
    worker: Worker,
    probe: ProbeHandle<u64>,
    meter: StateMeter,
    emitted: Rc<Cell<usize>>,
}

impl Live {
    fn new(slices: usize) -> Self {
        let (meter, mut config) = (StateMeter::default(), WorkerConfig::default());
        meter.install(&mut config);
        let mut worker = Worker::new(config, Allocator::Thread(Thread::default()), None);
        let (probe, emitted) = (ProbeHandle::new(), Rc::new(Cell::new(0)));
        let count = emitted.clone();
        let input = worker.dataflow::<u64, _, _>(|scope| {
            let (input, pixels) = scope.new_collection();
            let components = pixels.trajectories().components().results;
            components.inspect(move |_| count.set(count.get() + 1)).probe_with(&probe);
            input
        });
        let mut live = Self { slices, input, worker, probe, meter, emitted };
        for time in 0..slices {
            (0..7).filter(|&at| ink(time, at)).for_each(|at| live.input.insert(((), (time as i64, at as i64))));
            if time % 1_000 == 999 {
                live.commit();
            }
        }
        live
    }

    fn commit(&mut self) {
        self.input.advance_to(self.input.time() + 1);
        self.input.flush();
        self.worker.step_while(|| self.probe.less_than(self.input.time()));
    }

    /// Flips a pixel anywhere in the stream, and flips it back in the next logical time.
    fn correct(&mut self, random: &mut Xoshiro256PlusPlus) {
        let (time, position) = (random.random_range(0..self.slices), random.random_range(0..7));
        let diff = if ink(time, position) { -1 } else { 1 };
        for diff in [diff, -diff] {
            let before = self.emitted.get();
            self.input.update(((), (time as i64, position as i64)), diff);
            self.commit();
            assert!(self.emitted.get() > before, "a flipped pixel changes a component");
        }
    }
}

fn corrections() {
    const PIXELS: usize = 1_000;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut streams = [10_000, 1_000_000].map(Live::new);
    let times = medians(15, &mut streams, |live| seconds(|| (0..PIXELS).for_each(|_| live.correct(&mut random))));
    println!("| Slices | One correction | Ratio | State for each slice |\n|---|---|---|---|");
    for (live, time) in streams.iter().zip(&times) {
        let (micros, bytes) = (time * 1e6 / (2 * PIXELS) as f64, live.meter.bytes() / live.slices);
        println!("| {} | {micros:.1} µs | {:.2} | {bytes} bytes |", live.slices, time / times[0]);
    }
}

fn growth() {
    let mut pages = [250, 500, 1_000, 2_000].map(|side| Bitmap::from_fn(side, side, ink).expect("a small picture"));
    let times = medians(5, &mut pages, |page| seconds(|| Network::of(page).text().expect("letters have a text")));
    let each = |at: usize| times[at] * 1e9 / (pages[at].width() * pages[at].height()) as f64;
    println!("\n| Page of letters | Network and text | For each pixel | Ratio |\n|---|---|---|---|");
    for (at, page) in pages.iter().enumerate() {
        let (side, millis) = (page.width(), times[at] * 1e3);
        println!("| {side} x {side} | {millis:.1} ms | {:.0} ns | {:.2} |", each(at), each(at) / each(0));
    }
}

fn hard_pictures() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let pictures = [
        ("Noise, half black", Bitmap::from_fn(1_000, 1_000, |_, _| random.random_bool(0.5))),
        ("Chessboard", Bitmap::from_fn(1_000, 1_000, |time, at| (time + at) % 2 == 0)),
        (
            "Lattice of spurs",
            Bitmap::from_fn(1_000, 1_000, |t, at| t % 4 == 3 || at % 4 == 0 || (t % 4, at % 4) == (2, 2)),
        ),
    ];
    let mut pictures = pictures.map(|(name, bitmap)| (name, bitmap.expect("a small picture"), 0, String::new()));
    let times = medians(3, &mut pictures, |(_, bitmap, nodes, outcome)| {
        seconds(|| {
            let network = Network::of(bitmap);
            *nodes = network.nodes().len();
            *outcome = network.text().map_or("too regular".into(), |text| format!("{} bytes", text.len()));
        })
    });
    println!("\n| 1,000 x 1,000 | Nodes | Network and text | Text |\n|---|---|---|---|");
    for ((name, _, nodes, outcome), time) in pictures.iter().zip(times) {
        println!("| {name} | {nodes} | {time:.2} s | {outcome} |");
    }
}
