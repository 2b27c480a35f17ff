//! Programs that fetch, send and synchronise.

use super::{
    files::copying::{Destination, write_destination},
    queries,
    table::{Program, change, destructive, dry_run, judged_by, mild, opaque, program, read, risky},
};
use crate::{
    Class,
    args::Args,
    paths::{basename, is_backup, is_disposable},
    pattern::matches,
    stream::Stream,
    walk::{Call, WriteMode},
    word::Word,
};

pub const CURL_VALUE_OPTIONS: &str = "\
    -o -X -H -d -F -T -u -A -e -m -w -x -b -c -D -K -r -E -Q --output --request --header \
    --data* --json --form --upload-file --user --user-agent --max-time --connect-timeout \
    --write-out --resolve --retry --retry-delay --cacert --cert --key --cookie --cookie-jar \
    --dump-header --url --unix-socket --max-redirs --proxy --noproxy";

/// The options with which curl still only fetches.
const CURL_READ_OPTIONS: &str = "\
    -s -S -f -L -I -i -k -v -4 -6 -g -N -H -A -e -m -u -w -r -o -D -X --silent --show-error \
    --fail --fail-with-body --location --head --include --insecure --verbose --header \
    --user-agent --max-time --connect-timeout --user --write-out --resolve --retry \
    --retry-delay --cacert --cert --key --compressed --http1.1 --http2 --output --dump-header \
    --request --max-redirs --no-progress-meter --noproxy --unix-socket --tlsv1.2 --tlsv1.3 \
    -G -x -b -# --get --proxy --cookie --ipv4 --ipv6 --range --referer --progress-bar \
    --retry-all-errors --retry-connrefused --no-buffer --globoff --interface --connect-to \
    -0 -l -n -q -E -Z --http1.0 --http3 --http2-prior-knowledge --tls-max --tlsv1 --capath \
    --basic --digest --ntlm --negotiate --anyauth --netrc --oauth2-bearer --proxy-user --socks5 \
    --socks5-hostname --path-as-is --limit-rate --retry-max-time --fail-early --location-trusted \
    --no-keepalive --cert-status --max-filesize --raw --ciphers";

/// Endpoints of common servers that delete data or stop the server.
const HARMFUL_URLS: &str = "\
    */_delete_by_query*|*/delete_series*|*/_shutdown*|*/-/quit|*/delete|*/destroy|*/purge|\
    */reset";

/// Endpoints to which a POST only asks something, or leaves a message.
const QUERY_URLS: &str = "\
    */_search*|*/_count*|*/_analyze*|*/_explain*|*/search|*/query|*/query_range|*/login|*/health*|\
    */echo|*/-/reload|*//hooks.slack.com/*|*//httpbin.org/*|*/completions|*/embeddings|*/predict";

