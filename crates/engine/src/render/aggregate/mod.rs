//! Groups and windows. Batches are combined where they are, a column at a time, and only partial states travel.

mod amounts;
mod bag;
mod cached;
mod catalog;
mod combine;
mod custom;
mod groups;
mod keys;
mod measures;
mod numbering;
mod part;
mod total;
mod windows;

use recant_operators::aggregate::{Aggregate as _, Context};
use recant_operators::kernel::{Partial, Shell, merge_panes};
use recant_operators::{Session, ToCollection, WindowRows, Windows};
use recant_plan::operators::{Aggregate, WindowShape, Windowing};
use recant_plan::{Plan, Row};
use timely::dataflow::operators::ToStream;

use super::{Emit, Renderer, Windowed, window_rows};
use crate::edge::{Changes, Chunks, Edge, Level, Traced, packed, unbatched, unpacked};
use crate::store::journals::Expiry;
use cached::Cached;
pub(super) use catalog::Settings;
use combine::{Combine, Partials};
use groups::Groups;
pub(super) use measures::{Measures, States};
pub(super) use part::State;
use windows::OpenWindows;

impl<'s> Renderer<'_, 's> {
    /// `plan` is the operator's own.
    pub(super) fn aggregate(&mut self, aggregate: &Aggregate, plan: &Plan, input: Edge<'s>) -> Chunks<'s> {
        let (below, is_live) = (&plan.inputs()[0], self.emit == Emit::Changes);
        let measures = self.measures(aggregate, below, is_live);
        let cached = self.cache.clone().and_then(|cache| {
            let index = cache.checkpoint.cover.aggregates.iter().position(|&id| id == plan.id())?;
            Some(Cached::new(cache, index, measures.clone(), is_live.then(|| self.measures(aggregate, below, false))))
        });
        let time = aggregate.windowing.as_ref().and_then(|windowing| self.level(below, windowing.time));
        let watermark = time.into_iter().fold(self.closing(&input), Level::max);
        if let Some(Windowing { shape: WindowShape::Sessions(sessions), time, length, .. }) = &aggregate.windowing {
            let rows = session_rows(input, aggregate, *time, &measures);
            let windowed = self.sessions(rows, (*sessions, *length), measures, below, watermark);
            return window_rows(self.window_results(below, windowed), 2);
        }
        let partials = self.combine(aggregate, &measures, below, input, &watermark);
        let partials = cached.iter().fold(partials, |partials, cached| cached.states(partials, aggregate, &watermark));
        let chunks = match aggregate.windowing.as_ref().and_then(Windowing::fixed) {
            Some(windows) if is_live => self.open_windows(partials, windows, measures.clone(), below, &watermark),
            Some(windows) => {
                let windowed = closed_windows(partials, windows, measures.clone(), &watermark);
                window_rows(self.window_results(below, windowed), 2)
            }
            None => {
                let shell = Shell::new("Groups", partials).watermark(&watermark);
                shell.routed(|partials| partials.worker as u64, Groups::new(measures.clone(), is_live)).0
            }
        };
        let chunks = cached.iter().fold(chunks, |chunks, cached| cached.results(chunks));
        if aggregate.keys.is_empty() && aggregate.windowing.is_none() { or_empty(chunks, &measures) } else { chunks }
    }

    /// Over the plan `below`, for results that are `live` or else read once.
    fn measures(&self, aggregate: &Aggregate, below: &Plan, is_live: bool) -> Measures {
        let is_append_only = below.as_source().is_some_and(|source| source.is_append_only);
        let settings = Settings {
            is_append_only,
            retracts: !is_append_only && (below.can_retract() || self.has_corrections),
            reads_of_a_row: match &aggregate.windowing {
                Some(windowing) if windowing.fixed().is_none() => None,
                windowing => (!is_live).then(|| windowing.as_ref().map_or(1, Windowing::overlap)),
            },
        };
        Measures::new(aggregate, &settings)
    }

    fn combine(
        &mut self,
        aggregate: &Aggregate,
        measures: &Measures,
        plan: &Plan,
        input: Edge<'s>,
        watermark: &Level<'s>,
    ) -> Changes<'s, Partials> {
        let can_wait = self.emit != Emit::Changes && !measures.order_matters();
        let kernel = Combine::new(aggregate, measures, can_wait, self.flow.scope().peers());
        let (partials, rejected) = Shell::new("Combine", input.batches()).watermark(watermark).in_place(kernel);
        if aggregate.windowing.is_some() {
            self.reject(plan, rejected);
        }
        partials
    }

    /// The results as they stand, over the plan `below`.
    fn open_windows(
        &mut self,
        partials: Changes<'s, Partials>,
        windows: &Windows,
        measures: Measures,
        below: &Plan,
        watermark: &Level<'s>,
    ) -> Chunks<'s> {
        let kernel = OpenWindows::new(windows.clone(), measures, self.reports_closed || self.journals.is_some());
        let shell = Shell::new("OpenWindows", partials).watermark(watermark);
        let (standing, closed) = shell.routed(|partials| partials.worker as u64, kernel);
        let kept = self.keep_closed(below, closed.clone(), || Expiry::Before(windows.earliest_open(watermark)));
        kept.into_iter()
            .fold(standing, |standing, kept| standing.concat(window_rows(kept.concat(closed.clone().negate()), 2)))
    }

    /// Sessions keep their rows, since a retraction may split one.
    fn sessions(
        &mut self,
        rows: Changes<'s, (Row, (i64, Traced))>,
        (sessions, gap): (Session, i64),
        measures: Measures,
        plan: &Plan,
        watermark: Level<'s>,
    ) -> Windowed<'s> {
        let (standing, closed, rejected) = if self.emit == Emit::Changes {
            let windowed = rows.window_with(sessions, measures, &watermark);
            (Some(windowed.results), windowed.closed, windowed.rejected)
        } else {
            let windowed = rows.window_final(sessions, measures, &watermark);
            (None, windowed.closed, windowed.rejected)
        };
        self.reject(plan, rejected.map(|((_, (_, traced)), why)| (traced.origin, why, false)));
        Windowed { standing, closed, expiry: Expiry::Sessions(watermark, gap) }
    }
}

