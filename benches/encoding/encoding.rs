//! What the encoding of rows between processes costs, against abomonation, which copies their memory.
//!
//! It calls timely's own `ContainerBytes`, so it measures whichever encoding timely uses.

use std::hint::black_box;
use std::time::Instant;

use abomonation::Abomonation;
use timely::ExchangeData;
use timely::bytes::arc::BytesMut;
use timely::container::buffer::default_capacity;
use timely::dataflow::channels::ContainerBytes;

/// The command's allocator, since decoding strings is mostly allocation.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROWS: u64 = 10_000;
const PASSES: u32 = 200;
const ROUNDS: usize = 9;

fn main() {
    println!("| Rows | Step | timely, ns a row | abomonation, ns a row | Ratio |\n|---|---|---|---|---|");
    let sizes = [
        race("Fixed size", |row| ((row % 100) as u32, (row as i64, scramble(row) as i64))),
        race("Two strings", |row| {
            (format!("web-{}", row % 100), (row as i64, format!("/api/users/{}/orders", scramble(row) % 100_000)))
        }),
    ];
    println!("\n{}", sizes.join("\n"));
}

fn scramble(row: u64) -> u64 {
    row.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16
}

/// Prints the times, and returns a line on the sizes.
fn race<D: ExchangeData + Abomonation + Clone + PartialEq>(name: &str, row: fn(u64) -> D) -> String {
    let updates: Vec<(D, u64, isize)> = (0..ROWS).map(|index| (row(index), 7, 1)).collect();
    let messages: Vec<_> = updates.chunks(default_capacity::<(D, u64, isize)>()).map(<[_]>::to_vec).collect();
    let mut safe: Vec<_> = messages.iter().map(|message| vec![0; message.length_in_bytes()]).collect();
    let mut raw: Vec<_> = messages.iter().map(|message| vec![0; abomonation::measure(message)]).collect();
    let count = messages.len();

    // As timely does, each side measures a message and then writes it into a buffer that is already there.
    let encode = rounds(|| {
        let timely = time(count, |index| {
            let message = black_box(&messages[index]);
            message.into_bytes(&mut &mut safe[index][..message.length_in_bytes()]);
        });
        let abomonation = time(count, |index| {
            let message = black_box(&messages[index]);
            let mut buffer = &mut raw[index][..abomonation::measure(message)];
            // SAFETY: it is not sound, since it reads padding. The bytes are only ever read back as the same type.
            unsafe { abomonation::encode(message, &mut buffer) }.expect("the buffer was measured");
        });
        (timely, abomonation)
    });
    report(name, "Encode", encode);

    let received: Vec<_> = safe.into_iter().map(|bytes| BytesMut::from(bytes).freeze()).collect();
    let decode = |index: usize| <Vec<(D, u64, isize)>>::from_bytes(received[index].clone());
    for (index, message) in messages.iter().enumerate() {
        assert!(decode(index) == *message, "timely changed message {index}");
        assert!(view::<D>(&mut raw[index]) == message, "abomonation changed message {index}");
    }
    let timely = || time(count, |index| decode(black_box(index)));
    let owned = rounds(|| (timely(), time(count, |index| view::<D>(black_box(&mut raw[index])).clone())));
    report(name, "Decode to owned rows", owned);
    let in_place = rounds(|| (timely(), time(count, |index| view::<D>(black_box(&mut raw[index])).len())));
    report(name, "Decode, abomonation in place", in_place);

    let safe = received.iter().map(|bytes| bytes.len()).sum::<usize>() as f64 / ROWS as f64;
    let raw = raw.iter().map(Vec::len).sum::<usize>() as f64 / ROWS as f64;
    format!("{name}: {safe:.1} bytes a row with timely, and {raw:.1} with abomonation")
}

fn view<D: Abomonation>(bytes: &mut [u8]) -> &Vec<(D, u64, isize)> {
    assert!(bytes.as_ptr().cast::<u64>().is_aligned(), "abomonation does not check alignment");
    // SAFETY: the bytes are aligned, and this process encoded them from this type.
    unsafe { abomonation::decode(bytes) }.expect("the message is whole").0
}

/// Nanoseconds for each row, where `work` handles one of the `messages`. Dropping its result is timed too.
fn time<T>(messages: usize, mut work: impl FnMut(usize) -> T) -> f64 {
    let start = Instant::now();
    for _ in 0..PASSES {
        (0..messages).for_each(|index| drop(black_box(work(index))));
    }
    start.elapsed().as_secs_f64() * 1e9 / f64::from(PASSES) / ROWS as f64
}

/// The medians of the first time, of the second, and of their ratio.
fn rounds(round: impl FnMut() -> (f64, f64)) -> [f64; 3] {
    let rounds: Vec<_> = std::iter::repeat_with(round).take(ROUNDS).map(|(a, b)| [a, b, a / b]).collect();
    std::array::from_fn(|figure| {
        let mut values: Vec<_> = rounds.iter().map(|round| round[figure]).collect();
        *values.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1
    })
}

fn report(name: &str, step: &str, [timely, abomonation, ratio]: [f64; 3]) {
    println!("| {name} | {step} | {timely:.2} | {abomonation:.2} | {ratio:.1}x |");
}
