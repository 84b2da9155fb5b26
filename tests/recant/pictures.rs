//! `recant trajectory` and `recant recognize`.

use std::fs;
use std::io::Cursor;

use image::{DynamicImage, ImageFormat, Rgba, RgbaImage};

use crate::command::{Folder, Run, recant};

/// It has a hole, and is not the same upside down.
const ART: &str = "..#..\n.#.#.\n#...#\n.###.\n";
const NETWORK: &str = "A0--S1 S1--M2.0 S1-rCf-M2.1 M2--D3\n";
const BLACK: [u8; 4] = [0, 0, 0, 255];
const WHITE: [u8; 4] = [255; 4];
/// The `image` crate writes no PNG of one bit.
const ONE_BIT_PNG: &[u8] = b"\x89PNG\x0d\x0a\x1a\x0a\0\0\0\x0dIHDR\0\0\0\x05\0\0\0\x04\x01\0\0\0\0\x6eH\xc8\xed\
    \0\0\0\x10IDAT\x78\x9c\x63\xb8\xcf\xb0\x9e\xa1\x9c\xa1\x1f\0\x0b\x80\x02\x95Z\xea\x36\x76\0\0\0\0IEND\xaeB\x60\x82";

fn trace(flags: &str, image: impl AsRef<[u8]>) -> Run {
    Folder::new().with("image", image).run(&format!("trajectory image {flags}"), "")
}

fn painted(ink: [u8; 4], ground: [u8; 4]) -> DynamicImage {
    let is_ink = |x: u32, y: u32| ART.as_bytes()[(6 * y + x) as usize] == b'#';
    RgbaImage::from_fn(5, 4, |x, y| Rgba(if is_ink(x, y) { ink } else { ground })).into()
}

fn png(image: impl Into<DynamicImage>) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

fn pixel_rows(art: &str) -> String {
    let rows = art.lines().rev().enumerate();
    let rows = rows.flat_map(|(y, row)| row.match_indices('#').map(move |(x, _)| format!("{x},{y}\n")));
    "x,y\n".to_owned() + &rows.collect::<String>()
}

fn letter(name: char) -> String {
    fs::read_to_string(format!("examples/data/alphabet/{name}.txt")).unwrap()
}

fn alphabet() -> Folder {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("abc/plain")).unwrap();
    ('A'..='Z').fold(folder, |folder, name| folder.with(&format!("abc/plain/{name}.txt"), letter(name)))
}

#[test]
fn every_format_gives_the_same_line() {
    let utf16 = format!("\u{feff}{ART}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let images: [Vec<u8>; 11] = [
        ART.into(),
        "\u{feff}  █\r\n █ █\r\n█   █\r\n ███".into(),
        "0 0 1 0 0\n0 1 0 1 0\n1 0 0 0 1\n0 1 1 1 0\n".into(),
        utf16,
        "P1\n# a comment\n5 4\n00100 01010\n1 0 0 0 1\n01110\n".into(),
        b"P4\n5 4\n\x20\x50\x88\x70".into(),
        ONE_BIT_PNG.into(),
        png(painted([90, 90, 90, 255], [170, 170, 170, 255]).to_luma8()),
        png(painted(BLACK, WHITE).to_luma16()),
        png(painted([200, 0, 0, 255], [255, 255, 0, 255]).to_rgb8()),
        png(painted(BLACK, [0; 4])),
    ];
    for (index, image) in images.iter().enumerate() {
        let run = trace("", image);
        assert_eq!((&*run.stdout, &*run.stderr), (NETWORK, ""), "image {index}");
    }
    assert_eq!(recant("trajectory -", ART).stdout, NETWORK);
}

#[test]
fn light_on_dark_is_pointed_out_and_can_be_inverted() {
    assert_eq!(trace("--invert", png(painted(WHITE, BLACK))).stdout, NETWORK);
    assert_eq!(trace("--invert", png(painted(WHITE, [255, 255, 255, 0]))).stdout, NETWORK);
    trace("", "###\n#.#\n###\n").says(&["--invert"]);
}

#[test]
fn bad_images_are_refused_with_the_reason() {
    trace("", "").fails(1, &["image", "empty"]);
    trace("", "...\n...\n").fails(1, &["blank"]);
    trace("", "P4\n0 7\n").fails(1, &["blank"]);
    trace("", "P4\n100000 100000\n").fails(1, &["too large", "100000 x 100000"]);
    trace("", "#".repeat(5000) + &"\n#".repeat(5000)).fails(1, &["too large"]);
    trace("", "P4\n8 8\nab").fails(1, &["cut short"]);
    trace("", "##.\n#?.\n").fails(1, &["line 2, column 2", "'?'"]);
    trace("", b"\xff\xd8\xff\xe0\0\x10JFIF").fails(1, &["jpeg", "PNG"]);
    trace("", &ONE_BIT_PNG[..45]).fails(1, &["image"]);
    trace("--diff d", ART).fails(2, &["--diff", "--time"]);
    trace("-o image", ART).fails(2, &["an input"]);
}

#[test]
fn events_come_in_order_of_time_and_position() {
    let run = trace("--events", ".#.\n#.#\n");
    assert_eq!(run.rows(), ["0,0,A,,0,0", "0,0,edge,A-rCf-D,2,0", "1,1,C,rf,1,1", "3,0,D,,3,0"]);
}