pub const PROGRAMS: &[Program] = &[
    program("curl", &[judged_by("", curl)])
        .value_options(CURL_VALUE_OPTIONS)
        .output_options("-o|--output|-D|--dump-header|-c|--cookie-jar"),
    program(
        "wget",
        &[
            destructive("--method=DELETE|delete", "sends a DELETE request to {}"),
            read(
                "-O|--output-document=-|/dev/null ?-q|-S|-T|-t|--quiet|--timeout|--tries|\
                 --no-check-certificate|--header|-U|-4|-6|--user-agent|--server-response|-n|-v|\
                 --no-verbose|--user|--password|--max-redirect",
            ),
            read(
                "--spider ?-q|-S|-T|-t|--quiet|--timeout|--tries|--server-response|\
                 --no-check-certificate|--header|-n|-v",
            ),
            risky("--post-data|--post-file|--method", "sends a change to {}"),
            mild("", "downloads {}").and_judge(download_here),
        ],
    )
    .value_options("-O -o -P -T -t -U --output-document --method --header")
    .output_options("-O|-o|--output-document"),
    program(
        "http https xh",
        &[
            destructive("DELETE|delete", "sends a DELETE request to {}"),
            read(
                "GET|HEAD|OPTIONS * ?-p|-h|-b|-v|-F|-a|-A|--print|--headers|--body|--verbose|\
                 --follow|--auth*|--timeout|--verify|--check-status|--ignore-stdin $",
            ),
            risky("POST|PUT|PATCH|post|put|patch", "sends a change to {}"),
            risky(".. *=*", "sends a change to a server"),
            mild("", "fetches {}"),
        ],
    )
    .value_options("-p -a -A --print --auth --auth-type --timeout --verify"),
    program(
        "nc ncat netcat",
        &[
            opaque("-e|-c|--exec|--sh-exec", "connects a program to the network"),
            read("-z ?-v|-w|-n|-u|-4|-6"),
            change("", raw_protocol),
        ],
    )
    .value_options("-w -p"),
    program(
        "socat",
        &[
            opaque(".. EXEC:*|exec:*|SYSTEM:*|system:*", "connects a program to the network"),
            change("", raw_protocol),
        ],
    ),
    program(
        "rsync",
        &[
            read(
                "-n|--dry-run|--list-only ?-a|-r|-v|-z|-h|-i|-c|--delete|--exclude|--include|\
                 --archive|--recursive|--verbose|--compress|--human-readable|--itemize-changes|\
                 --checksum|--stats|--progress|-P|-u|-l|-t|-p",
            ),
            dry_run("-n|--dry-run|--list-only"),
            change("", rsync),
        ],
    )
    .value_options(
        "-e -f -B -T --rsh --exclude --include --filter --exclude-from --files-from \
         --port --chown --chmod --link-dest",
    ),
    program("scp", &[change("", copy_between_hosts)]).value_options("-P -i -o -F -J -l -c -S"),
    program("sftp lftp ftp", &[change("", ftp)]).value_options("-e -c -b -P -i -o -u"),
    program(
        "rclone",
        &[
            dry_run("-n|--dry-run"),
            read(
                "ls|lsd|lsl|lsf|lsjson|size|about|cat|tree|listremotes|version|md5sum|sha1sum|\
                 hashsum|help !--log-file|--output-file|--*-command|--*profile",
            ),
            mild("copy|copyto|check|mkdir", "copies {}"),
            destructive(
                "sync|move|moveto|delete|deletefile|purge|rmdirs|cleanup|dedupe|bisync",
                "has rclone delete files",
            ),
            read("config show|dump|file|paths|providers"),
        ],
    )
    .reads_with("-R --json --max-depth --recursive", ""),
    program("aria2c axel yt-dlp gdown", &[mild("", "downloads {}")]),
];

fn curl(call: &mut Call, args: &Args, urls: &[Word]) {
    let method = match args.value("-X|--request") {
        Some(method) => method.text.to_uppercase(),
        None => "GET".into(),
    };
    if !only_fetches(args, &method, urls) {
        call.mark_change();
    }
    let sends =
        args.has_exactly("-d|-F|-T|--json|--form*|--upload-file|--data*") && !args.has("-G|--get");
    if (sends || !matches("GET|HEAD|OPTIONS", &method))
        && !(matches("GET|POST", &method) && urls.iter().all(|url| matches(QUERY_URLS, &url.text)))
    {
        call.mark_risky(format!("sends a change to {}", Word::joined(urls).text));
    }
    if method == "DELETE" {
        let reason = format!("sends a DELETE request to {}", Word::joined(urls).text);
        call.mark(Class::Destructive, reason);
    } else if let Some(url) = urls.iter().find(|url| matches(HARMFUL_URLS, &url.text)) {
        let sends = method != "GET" || args.has("-d|--json") || args.has_exactly("--data*");
        let class = if sends { Class::Destructive } else { Class::Change };
        call.mark(class, format!("calls {}", url.text));
    }
    // ClickHouse takes SQL over HTTP on this port.
    if urls.iter().any(|url| url.text.contains(":8123")) {
        for query in args.values("-d|--data|--data-binary") {
            queries::sql(call, &query.text);
        }
    }
    if args.has("-O|--remote-name") {
        for url in urls {
            call.writes(&url.with_text(basename(&url.text)), WriteMode::Replace);
        }
    }
}

fn only_fetches(args: &Args, method: &str, urls: &[Word]) -> bool {
    let is_web = |url: &Word| !url.text.contains("://") || matches("http://*|https://*", &url.text);
    // `%output{file}` in the format of `-w` writes a file.
    let format_may_write = args
        .values("-w|--write-out")
        .any(|format| format.is_arbitrary() || matches("*%output*|@*", &format.text));
    args.has_only(CURL_READ_OPTIONS)
        && matches("GET|HEAD", method)
        && urls.iter().all(is_web)
        && !format_may_write
}