fn closed_windows<'s>(
    partials: Changes<'s, Partials>,
    windows: &Windows,
    measures: Measures,
    watermark: &Level<'s>,
) -> Windowed<'s> {
    let width = measures.width();
    let panes = partials.flat_map(move |Partials { keys, panes, states, .. }| {
        let mut states = states.into_iter();
        panes.into_iter().enumerate().map(move |(index, pane)| {
            let ((key, rows), state) = (keys.get(index), states.by_ref().take(width).collect());
            ((key.to_row(), pane), Partial { rows: rows as i64, state })
        })
    });
    let (_, closed) = merge_panes(panes, windows, measures, Some(watermark), false);
    Windowed { standing: None, closed, expiry: Expiry::Before(windows.earliest_open(watermark)) }
}

fn session_rows<'s>(
    input: Edge<'s>,
    aggregate: &Aggregate,
    time: usize,
    measures: &Measures,
) -> Changes<'s, (Row, (i64, Traced))> {
    let (keys, columns) = (aggregate.keys.clone(), measures.columns().to_vec());
    unbatched(input.batches(), move |batch, index| {
        let values = Traced { row: batch.row(&columns, index), origin: batch.origins[index] };
        batch.cell(time, index).integer().map(|time| (batch.row(&keys, index), (time, values)))
    })
}

/// Without keys there is always one row, as in SQL: that of no input stands whenever `chunks` have none.
fn or_empty<'s>(chunks: Chunks<'s>, measures: &Measures) -> Chunks<'s> {
    let (empty, scope) = (measures.read(&measures.make(), &Context::default()), chunks.scope());
    let once = (scope.index() == 0).then_some(()).to_stream(scope).to_collection();
    let stands = unpacked(chunks.clone(), |_| ()).negate().concat(once);
    chunks.concat(packed(stands, move |rows, ()| rows.push_cells(empty.as_ref())))
}
