//! `recant recognize`.

use std::path::{Path, PathBuf};

use crate::letters::{Feature, LetterReader};
use recant_formats::input::image::{self, Picture, labelled_images};
use recant_formats::output::{Purpose, Writer};
use recant_plan::{Cell, Field, Type};

use super::console::print_notes;
use crate::cli::flags::OutputArgs;
use recant_plan::{Error, Result};

pub const EXAMPLES: &str = "\
An image is PNG, PBM, or text art with # for black and . or a space for white. The distance runs from 0, for a shape \
that breaks no part of a rule, to 1. Any ink gets a label, so a large distance is the only sign that it is no letter.

Examples:
  recant recognize --train alphabet scans/*.png
  recant recognize --train alphabet --line word.txt
  recant recognize --train alphabet --rules";

type Reader = LetterReader<String>;

#[derive(clap::Args)]
#[command(mut_arg("plot", |plot| plot.hide(true)))]
pub struct RecognizeArgs {
    /// The images to read; - is standard input
    #[arg(value_name = "IMAGE", required_unless_present = "rules", conflicts_with = "rules")]
    images: Vec<PathBuf>,

    /// Learn from every image under DIR. Its label is its file's name without the extension
    #[arg(long, value_name = "DIR")]
    train: PathBuf,

    /// Each IMAGE is a line of letters and punctuation, read from left to right into one label
    #[arg(long, conflicts_with = "rules")]
    line: bool,

    /// Print the learned rules, and read no IMAGE
    #[arg(long)]
    rules: bool,

    /// Each IMAGE is light on dark
    #[arg(long)]
    invert: bool,

    /// The images under DIR are light on dark
    #[arg(long)]
    invert_training: bool,

    /// Accepted so that a script can pass it to every command
    #[arg(short, long, hide = true)]
    workers: Option<u16>,

    #[command(flatten)]
    output: OutputArgs,
}

impl RecognizeArgs {
    pub fn run(&self) -> Result<()> {
        if self.output.plot.is_some() {
            return Err(Error::Usage("recognize has no chart; `recant trajectory --plot` draws an image".into()));
        }
        if self.images.iter().filter(|&path| path == "-").count() > 1 {
            return Err(Error::Usage("only one of the images can be standard input".into()));
        }
        self.spare(self.images.iter())?;
        let names =
            if self.rules { ["label", "examples", "must", "may"] } else { ["file", "label", "distance", "runner_up"] };
        let field = |name| Field::new(name, if name == "distance" { Type::Float } else { Type::Any });
        let mut writer = Writer::open(&self.output.options(), names.map(field).into(), Purpose::Result)?;
        let reader = self.learn()?;
        let rows = match self.rules {
            true => rules(&reader),
            false => self.images.iter().map(|path| self.read(&reader, path)).collect::<Result<_>>()?,
        };
        rows.into_iter().try_for_each(|row| writer.row(row))?;
        print_notes(writer.finish()?);
        Ok(())
    }

    /// Refuses to write over any of `inputs`.
    fn spare<'a>(&self, mut inputs: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        let Some(output) = self.output.file.as_ref().and_then(|file| file.canonicalize().ok()) else { return Ok(()) };
        match output.is_file() && inputs.any(|input| input.canonicalize().is_ok_and(|input| input == output)) {
            true => Err(Error::Usage(format!("-o and an input are both {}; choose another file", output.display()))),
            false => Ok(()),
        }
    }

    fn learn(&self) -> Result<Reader> {
        let (images, skipped) = labelled_images(&self.train, self.invert_training)?;
        self.spare(images.iter().map(|image| &image.path))?;
        print_notes(
            skipped_note(&skipped).into_iter().chain(images.iter().find_map(|image| image.picture.note.clone())),
        );
        let folder = self.train.display();
        if images.is_empty() {
            return Err(Error::Run(format!("{folder}: no images to learn from; put files such as A.png there")));
        }
        Reader::train(images.into_iter().map(|image| (image.label, image.picture.bitmap)))
            .map_err(|error| Error::Run(format!("{folder}: {error}")))
    }

    fn read(&self, reader: &Reader, path: &Path) -> Result<[Cell; 4]> {
        let Picture { bitmap, note } = Picture::read(path, self.invert)?;
        print_notes(note);
        let reading = match self.line {
            true => reader.read_text(&bitmap).map(|line| {
                let note = || format!("{}: some letters lie above others; --line reads one line", image::name(path));
                print_notes(line.is_stacked.then(note));
                (line.text, line.distance, line.runner_up)
            }),
            false => reader.read(&bitmap).map(|it| (it.label().clone(), it.distance(), it.runner_up().cloned())),
        };
        let (label, distance, runner_up) =
            reading.ok_or_else(|| Error::Run(format!("{}: the image is blank but for specks", image::name(path))))?;
        let runner_up = runner_up.map_or(Cell::Null, text);
        Ok([text(image::name(path)), text(label), Cell::Number(distance.into()), runner_up])
    }
}

fn rules(reader: &Reader) -> Vec<[Cell; 4]> {
    let list = |features: &[Feature]| {
        Cell::Json(serde_json::Value::from_iter(features.iter().map(Feature::to_string)).to_string().into())
    };
    let rules = reader.rules().as_slice().iter();
    rules
        .map(|rule| {
            [text(rule.label().clone()), Cell::Number(rule.examples().into()), list(rule.must()), list(rule.may())]
        })
        .collect()
}

fn skipped_note(skipped: &[PathBuf]) -> Option<String> {
    const MOST_NAMES: usize = 5;
    let names: Vec<_> = skipped.iter().take(MOST_NAMES).map(|path| format!("{path:?}")).collect();
    let more = (skipped.len() > MOST_NAMES).then(|| format!(" and {} more", skipped.len() - MOST_NAMES));
    let (names, more) = (names.join(", "), more.unwrap_or_default());
    (!skipped.is_empty()).then(|| format!("skipped as hidden, or not PNG, PBM or text art: {names}{more}"))
}

fn text(text: String) -> Cell {
    Cell::Text(text.into())
}
