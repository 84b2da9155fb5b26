//! A zone's name is not enough to say where windows start, because its rules come from each machine's own database.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use recant_plan::{Error, Result};

/// A zone's last rule repeats for ever, so two that agree until then always do.
const YEAR_2100: Timestamp = Timestamp::constant(4_102_444_800, 0);

/// A fingerprint of the zone's offsets and of when they change, which does not depend on how its file is written.
pub fn rules(zone: &TimeZone) -> Option<String> {
    zone.iana_name().filter(|_| *zone != TimeZone::UTC)?;
    let (mut hasher, mut last) = (blake3::Hasher::new(), None);
    let changes = zone.following(Timestamp::MIN).map(|change| change.timestamp()).take_while(|&at| at < YEAR_2100);
    for at in [Timestamp::MIN].into_iter().chain(changes) {
        let offset = zone.to_offset(at);
        if last.replace(offset) != Some(offset) {
            hasher.update(&at.as_second().to_le_bytes()).update(&offset.seconds().to_le_bytes());
        }
    }
    Some(format!("{:.16}", hasher.finalize().to_hex().as_str()))
}

/// Brings the `stored` rules up to date. Under other rules, a state that `has_rows` would put them in other windows than
/// those that it emitted.
pub fn keep_rules(stored: &mut Option<String>, zone: &TimeZone, has_rows: bool) -> Result<()> {
    let rules = rules(zone);
    if has_rows && stored.is_some() && *stored != rules {
        return Err(Error::Run(format!(
            "--timezone {}: this machine's rules for the zone differ from those that the state was made with; set TZDIR \
             to a zone database that has the earlier rules, or start a new state",
            zone.iana_name().unwrap_or_default()
        )));
    }
    *stored = rules;
    Ok(())
}
