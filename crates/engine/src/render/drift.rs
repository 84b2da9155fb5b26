//! How the values of each path differ between two inputs, or from window to window.

use recant_operators::document::{Content, Document, Node};
use recant_operators::drift::{DriftRows, DriftSince, Fleeting, Sample, WindowDriftRows};
use recant_operators::{ToCollection, Value, Watermark, Window, Windows, drift};
use recant_plan::operators::Drift;
use recant_plan::{Cell, Origin, Plan, Row};
use timely::dataflow::operators::ToStream;

use super::profile::array;
use super::{Emit, Renderer, Windowed, document, documents, keyed_rows, texts, window_rows};
use crate::edge::{Changes, Chunks, Edge, unbatched};
use crate::findings::Notice;
use crate::store::journals::{Expiry, WindowResult};

/// What the windows count.
#[derive(Clone)]
enum Part {
    Leaf(Value),
    /// Each row has one, under the empty key. So a late row is reported once, and a window that has rows is compared
    /// whichever paths they have.
    Row(Origin),
}

impl From<Part> for Value {
    fn from(part: Part) -> Self {
        if let Part::Leaf(value) = part { value } else { Self::NULL }
    }
}

impl<'s> Renderer<'_, 's> {
    pub(super) fn drift(&mut self, drift: &Drift, plan: &Plan, input: Edge<'s>, new: Option<Edge<'s>>) -> Chunks<'s> {
        let paths = Paths(drift.paths.clone());
        let Some(new) = new else {
            let (time, windows) =
                drift.windowing.as_ref().and_then(|it| Some((it.time, it.fixed()?))).expect("it has windows");
            let results = self.window_drift(input, [drift.document, time], &paths, windows, plan);
            let figures = results.clone().map(|(key, (_, row))| (key, row.cells().collect()));
            self.notices.push(paths.notes(figures, "no row has it, or all the rows are in one window"));
            return window_rows(results, 1);
        };
        let [old, new] = [input, new].map(|input| {
            let paths = paths.clone();
            documents(input, drift.document).flat_map(move |document| paths.leaves(&document))
        });
        let drifts =
            if self.is_live() { old.drift(new) } else { old.drift_final(new, &self.flow.end_of_input()).closed };
        let results = drifts.map(|(key, drift)| (key, cells(drift, None)));
        self.notices.push(paths.notes(results.clone(), "neither file has it"));
        keyed_rows(results)
    }

    fn window_drift(
        &mut self,
        input: Edge<'s>,
        [column, time]: [usize; 2],
        paths: &Paths,
        windows: &Windows,
        plan: &Plan,
    ) -> Changes<'s, WindowResult> {
        let (watermark, paths) = (self.closing(&input), paths.clone());
        let parts = unbatched(input.batches(), move |batch, index| {
            let leaves = document(batch, column, index).map_or(Vec::new(), |document| paths.leaves(&document));
            let (time, row) = (batch.cell(time, index).integer().unwrap_or(0), Part::Row(batch.origins[index]));
            let leaves = leaves.into_iter().map(|(key, value)| (key, Part::Leaf(value)));
            leaves.chain([(Row::default(), row)]).map(move |(key, part)| (key, (time, part)))
        });
        let (standing, closed, rejected) = if self.emit == Emit::Changes {
            let compared = parts.window_drift_with(windows.clone(), &watermark);
            (Some(compared.results), compared.closed, compared.rejected)
        } else {
            let compared = parts.window_drift_final(windows.clone(), &watermark);
            (None, compared.closed, compared.rejected)
        };
        let rejected = rejected.flat_map(|((_, (_, part)), why)| match part {
            Part::Row(origin) => Some((origin, why, false)),
            Part::Leaf(_) => None,
        });
        self.reject(plan, rejected);
        // The next window is compared with the latest that closed, whose rows are therefore still needed.
        let expiry = Expiry::Before(Watermark::from_levels(closed.clone().map(|(_, (window, _))| window.start)));
        self.window_results(plan, Windowed { standing: standing.map(steps), closed: steps(closed), expiry })
    }
}

