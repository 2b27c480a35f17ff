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
        ("dotenv-linter .env", "dotenv-linter fix .env"),
        ("rpcinfo -p", "rpcinfo -d 100003 3"),
        ("checksec --file=a", "checksec --update"),
        ("nm -D a.so", "nm --plugin b.so a.o"),
        ("pt-query-digest slow.log", "pt-query-digest --filter 'unlink 1' slow.log"),
        ("bpftool prog dump xlated id 1", "bpftool prog dump xlated id 1 file out"),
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
    ] {
        if class(read) != Class::Read || class(more) == Class::Read {
            wrong.push(format!("{read}: {}; {more}: {}", class(read), class(more)));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
