//! What holds for every picture.

use rand::RngExt;
use recant_operators::trajectory::{Bitmap, Network};

use super::naive::{self, Pixels};
use crate::generate::{Random, seeds};

fn picture(random: &mut Random) -> Bitmap {
    let (width, height, ink) = (random.random_range(1..13), random.random_range(1..13), random.random_range(0.1..0.8));
    Bitmap::from_fn(width, height, |_, _| random.random_bool(ink)).unwrap()
}

/// The pixels of one colour, within a white frame.
fn coloured(bitmap: &Bitmap, black: bool) -> Pixels {
    let frame = (-1..=bitmap.width() as i128).flat_map(|t| (-1..=bitmap.height() as i128).map(move |p| (t, p)));
    frame.filter(|&(t, p)| (t >= 0 && p >= 0 && bitmap.get(t as usize, p as usize)) == black).collect()
}

#[test]
fn components_holes_lengths_and_text_agree_with_the_pixels() {
    for mut random in seeds(150) {
        let bitmap = picture(&mut random);
        let (network, ink) = (Network::of(&bitmap), coloured(&bitmap, true));
        let blobs = naive::blobs(&ink);
        let of_blob = |blob: &Pixels| Network::from_pixels(blob.iter().rev().map(|&(t, p)| (t as i64, p as i64)));
        assert_eq!(network.components(), blobs.iter().map(of_blob).collect::<Vec<_>>());

        let white = naive::classes(coloured(&bitmap, false), |a, b| (a.0 - b.0).abs() + (a.1 - b.1).abs() == 1);
        assert_eq!(network.holes(), white.len() - 1);
        assert_eq!(network.edges().len() + blobs.len() - network.nodes().len(), white.len() - 1);
        assert_eq!(network.edges().iter().map(|edge| edge.intervals().len()).sum::<usize>(), naive::runs(&ink).len());

        let mut texts: Vec<_> = blobs.iter().map(naive::blob_text).collect();
        texts.sort();
        assert_eq!(network.text().unwrap(), texts.join(" | "), "{bitmap:?}");
    }
}

#[test]
fn padding_and_replication_leave_the_text_alone() {
    for mut random in seeds(300) {
        let bitmap = picture(&mut random);
        let [wide, tall, left, below] = [1..4, 1..4, 0..4, 0..4].map(|range| random.random_range::<usize, _>(range));
        let larger = Bitmap::from_fn(50, 50, |t, p| {
            t >= left && p >= below && bitmap.get((t - left) / wide, (p - below) / tall)
        });
        assert_eq!(Network::of(&larger.unwrap()).text(), Network::of(&bitmap).text());
    }
}

#[test]
fn growth_adds_to_each_edge_how_its_length_changes() {
    let words = |text: String| {
        let mut growths =
            Vec::from_iter(text.split('(').skip(1).map(|rest| rest.split(')').next().unwrap().to_owned()));
        growths.sort();
        growths
    };
    for mut random in seeds(150) {
        let bitmap = picture(&mut random);
        let growth = |edge: &Vec<naive::Run>| {
            let changes = edge.windows(2).map(|pair| (pair[1].2 - pair[1].1) - (pair[0].2 - pair[0].1));
            let mut letters = Vec::from_iter(changes.filter(|&by| by != 0).map(|by| if by > 0 { "e" } else { "c" }));
            letters.dedup();
            if letters.is_empty() { String::new() } else { format!("({})", letters.concat()) }
        };
        let expected = naive::nodes_and_edges(&coloured(&bitmap, true)).1.iter().map(growth).collect();
        assert_eq!(words(Network::of(&bitmap).text_with_growth().unwrap()), words(expected));
    }
}
