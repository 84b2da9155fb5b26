//! Reads letters from pictures, with rules learned over the features of their trajectory networks.
//!
//! ```
//! use recant_operators::letters::LetterReader;
//! use recant_operators::trajectory::Bitmap;
//!
//! let l = Bitmap::from_fn(8, 12, |x, y| x < 2 || y < 2)?;
//! let t = Bitmap::from_fn(10, 12, |x, y| x / 2 == 2 || y >= 10)?;
//! let reader = LetterReader::train([('L', l), ('T', t)])?;
//!
//! let large = Bitmap::from_fn(21, 30, |x, y| x / 3 == 3 || y >= 27)?;
//! let prediction = reader.read(&large).unwrap();
//! assert_eq!((prediction.label(), prediction.runner_up()), (&'T', Some(&'L')));
//! # Ok::<(), recant_operators::Error>(())
//! ```

mod clean;
mod evidence;
mod feature;
mod ink;
mod line;
mod marks;
mod reader;
mod script;
mod text;

pub use evidence::features;
pub use feature::Feature;
pub use line::Letter;
pub use reader::LetterReader;
pub use text::Text;
