use super::axis::{ValueAxis, label};
use super::*;

fn both_kinds() -> [Chart; 2] {
    [Chart::over_time(vec!["sum".into()], Box::new(|time| time.to_string())), Chart::by_group(vec!["sum".into()])]
}

fn add(chart: &mut Chart, key: &str, time: i64, value: f64) {
    chart.add(&[Cell::Text(key.into())], time, &[Cell::Number(value.into())]);
}

fn shows(svg: &str, text: &str) -> bool {
    svg.lines().any(|line| line == text)
}

#[test]
fn ticks_are_round_and_cover_the_values() {
    let ticks = |values: &[f64]| ValueAxis::covering(values.iter().copied()).ticks;
    assert_eq!(ticks(&[0.05, 0.38]), [0.0, 0.1, 0.2, 0.3, 0.4]);
    assert_eq!(ticks(&[1001.0, 1019.0]), [1000.0, 1005.0, 1010.0, 1015.0, 1020.0]);
    assert_eq!(ticks(&[-7.0]), [-8.0, -6.0, -4.0, -2.0, 0.0]);
    assert_eq!(ticks(&[f64::MIN, f64::MAX]), [-1e308, 0.0, 1e308]);
}

#[test]
fn labels_are_short_but_keep_whole_counts() {
    let labels = [0.0, 12.345_678, 1_234_567.0, 2.5e-9, -1e308].map(|value| label(value, 5));
    assert_eq!(labels, ["0", "12.346", "1234567", "2.5e-9", "-1e308"]);
}

#[test]
fn any_two_values_land_on_the_axis() {
    let sizes = [0.0, 5e-324, 1e-300, 1.1e-300, 1.0, 1.0 + f64::EPSILON, 9.3e18, 1e308, f64::MAX];
    let values = || sizes.into_iter().flat_map(|size| [size, -size]);
    for (a, b) in values().flat_map(|a| values().map(move |b| (a, b))) {
        let axis = ValueAxis::covering([a, b].into_iter());
        assert!((2..=9).contains(&axis.ticks.len()), "{a:e} and {b:e}: {:?}", axis.ticks);
        assert!((0..=100).contains(&axis.place(a, &(0..100))), "{a:e} and {b:e}");
    }
}

#[test]
fn extreme_times_and_values_are_drawn() {
    for mut chart in both_kinds() {
        add(&mut chart, "a", i64::MIN, f64::MIN);
        add(&mut chart, "b", i64::MAX, 1e308);
        assert!(shows(&chart.render().unwrap(), "1e308"));
    }
}

#[test]
fn a_chart_without_finite_numbers_says_so() {
    for mut chart in both_kinds() {
        add(&mut chart, "a", 0, f64::NAN);
        assert!(shows(&chart.render().unwrap(), "no numbers to draw"));
    }
    assert!(both_kinds().into_iter().all(|empty| shows(&empty.render().unwrap(), "no numbers to draw")));
}

#[test]
fn names_are_escaped_and_lose_their_middle_when_long() {
    for mut chart in both_kinds() {
        add(&mut chart, "<b>\0\u{202e}", 0, 1.0);
        add(&mut chart, &format!("/start/{}/end", "x".repeat(1000)), 0, 1.0);
        let svg = chart.render().unwrap();
        assert!(shows(&svg, r"&lt;b&gt;\u0000\u202e"));
        assert!(shows(&svg, "/start/xxxxxxxx…xxxxxxxxxxx/end"));
    }
}

#[test]
fn of_many_keys_the_largest_are_drawn_and_the_rest_counted() {
    let notes = ["the 8 largest of 10000 series; 9992 left out", "the 20 largest of 10000 groups; 9980 left out"];
    for (mut chart, note) in both_kinds().into_iter().zip(notes) {
        (0..10_000).for_each(|key| add(&mut chart, &format!("k{key}"), 0, -f64::from(key)));
        let svg = chart.render().unwrap();
        assert!(shows(&svg, note) && shows(&svg, "k9999") && !shows(&svg, "k0"));
    }
}

#[test]
fn swings_are_preferred_to_high_flat_lines() {
    let mut chart = Chart::swings(vec!["jsd".into()], Box::new(|time| time.to_string()));
    for time in 0..2 {
        (0..8).for_each(|key| add(&mut chart, &format!("id{key}"), time, 1.0));
        add(&mut chart, "plan", time, time as f64 / 10.0);
    }
    let svg = chart.render().unwrap();
    assert!(shows(&svg, "plan") && shows(&svg, "the 8 most variable of 9 series; 1 left out"));
}

#[test]
fn a_legend_names_only_what_its_panel_draws() {
    let mut chart = Chart::over_time(vec!["count".into(), "mean".into()], Box::new(|time| time.to_string()));
    let one = || Cell::Number(1.into());
    chart.add(&[Cell::Text("both".into())], 0, &[one(), one()]);
    chart.add(&[Cell::Text("first".into())], 0, &[one(), Cell::Null]);
    let svg = chart.render().unwrap();
    assert_eq!(["both", "first"].map(|name| svg.lines().filter(|&line| line == name).count()), [2, 1]);
}

#[test]
fn a_long_line_makes_a_small_file() {
    let [mut chart, _] = both_kinds();
    (0..100_000).for_each(|time| add(&mut chart, "a", time, (time % 7) as f64));
    assert!(chart.render().unwrap().len() < 15_000);
}

#[test]
fn thinning_keeps_peaks_and_troughs_in_order() {
    assert_eq!(lines::thin(&[(0, 5), (0, 9), (1, 4), (1, 1), (1, 5), (2, 3)]), [(0, 9), (1, 1), (2, 3)]);
}
