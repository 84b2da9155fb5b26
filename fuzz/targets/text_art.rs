//! A file is refused, or gives a picture that is the same when it is drawn again as text art.

#![no_main]

use std::fs;

use libfuzzer_sys::fuzz_target;
use recant::trajectory::Bitmap;
use recant_formats::input::image::Picture;
use tempfile::NamedTempFile;

fn read(bytes: &[u8], invert: bool) -> Option<Bitmap> {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Some(Picture::read(file.path(), invert).ok()?.bitmap)
}

fn draw(bitmap: &Bitmap) -> String {
    let line = |position| (0..bitmap.width()).map(move |column| if bitmap.get(column, position) { '#' } else { '.' });
    (0..bitmap.height()).rev().flat_map(|position| line(position).chain(['\n'])).collect()
}

fuzz_target!(|bytes: &[u8]| {
    for bitmap in [false, true].into_iter().filter_map(|invert| read(bytes, invert)) {
        assert_eq!(read(draw(&bitmap).as_bytes(), false), Some(bitmap));
    }
});
