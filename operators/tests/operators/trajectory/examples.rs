//! Networks that were worked out on paper.

use std::collections::BTreeSet;

use recant_operators::trajectory::Direction::{Fall, Rise};
use recant_operators::trajectory::Growth::{Contract, Expand};
use recant_operators::trajectory::{Bitmap, Event, Interval, Network, Relation};

fn interval((low, high): (i64, i64)) -> Interval {
    Interval::new(low, high).unwrap()
}

fn network(slices: &[&[(i64, i64)]]) -> Network {
    Network::from_slices((0..).zip(slices.iter().map(|slice| slice.iter().copied().map(interval))))
}

fn letter_a() -> Bitmap {
    let rows = [
        "......##......",
        ".....#..#.....",
        "....#....#....",
        "...#......#...",
        "...########...",
        "..#........#..",
        "..#........#..",
        "..#........#..",
        "..#........#..",
    ];
    Bitmap::from_fn(14, 9, |column, position| rows[8 - position].as_bytes()[column] == b'#').unwrap()
}

#[test]
fn an_a_splits_turns_and_merges() {
    let a = Network::of(&letter_a());
    assert_eq!(a.text().unwrap(), "A0-r-S1 S1--M2.0 S1-rCf-M2.1 M2-f-D3");
    let events = a.events().into_iter().map(|event| match event {
        Event::Node(node) => format!("{}@{}", a.nodes()[node].kind(), a.nodes()[node].time()),
        Event::Turn(_, turn) => format!("C@{}-{}", turn.first, turn.last),
    });
    assert_eq!(events.collect::<Vec<_>>(), ["A@2", "S@4", "C@6-7", "M@10", "D@12"]);
    let spans: Vec<_> = a.edges().iter().map(|edge| (edge.first(), edge.last())).collect();
    assert_eq!(spans, [(2, 3), (4, 9), (4, 9), (10, 11)]);
    assert_eq!((a.slices(), a.component_count(), a.holes()), (Some(2..=11), 1, 1));

    let roof = &a.edges()[2];
    let steps: Vec<_> = roof.steps().map(|step| step.direction).collect();
    assert_eq!(steps, [Some(Rise), Some(Rise), None, Some(Fall), Some(Fall)]);
    let segments: Vec<_> = roof.segments().iter().map(|part| (part.direction, part.first, part.last)).collect();
    assert_eq!(segments, [(Rise, 4, 7), (Fall, 6, 9)]);

    use Relation::{Before, Equals, Meets};
    let relations: Vec<_> = a.edge_relations().collect();
    assert_eq!(relations, [(0, 1, Meets), (0, 2, Meets), (0, 3, Before), (1, 2, Equals), (1, 3, Meets), (2, 3, Meets)]);
}

#[test]
fn an_a_scanned_by_rows_has_two_roots() {
    let text = Network::of(&letter_a().transposed()).text().unwrap();
    assert_eq!(text, "A0--M1.0 M1--S3 A2--M1.1 S3-r-M4.0 S3-f-M4.1 M4--D5");
}

#[test]
fn small_networks_have_their_texts() {
    let text = |slices: &[&[(i64, i64)]]| network(slices).text().unwrap();
    assert_eq!(text(&[&[(1, 2), (6, 7)], &[(0, 1), (3, 5)]]), "A0--X1.0 X1--D3 X1--D4 A2--X1.1");
    assert_eq!(text(&[&[(0, 0)], &[(1, 1)], &[(0, 0)]]), "A0-rCf-D1");
    assert_eq!(text(&[&[(0, 0), (2, 2)], &[(1, 1)], &[(0, 0), (2, 2)]]), "A0--M1.0 M1--S3 A2--M1.1 S3--D4 S3--D5");
    assert_eq!(text(&[&[(0, 4)], &[(0, 0), (2, 2), (4, 4)]]), "A0--S1 S1--D2 S1--D3 S1--D4");
    assert_eq!(text(&[&[(0, 0)], &[], &[(0, 0)]]), "A0--D1 | A0--D1");
    assert_eq!(text(&[&[(5, 9), (0, 2), (1, 4), (6, 6)]]), "A0--D1");
    assert_eq!(text(&[]), "");

    let peak = network(&[&[(0, 0)], &[(1, 1)], &[(0, 0)]]);
    let turns: Vec<_> = peak.edges()[0].turns().map(|turn| (turn.from, turn.first, turn.last)).collect();
    assert_eq!(turns, [(Rise, 1, 1)]);
}