#[test]
fn pixel_rows_give_what_the_equal_image_gives() {
    for (art, flags) in [(ART.to_owned(), "-w 1"), (letter('B'), "-w 3"), (letter('G'), "--events -w 2")] {
        let from_rows = recant(&format!("trajectory --time x --position y {flags}"), &pixel_rows(&art));
        assert_eq!((from_rows.code, from_rows.stdout), (Some(0), trace(flags, art).stdout));
    }
    recant("trajectory --time x --position y", "x,y\n1,2.5\n").fails(1, &[":2", "\"y\"", "2.5", "integer"]);
}

#[test]
fn corrections_change_the_network_of_their_key() {
    let rows = "e,d,k,x,y\n1,1,a,0,0\n1,1,a,1,1\n1,1,a,2,0\n1,1,b,0,0\n2,-1,a,1,1\n";
    let run = |flags| recant(&format!("trajectory --time x --position y --key k --diff d --epoch e {flags}"), rows);
    assert_eq!(run("").rows(), ["a,A0--D1 | A0--D1", "b,A0--D1"]);
    assert_eq!(
        run("--emit changes").rows(),
        ["1,1,a,A0-rCf-D1", "1,1,b,A0--D1", "2,-1,a,A0-rCf-D1", "2,1,a,A0--D1 | A0--D1"]
    );
    assert!(run("--emit changes --events").rows().contains(&"2,-1,a,1,1,C,rf,1,1"));
}

#[test]
fn a_chart_marks_each_node_and_stays_small() {
    let dots = format!("{}\n\n", "#.".repeat(300)).repeat(100);
    let folder = Folder::new().with("a.txt", ART).with("dots.txt", dots);
    assert_eq!(folder.run("trajectory a.txt --plot a.svg -o out", "").code, Some(0));
    assert_eq!((folder.read("a.svg").matches("<circle").count(), &*folder.read("out")), (5, NETWORK));
    folder.run("trajectory dots.txt --plot dots.svg", "").says(&["2000 of 30000 edges"]);
    assert!(folder.read("dots.svg").len() < 1 << 20);
}

#[test]
fn letters_are_read_at_another_size() {
    let doubled = |name| letter(name).replace('#', "##").replace('.', "..");
    let folder = alphabet().with("one", doubled('R')).with("two", doubled('E'));
    let folder = folder.with("abc/README", "Some letters.\n").with("abc/.DS_Store", [0, 1, 2]);
    let run = folder.run("recognize --train abc one two", "");
    assert!(run.stdout.starts_with("file,label,distance,runner_up\n"));
    assert_eq!(
        run.says(&["README", ".DS_Store"]).rows().iter().map(|row| &row[..5]).collect::<Vec<_>>(),
        ["one,R", "two,E"]
    );
    assert_eq!(folder.run("recognize --train abc --rules", "").rows().len(), 26);
}

#[test]
fn a_line_is_one_label_with_spaces_between_its_words() {
    let row = |name, y| if name == ' ' { "......".into() } else { letter(name).lines().nth(y).unwrap().to_owned() };
    let line: String =
        (0..11).map(|y| "BIG FOX".chars().map(|name| row(name, y) + "..").collect::<String>() + "\n").collect();
    let run = alphabet().run("recognize --train abc --line -", &line);
    assert!(run.rows()[0].starts_with("<stdin>,BIG FOX,0.0,"), "{}", run.stdout);
}

#[test]
fn a_narrow_space_parts_words_and_a_second_line_is_pointed_out() {
    let post = "####";
    let line = format!("{post}...{post}...{post}..........{post}...{post}\n").repeat(24);
    let folder = alphabet().with("abc/I.txt", format!(".{post}.\n").repeat(24));
    let run = folder.run("recognize --train abc --line -", &line);
    assert!(run.rows()[0].starts_with("<stdin>,III II,") && run.stderr.is_empty(), "{}", run.stdout);
    folder.run("recognize --train abc --line -", &format!("{line}{}{line}", "\n".repeat(12))).says(&["one line"]);
}

#[test]
fn training_needs_sound_images() {
    let folder = Folder::new().with("a.txt", ART);
    fs::create_dir(folder.path("abc")).unwrap();
    folder.run("recognize --train abc a.txt", "").fails(1, &["abc", "no images"]);
    folder.run("recognize --train abc a.txt --plot a.svg", "").fails(2, &["no chart"]);
    let folder = folder.with("abc/A.txt", ART.replacen('#', "?", 1));
    folder.run("recognize --train abc a.txt", "").fails(1, &["A.txt", "line 1, column 3"]);
}

#[test]
fn a_letter_of_a_finer_pen_is_read_with_the_sample_alphabet() {
    let art = ["    ##", "   #  #", "  #    #", " #      #", " ########"].into_iter().chain(["#        #"; 4]);
    let alphabet = std::fs::canonicalize("examples/data/alphabet").unwrap();
    let run =
        crate::command::recant(&format!("recognize --train {} -", alphabet.display()), &Vec::from_iter(art).join("\n"));
    assert_eq!(run.rows()[0].split(',').nth(1), Some("A"));
}
