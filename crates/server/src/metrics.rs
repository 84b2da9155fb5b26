//! `/metrics`, in Prometheus's text format, and `/healthz`.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use recant_formats::output::export::labels;
use recant_formats::output::export::prometheus::{Exposition, expose};
use recant_formats::output::export::text::{Family, Text};
use recant_formats::output::{Entry, Shape};
use recant_operators::Number;
use recant_plan::TimeStyle;
use recant_plan::{Cell, Operator, Schema};
use tokio::task::block_in_place;

use super::job::{Definition, JOB_LABEL, Job, LATENCY_BOUNDS, Phase, View};
use super::registry::Registry;

/// The name after `recant_`, the type and the help.
const FAMILIES: [(&str, &str, &str); 14] = [
    ("job_up", "gauge", "Whether the job is running, and not starting or failed."),
    ("memory_bytes", "gauge", "An estimate of what each part of the job holds."),
    ("error_percent", "gauge", "The bound on an aggregate's relative error."),
    ("rows_total", "counter", "The rows that the job has been given."),
    ("late_rows_total", "counter", "The rows that were late."),
    ("refused_rows_total", "counter", "The rows that were rejected for another reason."),
    ("watermark_lag_seconds", "gauge", "How far the watermark is behind the clock."),
    ("commit_seconds", "histogram", "The time to apply a logical time and put it on the disk."),
    ("readers", "gauge", "The subscribers, and the gets in progress."),
    ("problems", "gauge", "How many of the job's sinks and its source are failing."),
    ("sink_lag_commits", "gauge", "The logical times that a sink has yet to deliver."),
    ("sink_refused_rows_total", "counter", "The rows that a sink could never deliver."),
    ("closed_window_end_seconds", "gauge", "The end of the latest closed window, since 1970."),
    ("windows_left_out", "gauge", "Whether some of the latest results are not shown."),
];

pub fn pages(registry: Arc<Registry>, most_series: usize) -> Router {
    let metrics = async move || {
        let mut page = Page::new();
        for job in registry.jobs() {
            let view = job.last_view().await;
            page.add_job(&job, &view);
            let Ok(definition) = job.definition() else { continue };
            page.add_figures(&job, definition, &view);
            let windows = latest_windows(&job, definition, &view, most_series);
            drop(view);
            block_in_place(|| page.add_windows(&job, definition, windows, most_series));
        }
        ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page.into_bytes())
    };
    Router::new().route("/metrics", get(metrics)).route("/healthz", get(async || "ok\n"))
}

/// The closed windows that end last, or for sessions, each key's latest. With no watermark, each key's latest result as it
/// stands. One more than can be shown is enough.
fn latest_windows(job: &Job, definition: &Definition, view: &View, most: usize) -> Vec<Vec<Cell>> {
    let (window, most) = (definition.options.window.as_ref(), most.saturating_add(1));
    let shown = match window.filter(|window| !window.lateness.is_empty()) {
        _ if definition.script.is_some() => Vec::new(),
        None => view.table.latest_of_each_key().take(most).collect(),
        Some(window) => {
            let (latest, mut keys) = (view.table.latest_closed().next().and_then(|row| row.window), BTreeSet::new());
            let closed = view.table.latest_closed().take(most);
            let closed = closed.take_while(|row| !window.session.is_empty() || row.window == latest);
            closed.filter(|row| keys.insert(&row.key)).collect()
        }
    };
    // Without the window's bounds as labels, a series goes on from one window to the next.
    let Schema { keys, bounds, .. } = definition.metrics_shape.schema;
    let without_bounds = |mut cells: Vec<Cell>| {
        cells.drain(keys..keys + bounds);
        cells
    };
    shown.into_iter().map(|row| without_bounds(definition.as_metrics(&job.name, row))).collect()
}

struct Page {
    families: [Family; FAMILIES.len()],
    windows: Text,
}

impl Page {
    fn new() -> Self {
        let families = FAMILIES.map(|(name, kind, help)| Family::new(&format!("recant_{name}"), kind, help));
        Self { families, windows: Text::default() }
    }