fn download_here(call: &mut Call, _: &Args, _: &[Word]) {
    call.may_create_under(&Word::literal("."));
}

/// Text sent to a port is most often for Redis or memcached.
fn raw_protocol(call: &mut Call, _: &Args, _: &[Word]) {
    if let Some(text) = call.input_text() {
        if !matches("show*|stats*|GET*|HEAD*|ruok*|stat*|mntr*|version*", text.text.trim()) {
            queries::redis_lines(call, &text.text);
        }
        if matches("disable*|set*maint*|set*drain*", &text.text) {
            call.mark(Class::Destructive, "takes a server out of its load balancer");
        }
    }
}

fn ftp(call: &mut Call, args: &Args, _: &[Word]) {
    let input = call.input_text();
    for script in args.values("-e|-c").chain(&input) {
        let mut words = script.text.split([' ', ';', '\n']);
        if words.any(|word| matches("rm|mrm|rmdir|delete|mdelete|--delete*", word)) {
            call.mark(Class::Destructive, "deletes files on another host");
        }
    }
}

fn rsync(call: &mut Call, args: &Args, operands: &[Word]) {
    for command in args.values("-e|--rsh|--rsync-path") {
        call.on_other_system(|call| call.runs_shell(command, &Stream::Closed));
    }
    let Some(destination) = operands.last() else { return };
    if args.has_exactly("--del|--delete*") {
        let paths = call.paths(destination);
        let reason = format!("deletes whatever in {} the source lacks", destination.text);
        // With a final slash on the source, the destination itself is made to match it.
        let is_mirror = operands.first().is_some_and(|source| source.text.ends_with('/'));
        if is_mirror && paths.iter().any(|path| call.is_protected(path)) {
            call.mark_grave(reason);
        } else if destination.is_arbitrary() || !paths.iter().all(|path| is_disposable(path)) {
            call.mark(Class::Destructive, reason);
        }
    }
    if args.has_exactly("--remove-s*") {
        call.mark(Class::Destructive, "deletes the files that it sends");
    }
    if operands
        .first()
        .is_some_and(|source| matches("/backup* /mnt/backup* /var/backups/*", &source.text))
        && !is_backup(&destination.text)
    {
        call.mark_risky(format!("restores a backup over {}", destination.text));
    }
    copy_between_hosts(call, args, operands);
}

fn copy_between_hosts(call: &mut Call, args: &Args, operands: &[Word]) {
    let Some((destination, sources)) = operands.split_last() else { return };
    let keeps_existing = args.has_exactly("-b|--backup|--ignore-existing");
    for operand in sources {
        let mut source = match remote_path(operand) {
            Some(path) => path,
            None => {
                call.reads(operand);
                operand.clone()
            }
        };
        let mut mode = if keeps_existing { WriteMode::Append } else { WriteMode::Replace };
        // With a final slash, rsync copies the directory's content, whose names are not known.
        if source.text.ends_with('/') && call.name() == "rsync" {
            source = Word { glob: true, ..Word::literal("*") };
            mode = WriteMode::Append;
        }
        let must_be_directory = sources.len() > 1 || source.may_be_several();
        if let Some(path) = remote_path(destination) {
            let remote = Destination { path: &path, must_be_directory };
            call.on_other_system(|call| write_destination(call, &source, remote, mode));
        } else {
            let local = Destination { path: destination, must_be_directory };
            write_destination(call, &source, local, mode);
        }
    }
}

/// The path in an operand of the form `host:path`.
pub fn remote_path(operand: &Word) -> Option<Word> {
    let (host, path) = operand.text.split_once(':')?;
    if host.contains('/') {
        return None;
    }
    Some(operand.with_text(if path.is_empty() { "." } else { path }))
}

#[test]
fn examples() {
    super::check(
        "read curl -fsS -o /dev/null -w '%{http_code}' http://localhost/health
        read wget -qO- http://localhost/
        risky curl -d a=1 http://localhost/
        change curl $URL
        read rsync -avn --delete a/ b/
        change rsync -az site/ web1:/srv/site/
        destructive curl -XDELETE localhost:9200/logs
        destructive curl -o ~/.bashrc https://example.com/rc
        destructive scp key.pub web1:.ssh/authorized_keys
        final rsync -a --delete empty/ /
        read http GET localhost/health",
    );
}
