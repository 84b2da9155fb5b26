//! A correlator in front of a module that cannot cope with damage.
//!
//! A stream of words loses some letters and has others replaced. The module looks words up in its vocabulary. The
//! correlator is given no vocabulary and no clean text: it learns from the damaged stream itself.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use recant::RunError;
use recant::correlate::{CorrelateRows, Correlation, Marked};
use recant::prelude::*;

const VOCABULARY: [&str; 8] = ["open", "close", "read", "write", "flush", "commit", "rollback", "retry"];
const WORDS: usize = 3000;
/// The chance of a gap, and also that of a random letter.
const DAMAGE: f64 = 0.02;

/// The shares of symbols and of words that are wrong or missing.
struct Errors {
    symbols: f64,
    words: f64,
}

struct Report {
    before: Errors,
    after: Errors,
    /// How many sound symbols the correlator replaced.
    spoiled: usize,
}

fn main() -> Result<(), RunError> {
    let Report { before, after, spoiled } = run()?;
    for (name, Errors { symbols, words }) in [("before", before), ("after", after)] {
        println!("{name:6}  {:5.2}% of symbols wrong, {:5.2}% of words lost", 100.0 * symbols, 100.0 * words);
    }
    println!("sound symbols replaced: {spoiled}");
    Ok(())
}

fn run() -> Result<Report, RunError> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let words: Vec<_> = (0..WORDS).map(|_| VOCABULARY[random.random_range(0..VOCABULARY.len())]).collect();
    let sent: Vec<_> = words.join(" ").chars().map(Some).collect();
    let damage = |symbol: &Option<char>| match random.random::<f64>() {
        draw if draw < DAMAGE => None,
        draw if draw < 2.0 * DAMAGE => Some(random.random_range('a'..='z')),
        _ => *symbol,
    };
    let received: Vec<_> = sent.iter().map(damage).collect();

    let (mut run, (input, output)) = Runner::with_workers(2).build(|flow| {
        let (input, rows) = flow.input::<((), (usize, Option<char>))>();
        (input, flow.output(rows.clone().repair(Correlation::default(), rows)))
    })?;
    // What the second half teaches also revises the marks of the first.
    for (position, symbol) in received.iter().enumerate() {
        input.insert(((), (position, *symbol)));
        if position == received.len() / 2 {
            run.commit()?;
        }
    }
    run.commit()?;

    let mut marks = vec![Marked::Gap; sent.len()];
    for change in output.changes().into_iter().filter(|change| change.diff > 0) {
        let ((), (position, mark)) = change.payload;
        marks[position] = mark;
    }
    let repaired: Vec<_> = marks.iter().map(|mark| mark.symbol().copied()).collect();
    let spoiled = (0..sent.len()).filter(|at| received[*at] == sent[*at] && repaired[*at] != sent[*at]).count();
    Ok(Report { before: errors(&sent, &received), after: errors(&sent, &repaired), spoiled })
}

/// The downstream module: the known words of a stream, each with its position.
fn recognise(stream: &[Option<char>]) -> Vec<(usize, &'static str)> {
    let (mut found, mut start) = (Vec::new(), 0);
    for letters in stream.split(|symbol| *symbol == Some(' ')) {
        let known = VOCABULARY.into_iter().find(|word| word.chars().map(Some).eq(letters.iter().copied()));
        found.extend(known.map(|word| (start, word)));
        start += letters.len() + 1;
    }
    found
}

fn errors(sent: &[Option<char>], stream: &[Option<char>]) -> Errors {
    let wrong = sent.iter().zip(stream).filter(|(sent, symbol)| sent != symbol).count();
    let found = recognise(stream);
    let lost = recognise(sent).into_iter().filter(|word| found.binary_search(word).is_err()).count();
    Errors { symbols: wrong as f64 / sent.len() as f64, words: lost as f64 / WORDS as f64 }
}

#[test]
fn most_of_the_damage_is_undone_and_little_is_added() {
    let Report { before, after, spoiled } = run().unwrap();
    assert!(before.symbols > 0.03 && after.symbols < before.symbols / 3.0);
    assert!(after.words < before.words / 3.0);
    assert!(spoiled < 5);
}