fn steps(steps: Changes<'_, (Row, (Window, DriftSince))>) -> Changes<'_, WindowResult> {
    steps.filter(|(key, _)| *key != Row::default()).map(|(key, (window, since))| {
        (key, (window, cells(since.drift, Some(since.previous.start)).into_iter().collect()))
    })
}

fn cells(
    drift::Drift { jsd, wasserstein, old, new, moved, kind, .. }: drift::Drift,
    previous_start: Option<i64>,
) -> Vec<Cell> {
    let [old, new] = [old, new].map(|Sample { count, nulls, distinct, median, .. }| {
        [Some(count.into()), Some(nulls.into()), Some(distinct.into()), median]
    });
    let figures =
        [jsd, wasserstein].into_iter().chain(old.into_iter().zip(new).flat_map(<[_; 2]>::from)).map(Cell::from);
    let kind = kind.map_or(Cell::Null, |kind| if kind == Fleeting::Time { "time" } else { "identifier" }.into());
    let moved = array(moved.iter().map(|(value, [old, new])| format!("[{},{old},{new}]", Cell::from(value).json())));
    figures.chain(previous_start.map(Cell::from)).chain([kind, moved]).collect()
}

/// Whether a path's numbers have no distance because of other values among them.
fn is_mixed(cells: &[Cell]) -> bool {
    let [jsd, wasserstein, _, _, _, _, _, _, old_median, new_median, ..] = cells else { return false };
    *jsd != Cell::Null && *wasserstein == Cell::Null && (old_median, new_median) != (&Cell::Null, &Cell::Null)
}

/// The paths to compare, with all that is inside them.
#[derive(Clone)]
struct Paths(Vec<String>);

impl Paths {
    /// Those that `path` is, or is inside of.
    fn around(&self, path: &str) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|wanted| {
            path.split_at_checked(wanted.len()).is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(wanted) && (rest.is_empty() || rest.starts_with(['.', '[']))
            })
        })
    }

    /// A note for each of these paths, which any of its results cancels, and one for each result that is mixed.
    fn notes<'s>(&self, results: Changes<'s, (Row, Vec<Cell>)>, cause: &'static str) -> Changes<'s, Notice> {
        let missing =
            move |path: &String| Notice::Note(Row::default(), format!("nothing to compare at {path}: {cause}"));
        let (scope, paths) = (results.scope(), self.clone());
        let once: Vec<_> = self.0.iter().filter(|_| scope.index() == 0).map(missing).collect();
        let found = results.clone().flat_map(move |(key, _)| match key.cells().next() {
            Some(Cell::Text(path)) => paths.around(&path).map(missing).collect(),
            _ => Vec::new(),
        });
        let mixed = results.filter(|(_, cells)| is_mixed(cells)).map(|(key, _)| {
            let mend = "if they should be, see --null and --decimal-comma";
            let note = format!("no wasserstein where only some values of {key} are numbers; {mend}");
            Notice::Note(key, note)
        });
        mixed.concat(once.to_stream(scope).to_collection()).concat(found.negate())
    }

    fn leaves(&self, document: &Document) -> Vec<(Row, Value)> {
        let mut leaves = Vec::new();
        document.root().for_each_leaf(|path, leaf| {
            if self.around(path).next().is_some() {
                leaves.push((texts([path]), value(leaf)));
            }
        });
        leaves
    }
}

fn value(leaf: Node) -> Value {
    match leaf.content() {
        Content::Null => Value::NULL,
        Content::Bool(bool) => bool.into(),
        Content::Number(number) => number.into(),
        Content::Text(text) => text.into(),
        Content::Array(_) | Content::Object(_) => leaf.to_string().parse().unwrap_or_default(),
    }
}
