//! Infrastructure tools and cloud clients. A command that matches no rule here is judged by its
//! verbs, in `unknown`.

use super::{
    table::{
        BY_VERB, Program, change, destructive, dry_run, grave, judged_by, mild, program, read,
        risky, routine, unlisted,
    },
    unknown,
};
use crate::{Class, args::Args, pattern::matches, stream::Stream, walk::Call, word::Word};

const DATABASE_OR_DISK: &str = "deletes a cloud database or disk";
const REIMAGES: &str = "replaces what a server or database holds";

const SALT_READS: &str = "\
    .. test.ping|test.version|grains.items|grains.item|grains.get|pillar.items|pillar.get|\
    disk.usage|status.*|service.status";

pub const PROGRAMS: &[Program] = &[
    program(
        "terraform tofu terragrunt",
        &[
            dry_run("plan"),
            destructive(".. destroy", "destroys infrastructure"),
            destructive(".. apply -destroy|--destroy|-replace", "destroys infrastructure"),
            destructive(
                ".. apply -auto-approve|--auto-approve",
                "applies a plan unseen, which can destroy infrastructure",
            ),
            destructive("taint|force-unlock", "changes Terraform's state"),
            destructive("state push|mv", "changes Terraform's state"),
            read("-v|-version|-help ?- $"),
            read("providers schema"),
            read("metadata functions"),
            // `-check=false` formats after all.
            mild("fmt -check=* ?-diff|-recursive|-no-color", "formats a Terraform project"),
            read("fmt -check ?-diff|-recursive|-no-color"),
            risky(".. apply", "applies a plan to the infrastructure"),
            read("show|output|version|graph"),
            read("providers $"),
            read("state list|show|pull"),
            read("workspace list|show"),
            mild("init !-migrate-state|-force-copy", "prepares a Terraform project"),
            mild(
                "validate|fmt|get|test|providers|console",
                "checks or formats a Terraform project",
            ),
            mild("workspace new|select", "switches the workspace"),
        ],
    )
    .single_dash(),
    program(
        "pulumi",
        &[
            destructive("up -y|--yes", "applies a plan unseen, which can destroy infrastructure"),
            BY_VERB,
        ],
    ),
    program(
        "aws",
        &[
            dry_run("--dry-run|--dryrun"),
            mild(
                "* get-object|get-object-torrent|get-*-token|get-*-output|get-export|get-sdk|\
                 get-*media*|get-clip|get-*-stream|get-package-version-asset|get-configuration|\
                 get-*-credentials|get-*-shadow|get-snapshot-block|update-kubeconfig|\
                 get-latest-configuration|get-hosted-configuration-version|get-*-tile|\
                 get-map-glyphs|get-map-sprites|get-map-style-descriptor|get-tile|get-static-map|\
                 get-raw-message-content|get-read-set|get-reference|get-profile|get-image-frame|\
                 get-image-set-metadata|get-introspection-schema|get-work-unit-results",
                "fetches a file or a credential",
            ),
            read(
                "* describe-*|list-*|get-*|head-*|lookup-*|filter-*|search-*|batch-get-*|ls|\
                 list|get|tail|query|scan|wait !--*file",
            ),
            grave(
                "rds|dynamodb|ec2 delete-db-instance|delete-db-cluster|delete-table|\
                 delete-volume",
                DATABASE_OR_DISK,
            ),
            destructive("s3 rb|mv", "deletes {}"),
            destructive(
                "* release-*|detach-*|disassociate-*|schedule-key-deletion|deactivate-*",
                "takes a cloud resource away",
            ),
            destructive("route53 change-* --change-batch=*DELETE*", "deletes DNS records"),
            destructive("iam update-* --status=Inactive", "turns a credential off"),
            read("help"),
            read("* help ?- $"),
            read("configure list-profiles"),
            read(
                "* simulate-*|estimate-*|validate-template|test-dns-answer|\
                 decode-authorization-message !--*file",
            ),
            mild("s3 cp|sync !--delete|--acl|--grants", "copies {}"),
            mild("s3 mb|presign", "creates {}"),
            mild(
                "* create-snapshot|create-*-snapshot|create-image|create-tags|create-bucket|\
                 create-repository|create-log-group|create-queue|create-topic|\
                 create-invalidation|create-backup|start-query|start-instances|validate-*|\
                 put-metric-data|login",
                "creates something new in the cloud",
            ),
            routine(
                "* create-log-stream|put-log-events|create-table|create-vpc|create-subnet|\
                 create-volume|copy-snapshot|copy-image|tag-resource|add-tags|\
                 add-tags-to-resource|start-query-execution|start-db-instance|create-change-set|\
                 package|generate-credential-report",
                "creates something new in the cloud",
            ),
            routine(
                "configure set region|output|default.region|default.output|cli_pager",
                "changes the client's own settings",
            ),
        ],
    )
    .value_options("--profile --region --output --query --endpoint-url --status --change-batch"),
    program(
        "gcloud az doctl",
        &[
            grave("sql|postgres|mysql|databases|disk .. delete", DATABASE_OR_DISK),
            grave("compute disks|volume delete", DATABASE_OR_DISK),
            destructive(".. delete|deallocate|power-off", "deletes or stops a cloud resource"),
            destructive(".. rebuild|restore", REIMAGES),
            read("logging read"),
            read("help|topic|cheat-sheet|find"),
            read("app|functions logs read|tail"),
            read("storage du|cat|hash"),
            read("* exists"),
            mild("config|account set", "switches the project or account"),
            BY_VERB,
        ],
    )
    .value_options("--project --subscription"),
    program(
        "hcloud openstack linode-cli vultr-cli scw exo oci ibmcloud civo upctl heroku \
         fly flyctl vercel netlify railway wrangler firebase supabase cf dokku eb sam \
         cdk serverless sls copilot kamal",
        &[unlisted("$"), destructive(".. rebuild|reinstall|restore|revert", REIMAGES), BY_VERB],
    ),
    program(
        "gsutil s3cmd mc",
        &[
            destructive("rb", "deletes the bucket {}"),
            destructive("rsync -d", "deletes whatever the source lacks"),
            read("ls|du|cat|stat|info|head|tree|version|help|diff"),
            read("admin info"),
            read("acl|iam|cors|lifecycle|versioning|defacl|label|logging|web get"),
            read("alias list|ls"),
            mild("cp|mb|get|put|alias", "copies or creates {}"),
        ],
    ),
    program(
        "vault bao",
        &[
            destructive("operator seal", "seals the vault"),
            read("operator raft list-peers"),
            read("operator key-status"),
            read("path-help"),
            mild("read|login", "gets a secret or a token"),
            read("token lookup|capabilities"),
            read("policy read"),
            BY_VERB,
        ],
    ),
    program(
        "consul",
        &[
            destructive("leave|force-leave", "leaves the cluster"),
            read("catalog|validate|rtt"),
            read("operator raft list-peers"),
            read("kv export"),
            BY_VERB,
        ],
    ),
    program(
        "ansible",
        &[
            read("--list-hosts ?-i|-l|--inventory|--limit"),
            dry_run("-C|--check|--list-hosts"),
            change("", ansible),
        ],
    )
    .value_options("-m -a -i -u -e -l -f --module-name --args"),
    program(
        "salt salt-call salt-ssh",
        &[
            change(".. cmd.run|cmd.shell", |call, _, code| remote_shell(call, code)),
            destructive(
                ".. *.remove|*.stop|*.purge|*.reboot|*.delete|*.absent",
                "has Salt remove or stop something",
            ),
            judged_by(SALT_READS, salt_read),
            dry_run(".. test=True|test=true"),
        ],
    ),
    program(
        "ansible-playbook ansible-pull",
        &[
            read("--syntax-check|--list-* ?-i|-l|-t|--inventory|--limit|--tags"),
            dry_run("-C|--check|--syntax-check|--list-*"),
            unlisted("$"),
            risky("", "applies the playbook {}").and_judge(unknown::judge),
        ],
    ),
    program("ansible-inventory ansible-doc ansible-config facter ohai", &[read("!--output")]),
    program("ansible-vault sops", &[mild("view|-d|--decrypt", "shows a secret")]),
    program("salt-key", &[read("?-L|-l|-f|-F|-p|--list|--list-all|--finger|--finger-all|--print")])
        .value_options("-l -f"),
    program(
        "puppet chef-client",
        &[
            read("config print"),
            dry_run("--noop|--why-run|-W"),
            mild("parser validate", "checks a manifest"),
        ],
    ),
    program(
        "nomad packer knife boundary tsh tctl doppler op pscale turso neonctl atlas circleci \
         gitlab-runner jfrog jf databricks temporal cloudflared aliyun yc",
        &[BY_VERB],
    ),
    program("bq", &[read("ls|show|head|version|help"), routine("mk !-f|--force", "creates {}")]),
    program(
        "tflint tfsec checkov terraform-docs infracost cfn-lint",
        &[mild("", "examines a project")],
    ),
    program("s5cmd azcopy b2", &[read("ls|du|cat|list|version")]),
    program(
        "molecule kitchen",
        &[read("list|matrix"), routine("lint|syntax|init", "checks a project")],
    ),
    program(
        "terraform-ls terrascan tfupdate cfn-guard cfn_nag conftest",
        &[routine("", "examines a project")],
    ),
    program("jsonnet ytt j2 jinja2 mustache", &[routine("", "fills in a template")]),
];

