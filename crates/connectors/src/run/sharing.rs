//! Finds out whether the processes were given the same files, and if so, who reads what.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use recant_formats::input::{ReadOptions, Share, listing};
use recant_plan::{Error, Kind, Plan, Result, Source};
use recant_runtime::Peers;
use serde::{Deserialize, Serialize};

use crate::input::{Inputs, has_rows};
use crate::options::RunOptions;

/// A file is known by so many bytes of each end.
const SAMPLE_BYTES: u64 = 32 << 10;

/// A file, as one process sees it. All but the size are hashes.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Sighting {
    size: u64,
    tail: u64,
    /// Its first bytes and its path. Copies have the same, and so has a file that grows.
    copy: u64,
    /// Its first bytes, its inode and its time, which are the same on a disk that is shared, wherever that is mounted.
    original: u64,
}

/// Sets each input's [`Share`], and leaves it the files that this process reads.
pub fn divide(peers: &Peers, plan: &Plan, options: &mut RunOptions) -> Result<()> {
    let (is_plain_run, mut is_first_timed) = (options.state.is_none() && !options.is_live(), true);
    for (source, input) in plan.sources().into_iter().zip(&mut options.inputs) {
        let is_further_timed = source.timing.lateness.is_some() && !std::mem::take(&mut is_first_timed);
        let is_stream = options.origins.contains_key(&source.name);
        if !is_stream {
            input.share = share(peers, source, input, is_plain_run)?;
        }
        match input.share {
            Share::Own if input.follows && !is_stream => {
                return Err(Error::usage(
                    "--follow with --peers is for topics, databases and files on a disk that all the processes share",
                ));
            }
            Share::Own if is_further_timed => {
                return Err(Error::usage(
                    "only the first input that has a lateness can differ from process to process",
                ));
            }
            Share::Own if !is_stream => check_own(source)?,
            _ => {}
        }
    }
    Ok(())
}

/// Refuses, before the processes meet, what [`divide`] would refuse whatever the others have.
pub fn check_pipes(plan: &Plan, options: &RunOptions) -> Result<()> {
    let inputs = plan.sources().into_iter().zip(&options.inputs).filter(|_| options.has_peers());
    let mut piped = inputs.filter(|(source, input)| !options.origins.contains_key(&source.name) && has_pipe(input));
    piped.try_for_each(|(source, _)| check_own(source))
}

/// Of files that were divided whole, some process must have found each column.
pub fn check_lacking(peers: &Peers, inputs: &Inputs) -> Result<()> {
    let all = peers.all_gather(&inputs.lacking()).map_err(Error::run)?;
    let is_nowhere = |column| all.iter().all(|lacking| lacking.iter().any(|(own, _)| own == column));
    let error = all.iter().flatten().find_map(|(column, error)| error.as_ref().filter(|_| is_nowhere(column)));
    error.map_or(Ok(()), |error| Err(Error::run(error)))
}

/// Says whose each block is.
#[derive(Default)]
pub struct Turns {
    next: usize,
}

impl Turns {
    /// Whether this process takes the next block, which is of this `source`.
    pub fn takes(&mut self, source: usize, RunOptions { inputs, peers, .. }: &RunOptions) -> bool {
        match inputs[source].share {
            Share::Own | Share::Files => true,
            Share::First => peers.process == 0,
            Share::Blocks => {
                self.next += 1;
                (self.next - 1) % peers.addresses.len() == peers.process
            }
        }
    }
}

