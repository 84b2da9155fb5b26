//! The two operators: pixels to edges, and edges to components.

use super::Pixel;
use super::blobs::{Blobs, Component};
use super::streams::Streams;
use super::tracks::{Part, Tracks};
use crate::Rejection;
use crate::base::event_time::{BEGINNING, is_late};
use crate::dataflow::shell::{Kernel, Sink};
use crate::trajectory::Edge;

pub(super) struct Trace<K> {
    streams: Streams<K, Tracks>,
    watermark: i64,
    late: Vec<((Pixel<K>, Rejection), isize)>,
}

impl<K: Clone + Ord> Trace<K> {
    pub(super) fn new() -> Self {
        Self { streams: Streams::new(), watermark: BEGINNING, late: Vec::new() }
    }
}

impl<K: Clone + Ord + 'static> Kernel for Trace<K> {
    type In = Pixel<K>;
    type Out = (K, Part);
    type Side = (Pixel<K>, Rejection);

    fn rejection((_, why): &Self::Side) -> Option<Rejection> {
        Some(*why)
    }

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for (pixel, diff) in changes {
            let (_, (time, _)) = pixel;
            if is_late(time, self.watermark) {
                self.late.push(((pixel, Rejection::Late), diff));
            } else {
                self.streams.pending.push((pixel, diff));
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, side: &mut impl Sink<Self::Side>) {
        side.emit_all(std::mem::take(&mut self.late));
        self.streams.apply(out);
        self.streams.free(watermark, |_, _| ());
        self.watermark = watermark;
    }

    fn earliest(&self) -> Option<i64> {
        self.streams.earliest()
    }

    fn bytes(&self) -> usize {
        self.streams.bytes()
    }
}

pub(super) struct Gather<K>(Streams<K, Blobs>);

impl<K: Clone + Ord> Gather<K> {
    pub(super) fn new() -> Self {
        Self(Streams::new())
    }
}

impl<K: Clone + Ord + 'static> Kernel for Gather<K> {
    type In = (K, Edge);
    type Out = (K, Component);
    type Side = (K, Component);

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.0.pending.extend(changes);
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, closed: &mut impl Sink<Self::Side>) {
        self.0.apply(out);
        self.0.free(watermark, |key, component| closed.emit((key.clone(), component), 1));
    }

    fn earliest(&self) -> Option<i64> {
        self.0.earliest()
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}
