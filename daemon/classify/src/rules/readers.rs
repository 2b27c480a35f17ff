//! Programs that only look, and the options that would make them do more.

use super::table::{
    ANY, Program, change, destructive, judged_by, mild, opaque, program, read, reader, routine,
    unlisted,
};
use crate::{
    args::Args,
    walk::{Call, WriteMode},
    word::Word,
};

pub const PROGRAMS: &[Program] = &[
    // Their manuals show no argument that writes a file or runs a program.
    reader(
        "ls dir stat du df free uptime w who whoami id groups users last lastb uname arch nproc \
         getconf getent printenv locale tty logname hostid basename dirname realpath readlink \
         namei which whereis whatis apropos seq yes sleep expr factor numfmt tr cut paste join \
         comm cmp diff nl fold fmt column col colrm expand unexpand pr rev tac od hexdump hd \
         strings wc sum cksum b2sum md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum \
         base32 base64 basenc grep egrep fgrep rgrep zgrep zegrep zfgrep bzgrep xzgrep zstdgrep \
         zdiff zcmp jq look tsort envsubst getopt ps pstree pgrep pidof pidwait pwdx prtstat \
         vmstat iostat mpstat sadf top lscpu lsmem lsblk lsmod lsusb lsns lslocks lslogins lsipc \
         lsfd lsirq lsscsi lsattr lsb_release modinfo findmnt findfs mountpoint fincore getfacl \
         getfattr getcap getpcaps getenforce getsebool sestatus matchpathcon aa-status \
         apparmor_status aureport ipcs netstat lnstat ping ping6 traceroute traceroute6 tracepath \
         mtr fping dig delv host nslookup whois ipcalc atq runlevel systemd-detect-virt \
         systemd-cgls systemd-cgtop systemd-escape systemd-delta readelf objdump size addr2line \
         dpkg-query zipinfo bc numastat slabtop smem nfsiostat showmount duf needs-restarting \
         tput clear cal uuidgen zdump pg_isready pg_lsclusters pg_controldata pg_config",
        ANY,
        "",
    ),
    reader("lsof", "$ -abFghiKlLMnNoOPrRsStTUvVwX", "-cdpu").value_options("-i? -s? -F?"),
    reader("lspci", "-bDkmnPtvx", "-ds"),
    reader("drill", "-DQSTtux", "-p"),
    program("pidstat", &[opaque("-e", "runs a program to measure it"), read("")])
        .reads_with("-dHhIlRrstUuVvw --human --dec", "-CGpT"),
    reader("pmap", "-xXdqp --extended --device --quiet --show-path", "-A"),
    program("nm", &[opaque("--plugin", "loads a plugin"), read("!--plugin")]).reads_with(
        "-AaBCDglnoPprSsUu --demangle --dynamic --defined-only --undefined-only --size-sort",
        "",
    ),
    program("rpcinfo", &[destructive("-d", "unregisters the RPC service {}"), read("!-d")])
        .reads_with("-lmpstu", "-anT"),
    program("cat", &[judged_by("", cat)]),
    program("head tail", &[judged_by("", read_operands)]).value_options("-n -c"),
    program("zcat bzcat xzcat zstdcat", &[judged_by("", read_operands)]).reads_with("$ -dfqv", ""),
    program(
        "less more zless zmore",
        &[
            unlisted(".. +*"),
            read("?-N|-S|-R|-r|-F|-X|-n|-i|-I|-M|-m|-E|-e|-s|-f|--LINE-NUMBERS|--chop-long-lines"),
            mild("", "shows {}"),
        ],
    ),
    program("sort", &[read("!--compress-program"), mild("", "sorts {}")])
        .output_options("-o|--output")
        .reads_with(
            "-bcCdfghimMnrRsuVz --numeric-sort --human-numeric-sort --general-numeric-sort \
             --version-sort --reverse --unique --stable --ignore-case --zero-terminated --check",
            "-koStT --key --output --field-separator --buffer-size --parallel",
        ),
    program("shuf iconv", &[read("")])
        .output_options("-o|--output")
        .reads_with("-celrsz --list", "-finot --output --from-code --to-code --head-count"),
    program("tree", &[read("!-R|-o"), mild("", "saves a listing")])
        .output_options("-o")
        .value_options("-o")
        .reads_with(
            "-aACdDfFghiJlnNpqQrsStuUvx --du --si --dirsfirst --noreport --prune --gitignore",
            "-ILP --charset --filelimit --sort",
        ),
    program("uniq", &[read("$"), read("* $"), change("*", write_first)])
        .reads_with("-cdDiuz --count --repeated --unique --ignore-case", "-fsw"),
    program("xxd", &[read("$"), read("* $"), change("*", write_first)])
        .reads_with("-a -b -e -i -p -ps -plain -r -u -c* -g* -l* -s*", "-c -g -l -s")
        .single_dash(),
    program("file", &[read("!-C|--compile"), mild("", "compiles a magic file")])
        .reads_with("-bhikLNrsz --brief --mime* --dereference", ""),
    program("rg", &[read("!--pre|--hostname-bin"), unlisted("")]).reads_with(
        "-abcFHiIlLnNopPqsSuUvwxz --no-* --files* --hidden --ignore-case --smart-case \
         --line-number --count* --fixed-strings --word-regexp --invert-match --only-matching \
         --multiline* --pcre2 --json --stats --heading --column --vimgrep --follow --text --trim \
         --quiet --with-filename --type-list",
        "-ABCEefgjmMrtT --glob --iglob --type --type-not --regexp --color --sort --sortr \
         --context --after-context --before-context --max-* --replace",
    ),
    program(
        "yq",
        &[
            change("-i|--inplace|--in-place", edit_last),
            read("!-i|--inplace|--in-place|-s|--split-exp"),
            mild("", "splits {} into files"),
        ],
    )
    .reads_with(
        "-cCeMnNPrSyYj --raw-output --prettyPrint --no-colors --no-doc",
        "-Iop --output-format --input-format",
    ),
    program("sar", &[read("!-o"), mild("", "records the host's load")])
        .reads_with("-ABbCdFfHhIiejmnPpqrSstuvWwyz --human --pretty --dec --dev --iface --fs", ""),
    program(
        "blkid",
        &[
            read("!-g|-w|-c|--garbage-collect|--cache-file"),
            read("-c|--cache-file=/dev/null !-g|-w|--garbage-collect"),
        ],
    )
    .reads_with("-dikpl", "-cLostU --cache-file --output --match-tag --label --uuid"),
    program("lastlog", &[read("!-C|-S|--clear|--set")])
        .reads_with("", "-btu --before --time --user"),
    program("sensors", &[read("!-s|--set")]).reads_with("-Afju", ""),
    program("dmidecode", &[read("!--dump-bin")]).reads_with("-qu --quiet", "-stH --string --type"),
    program("lshw", &[read("!-dump")])
        .reads_with("-short -businfo -json -xml -html -quiet -sanitize -numeric", "-class -C -c")
        .single_dash(),
    program(
        "nvidia-smi",
        &[
            read(
                "?-L|-q|-d|-i|-l|-lms|-x|-u|--loop*|--query|--display|--xml-format|--query-*|\
                 --format|--list-gpus|--id $",
            ),
            read("topo|pmon|dmon ?-m|-s|-c|-d|-i|-o"),
            read("nvlink ?-s|--status|-c|-i"),
        ],
    )
    .single_dash()
    .value_options("-d -i -l"),
    program(
        "fuser",
        &[destructive("-k|--kill", "kills the processes that use {}"), read("!-k|--kill")],
    )
    .reads_with("-acmMsuv --all --mount --user --verbose", "-n"),
    program(
        "systemd-analyze",
        &[
            read("$"),
            read(
                "time|blame|critical-chain|security|verify|calendar|cat-config|dump|plot|dot|\
                 timestamp|timespan|unit-paths|exit-status|unit-files|capability|syscall-filter|\
                 filesystems|compare-versions",
            ),
            read("log-level|log-target|service-watchdogs $"),
        ],
    )
    .reads_with("-q --system --user --no-pager --order --require --json --iterations", ""),
    // Their words are data, so a verb among them means nothing.
    program("logger systemd-notify", &[mild("", "writes to the system's log")]),
    program("mail mailx mutt wall write notify-send", &[mild("", "sends a message")]),
    program(
        "man info",
        &[
            read(
                "?-k|-f|-w|-a|-K|-s|-i|-I|--apropos|--whatis|--where|--path|--all|--locale|\
                 --no-*",
            ),
            mild("", "shows a manual"),
        ],
    ),
    reader("locate plocate", "-AbceiNrw --regex --ignore-case --existing --count", "-ln --limit"),
    reader("ag", "-aABcCfFHilLnoQrsStuUvwz --hidden", "-gGm --ignore --depth"),
    program("bat batcat", &[mild("cache", "builds or clears the cache of {program}"), read("")])
        .reads_with(
            "-AnpP --plain --number",
            "-lr --style --paging --color --language --line-range",
        ),
    program(
        "sync glances dstat inxi cloc tokei ncdu neofetch fastfetch pwgen",
        &[routine("", "shows what {program} finds")],
    ),
    program(
        "ab wrk hey siege iperf iperf3 speedtest speedtest-cli",
        &[mild("", "measures the speed of {}")],
    ),
    program("sendmail msmtp swaks", &[mild("", "sends mail")]).runs_unconfined(),
    program(
        "ldd",
        &[
            read(
                "?-v|-u|-d|-r|--verbose|--data-relocs|--function-relocs /bin/*|/sbin/*|/usr/*|\
                 /lib* $",
            ),
            mild("", "lists the libraries of {}"),
        ],
    ),
    program(
        "htop iotop iftop nethogs",
        &[
            read(
                "?-b|-o|-n|-d|-P|-a|-t|-k|-q|-u|-p|-s|-i|-N|-B|-C|--batch|--only|--iter|--delay|\
                 --pid|--user|--tree|--sort-key|--processes|--accumulated",
            ),
            mild("", "shows what {program} finds"),
        ],
    )
    .value_options("-n? -d?"),
    reader("atop", "-abcdegmnrsv", "-P"),
];

