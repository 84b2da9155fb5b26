//! The figures of each path of some documents, of each pair of their fields, and of what repeats in them.

use std::fmt::Display;

use recant_operators::Number;
use recant_operators::canon::Fingerprint;
use recant_operators::document::Path;
use recant_operators::profile::{Dependence, Histogram, PathProfile, ProfileRows};
use recant_operators::similar::{MotifRows, Similarity};
use recant_plan::operators::{FieldPairs, Motifs, Profile};
use recant_plan::{Cell, Plan, Row};

use super::{Renderer, documents, keyed_rows, number, texts};
use crate::edge::{Chunks, Edge};
use crate::findings::Notice;

impl<'s> Renderer<'_, 's> {
    pub(super) fn profile(&mut self, profile: &Profile, plan: &Plan, input: Edge<'s>) -> Chunks<'s> {
        let is_append_only = plan.inputs()[0].as_source().is_some_and(|source| source.is_append_only);
        let profiler = profile.profiler(is_append_only).expect("the plan has checked it");
        let (documents, width) = (documents(input, profile.document), plan.schema().value_fields().len());
        let profiled = match self.is_live() {
            true => documents.profile(profiler),
            false => documents.profile_final(profiler, &self.flow.end_of_input()),
        };
        keyed_rows(profiled.results.map(move |(path, figures)| (texts([path.as_str()]), path_cells(&figures, width))))
    }

    pub(super) fn field_pairs(&mut self, pairs: &FieldPairs, input: Edge<'s>) -> Chunks<'s> {
        let (documents, most) = (documents(input, pairs.document), pairs.max_fields);
        let settings = pairs.settings().expect("the plan has checked them");
        let paired = match self.is_live() {
            true => documents.field_pairs(settings),
            false => documents.field_pairs_final(settings, &self.flow.end_of_input()),
        };
        self.notices.push(paired.left_out.map(move |others| {
            let note = format!("paired the {most} most common of {} fields; --max-fields sets that", most + others);
            Notice::Note(Row::default(), note)
        }));
        keyed_rows(
            paired.results.map(|((x, y), dependence)| (texts([x.as_str(), y.as_str()]), pair_cells(&dependence))),
        )
    }
}

pub fn motifs<'s>(motifs: &Motifs, input: Edge<'s>) -> Chunks<'s> {
    let similarity = Similarity::new(motifs.threshold).expect("the plan has checked it");
    let documents = documents(input, motifs.document);
    let repeats = documents.clone().repeated_subtrees();
    let repeats = repeats.map(|it| motif("repeat", it.hash, it.count, &it.path, it.values as i64, &it.preview));
    keyed_rows(repeats.concat(documents.near_motifs(similarity).map(|it| {
        let fields = it.shape.root().fields().count() as i64;
        motif("near", it.family, it.count, &it.path, fields, &it.shape.to_string())
    })))
}

fn motif(kind: &str, motif: Fingerprint, count: i64, path: &Path, size: i64, json: &str) -> (Row, Vec<Cell>) {
    (texts([kind, &format!("{motif:.16}")]), vec![count.into(), path.as_str().into(), size.into(), json.into()])
}

fn pair_cells(it: &Dependence) -> Vec<Cell> {
    let pmi = array(it.associations.iter().map(|it| format!("[{},{},{},{}]", it.x, it.y, it.pmi, it.count)));
    vec![number(it.conditional_entropy), pmi, number(it.entropy_y), number(it.count), number(it.distinct_x)]
}

/// There are `width` of them. The bounds and the percentiles that a path lacks are null.
fn path_cells(it: &PathProfile, width: usize) -> Vec<Cell> {
    let numbers = it.numbers.as_ref();
    let benford = numbers.and_then(|numbers| numbers.benford.as_ref());
    let types = it.types.iter().map(|(json_type, count)| format!("\"{json_type}\":{count}"));
    let errors = it.bounds.as_ref().map_or(&[][..], |bounds| &bounds.top);
    let top = it.top.iter().enumerate().map(|(index, (value, count))| match errors.get(index) {
        Some(error) => format!("[{value},{count},{error}]"),
        None => format!("[{value},{count}]"),
    });
    let mut cells = vec![
        number(it.count),
        number(it.nulls),
        number(it.absent),
        Cell::Json(format!("{{{}}}", joined(types)).into()),
        number(it.distinct),
        it.entropy.into(),
        it.normalized_entropy.into(),
        numbers.map(|numbers| numbers.min).into(),
        numbers.map(|numbers| numbers.median).into(),
        numbers.map(|numbers| numbers.max).into(),
        numbers.map(|numbers| numbers.mad).into(),
        array(top),
        benford.map(|benford| benford.chi_squared).into(),
        benford.map(|benford| benford.deviation).into(),
        benford.map_or(Cell::Null, |benford| array(benford.digits)),
        numbers.and_then(|numbers| numbers.histogram.as_deref()).map_or(Cell::Null, histogram),
        number(it.documents),
        number(it.empty),
    ];
    if let Some(bounds) = &it.bounds {
        cells.extend(bounds.distinct.map(number).into_iter().chain(bounds.entropy.map(number)));
        cells.extend([numbers.map(|_| bounds.relative_error).into(), bounds.mad_error.into()]);
    }
    cells.extend(numbers.into_iter().flat_map(|numbers| &numbers.quantiles).copied().map(number));
    let times = it.times.as_deref();
    let moments = [numbers.and_then(|it| it.mean), numbers.and_then(|it| it.std_dev)]
        .map(|it| it.map(Number::to_f64).map_or(Cell::Null, number));
    let ends = [times.map(|it| &it.earliest), times.map(|it| &it.latest)]
        .map(|it| it.map_or(Cell::Null, |it| Cell::from(&**it)));
    let last = [&moments[..], &[number(times.map_or(0, |it| it.count))], &ends].concat();
    cells.resize(width - last.len(), Cell::Null);
    cells.extend(last);
    cells
}

fn histogram(Histogram { from, to, is_logarithmic, counts, .. }: &Histogram) -> Cell {
    let counts = joined(counts);
    Cell::Json(format!(r#"{{"from":{from},"to":{to},"is_logarithmic":{is_logarithmic},"counts":[{counts}]}}"#).into())
}

fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

/// Of items that print as JSON.
pub(super) fn array(items: impl IntoIterator<Item = impl Display>) -> Cell {
    Cell::Json(format!("[{}]", joined(items)).into())
}
