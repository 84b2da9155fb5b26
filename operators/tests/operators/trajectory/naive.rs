//! The rules, followed word for word on sets of pixels.

use std::collections::BTreeSet;

pub type Pixels = BTreeSet<(i128, i128)>;
/// (time, low, high).
pub type Run = (i128, i128, i128);
/// (time, inputs, outputs).
pub type Junction = (i128, Vec<Run>, Vec<Run>);

pub fn runs(pixels: &Pixels) -> Vec<Run> {
    let bottoms = pixels.iter().filter(|&&(t, p)| !pixels.contains(&(t, p - 1)));
    bottoms.map(|&(t, low)| (t, low, (low..).find(|p| !pixels.contains(&(t, p + 1))).unwrap())).collect()
}

pub fn linked(a: Run, b: Run) -> bool {
    a.0 + 1 == b.0 && a.1 <= b.2 + 1 && b.1 <= a.2 + 1
}

/// The classes of the symmetric, transitive closure of `related`, each sorted.
pub fn classes<D: Copy + Ord>(items: impl IntoIterator<Item = D>, related: impl Fn(D, D) -> bool) -> Vec<Vec<D>> {
    let mut classes: Vec<Vec<D>> = Vec::new();
    for item in items {
        let near =
            classes.extract_if(.., |class| class.iter().any(|&other| related(item, other) || related(other, item)));
        let mut class: Vec<_> = near.flatten().chain([item]).collect();
        class.sort();
        classes.push(class);
    }
    classes.sort();
    classes
}

pub fn blobs(pixels: &Pixels) -> Vec<Pixels> {
    let blobs = classes(pixels.iter().copied(), |a, b| (a.0 - b.0).abs() <= 1 && (a.1 - b.1).abs() <= 1);
    blobs.into_iter().map(Pixels::from_iter).collect()
}

pub fn nodes_and_edges(pixels: &Pixels) -> (Vec<Junction>, Vec<Vec<Run>>) {
    let runs = runs(pixels);
    let (mut nodes, mut continued) = (Vec::new(), BTreeSet::new());
    for time in runs.iter().flat_map(|run| [run.0, run.0 + 1]).collect::<BTreeSet<_>>() {
        for class in classes(runs.iter().copied().filter(|run| run.0 == time - 1 || run.0 == time), linked) {
            let (old, new): (Vec<Run>, Vec<Run>) = class.iter().partition(|run| run.0 < time);
            if old.len() == 1 && new.len() == 1 {
                continued.insert((old[0], new[0]));
            } else {
                nodes.push((time, old, new));
            }
        }
    }
    (nodes, classes(runs, |a, b| continued.contains(&(a, b))))
}

fn label(edge: &[Run]) -> String {
    let drift = |pair: &[Run]| ((pair[1].1 - pair[0].1).signum() + (pair[1].2 - pair[0].2).signum()).signum();
    let mut steps: Vec<_> =
        edge.windows(2).map(drift).filter(|&d| d != 0).map(|d| if d > 0 { "r" } else { "f" }).collect();
    steps.dedup();
    steps.join("C")
}

/// The whole text from every root of one blob, and the least of them.
pub fn blob_text(blob: &Pixels) -> String {
    let (nodes, edges) = nodes_and_edges(blob);
    let starting = |run: &Run| edges.iter().find(|edge| edge[0] == *run).unwrap();
    let ending = |run: &Run| edges.iter().find(|edge| edge.last() == Some(run)).unwrap();
    let source = |edge: &Vec<Run>| nodes.iter().find(|node| node.2.contains(&edge[0])).unwrap();
    let target = |edge: &Vec<Run>| nodes.iter().find(|node| node.1.contains(edge.last().unwrap())).unwrap();
    let from_root = |root| {
        let mut order: Vec<&Junction> = vec![root];
        for at in 0..nodes.len() {
            let (_, inputs, outputs) = order[at];
            for next in inputs.iter().map(ending).map(source).chain(outputs.iter().map(starting).map(target)) {
                if !order.contains(&next) {
                    order.push(next);
                }
            }
        }
        let name = |node: &Junction| {
            let kind = [["?", "A", "?"], ["D", "?", "S"], ["?", "M", "X"]][node.1.len().min(2)][node.2.len().min(2)];
            format!("{kind}{}", order.iter().position(|other| *other == node).unwrap())
        };
        let words = order.iter().flat_map(|node| &node.2).map(starting).map(|edge| {
            let inputs = &target(edge).1;
            let port = inputs.iter().position(|run| Some(run) == edge.last()).unwrap();
            let port = if inputs.len() > 1 { format!(".{port}") } else { String::new() };
            format!("{}-{}-{}{port}", name(source(edge)), label(edge), name(target(edge)))
        });
        words.collect::<Vec<_>>().join(" ")
    };
    nodes.iter().filter(|node| node.1.is_empty()).map(from_root).min().unwrap()
}