/// `is_plain_run`: it keeps no state, and shows only its result.
fn share(peers: &Peers, source: &Source, input: &mut ReadOptions, is_plain_run: bool) -> Result<Share> {
    let files = Vec::from_iter(input.files.iter().filter(|file| !listing::is_pipe(file)));
    let sight = |file: &&PathBuf| sight(file).map_err(|error| Error::io(file.display(), error));
    let own = files.iter().map(sight).collect::<Result<Vec<_>>>()?;
    let all = peers.all_gather(&(own.clone(), has_pipe(input), input.has_list())).map_err(Error::run)?;

    // Files of one name that are alike may each be a machine's own, unless a folder or a pattern names them.
    let may_be_copies = !input.follows && all.iter().all(|(.., has_list)| *has_list);
    let is_same = |(a, b): (&Sighting, &Sighting)| {
        (a.size, a.tail) == (b.size, b.tail) && (a.original == b.original || may_be_copies && a.copy == b.copy)
    };
    let has_same = |(theirs, has_pipe, has_list): &(Vec<Sighting>, bool, bool)| {
        !(*has_pipe || *has_list && input.follows) && theirs.len() == own.len() && theirs.iter().zip(&own).all(is_same)
    };
    if all.iter().all(has_same) {
        let is_any_order = is_plain_run && !needs_all_files(source);
        return Ok(match owners(&own, peers.processes()).filter(|_| is_any_order) {
            _ if input.follows => Share::First,
            None => Share::Blocks,
            Some(owners) => {
                let mut owners = owners.into_iter();
                input.files.retain(|_| owners.next() == Some(peers.process()));
                Share::Files
            }
        });
    }

    let others = all.iter().enumerate().filter(|&(process, _)| process != peers.process() && !input.follows);
    let seen = others.flat_map(|(process, (theirs, ..))| theirs.iter().map(move |sighting| (sighting, process)));
    let seen: HashMap<_, _> = seen.flat_map(|(it, process)| [(it.copy, process), (it.original, process)]).collect();
    for (file, sighting) in files.into_iter().zip(own) {
        if let Some(other) = seen.get(&sighting.copy).or(seen.get(&sighting.original))
            && has_rows(file, input, source)
        {
            return Err(Error::Run(format!(
                "{}: process {other} has this file too, or a copy, so its rows might count twice; give every process \
                 one folder or pattern with the same files, which they divide, or give each files of other names",
                file.display()
            )));
        }
    }
    Ok(Share::Own)
}

fn has_pipe(input: &ReadOptions) -> bool {
    input.reads_standard_input() || input.files.iter().any(|file| listing::is_pipe(file))
}

fn numbers_rows(source: &Source) -> bool {
    source.columns.iter().any(|column| matches!(column.kind, Kind::RowNumber))
}

/// Whether what a row means depends on the files before it.
fn needs_all_files(source: &Source) -> bool {
    let rules = &source.rules;
    let is_log = rules.diff.is_some() || rules.epoch.is_some() || !rules.upsert.is_empty() || rules.has_events;
    is_log || source.times_matter() || source.keeps_all || numbers_rows(source)
}

/// The rows of different processes have no order.
fn check_own(source: &Source) -> Result<()> {
    let rules = &source.rules;
    let mend = match () {
        () if rules.has_events => "change events need one",
        () if !rules.upsert.is_empty() && rules.version.is_none() => "an upsert needs --version",
        () if source.timing.lateness.is_some() && rules.epoch.is_none() => "--lateness needs --epoch",
        () if numbers_rows(source) => "a row needs --order or --id in place of its number",
        () => return Ok(()),
    };
    Err(Error::Usage(format!(
        "with --peers, the rows of different inputs have no order, and {mend}; or give every process the same files"
    )))
}

/// The process for each file, so that all have about as many bytes. There is none if a file is more than one's part.
fn owners(files: &[Sighting], processes: usize) -> Option<Vec<usize>> {
    let (sizes, mut loads) = (Vec::from_iter(files.iter().map(|file| file.size + 1)), vec![0; processes]);
    let part = sizes.iter().sum::<u64>() / processes as u64;
    let own = |&size: &u64| {
        let (process, load) = loads.iter_mut().enumerate().min_by_key(|(_, load)| **load)?;
        *load += size;
        (size <= part).then_some(process)
    };
    sizes.iter().map(own).collect()
}

fn sight(path: &Path) -> io::Result<Sighting> {
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    let mut sample = |start| {
        file.seek(SeekFrom::Start(start))?;
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader((&file).take(SAMPLE_BYTES))?;
        io::Result::Ok(hasher)
    };
    let (head, tail) = (sample(0)?, sample(metadata.len().saturating_sub(SAMPLE_BYTES))?);
    let hash = |hasher: &blake3::Hasher, more: &[u8]| {
        let hash = hasher.clone().update(more).finalize();
        u64::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at]))
    };
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = path.file_name();
    let time = metadata.modified()?.duration_since(SystemTime::UNIX_EPOCH);
    Ok(Sighting {
        size: metadata.len(),
        tail: hash(&tail, &[]),
        copy: hash(&head, path.as_os_str().as_encoded_bytes()),
        original: hash(&head, format!("{inode:?} {time:?}").as_bytes()),
    })
}
