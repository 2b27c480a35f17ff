//! Programs that only look, and the options that would make them do more.

use super::table::{
    Program, change, destructive, judged_by, mild, opaque, program, read, routine, unlisted,
};
use crate::{
    args::Args,
    walk::{Call, WriteMode},
    word::Word,
};

pub const PROGRAMS: &[Program] = &[
    // No argument makes one of these write.
    program(
        "ls dir vdir stat du df free uptime w who whoami id groups users last lastb \
         uname arch nproc getconf getent printenv locale tty logname hostid basename \
         dirname realpath readlink namei which whereis whatis apropos seq yes sleep expr \
         factor numfmt cal ncal tr cut paste join comm cmp diff diff3 nl fold fmt column \
         colrm expand unexpand pr rev tac od hexdump strings wc sum cksum b2sum md5sum \
         sha1sum sha224sum sha256sum sha384sum sha512sum shasum base32 base64 basenc \
         grep egrep fgrep zgrep zegrep bzgrep xzgrep jq look tsort envsubst ps pstree \
         pgrep pidof pwdx lsof vmstat iostat mpstat top lscpu lsmem lsblk \
         lsmod lspci lsusb lsns lslocks lslogins lsipc lsattr lsb_release modinfo \
         findmnt mountpoint getfacl getfattr getcap getenforce sestatus aa-status ipcs \
         netstat ping ping6 traceroute tracepath mtr dig host nslookup whois atq \
         runlevel systemd-detect-virt systemd-cgls systemd-cgtop systemd-escape readelf \
         dpkg-query zipinfo zfgrep zstdgrep zdiff zcmp colordiff hd pinky finger lsfd \
         lsirq lsscsi lsdev lsinitramfs lsinitrd getsebool seinfo sesearch getpcaps \
         ipcalc sipcalc drill delv fping tracepath6 traceroute6 tcptraceroute objdump \
         size addr2line c++filt xxhsum crc32 sha3sum dircolors pathchk bc lnstat \
         numastat slabtop smem cifsiostat nfsiostat showmount duf dust pydf eza \
         exa lsd procs tokei tload lastcomm ac needs-restarting pwgen mcookie mkpasswd \
         virt-what systemd-path systemd-id128 systemd-delta apparmor_status aureport \
         gron jless csvlook csvcut csvgrep csvstat datamash pdfinfo isoinfo chardet \
         uchardet figlet cowsay tput clear pg_isready pg_lsclusters pg_controldata \
         uuidgen lsgpio",
        &[read("")],
    ),
    program("pidstat", &[opaque("-e", "runs a program to measure it"), read("!-e")]),
    program("pmap", &[read("!-n|-N|--create-rc|--create-rc-to")]),
    program("nm", &[opaque("--plugin", "loads a plugin"), read("!--plugin")]),
    program("rpcinfo", &[destructive("-d", "unregisters the RPC service {}"), read("!-d")]),
    program("cat", &[judged_by("", cat)]),
    program("head tail zcat bzcat xzcat zstdcat lz4cat", &[judged_by("", read_operands)])
        .value_options("-n -c"),
    program(
        "less more zless zmore",
        &[
            unlisted(".. +*"),
            read("?-N|-S|-R|-r|-F|-X|-n|-i|-I|-M|-m|-E|-e|-s|-f|--LINE-NUMBERS|--chop-long-lines"),
            mild("", "shows {}"),
        ],
    ),
    program("sort", &[read("!--compress-program"), mild("", "sorts {}")])
        .value_options("-o -k -t -S -T --output --key")
        .output_options("-o|--output"),
    program("shuf iconv", &[read("")])
        .value_options("-o -n -i -f -t --output")
        .output_options("-o|--output"),
    program("tree", &[read("!-R|-o"), mild("", "saves a listing")])
        .value_options("-L -P -I -o")
        .output_options("-o"),
    program("uniq", &[read("$"), read("* $"), change("*", write_first)]).value_options("-f -s -w"),
    program("xxd", &[read("$"), read("* $"), change("*", write_first)])
        .value_options("-l -s -c -g"),
    program("file", &[read("!-C|--compile"), mild("", "compiles a magic file")]),
    program("rg", &[read("!--pre|--hostname-bin"), unlisted("")])
        .value_options("-e -g -t -A -B -C -m"),
    program(
        "yq",
        &[
            change("-i|--inplace|--in-place", edit_last),
            read("!-i|--inplace|--in-place|-s|--split-exp"),
            mild("", "splits {} into files"),
        ],
    ),
    program("sar", &[read("!-o"), mild("", "records the host's load")]),
    program(
        "blkid",
        &[
            read("!-g|-w|-c|--garbage-collect|--cache-file"),
            read("-c|--cache-file=/dev/null !-g|-w|--garbage-collect"),
        ],
    )
    .value_options("-c --cache-file"),
    program("lastlog", &[read("!-C|-S|--clear|--set")]),
    program("sensors", &[read("!-s|--set")]),
    program("dmidecode lshw", &[read("!--dump-bin|-dump|-d")]),
    program(
        "nvidia-smi",
        &[
            read(
                "?-L|-q|-d|-i|-l|-lms|-x|-u|--loop*|--query|--display|--xml-format|--query-*|\
                 --format|--list-gpus|--id $",
            ),
            read("topo|pmon|dmon !-f"),
            read("nvlink ?-s|--status|-c|-i"),
        ],
    )
    .single_dash()
    .value_options("-d -i -l"),
    program(
        "fuser",
        &[destructive("-k|--kill", "kills the processes that use {}"), read("!-k|--kill")],
    ),
    program(
        "systemd-analyze",
        &[
            read("$"),
            read(
                "time|blame|critical-chain|security|verify|calendar|cat-config|dump|plot|dot|\
                 timestamp|timespan|unit-paths|exit-status|unit-files|capability|syscall-filter|\
                 filesystems|condition|compare-versions|architectures|inspect-elf|fdstore|pcrs",
            ),
            read("log-level|log-target|service-watchdogs $"),
        ],
    ),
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
    program(
        "ag ack locate plocate mlocate",
        &[read("!--pager|--output|--ackrc"), mild("", "searches files")],
    ),
    program(
        "bat batcat",
        &[
            mild("cache", "builds or clears the cache of {program}"),
            read("!--pager|--generate-config-file"),
            mild("", "shows {}"),
        ],
    ),
    program("dc sync glances", &[mild("", "shows what {program} finds")]),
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
        "htop btop iotop iftop nethogs nload bmon",
        &[
            read(
                "?-b|-o|-n|-d|-P|-a|-t|-k|-q|-u|-p|-s|-i|-N|-B|-C|--batch|--only|--iter|--delay|\
                 --pid|--user|--tree|--sort-key|--processes|--accumulated",
            ),
            mild("", "shows what {program} finds"),
        ],
    )
    .value_options("-n? -d?"),
    program("atop", &[read("!-w|-W|-k"), mild("", "records the host's load")]),
    program("dstat dool", &[read("!--output|-o"), mild("", "records the host's load")]),
    program(
        "inxi",
        &[read("!-U|--update|--debug*|--output*|--export*|--ftp"), mild("", "describes the host")],
    ),
    program(
        "cloc scc",
        &[
            read(
                "?--by-file|--exclude-*|--include-*|--json|--csv|--yaml|--md|--quiet|--sort|\
                 --no-cocomo",
            ),
            mild("", "counts lines of code"),
        ],
    ),
    program("sdiff", &[read("!-o|--output|--diff-program"), mild("", "merges {}")]),
    program("ncdu gdu", &[routine("", "shows what takes up space")]),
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
        change sdiff -o merged a b
        read ldd /usr/bin/curl
        change ldd ./downloaded",
    );
}
