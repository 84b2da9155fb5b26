//! PNG and the Netpbm formats.

use std::io::{Cursor, ErrorKind};

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use super::{Pixels, Refusal, check_size};

/// A pixel is ink if it is darker than mid-grey when laid on white or, inverted, lighter when laid on black.
pub fn decode(bytes: &[u8], format: ImageFormat, invert: bool) -> Result<Pixels, Refusal> {
    let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(refuse)?;
    let (width, height) = decoder.dimensions();
    check_size(width.into(), height.into())?;

    let image = DynamicImage::from_decoder(decoder).map_err(refuse)?.into_luma_alpha8();
    let ink = image.pixels().map(|pixel| {
        let [lightness, opacity] = pixel.0.map(u32::from);
        let strength = if invert { lightness } else { 255 - lightness };
        2 * strength * opacity > 255 * 255
    });
    Ok(Pixels { width: width as usize, height: height as usize, ink: ink.collect() })
}

fn refuse(error: ImageError) -> Refusal {
    Refusal::Bad(match error {
        ImageError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => {
            "the image is cut short; get a whole copy".into()
        }
        ImageError::Limits(_) => "the image is too large; crop it or scale it down".into(),
        error => format!("the image cannot be read ({}); save it again", error.to_string().trim_end()),
    })
}
