//! The numbers that are far from the median of their key.

use recant_operators::aggregate::Count;
use recant_operators::outliers::{Baseline, BaselineRows, ModifiedZ, Outlier, OutlierRows, Score, Unscored};
use recant_operators::{GroupRows, JoinRows, Number, Numeric};
use recant_plan::operators::{Alerts, Outliers};
use recant_plan::{Cell, Row};

use super::{Renderer, keyed_rows};
use crate::edge::{Changes, Chunks, Edge, unbatched};
use crate::findings::Notice;

impl<'s> Renderer<'_, 's> {
    pub(super) fn outliers(&mut self, outliers: &Outliers, input: Edge<'s>) -> Chunks<'s> {
        let (Outliers { keys, value, time, .. }, rule) =
            (outliers.clone(), outliers.rule().expect("the plan has checked it"));
        let rows = unbatched(input.batches(), move |batch, index| {
            let time = time.and_then(|time| batch.cell(time, index).integer());
            Some(((batch.row(&keys, index), batch.cell(value, index).number()?), time))
        });
        if let Some(alerts) = &outliers.alerts {
            return self.alerts(rows, rule, alerts.clone());
        }
        let numbers = rows.clone().map(|(number, _)| number);
        let (found, unscored) = if self.is_live() {
            let found = numbers.outliers(rule);
            (found.results, found.unscored)
        } else {
            let scores = numbers.group_final(rule, &self.flow.end_of_input()).closed;
            (
                scores.clone().flat_map(|(key, scores)| each_with(key, scores.outliers)),
                scores.flat_map(|(key, scores)| each_with(key, scores.unscored)),
            )
        };
        self.notices.push(unscored.map(|(key, unscored)| explain(key, unscored)));
        keyed_rows(match time {
            Some(_) => {
                let by_value = found.map(|(key, outlier)| ((key, outlier.value), outlier));
                rows.inner_join(by_value).map(|((key, _), (time, outlier))| {
                    (key, [time.map_or(Cell::Null, Cell::from)].into_iter().chain(cells(outlier)).collect())
                })
            }
            None => found.map(|(key, outlier)| (key, cells(outlier).into())),
        })
    }

    fn alerts(
        &mut self,
        rows: Changes<'s, ((Row, Number), Option<i64>)>,
        rule: ModifiedZ,
        alerts: Alerts,
    ) -> Chunks<'s> {
        let (baseline, Alerts { season, clock, lists_all, .. }) =
            (alerts.baseline().expect("the plan has checked it"), alerts);
        let rows = rows.flat_map(move |((key, value), time)| {
            time.map(|time| (key, (if season.is_some() { clock.wall(time) } else { time }, (time, value))))
        });
        let scored = rows.scored(rule, baseline, |(_, value)| *value).map(|(key, (_, scored))| (key, scored));
        let unscored = scored.clone().flat_map(|(_, (_, score))| score.is_none().then_some(((), ())));
        self.notices.push(unscored.group(Count).results.map(|((), rows)| {
            let (fewest, are) = (Baseline::FEWEST_ROWS, if rows == 1 { "row is" } else { "rows are" });
            Notice::Note(
                Row::default(),
                format!("{rows} {are} not scored; a score needs a number, and {fewest} in its baseline"),
            )
        }));
        keyed_rows(scored.flat_map(move |(key, ((time, value), score))| {
            let Score { z, median, mad, band: [low, high], rows, .. } =
                score.filter(|it| lists_all || it.is_outlier)?;
            Some((key, [time.into(), value, z, median, mad, low, high, rows.into()].map(Cell::Number).into()))
        }))
    }
}

fn each_with<D>(key: Row, items: Vec<D>) -> impl Iterator<Item = (Row, D)> {
    items.into_iter().map(move |item| (key.clone(), item))
}

fn cells(Outlier { value, count, z, median, mad, .. }: Outlier) -> [Cell; 5] {
    [value, count.into(), z, median, mad].map(Cell::Number)
}

fn explain(key: Row, unscored: Unscored) -> Notice {
    let values_are = |count| if count == 1 { "1 value is".into() } else { format!("{count} values are") };
    let place = if key == Row::default() { String::new() } else { format!(" for the key {key}") };
    let text = match unscored {
        Unscored::Nan { count, .. } => format!("{} NaN{place}, and left out", values_are(count)),
        _ => format!("z is undefined{place}, because the MAD is not finite"),
    };
    Notice::Note(key, text)
}
