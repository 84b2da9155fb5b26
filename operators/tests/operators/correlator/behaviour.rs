//! What a correlator changes, and what it leaves alone.

use recant_operators::correlate::{Correlation, Correlator, Marked};

fn read(text: &str) -> impl Iterator<Item = Option<char>> {
    text.chars().map(|symbol| (symbol != '_').then_some(symbol))
}

fn trained(rule: Correlation, texts: &[(&str, usize)]) -> Correlator<char> {
    let mut correlator = Correlator::new(rule);
    texts.iter().for_each(|(text, times)| (0..*times).for_each(|_| correlator.learn(read(text))));
    correlator
}

/// Symbols that the correlator supplied are in upper case.
fn repaired(correlator: &Correlator<char>, text: &str) -> String {
    let show = |mark| match mark {
        Marked::Observed(symbol) => symbol,
        Marked::Repaired { symbol, .. } | Marked::Completed(symbol) => char::to_ascii_uppercase(&symbol),
        Marked::Gap => '_',
    };
    correlator.repair(read(text)).into_iter().map(show).collect()
}

#[test]
fn gaps_and_odd_symbols_are_mended_and_the_unknown_is_left() {
    let correlator = trained(Correlation::default(), &[("retraction", 3)]);
    assert_eq!(correlator.repair(read("retxaction"))[3], Marked::Repaired { symbol: 'r', was: 'x' });
    for (damaged, mended) in
        [("xetractio_", "RetractioN"), ("retr__tion", "retrACtion"), ("wat_rmark", "wat_rmark"), ("r_", "r_"), ("", "")]
    {
        assert_eq!(repaired(&correlator, damaged), mended);
    }
}

#[test]
fn a_repair_needs_support_and_confidence() {
    let mended = |texts| repaired(&trained(Correlation::default(), texts), "ca_t");
    assert_eq!(mended(&[("cart", 2)]), "ca_t");
    assert_eq!(mended(&[("cart", 3)]), "caRt");
    assert_eq!(mended(&[("cart", 8), ("cast", 1)]), "ca_t");
    assert_eq!(mended(&[("cart", 9), ("cast", 1)]), "caRt");
    assert_eq!(mended(&[("cart", 9), ("cast", 9)]), "ca_t");
}

#[test]
fn a_fault_that_two_places_could_explain_is_left() {
    let correlator = trained(Correlation::default(), &[("cart", 30), ("cost", 3)]);
    assert_eq!(repaired(&correlator, "cast"), "cast");
}

#[test]
fn one_damaged_symbol_never_changes_a_sound_one() {
    let text = "the cat sat on the mat and the rat ran at the man";
    for width in 2..=6 {
        let correlator = trained(Correlation::default().width(width).unwrap(), &[(text, 3)]);
        for (at, wrong) in (0..text.len()).flat_map(|at| read("acehmnrst x_").map(move |wrong| (at, wrong))) {
            let mut damaged: Vec<_> = read(text).collect();
            damaged[at] = wrong;
            for (index, mark) in correlator.repair(damaged).into_iter().enumerate() {
                assert!(index == at || matches!(mark, Marked::Observed(_)), "{wrong:?} at {at}, width {width}");
            }
        }
    }
}

#[test]
fn on_change_a_run_is_one_entry() {
    let correlator = trained(Correlation::default().on_change(), &[("abbcddde", 2), ("aaabccde", 1)]);
    assert_eq!(repaired(&correlator, "abbbbxxdee"), "abbbbCCdee");
    assert_eq!(repaired(&correlator, "aa___cde"), "aaBBBcde");
}

#[test]
fn unlearning_leaves_no_trace_in_any_order() {
    let rule = Correlation::default();
    let mut correlator = trained(rule, &[("abcde_fgh", 3), ("rare", 2)]);
    let (before, usual) = (correlator.clone(), ["abcd", "bcde"].map(|text| (text.chars().collect::<Vec<_>>(), 3)));
    correlator.unlearn(read("other"));
    assert_eq!(correlator.patterns().collect::<Vec<_>>(), usual);
    correlator.learn(read("other"));
    assert_eq!(correlator, before);
}

#[test]
fn parameters_out_of_range_are_refused() {
    let rule = Correlation::default();
    assert!([0, 1, 17].iter().all(|width| rule.width(*width).is_err()));
    assert!([0.5, 1.01, f64::NAN].iter().all(|confidence| rule.confidence(*confidence).is_err()));
    assert!(rule.support(0).is_err());
}
