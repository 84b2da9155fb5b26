//! The summaries that take retractions, behind one class.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyString};
use recant_operators::exact::{ExactSum, ValueCounts};
use recant_operators::sketch::{CountingHyperLogLog, DdSketch, HdrHistogram, Sketch};
use recant_operators::{Number, Quantile};
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result};

/// It begins the bytes, and its last is their version. The checksum ends them.
const MAGIC: &[u8; 5] = b"RCNT\x01";
const CHECKSUM_BYTES: usize = 8;

/// This is part of the stored format, as postcard writes it.
#[derive(Clone, Serialize, Deserialize)]
enum State {
    Sum(ExactSum),
    Values(ValueCounts<Number>),
    DdSketch(DdSketch),
    Hdr(HdrHistogram),
    HyperLogLog(CountingHyperLogLog),
}

#[pyclass(module = "recant._native")]
pub struct Summary(State);

#[pymethods]
impl Summary {
    #[new]
    fn new(kind: &str, parameter: f64) -> Result<Self> {
        let state = match kind {
            "ExactSum" => Ok(State::Sum(ExactSum::default())),
            "ExactQuantiles" => Ok(State::Values(ValueCounts::default())),
            "DDSketch" => DdSketch::new(parameter).map(State::DdSketch),
            "HdrHistogram" => HdrHistogram::new(parameter as u8).map(State::Hdr),
            _ => CountingHyperLogLog::new(parameter as u8).map(State::HyperLogLog),
        };
        state.map(Self).map_err(Failure::usage)
    }

    fn kind(&self) -> &'static str {
        match self.0 {
            State::Sum(_) => "ExactSum",
            State::Values(_) => "ExactQuantiles",
            State::DdSketch(_) => "DDSketch",
            State::Hdr(_) => "HdrHistogram",
            State::HyperLogLog(_) => "HyperLogLog",
        }
    }

    fn update(&mut self, value: &Bound<PyAny>, diff: i32) -> Result<()> {
        let diff = diff as isize;
        match &mut self.0 {
            State::Sum(sum) => sum.update(number(value)?, diff),
            State::Values(values) => values.update(number(value)?, diff),
            State::DdSketch(sketch) => sketch.update(number(value)?, diff),
            State::Hdr(histogram) => match number(value)? {
                number if HdrHistogram::holds(number) => histogram.update(number, diff),
                number => return Err(Failure::Data(format!("an HdrHistogram cannot hold {number}"), None)),
            },
            State::HyperLogLog(sketch) if let Ok(text) = value.cast::<PyString>() => {
                sketch.update(&text.to_str()?.to_owned(), diff)
            }
            State::HyperLogLog(sketch) if let Ok(bytes) = value.cast::<PyBytes>() => {
                sketch.update(&bytes.as_bytes().to_vec(), diff)
            }
            State::HyperLogLog(sketch) => sketch.update(&number(value)?, diff),
        }
        Ok(())
    }

    fn merge(&mut self, other: &Self) -> Result<()> {
        let kinds = [self.kind(), other.kind()];
        match (&mut self.0, &other.0) {
            (State::Sum(own), State::Sum(other)) => own.merge(other),
            (State::Values(own), State::Values(other)) => own.merge(other),
            (State::DdSketch(own), State::DdSketch(other)) => own.merge(other).map_err(Failure::usage)?,
            (State::Hdr(own), State::Hdr(other)) => own.merge(other).map_err(Failure::usage)?,
            (State::HyperLogLog(own), State::HyperLogLog(other)) => own.merge(other).map_err(Failure::usage)?,
            _ => return Err(Failure::Usage(format!("{} cannot take in {}", kinds[0], kinds[1]))),
        }
        Ok(())
    }

    fn copy(&self) -> Self {
        Self(self.0.clone())
    }

    fn count(&self) -> i64 {
        match &self.0 {
            State::Sum(sum) => sum.count(),
            State::Values(values) => values.count(),
            State::DdSketch(sketch) => sketch.count(),
            State::Hdr(histogram) => histogram.count(),
            State::HyperLogLog(sketch) => sketch.estimate().round() as i64,
        }
    }

    /// The sum, as its text and as the nearest float.
    fn sum(&self) -> Option<(String, f64)> {
        let State::Sum(sum) = &self.0 else { return None };
        sum.sum().map(|sum| (sum.to_string(), sum.to_f64()))
    }

    fn mean(&self) -> Option<f64> {
        let State::Sum(sum) = &self.0 else { return None };
        sum.mean().map(Number::to_f64)
    }

    fn quantile(&self, fraction: f64) -> Result<Option<f64>> {
        let fraction = Quantile::new(fraction).map_err(Failure::usage)?;
        let value = match &self.0 {
            State::Values(values) => values.quantile(fraction),
            State::DdSketch(sketch) => sketch.quantile(fraction),
            State::Hdr(histogram) => histogram.quantile(fraction),
            State::Sum(_) | State::HyperLogLog(_) => None,
        };
        Ok(value.map(Number::to_f64))
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = postcard::to_extend(&self.0, MAGIC.to_vec()).expect("it is plain data");
        bytes.extend_from_slice(&blake3::hash(&bytes).as_bytes()[..CHECKSUM_BYTES]);
        bytes
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let refusal = |why: &str| Failure::State(format!("these bytes {why}"));
        let (body, checksum) = bytes.split_last_chunk::<CHECKSUM_BYTES>().ok_or_else(|| refusal("are too few"))?;
        match body.strip_prefix(MAGIC) {
            _ if !blake3::hash(body).as_bytes().starts_with(checksum) => Err(refusal("are damaged, or are no summary")),
            Some(state) => postcard::from_bytes(state).map(Self).map_err(|_| refusal("are no summary")),
            None => Err(refusal("are from a later release")),
        }
    }
}

/// A float keeps its binary value, and a decimal its digits.
fn number(value: &Bound<PyAny>) -> Result<Number> {
    if let Ok(float) = value.cast::<PyFloat>() {
        return Ok(float.value().into());
    }
    if let Some(integer) = value.cast::<PyInt>().ok().and_then(|integer| integer.extract::<i64>().ok()) {
        return Ok(integer.into());
    }
    let text = (!value.is_instance_of::<PyString>()).then(|| value.str()).transpose()?;
    let number = text.and_then(|text| text.to_str().ok()?.parse().ok());
    number.ok_or_else(|| Failure::Data(format!("{:.60} is no number", format!("{value:?}")), None))
}
