//! The order, the canonical form and the text of a `Number`.

use recant_operators::Number;

use crate::generate::{seeds, wild_number};
use crate::model::arithmetic::scaled;

fn numbers(count: usize) -> Vec<Number> {
    seeds(1).flat_map(|mut random| (0..count).map(move |_| wild_number(&mut random))).collect()
}

#[test]
fn numbers_compare_as_their_exact_values_do() {
    let finite = numbers(400).into_iter().filter(|number| number.is_finite());
    let with_neighbours = finite.flat_map(|number| [number, number.to_f64().into()]);
    let exact: Vec<_> = with_neighbours.map(|number| (number, scaled(number))).collect();
    for (a, exact_a) in &exact {
        for (b, exact_b) in &exact {
            assert_eq!((a.cmp(b), a == b), (exact_a.cmp(exact_b), exact_a == exact_b), "{a} and {b}");
        }
    }
}

#[test]
fn the_infinities_enclose_all_numbers_and_nan_sorts_last() {
    let rising = [f64::NEG_INFINITY.into(), i128::MIN.into(), 0.into(), f64::MAX.into(), f64::INFINITY.into()];
    assert!(rising.is_sorted_by(|a: &Number, b| a < b));
    assert!(rising.iter().all(|&number| number < (-f64::NAN).into()));
}

#[test]
fn equal_numbers_have_equal_bytes() {
    let pairs: [(Number, Number); 6] = [
        ((-0.0).into(), 0.into()),
        (3.0f32.into(), 3u8.into()),
        (2f64.powi(63).into(), (1u64 << 63).into()),
        (2f64.powi(64).into(), (1i128 << 64).into()),
        ((-2f64.powi(127)).into(), i128::MIN.into()),
        (f64::from_bits(u64::MAX).into(), Number::NAN),
    ];
    for (a, b) in pairs {
        assert_eq!(bincode::serialize(&a).unwrap(), bincode::serialize(&b).unwrap(), "{a}");
    }
}

#[test]
fn text_reads_back_as_the_same_number() {
    for number in numbers(5000) {
        assert_eq!(number.to_string().parse(), Ok(number));
    }
}

#[test]
fn format_flags_work_as_for_floats() {
    for float in [0.0, 3.0, -3.0, 2.5, -0.125, f64::INFINITY, f64::NEG_INFINITY, f64::NAN] {
        let number = Number::from(float);
        assert_eq!(
            format!("{number}|{number:8}|{number:<+8}|{number:08}|{number:.2}|{number:+9.1}|{number:.0}"),
            format!("{float}|{float:8}|{float:<+8}|{float:08}|{float:.2}|{float:+9.1}|{float:.0}"),
        );
    }
    assert_eq!(format!("{:.1}", Number::from(i64::MAX)), "9223372036854775807.0");
}

#[test]
fn text_that_is_no_number_is_refused() {
    for text in ["", " 1", "1,5", "0x10", "--1", "1e"] {
        assert!(text.parse::<Number>().is_err(), "{text:?}");
    }
}