#[test]
fn a_step_has_a_direction_and_a_growth_of_its_own() {
    let (rise, fall, expand, contract) = (Some(Rise), Some(Fall), Some(Expand), Some(Contract));
    for (low, high, direction, growth) in [
        (1, 1, rise, None),
        (1, 2, rise, expand),
        (2, 1, rise, contract),
        (1, -1, None, contract),
        (1, 0, rise, contract),
        (-1, 1, None, expand),
        (-1, -1, fall, None),
        (-2, -1, fall, expand),
        (-1, -2, fall, contract),
        (-1, 0, fall, expand),
        (0, 1, rise, expand),
        (0, -1, fall, contract),
        (0, 0, None, None),
    ] {
        let step = network(&[&[(0, 9)], &[(low, 9 + high)]]).edges()[0].steps().next().unwrap();
        assert_eq!((step.direction, step.growth), (direction, growth), "ends move by {low} and {high}");
    }
}

#[test]
fn intervals_and_edges_have_all_thirteen_relations() {
    use Relation::*;
    let table = [
        ((0, 1), Before),
        ((0, 2), Meets),
        ((0, 3), Overlaps),
        ((3, 3), Starts),
        ((4, 5), During),
        ((6, 6), Finishes),
        ((3, 6), Equals),
        ((2, 6), FinishedBy),
        ((2, 7), Contains),
        ((3, 7), StartedBy),
        ((6, 7), OverlappedBy),
        ((7, 7), MetBy),
        ((8, 9), After),
    ];
    assert_eq!(table.iter().map(|row| row.1).collect::<BTreeSet<_>>().len(), 13);
    let line = |(first, last): (i64, i64)| Network::from_pixels((first..=last).map(|t| (t, 0))).edges()[0].clone();
    for (ends, relation) in table {
        assert_eq!(interval(ends).relation(interval((3, 6))), relation);
        assert_eq!(interval((3, 6)).relation(interval(ends)), relation.inverse());
        assert_eq!(line(ends).relation(&line((3, 6))), relation);
    }
    assert_eq!(interval((i64::MIN, i64::MAX)).relation(interval((i64::MAX, i64::MAX))), FinishedBy);
}

#[test]
fn a_bitmap_crops_transposes_and_checks_its_size() {
    let mut a = letter_a().cropped();
    assert_eq!((a.width(), a.height(), a.get(0, 0), a.get(0, 8), a.get(10, 0)), (10, 9, true, false, false));
    assert_eq!(a.transposed().transposed(), a);
    a.set(0, 9, true);
    assert_eq!(a, letter_a().cropped());
    a.set(0, 8, true);
    assert!(a.get(0, 8) && a.transposed().get(8, 0));
    assert_eq!(Bitmap::new(3, 4).unwrap().cropped(), Bitmap::new(0, 0).unwrap());
    assert_eq!(Network::of(&Bitmap::new(3, 0).unwrap()).slices(), None);
    assert!(Bitmap::new(usize::MAX, 2).is_err() && Bitmap::new(usize::MAX, 0).is_err());
    assert!(Interval::new(1, 0).is_err());
}

#[test]
fn a_long_comb_has_a_text_until_its_teeth_all_look_alike() {
    let teeth = |time: i64| (0..3_000).map(move |tooth| (time, 2 * tooth));
    let spine = |time: i64| (0..6_000).map(move |position| (time, position));
    let comb = Network::from_pixels(teeth(0).chain(spine(1)));
    assert!(comb.text().unwrap().starts_with("A0--M1.0 M1--D3001 A2--M1.1 "));

    // Here each root splits and merges again on its own, so the roots look alike until each has visited the spine.
    let ring = |at: i64| [(0, at + 1), (1, at), (1, at + 2), (2, at + 1)];
    let rings = (0..3_000).flat_map(|tooth| ring(4 * tooth)).chain((0..12_000).map(|position| (3, position)));
    let refusal = Network::from_pixels(rings).text().unwrap_err();
    assert_eq!((refusal.time, refusal.nodes), (0, 9_002));
}
