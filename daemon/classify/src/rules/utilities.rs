//! Converters and other small tools that make a new file from what they are given.

use super::{
    table::{BY_VERB, Program, change, mild, program, read, risky, routine},
    unknown,
};

pub const PROGRAMS: &[Program] = &[
    program(
        "convert magick ffmpeg sox pandoc pdftotext pdftk qpdf wkhtmltopdf pdflatex \
         xelatex latexmk dot gnuplot tesseract cwebp optipng jpegoptim qrencode \
         libreoffice xsltproc m4 msgfmt genisoimage mkisofs mksquashfs unsquashfs",
        &[mild("", "converts files with {program}")],
    ),
    program("xmllint", &[read("!--output|-o|--shell"), mild("", "formats {}")]),
    program(
        "mlr dasel",
        &[risky("-I|-i", "edits files in place"), mild("", "converts text with {program}")],
    ),
    program("inotifywait inotifywatch", &[read("!-o|-d|-P|--outfile|--daemon|--output")]),
    program("pv", &[read("!-d|-R|--remote")])
        .value_options("-o -U -P -s -L -B -N -i -F --output --store-and-forward --pidfile")
        .output_options("-o|-U|-P|--output|--store-and-forward|--pidfile"),
    program(
        "xdg-open open code xclip pbcopy tldr xsel wl-copy wl-paste pbpaste cheat",
        &[mild("", "uses the terminal or the desktop")],
    ),
    program("ollama huggingface-cli hf dvc mlflow", &[BY_VERB]),
    program("tempfile", &[routine("", "makes a temporary file")]),
    program("link", &[routine("* * $", "gives a file a second name")]),
    program("asciinema", &[read("cat")]),
    program(
        "newman k6 artillery locust vegeta oha autocannon bombardier httperf h2load",
        &[change("cloud|publish", unknown::judge), routine("", "sends test requests")],
    ),
    program("stow", &[routine("-n|--no|--simulate", "shows what {program} would do")]),
];

#[test]
fn examples() {
    super::check(
        "read xmllint --format a.xml
        change ffmpeg -i in.mov out.mp4",
    );
}