fn remote_shell(call: &mut Call, scripts: &[Word]) {
    call.on_other_system(|call| {
        for script in scripts {
            call.runs_shell(script, &Stream::Closed);
        }
    });
}

fn ansible(call: &mut Call, args: &Args, _: &[Word]) {
    let module = args.value("-m|--module-name").map_or("command", |module| &module.text);
    let arguments: Vec<Word> = args.values("-a|--args").cloned().collect();
    let removes = arguments
        .iter()
        .any(|word| matches("*state=absent*|*state=stopped*|*state=removed*", &word.text));
    if matches("*command|*shell|*raw", module) {
        remote_shell(call, &arguments);
    } else if module.ends_with("reboot") || removes {
        call.mark(Class::Destructive, "has Ansible remove or stop something");
    } else if !matches("ping|setup|stat|debug|*_facts|*_info|*.ping|*.setup", module) {
        call.mark_risky(format!("applies Ansible's module {module}"));
    }
}

/// The function follows the target, if there is one. Any later word is only its argument.
fn salt_read(call: &mut Call, args: &Args, rest: &[Word]) {
    let position = args.operands.len() - rest.len() - 1;
    let before = &args.operands[..position];
    let targets = usize::from(call.name() != "salt-call");
    // The value of an option that is not listed looks like an operand, but not like a function.
    let has_function =
        before.iter().skip(targets).any(|word| word.text.contains('.') || !word.is_exact());
    // A comma joins several functions.
    if has_function || args.operand(position).contains(',') || position < targets {
        unknown::judge(call, args, &args.operands);
    }
}

#[test]
fn examples() {
    super::check(
        "change terraform plan -destroy
        read aws ec2 describe-instances
        risky terraform apply plan
        risky ansible-playbook site.yml
        change ansible all -a uptime
        destructive terraform apply -auto-approve
        destructive aws --profile prod s3 rm s3://b --recursive
        destructive aws ec2 terminate-instances --instance-ids i-1
        destructive ansible web -m file -a 'path=/srv state=absent'
        final gcloud sql instances delete shop
        final ansible all -a reboot
        read terraform fmt -check -recursive
        change terraform fmt -check=false
        read aws ec2 help",
    );
}
