//! Each value beside the one before it, or each key's trend.

use recant_operators::compare::{CompareRows, Comparison, Entry, Outcome, Relation, Trend, TrendRows, item_id};
use recant_operators::{Number, Numeric, Value};
use recant_plan::operators::{Compare, Detail, Ties};
use recant_plan::{Cell, Row};

use super::{Renderer, keyed_rows, number};
use crate::edge::{Chunks, Edge, unbatched};
use crate::findings::Notice;
use crate::store::StoredKey;

/// A position, and the cells that rank the rows which share it.
type Place = (Number, Box<[Cell]>);
/// An item's position, value, evaluation and trace.
type Side = [Cell; 4];

impl<'s> Renderer<'_, 's> {
    pub(super) fn compare(&mut self, compare: &Compare, input: Edge<'s>, referents: Option<Edge<'s>>) -> Chunks<'s> {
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
        let compared = items.compare_with_ids(compare.evaluator.clone(), referents, id);
        let (known, unknown) = (compared.comparisons, compared.unknown_searches);
        if let Ties::Stop(remedy) = compare.ties.clone() {
            self.notices.push(known.clone().flat_map(move |Comparison { key, previous, current, .. }| {
                let is_tie = previous.position == current.position && previous.value != current.value;
                is_tie.then(|| Notice::Tie(key, current.position.0, remedy.clone()))
            }));
        }
        keyed_rows(if compare.is_trend {
            let relations = known.map(|comparison| (comparison.key, comparison.outcome.relation));
            let relations = relations.concat(unknown.map(|(key, _)| (key, Relation::Unknown)));
            relations.trend().map(|(key, found)| (key, trend(&found)))
        } else {
            let unknown = unknown.map(move |(key, entry)| (key, unknown_search(&entry, detail)));
            known.map(move |it| comparison(it, detail)).concat(unknown)
        })
    }
}

fn comparison(comparison: Comparison<Row, Place>, detail: Option<Detail>) -> (Row, Vec<Cell>) {
    let Comparison { key, previous, current, outcome, .. } = comparison;
    let verdict = [word(outcome.relation), word(outcome.status), Cell::Number(outcome.confidence)];
    (key, cells([side(&previous), side(&current)], verdict, detail.map(|detail| detail_cell(detail, &outcome))))
}

/// An item that has no place in its sequence, because its search stopped before it found anything.
fn unknown_search(entry: &Entry<Place>, detail: Option<Detail>) -> Vec<Cell> {
    let verdict = [word(Relation::Unknown), word(entry.evaluation.status), Cell::Number(entry.evaluation.confidence)];
    cells([[const { Cell::Null }; 4], side(entry)], verdict, detail.map(|_| Cell::Null))
}

fn side(Entry { position, value, evaluation, .. }: &Entry<Place>) -> Side {
    let evaluated = evaluation.value.as_ref().map_or(Cell::Null, Cell::from);
    let events: Vec<_> = evaluation.trace.iter().map(ToString::to_string).collect();
    let trace = if events.is_empty() { Cell::Null } else { Cell::from(&*events.join("; ")) };
    [Cell::Number(position.0), value.into(), evaluated, trace]
}

fn cells([previous, current]: [Side; 2], verdict: [Cell; 3], detail: Option<Cell>) -> Vec<Cell> {
    let [previous_position, previous, previous_evaluated, previous_trace] = previous;
    let [position, current, evaluated, trace] = current;
    let readings = [previous_evaluated, evaluated, previous_trace, trace];
    [previous_position, position, previous, current].into_iter().chain(verdict).chain(readings).chain(detail).collect()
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
