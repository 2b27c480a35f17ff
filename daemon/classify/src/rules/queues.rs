//! Message brokers, and the stores that keep a cluster's state.

use super::{
    table::{BY_VERB, Program, destructive, grave, mild, program, read, risky},
    unknown,
};

const DUMPS_DATABASE: &str = "saves a copy of a database";
const RESTORES: &str = "restores a backup over existing data";

pub const PROGRAMS: &[Program] = &[
    program(
        "etcdctl",
        &[
            destructive("snapshot restore", RESTORES),
            read("get|version"),
            read("endpoint|member|alarm|snapshot health|status|list|hashkv"),
            read("watch * $"),
            read("user|role|lease|auth list|get|status|timetolive"),
            mild("snapshot save", DUMPS_DATABASE),
            risky("put", "sets {}"),
        ],
    )
    .reads_with(
        "--prefix --keys-only --print-value-only --cluster --limit",
        "-w --endpoints --cacert --cert --key --user --write-out",
    ),
    program(
        "rabbitmqctl",
        &[
            grave("reset|force_reset", "erases the broker's data"),
            read("status|environment|report|cluster_status|node_health_check|list_*"),
            BY_VERB,
        ],
    )
    .reads_with("-qs --quiet --silent --no-table-headers", "-np --vhost --formatter"),
    program(
        "rabbitmq-diagnostics rabbitmq-plugins",
        &[read("status|ping|list|check_*|memory_breakdown|alarms|listeners ?-q|-e"), BY_VERB],
    ),
    program("rpk nats pulsar-admin", &[BY_VERB]),
    program(
        "rabbitmqadmin",
        // Even a message that is put back is marked as delivered, and may lose its place.
        &[risky("get", "takes messages from a queue"), read("list|show"), BY_VERB],
    ),
    program(
        "kafka-topics.sh kafka-topics kafka-consumer-groups.sh kafka-consumer-groups \
         kafka-configs.sh kafka-configs kafka-acls.sh kafka-acls kafka-log-dirs.sh \
         kafka-reassign-partitions.sh kafka-leader-election.sh kafka-delete-records.sh",
        &[
            read(
                "--list|--describe !--alter|--delete*|--create|--reset-offsets|--execute|--add*|\
                 --remove",
            ),
            mild("--create", "creates a topic"),
        ],
    )
    .reads_with(
        "--all-* --members --state --verbose --under-* --unavailable-partitions",
        "--bootstrap-server --zookeeper --topic --group --entity-type --entity-name \
         --command-config",
    ),
    program(
        "mosquitto_pub kafka-console-producer.sh kafka-console-producer",
        &[risky("", "publishes a message").and_judge(unknown::judge_signs)],
    ),
];

#[test]
fn examples() {
    super::check(
        "read etcdctl watch /config
        risky etcdctl watch /config -- ./changed
        read kafka-topics.sh --list --bootstrap-server localhost:9092
        final rabbitmqctl reset",
    );
}
