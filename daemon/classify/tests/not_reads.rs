//! Programs that mostly look, with the words that make them do more. Nothing here is run.

use ssh_mcp_classify::{Class, Context, classify};

#[test]
fn an_option_that_writes_or_runs_something_ends_a_read() {
    let class = |text| classify(text, &Context::default()).class();
    let mut wrong = Vec::new();
    for (read, more) in [
        ("pidstat -d 1 1", "pidstat 1 1 -e rm -r data"),
        ("sudo pidstat 1 1", "sudo pidstat 1 1 -e rm -r data"),
        ("git ls-remote origin", "git ls-remote --exec=./a ."),
        ("git ls-remote --tags .", "git ls-remote --exe ./a ."),
        ("rabbitmqadmin list queues", "rabbitmqadmin get queue=q ackmode=ack_requeue_false"),
        ("ceph auth get client.a", "ceph auth get-or-create client.a"),
        ("ceph auth ls", "ceph auth get-or-create-key client.a"),
        ("ceph osd dump", "ceph osd dump -o map"),
        ("ceph health detail", "ceph health mute OSD_DOWN"),
        ("rados -p a ls", "rados -p a get object file"),
        ("dmsetup ls", "dmsetup ls --exec 'dmsetup remove'"),
        ("virsh pool-list", "virsh 'undefine vm; pool-list'"),
        ("virsh list --all", "virsh 'destroy a-list'"),
        ("virsh net-info a", "virsh -l file list"),
        ("salt web status.uptime", "salt web service.restart status.x"),
        ("salt 'a.example.org' test.ping", "salt web status.uptime,system.halt ,"),
        ("salt-call test.ping", "salt-call service.restart status.x"),
        ("salt -t 5 web test.ping", "salt status.example.org state.apply"),
        ("pv file", "pv -U file"),
        ("pv -L 1m file", "pv -R 12 -L 1"),
        ("pmap -x 1", "pmap -N file"),
        ("pmap 1", "pmap -n"),
        ("rpcinfo -p", "rpcinfo -d 100003 3"),
        ("nm -D a.so", "nm --plugin b.so a.o"),
        ("varnishlog -d", "varnishlog -P file"),
        ("varnishncsa -d", "varnishncsa -P file"),
        ("bat notes", "bat cache --clear"),
        ("chronyc clients", "chronyc clients -r"),
        ("kubectl kustomize base", "kubectl kustomize base -o file"),
        ("aws appconfig list-applications", "aws appconfigdata get-latest-configuration file"),
        ("aws iam get-user", "aws location get-map-tile file"),
        ("pkg-config --libs a", "pydoc module"),
        ("python3 --version", "python3 -m pydoc module"),
        ("vagrant global-status", "vagrant global-status --prune"),
        ("journalctl -n 5", "journalctl -n --rotate"),
        ("git diff -b HEAD", "git diff -b --output=file"),
        ("kubectl logs -f -n shop web", "kubectl logs -f --log-file=file web"),
        ("xxd -ps in", "xxd -ps in out"),
        ("zstdcat a.zst", "zstdcat a.zst -o file"),
        ("diff a b", "diff3 --diff-program=./a a b c"),
        ("drill example.org", "drill -q file example.org"),
        ("lspci -nnk", "lspci -q"),
        ("lxc-ls -f", "lxc-ls -o file"),
        ("smbstatus -b", "smbstatus -l directory"),
        ("rsyslogd -N1", "rsyslogd -N1 -o file"),
        ("iotop -bon 1", "iotop -W"),
        ("ipset list -n", "ipset list -f file"),
        ("lvs -o +devices", "lvs --config 'log {file=\"file\"}'"),
        ("restic snapshots", "restic snapshots --password-command ./a"),
        ("podman ps -a", "podman ps --cpu-profile file"),
        ("sed -n 1p a", "sed -I .old 1d a"),
        ("find . -xdev -print", "find . -rm"),
        ("brctl show", "brctl delbr show"),
        ("redis-cli hgetall a", "redis-cli hgetdel a fields 1 b"),
        ("ceph status", "ceph log hello"),
        ("gcloud pubsub topics list", "gcloud pubsub subscriptions seek events"),
        ("aws lambda get-function", "aws cloudfront get-function --name a file"),
        ("locale -a", "locale-gen --help"),
    ] {
        if class(read) != Class::Read || class(more) == Class::Read {
            wrong.push(format!("{read}: {}; {more}: {}", class(read), class(more)));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn a_program_that_was_not_checked_is_never_a_read() {
    for text in [
        "dotenv-linter fix .env",
        "checksec --update",
        "pt-query-digest --filter 'unlink 1' slow.log",
        "bpftool prog dump xlated id 1 file out",
    ] {
        assert_ne!(classify(text, &Context::default()).class(), Class::Read, "{text}");
    }
}

#[test]
fn an_option_that_is_not_listed_ends_a_read() {
    for read in [
        "sort a",
        "ss -tln",
        "journalctl -u a",
        "systemctl status a",
        "docker ps",
        "docker compose logs",
        "git log",
        "kubectl get pods",
        "helm list",
        "apt list",
        "pip list",
        "openssl x509",
        "zfs list",
        "gcloud projects list",
        "pm2 list",
        "tcpdump -n",
    ] {
        let class = |option| classify(&format!("{read} {option}"), &Context::default()).class();
        assert_eq!((class(""), class("--unheard-of")), (Class::Read, Class::Change), "{read}");
    }
}