fn cat(call: &mut Call, args: &Args, files: &[Word]) {
    read_operands(call, args, files);
    // An option such as `-n` changes what is printed.
    if !args.flags.is_empty() {
        return;
    }
    match files {
        [] => call.prints_input(),
        [file] => call.prints_file(file),
        _ => {}
    }
}

pub fn read_operands(call: &mut Call, _: &Args, files: &[Word]) {
    for file in files {
        call.reads(file);
    }
}

pub fn write_first(call: &mut Call, _: &Args, files: &[Word]) {
    if let Some(file) = files.first() {
        call.writes(file, WriteMode::Replace);
    }
}

fn edit_last(call: &mut Call, _: &Args, files: &[Word]) {
    if let Some(file) = files.last() {
        call.writes(file, WriteMode::Append);
    }
}

#[test]
fn examples() {
    super::check(
        "read sort -k2 -n /etc/passwd | uniq -c
        read grep -r \"$pattern\" $files
        change sort $options in.txt
        change sort --out=sorted.txt in.txt
        change uniq *.txt
        risky rg --pre ./x needle
        change logger delete
        destructive sort -o /etc/hosts /etc/hosts
        destructive fuser -k 8080/tcp
        read ldd /usr/bin/curl
        change ldd ./downloaded",
    );
}
