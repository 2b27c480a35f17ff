//! Tools that convert, describe and reshape text, documents and media.

use super::table::{Program, mild, program, read, reader, risky, routine};

const CONVERTS: &str = "converts files with {program}";

pub const PROGRAMS: &[Program] = &[
    program(
        "convert magick ffmpeg sox pandoc pdftotext pdftk qpdf wkhtmltopdf pdflatex xelatex \
         latexmk dot gnuplot tesseract cwebp optipng jpegoptim qrencode libreoffice xsltproc m4 \
         msgfmt genisoimage mkisofs mksquashfs unsquashfs",
        &[mild("", CONVERTS)],
    ),
    program(
        "pdftoppm pdftocairo pdfimages pdfunite pdfseparate ps2pdf ocrmypdf rsvg-convert pngquant \
         soffice asciidoctor mdbook groff xgettext msgmerge ogr2ogr gdal_translate",
        &[routine("", CONVERTS)],
    ),
    program(
        "ffprobe identify mediainfo pdfinfo csvlook csvcut csvgrep csvstat datamash gron ts lynx \
         w3m html2text",
        &[routine("", "shows what {} holds")],
    ),
    program(
        "exiftool",
        &[routine(
            "!-overwrite_original*|-delete_original*|-all|-if|-execute",
            "shows or edits the tags of {}",
        )],
    )
    .single_dash(),
    program("xmllint", &[read("")])
        .reads_with(
            "--format --noout --noblanks --nonet --html --valid --recover",
            "--xpath --schema --output",
        )
        .output_options("--output"),
    program("mlr dasel", &[risky("-I|-i", "edits files in place"), mild("", CONVERTS)]),
    reader(
        "inotifywait",
        "-cmqr --monitor --recursive --quiet",
        "-et --event --timeout --format --timefmt --exclude",
    ),
    program("pv", &[read("!-d|-R|--remote")])
        .reads_with("-abcefIlnpqrtW", "-BFiLNs")
        .value_options("-o -U -P --output --store-and-forward --pidfile")
        .output_options("-o|-U|-P|--output|--store-and-forward|--pidfile"),
    program(
        "xdg-open open code xclip pbcopy tldr stty",
        &[mild("", "uses the terminal or the desktop")],
    ),
    program("link", &[routine("* * $", "gives a file a second name")]),
];

#[test]
fn examples() {
    super::check(
        "read xmllint --format a.xml
        change xmllint --shell a.xml
        change ffmpeg -i in.mov out.mp4
        opaque pdfunite a.pdf b.pdf /dev/sda",
    );
}