    fn sample(&mut self, name: &str, job: &Job, label: Option<(&str, &str)>, value: impl Into<Number>) {
        let family = FAMILIES.iter().position(|(family, ..)| name.starts_with(family)).expect("it is listed");
        let labels: Vec<_> = [(JOB_LABEL, &*job.name)].into_iter().chain(label).collect();
        self.families[family].sample(format_args!("recant_{name}"), &labels, value.into());
    }

    fn add_job(&mut self, job: &Job, view: &View) {
        let phase = job.phase();
        self.sample("job_up", job, None, u64::from(phase == Phase::Running));
        // Zeros would pass for a reset of the counters.
        if phase != Phase::Running && view.progress.time == 0 {
            return;
        }
        for (part, bytes) in view.memory().into_iter().chain([("readers", job.reader_bytes.load(Relaxed))]) {
            self.sample("memory_bytes", job, Some(("part", part)), bytes as u64);
        }
        self.sample("rows_total", job, None, view.progress.rows);
        self.sample("late_rows_total", job, None, view.progress.late_rows);
        self.sample("refused_rows_total", job, None, view.progress.refused_rows);
        self.sample("readers", job, None, job.readers() as u64);
        for (bound, count) in LATENCY_BOUNDS.into_iter().zip(view.commits) {
            let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".into() };
            self.sample("commit_seconds_bucket", job, Some(("le", &bound)), count);
        }
        self.sample("commit_seconds_sum", job, None, view.commit_time.as_secs_f64());
        self.sample("commit_seconds_count", job, None, view.commits[LATENCY_BOUNDS.len() - 1]);
        let problems = job.cursors.iter().map(|cursor| &cursor.problem).chain([&job.source_problem]);
        self.sample("problems", job, None, problems.filter(|problem| problem.get().is_some()).count() as u64);
        for cursor in &job.cursors {
            let (sink, delivered) = (Some(("sink", &*cursor.sink)), cursor.delivered.load(Relaxed));
            self.sample("sink_lag_commits", job, sink, view.progress.time.saturating_sub(delivered));
            self.sample("sink_refused_rows_total", job, sink, cursor.refused.load(Relaxed));
        }
    }

    fn add_figures(&mut self, job: &Job, definition: &Definition, view: &View) {
        let Operator::Aggregate(aggregate) = definition.plan.operator() else { return };
        for column in &aggregate.measures {
            let Some(bound) = column.function.error_bound() else { continue };
            self.sample("error_percent", job, Some((labels::AGGREGATE, &column.name)), 100.0 * bound);
        }
        let seconds = |time: i64| time as f64 * definition.shape.clock.unit().as_nanos() as f64 / 1e9;
        if let Some(watermark) = view.progress.watermark.filter(|_| !view.is_finished) {
            let now = jiff::Timestamp::now().as_duration().as_secs_f64();
            self.sample("watermark_lag_seconds", job, None, now - seconds(watermark));
        }
        if let Some(window) = view.table.latest_closed().next().and_then(|row| row.window) {
            self.sample("closed_window_end_seconds", job, None, seconds(window.end));
        }
    }

    /// A window is shown whole or not at all.
    fn add_windows(&mut self, job: &Job, definition: &Definition, windows: Vec<Vec<Cell>>, mut room: usize) {
        let Shape { schema, clock, .. } = &definition.metrics_shape;
        let schema = Schema::new(schema.key_fields().to_vec(), 0, schema.value_fields().to_vec());
        let (shape, mut shown) = (&Shape { schema, clock: clock.clone(), is_change_log: false }, 0);
        let key_labels = labels::names(&shape.key_names());
        for cells in &windows {
            let mut text = Text::default();
            if expose(&mut text, &key_labels, shape, Entry { cells, change: None, style: TimeStyle::Number }).is_err() {
                continue;
            }
            let series = text.gauges.lines.lines().count() + text.histograms.lines.lines().count();
            let Some(left) = room.checked_sub(series) else { break };
            (room, shown) = (left, shown + 1);
            self.windows.gauges.lines += &text.gauges.lines;
            self.windows.histograms.lines += &text.histograms.lines;
        }
        if definition.script.is_none() {
            self.sample("windows_left_out", job, None, u64::from(shown < windows.len()));
        }
    }

    fn into_bytes(mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.families.iter_mut().for_each(|family| family.drain(&mut bytes));
        self.windows.drain(&mut bytes);
        bytes
    }
}
