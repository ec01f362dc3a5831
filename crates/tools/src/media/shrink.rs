//! Scales a large PNG or JPEG down to what every provider takes.

use std::io::Cursor;
use std::sync::Mutex;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Rgb, RgbImage};

use crate::lock::lock;

/// Anthropic refuses a longer side once a conversation holds more than twenty images.
const LONGEST_SIDE: u32 = 2000;
/// A small file can claim any size, so these are checked before a pixel is decoded.
const MOST_PIXELS: u64 = 64 << 20;
const MOST_DECODED_BYTES: u64 = 256 << 20;
const JPEG_QUALITIES: [u8; 3] = [85, 60, 30];

/// Calls run side by side, and the memory that one picture may take is enough.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Nothing if the image fits as it is, or cannot be decoded.
pub fn to_fit(content: &[u8], most_bytes: usize) -> Result<Option<Vec<u8>>, &'static str> {
    let reader = ImageReader::new(Cursor::new(content)).with_guessed_format();
    let Some(decoder) = reader.ok().and_then(|reader| reader.into_decoder().ok()) else { return Ok(None) };
    let (width, height) = decoder.dimensions();
    if width.max(height) <= LONGEST_SIDE && content.len() <= most_bytes {
        return Ok(None);
    }
    if u64::from(width) * u64::from(height) > MOST_PIXELS || decoder.total_bytes() > MOST_DECODED_BYTES {
        return Err("the image has over 64 megapixels, or 256 MB of them; scale it down first");
    }
    let is_png = image::guess_format(content).is_ok_and(|format| format == ImageFormat::Png);
    Ok(encode_anew(decoder, is_png, most_bytes))
}

fn encode_anew(mut decoder: impl ImageDecoder, is_png: bool, most_bytes: usize) -> Option<Vec<u8>> {
    let _turn = lock(&ONE_AT_A_TIME);
    // A camera stores its pictures sideways with a mark, which the new file will lack.
    let orientation = decoder.orientation();
    let mut image = scaled(DynamicImage::from_decoder(decoder).ok()?);
    if let Ok(orientation) = orientation {
        image.apply_orientation(orientation);
    }

    // The text in a screenshot stays sharper as a PNG.
    let mut encoded = Vec::new();
    if is_png
        && image.write_with_encoder(PngEncoder::new(&mut encoded)).is_ok()
        && encoded.len() <= most_bytes
    {
        return Some(encoded);
    }
    let opaque = on_white(image);
    for quality in JPEG_QUALITIES {
        encoded.clear();
        JpegEncoder::new_with_quality(&mut encoded, quality).encode_image(&opaque).ok()?;
        if encoded.len() <= most_bytes {
            return Some(encoded);
        }
    }
    None
}

/// `DynamicImage`'s own methods would link a scaler for each of its ten kinds of pixel.
fn scaled(image: DynamicImage) -> DynamicImage {
    let side = image.width().max(image.height());
    if side <= LONGEST_SIDE {
        return image;
    }
    let shorten = |length: u32| (u64::from(length) * u64::from(LONGEST_SIDE) / u64::from(side)).max(1) as u32;
    let (width, height) = (shorten(image.width()), shorten(image.height()));
    if side > 2 * LONGEST_SIDE {
        // A filter would need several times the picture's memory, and at this ratio looks no better.
        imageops::thumbnail(&image, width, height).into()
    } else {
        imageops::resize(&image, width, height, FilterType::Triangle).into()
    }
}

/// A JPEG has no transparency.
fn on_white(image: DynamicImage) -> RgbImage {
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|value| ((value * alpha + 255 * (255 - alpha)) / 255) as u8))
    })
}
