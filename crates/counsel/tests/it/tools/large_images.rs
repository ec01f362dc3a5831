//! Images that a provider would refuse are scaled down.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageFormat, ImageReader, RgbImage};

use super::*;

fn picture(width: u32, height: u32, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    RgbImage::new(width, height).write_to(&mut file, format).expect("the picture is encoded");
    file.into_inner()
}

/// The type, width and height of the image in the latest request.
fn sent(app: &App) -> (String, u32, u32) {
    let body = app.last_request().body.to_string();
    let after = |key: &str| body.split(key).nth(1).and_then(|rest| rest.split('"').next()).expect(key);
    let file = BASE64_STANDARD.decode(after("\"data\":\"")).expect("base64");
    let reader = ImageReader::new(Cursor::new(file)).with_guessed_format().expect("a known format");
    let (width, height) = reader.into_dimensions().expect("a sound image");
    (after("\"media_type\":\"").to_owned(), width, height)
}

#[test]
fn one_that_is_read_or_attached_is_scaled_down_and_a_small_one_is_untouched() {
    let app = app!();
    let small = picture(2000, 10, ImageFormat::Png);
    app.write("small.png", &small);
    app.write("wide.png", picture(2500, 10, ImageFormat::Png));
    // Bytes after the end make a file that is larger than any text file that is read whole.
    app.write("tall.png", [picture(20, 10_000, ImageFormat::Png), vec![0; 11 << 20]].concat());
    app.script(SONNET, [reads("tall.png"), says("Tall."), says("Wide."), says("Small.")]);

    app.run("Look").ok();
    assert_eq!(sent(&app), ("image/png".into(), 4, 2000));
    app.counsel(["run", "Look", "-f", "wide.png"]).ok();
    assert_eq!(sent(&app), ("image/png".into(), 2000, 8));
    app.counsel(["run", "Look", "-f", "small.png"]).ok();
    assert_has(app.last_request().history(), &BASE64_STANDARD.encode(small));
}

#[test]
fn a_photo_that_is_stored_sideways_arrives_upright() {
    let app = app!();
    let jpeg = picture(4000, 16, ImageFormat::Jpeg);
    let turn_right =
        b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    app.write("photo.jpg", [&jpeg[..2], turn_right, &jpeg[2..]].concat());
    app.script(SONNET, [says("A pole.")]);

    app.counsel(["run", "Look", "-f", "photo.jpg"]).ok();

    assert_eq!(sent(&app), ("image/jpeg".into(), 8, 2000));
}

#[test]
fn one_that_is_damaged_or_claims_to_be_huge_is_refused_with_the_reason() {
    let app = app!();
    let png = picture(9000, 20, ImageFormat::Png);
    app.write("cut.png", &png[..png.len() / 2]);
    let mut jpeg = picture(8, 8, ImageFormat::Jpeg);
    let frame = jpeg.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    jpeg[frame + 5..frame + 9].copy_from_slice(&[0xEA, 0x60, 0xEA, 0x60]);
    app.write("huge.jpg", jpeg);

    for (file, reason) in [("cut.png", "damaged"), ("huge.jpg", "64 megapixels")] {
        app.counsel(["run", "Look", "-f", file]).exits(1).reports(reason);
    }
    assert!(app.requests().is_empty());
}
