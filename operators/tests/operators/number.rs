//! The order, the canonical form and the text of a `Number`.

use recant_operators::{Item, Number};

use crate::generate::{seeds, wild_decimal, wild_number};
use crate::model::arithmetic::{is_float, scaled, scaled_decimal};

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
    let pairs: [(Number, Number); 9] = [
        (Number::decimal(-2750, -3), (-2.75).into()),
        (Number::decimal(78125, -7), 2f64.powi(-7).into()),
        (Number::decimal(1, 22), 1e22.into()),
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
fn a_decimal_reads_back_from_its_text_and_a_float_as_its_shortest_decimal() {
    for number in numbers(5000) {
        let read: Number = number.to_string().parse().unwrap();
        assert_eq!(read, if is_float(number) { number.shortest_decimal() } else { number });
        assert_eq!(Number::from(read.to_f64()), number.to_f64().into());
        assert_eq!(bincode::deserialize::<Number>(&bincode::serialize(&number).unwrap()).unwrap(), number);
    }
}

#[test]
fn a_decimal_is_the_value_that_it_spells() {
    for (digits, exponent) in seeds(3000).map(|mut random| wild_decimal(&mut random)) {
        let (number, text) = (Number::decimal(digits, exponent), format!("{digits}e{exponent}"));
        assert_eq!(scaled(number), scaled_decimal(digits, exponent), "{text}");
        assert_eq!(number.to_f64(), text.parse::<f64>().unwrap(), "{text}");
        for spelling in [format!("{digits}.000E{exponent:+}"), format!("{digits}00e{}", exponent - 2), text] {
            assert_eq!(spelling.parse(), Ok(number), "{spelling}");
        }
    }
}

#[test]
fn a_decimal_that_is_too_long_or_out_of_range_is_its_nearest_float() {
    let long = format!("0.{}", "1".repeat(39));
    for text in [&long, &long[2..], "1e309", "-1.8e308", "2e-324", "1e-99999999999", "0e99999999999"] {
        assert_eq!(text.parse(), Ok(Number::from(text.parse::<f64>().unwrap())), "{text}");
    }
    assert_eq!(long[..40].parse::<Number>().unwrap().to_string(), long[..40]);
    assert_eq!([i32::MIN, i32::MAX].map(|exponent| Number::decimal(10, exponent).to_f64()), [0.0, f64::INFINITY]);
}

#[test]
fn the_floor_is_whole_and_less_than_one_below() {
    let one = scaled(1.into());
    for number in numbers(2000).into_iter().filter(|number| number.is_finite()) {
        assert_eq!(scaled(number.floor()), num_integer::Integer::div_floor(&scaled(number), &one) * &one, "{number}");
    }
}

#[test]
fn different_decimals_are_different_items() {
    let bytes = |text: &str| text.parse::<Number>().unwrap().with_bytes(<[u8]>::to_vec);
    assert_eq!(bytes("19.990"), 19.99_f64.to_le_bytes());
    for [a, b] in [["123456789012345.67", "123456789012345.68"], ["0.1", "0.10000000000000001"], ["3e-324", "4e-324"]] {
        assert_ne!(bytes(a), bytes(b));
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

#[test]
fn serde_reads_and_writes_plain_numbers_in_json() {
    let read: Vec<Number> =
        serde_json::from_str(r#"[7, -3, 19.99, "0.10000000000000000001", 18446744073709551615]"#).unwrap();
    assert_eq!(
        read,
        ["7", "-3", "19.99", "0.10000000000000000001", "18446744073709551615"].map(|text| text.parse().unwrap())
    );
    assert_eq!(serde_json::to_string(&read[..4]).unwrap(), r#"[7,-3,19.99,"0.10000000000000000001"]"#);
    assert!(serde_json::from_str::<Number>(r#""seven""#).is_err());
    for mut random in seeds(300) {
        let number = Number::decimal(wild_decimal(&mut random).0 % 1_000_000_000_000, -4);
        assert_eq!(serde_json::from_str::<Number>(&serde_json::to_string(&number).unwrap()).unwrap(), number);
    }
}
