//! Each value beside the one before it, each key's trend, or the matches of a pattern.

use recant_operators::compare::{
    CompareRows, Comparison, Entry, Match, MatchRows, Outcome, Relation, TracePattern, Trend, TrendRows, item_id,
};
use recant_operators::{Number, Numeric, Timed, Value};
use recant_plan::operators::{Compare, CompareView, Detail, Ties};
use recant_plan::{Cell, Plan, Row};

use super::{Renderer, keyed_rows, number};
use crate::edge::{Chunks, Edge, unbatched};
use crate::findings::Notice;
use crate::store::StoredKey;

/// A position, and the cells that rank the rows which share it.
type Place = (Number, Box<[Cell]>);
/// An item's position, value, evaluation and trace.
type Side = [Cell; 4];

impl<'s> Renderer<'_, 's> {
    pub(super) fn compare(
        &mut self,
        compare: &Compare,
        below: &Plan,
        input: Edge<'s>,
        referents: Option<Edge<'s>>,
    ) -> Chunks<'s> {
        let Compare { keys, position, value, ranks, detail, .. } = compare.clone();
        let items = unbatched(input.batches(), move |batch, index| {
            let place =
                (batch.cell(position, index).number()?, ranks.iter().map(|&rank| batch.cell(rank, index)).collect());
            Some((batch.row(&keys, index), (place, Value::from(&batch.cell(value, index)))))
        });
        // Nothing can refer to a row without an id.
        let referents = referents.map(|referents| {
            unbatched(referents.batches(), |batch, index| {
                Some((batch.columns[0].text(index)?.to_owned(), Value::from(&batch.cell(1, index))))
            })
        });
        // How ties are broken must not change an item's seed.
        let id = |key: &Row, (position, _): &Place| item_id(&StoredKey::from_iter(key.cells()), position);
        // A referent may change items of any age.
        let (level, evaluator) =
            (self.level(below, position).filter(|_| referents.is_none()), compare.evaluator.clone());
        let (known, unknown) = if let Some(level) = level.clone() {
            let items = Timed::new(items.map(|(key, item)| (key, (time(&item.0), item))), level);
            let compared = items.compare_placed(evaluator, id);
            (compared.comparisons.rows_as(|_, _, it| it), compared.unknown_searches.rows_as(|key, _, it| (key, it)))
        } else {
            let compared = items.compare_with_ids(evaluator, referents, id);
            (compared.comparisons, compared.unknown_searches)
        };
        if let Ties::Stop(remedy) = compare.ties.clone() {
            self.notices.push(known.clone().flat_map(move |Comparison { key, previous, current, .. }| {
                let is_tie = previous.position == current.position && previous.value != current.value;
                is_tie.then(|| Notice::Tie(key, current.position.0, remedy.clone()))
            }));
        }
        keyed_rows(match &compare.view {
            CompareView::Comparisons => {
                let unknown = unknown.map(move |(key, entry)| (key, unknown_search(&entry, detail)));
                known.map(move |it| comparison(it, detail)).concat(unknown)
            }
            CompareView::Trend => {
                let relations = known.map(|comparison| (comparison.key, comparison.outcome.relation));
                let relations = relations.concat(unknown.map(|(key, _)| (key, Relation::Unknown)));
                relations.trend().map(|(key, found)| (key, trend(&found)))
            }
            CompareView::Matches(pattern, span) => {
                let pattern = TracePattern::new(pattern, *span).expect("the plan has checked it");
                known.matches(&pattern, time, level.as_ref()).map(|(key, Match { first, last, comparisons, .. })| {
                    let positions = [&first, &last].map(|((position, _), _)| Cell::Number(*position));
                    (
                        key,
                        positions
                            .into_iter()
                            .chain([(&first.1).into(), (&last.1).into(), number(comparisons)])
                            .collect(),
                    )
                })
            }
        })
    }
}

/// Only positions that are event times are asked for it.
fn time((position, _): &Place) -> i64 {
    position.to_i64().unwrap_or(0)
}

fn comparison(comparison: Comparison<Row, Place>, detail: Option<Detail>) -> (Row, Vec<Cell>) {
    let Comparison { key, previous, current, outcome, .. } = comparison;
    let verdict = [word(outcome.relation), word(outcome.status), Cell::Number(outcome.confidence)];
    let sides = [side(&previous, None), side(&current, outcome.differs_at.as_deref())];
    let details = detail.map(|detail| detail_cell(detail, &outcome)).into_iter();
    (key, cells(sides, verdict, details.chain([outcome.difference, outcome.ratio].map(Cell::from))))
}

/// An item that has no place in its sequence, because its search stopped before it found anything.
fn unknown_search(entry: &Entry<Place>, detail: Option<Detail>) -> Vec<Cell> {
    let verdict = [word(Relation::Unknown), word(entry.evaluation.status), Cell::Number(entry.evaluation.confidence)];
    cells([[const { Cell::Null }; 4], side(entry, None)], verdict, vec![Cell::Null; 2 + usize::from(detail.is_some())])
}

fn side(Entry { position, value, evaluation, .. }: &Entry<Place>, differs_at: Option<&str>) -> Side {
    let evaluated = evaluation.value.as_ref().map_or(Cell::Null, Cell::from);
    let events: Vec<_> = evaluation
        .trace
        .iter()
        .map(ToString::to_string)
        .chain(differs_at.map(|path| format!("differs at {path}")))
        .collect();
    let trace = if events.is_empty() { Cell::Null } else { Cell::from(&*events.join("; ")) };
    [Cell::Number(position.0), value.into(), evaluated, trace]
}

fn cells([previous, current]: [Side; 2], verdict: [Cell; 3], details: impl IntoIterator<Item = Cell>) -> Vec<Cell> {
    let [previous_position, previous, previous_evaluated, previous_trace] = previous;
    let [position, current, evaluated, trace] = current;
    let readings = [previous_evaluated, evaluated, previous_trace, trace];
    [previous_position, position, previous, current].into_iter().chain(verdict).chain(readings).chain(details).collect()
}

fn detail_cell(detail: Detail, outcome: &Outcome) -> Cell {
    if detail == Detail::Measure || outcome.levels.is_empty() {
        return outcome.measure.into();
    }
    let names: Vec<_> = outcome.levels.iter().map(|relation| format!("\"{relation}\"")).collect();
    Cell::Json(format!("[{}]", names.join(",")).into())
}

fn trend(trend: &Trend) -> Vec<Cell> {
    [word(trend.direction())].into_iter().chain(Relation::ALL.map(|relation| number(trend.count(relation)))).collect()
}

fn word(word: impl ToString) -> Cell {
    Cell::from(&*word.to_string())
}
