//! Tools that search, compare, convert and describe text, data and binaries.

use super::{
    table::{Program, change, mild, program, read, risky, routine, unlisted},
    unknown,
};

const CONVERTS: &str = "converts files with {program}";

pub const PROGRAMS: &[Program] = &[
    program(
        "bzcmp bzdiff bzegrep bzfgrep xzcmp xzdiff xzegrep xzfgrep lzcat lzgrep lzcmp lzdiff \
         zipgrep col colcrt ul base58 b3sum xxh32sum xxh64sum xxh128sum md5 sha1 sha256 wdiff \
         dwdiff icdiff lsdiff combine isutf8 errno ascii unicode banner toilet fortune lolcat \
         rot13 ts choose hexyl pcregrep agrep csvjson csvjoin csvsort csvstack csvformat \
         tsv-select gojq jp jid pup hxselect hxnormalize xml2 uuidparse ipv6calc idn idn2 \
         grepcidr prips dateseq datediff dateadd dateconv zdump tzselect manpath eu-readelf eu-nm \
         eu-size llvm-nm llvm-readelf llvm-objdump llvm-size otool pdffonts tiffinfo soxi \
         fc-match fc-query fc-scan mimetype infocmp toe getopt lsar ggrep gls gstat greadlink gwc \
         ghead gtail json_pp json_reformat json_verify ansi2txt ansi2html par sl cmatrix cowthink \
         rig ddate pom gettext ngettext ssdeep h5ls ncdump zipdetails bloaty",
        &[read("")],
    ),
    program("checksec", &[read("!--update|--upgrade")]),
    program("ptx", &[read("!-G|--traditional")]),
    program("jo", &[read("!-o")]),
    program(
        "enca",
        &[
            read(
                "!-x|-c|-C|-E|--convert-to|--auto-convert|--try-converters|\
                 --external-converter-program",
            ),
            risky("", "converts {} in place").and_judge(unknown::judge_signs),
        ],
    ),
    program("in2csv", &[read("!--write-sheets"), mild("", CONVERTS)]),
    program(
        "ffprobe identify mediainfo",
        &[
            read("!-o|-report|-write|--LogFile*|--logfile*|--Log*"),
            mild("", "describes {} in a file"),
        ],
    )
    .single_dash(),
    program(
        "exiftool",
        &[
            read("?-a|-s|-s3|-S|-j|-json|-G|-G1|-g|-g1|-n|-u|-r|-T|-ver"),
            routine(
                "!-overwrite_original*|-delete_original*|-all|-if|-execute",
                "shows or edits the tags of {}",
            ),
        ],
    )
    .single_dash(),
    program("diffstat htmlq", &[read("!-o|--output")]),
    program(
        "jaq",
        &[
            read("!-i|--in-place"),
            risky("", "edits files in place").and_judge(unknown::judge_signs),
        ],
    ),
    program("ug ugrep", &[read("!--filter*|--save-config|--pager|--view|-Q|--query|--config")]),
    program("pdfgrep", &[read("!--cache")]),
    program(
        "difft delta diff-so-fancy",
        &[read("?--color*|--display|--side-by-side|-s|--line-numbers|--width")],
    ),
    program(
        "glow mdcat pygmentize highlight source-highlight html2text w3m lynx links \
         elinks",
        &[routine("", "shows {} as text")],
    ),
    program(
        "xmlstarlet",
        &[
            read("sel|select|val|validate|el|elements|fo|format|c14n|esc|unesc|pyx"),
            read("ed|edit !-L|--inplace"),
            routine("tr|transform", CONVERTS),
        ],
    ),
    program(
        "xsv qsv",
        &[
            read(
                "headers|count|stats|frequency|table|select|search|slice|sort|flatten|sample|\
                 fmt !-o|--output|--cache-threshold|--stats-jsonl ?-s|-n|-d|-i|-v|-l|-e|-N|-R|\
                 --select|--no-headers|--delimiter|--limit",
            ),
            risky("-I|-i", "edits files in place").and_judge(unknown::judge_signs),
            mild("", "converts text with {program}"),
        ],
    ),
    program(
        "xq tomlq",
        &[
            read("!-i|--in-place|-I"),
            risky("", "edits files in place").and_judge(unknown::judge_signs),
        ],
    ),
    program(
        "jc",
        &[
            risky("-I|-i", "edits files in place").and_judge(unknown::judge_signs),
            read("$"),
            change("", unknown::judge),
        ],
    ),
    program(
        "aspell hunspell",
        &[
            read("list ?-l|--lang|--mode"),
            read("dicts $"),
            routine("", "checks the spelling of {}"),
        ],
    ),
    program("units", &[read("!-L|-H|--log|--history")]),
    program("uconv", &[read("!-o|--output"), routine("", CONVERTS)]),
    program(
        "recode",
        &[read("-l ?- $"), risky("", "converts {} in place").and_judge(unknown::judge_signs)],
    ),
    program(
        "rhash hashdeep md5deep sha256deep",
        &[
            read("?-r|-c|-l|-a|-k|-b|--md5|--sha*|--crc32|--check|--recursive"),
            routine("", "computes checksums"),
        ],
    ),
    program(
        "binwalk",
        &[read("?-B|-A|--signature|--opcodes"), routine("", "examines or unpacks {}")],
    ),
    program("patchelf", &[read("?--print-*")]),
    program("objcopy", &[routine("* *", "copies an object file")]),
    program(
        "pdftoppm pdftocairo pdftohtml pdftops pdfimages pdfunite pdfseparate pdfjam \
         pdfcrop ps2pdf pdf2ps mutool ocrmypdf img2pdf rsvg-convert inkscape svgo \
         pngquant pngcrush gifsicle dwebp avifenc heif-convert cjpeg djpeg montage \
         composite compare vips vipsthumbnail potrace lame flac oggenc opusenc mkvmerge \
         mkvextract HandBrakeCLI ebook-convert soffice unoconv asciidoc asciidoctor \
         rst2html markdown cmark mdbook typst tectonic latex lualatex bibtex biber \
         makeindex dvipdf groff nroff enscript a2ps plantuml mmdc neato xgettext \
         msgmerge msginit ssconvert xlsx2csv csvclean ogr2ogr gdal_translate gdalwarp \
         zbarimg uuencode xorrisofs",
        &[routine("", CONVERTS)],
    ),
    program(
        "lzop zopfli unar cabextract",
        &[read("-l|-t|--list|--test ?-v"), routine("!-U", "packs or unpacks {}")],
    ),
    program("fzf peco", &[read("-f|--filter ?-e|-i")]),
    program(
        "rgrep bzless bzmore xzless xzmore lzless zstdless most",
        &[unlisted(".. +*"), read("?-i|-n|-l|-v|-c|-E|-w|-S|-N|-R")],
    ),
    program("sd", &[read("* * ?-F|-s|--fixed-strings $")]),
    program("bsdiff", &[routine("", "saves the difference between two files")]),
];

#[test]
fn examples() {
    super::check(
        "read jaq .name package.json
        risky jaq -i .name package.json
        read enca notes.txt
        risky enca -x utf8 notes.txt
        read xmlstarlet sel -t -v //name pom.xml
        risky xmlstarlet ed -L -d //name pom.xml
        change pdftoppm -png a.pdf page
        opaque pdfunite a.pdf b.pdf /dev/sda",
    );
}
