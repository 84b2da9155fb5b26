//! Clustering should cost what the documents do, however many pairs they make.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use tempfile::TempPath;

use crate::command::{THREADS, measure};
use crate::load::SEED;
use crate::report::{self, Comparison, Measure, Target};
use crate::rounds::interleave;
use crate::{Options, Result};

const MANY_AGAINST_FEW: Target = Target::AtMost(13.0);
const SECONDS: Measure<f64> = Measure { unit: "s", read: |seconds| *seconds };

const FIELDS: usize = 20;

/// Documents come in families, each of which is one cluster unless it has one member.
struct Corpus {
    name: &'static str,
    family_size: usize,
    /// So many fields are the same in all documents.
    common_fields: usize,
    /// So many are a document's own. The rest are its family's.
    own_fields: usize,
}

const CORPORA: [Corpus; 4] = [
    Corpus { name: "identical", family_size: usize::MAX, common_fields: FIELDS, own_fields: 0 },
    Corpus { name: "all alike, no two equal", family_size: usize::MAX, common_fields: FIELDS - 1, own_fields: 1 },
    Corpus { name: "families of 5", family_size: 5, common_fields: 0, own_fields: 1 },
    Corpus { name: "one template, none alike", family_size: 1, common_fields: 14, own_fields: 6 },
];

pub fn run(options: &Options) -> Result<()> {
    report::line("## Near-duplicates, from JSON Lines to clusters on two threads");
    let few = options.changes / 200;
    let sizes = [100 * few, 10 * few, few];
    let table = Comparison::begin("Time", ["Ten times the documents", "The documents"], SECONDS);
    for corpus in &CORPORA {
        let [large, medium, small] = sizes.map(|size| corpus.write(size).map(|file| (size, file)));
        let runs = interleave(options.rounds, [large?, medium?, small?], |(size, file)| corpus.time(*size, file))?;
        for step in [1, 0] {
            let job = format!("{}, from {}", corpus.name, sizes[step + 1]);
            table.row(&job, &runs[step], &runs[step + 1], MANY_AGAINST_FEW);
        }
    }
    Ok(())
}

impl Corpus {
    fn write(&self, documents: usize) -> Result<TempPath> {
        let file = tempfile::Builder::new().suffix(".jsonl").tempfile_in(env!("CARGO_TARGET_TMPDIR"))?;
        let (file, path) = file.into_parts();
        let (mut out, mut random) = (BufWriter::new(file), Xoshiro256PlusPlus::seed_from_u64(SEED));
        let mut values = [0_u64; FIELDS];
        for document in 0..documents {
            let kept = if document % self.family_size == 0 { self.common_fields } else { FIELDS - self.own_fields };
            values[kept..].fill_with(|| random.random_range(0..1 << 40));
            let fields: Vec<_> = (0..).zip(values).map(|(field, value)| format!("\"f{field}\":{value}")).collect();
            writeln!(out, "{{{}}}", fields.join(","))?;
        }
        out.into_inner()?.sync_all()?;
        Ok(path)
    }

    /// Times the whole command, and checks that its clusters are the families.
    fn time(&self, documents: usize, input: &Path) -> Result<f64> {
        let read = |output: &Path| Ok(fs::read_to_string(output)?);
        let (run, _) = measure(input, env!("CARGO_BIN_EXE_recant").as_ref(), read, |command, output| {
            command.arg("similar").arg(input).args(["-w", THREADS, "-o"]).arg(output);
        })?;
        let clustered = (0..documents).filter(|_| self.family_size > 1);
        let expected = clustered.map(|id| format!("{id},{}", id - id % self.family_size));
        if !run.output.lines().skip(1).eq(expected) {
            return Err(format!("the clusters of {documents} documents, {}, are not their families", self.name).into());
        }
        Ok(run.seconds)
    }
}
