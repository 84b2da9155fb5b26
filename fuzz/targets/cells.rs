//! The quick ways to read a number agree with the general one, and a time that is printed reads back.

#![no_main]

use libfuzzer_sys::fuzz_target;
use recant::jiff::tz::TimeZone;
use recant_formats::input::{dates, numbers};
use recant_plan::{Cell, Rules, TimeStyle};

fuzz_target!(|text: &str| {
    for decimal_mark in *b".," {
        let number = numbers::parse(text, decimal_mark);
        let quick = [numbers::plain(text, decimal_mark), numbers::integer(text).map(Into::into)];
        quick.into_iter().flatten().for_each(|quick| assert_eq!(Some(quick), number));
        if let Some(number) = number {
            assert_eq!(numbers::parse(&number.to_string(), b'.'), Some(number));
        }
    }

    let clock = Rules { timezone: Some("America/New_York".into()), ..Rules::default() }.clock().unwrap();
    if let Ok(instant) = dates::parse(text, clock.zone())
        && let Cell::Text(printed) = clock.position_cell(instant.first.as_nanos().into(), TimeStyle::Text)
    {
        assert_eq!(dates::parse(&printed, &TimeZone::UTC).map(|again| again.first), Ok(instant.first));
    }
});
