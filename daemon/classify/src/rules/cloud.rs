//! Infrastructure tools and cloud clients. A command that matches no rule here is judged by its
//! verbs, in `unknown`.

use super::{
    table::{
        BY_VERB, Program, change, destructive, dry_run, grave, judged_by, mild, program, read,
        risky, routine, unlisted,
    },
    unknown, verbs,
};
use crate::{Class, args::Args, pattern::matches, stream::Stream, walk::Call, word::Word};

const DATABASE_OR_DISK: &str = "deletes a cloud database or disk";
const REIMAGES: &str = "replaces what a server or database holds";

const SALT_READS: &str = "\
    .. test.ping|test.version|grains.items|grains.item|grains.get|pillar.items|pillar.get|\
    disk.usage|status.uptime|status.loadavg|status.meminfo|service.status";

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
    .single_dash()
    .reads_with("-json -raw -no-color -chdir -state", ""),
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
                "* get-object*|*-thumbnail|get-*-token|get-*-credentials|update-kubeconfig",
                "fetches a file or a credential",
            ),
            read("* describe-*|list-*|head-*|lookup-*|filter-log-events|ls|list|tail|wait"),
            // Elsewhere, `get-…` may save a file or use something up.
            read(
                "iam|sts|ec2|ecr|ssm|secretsmanager|logs|cloudwatch|cloudformation|route53|ce|\
                lambda|sqs|sns get-*",
            ),
            read("s3api|dynamodb|configure get-bucket-*|get-item|query|scan|get"),
            mild("* get-*|batch-get-*|search-*|query", "fetches something from the cloud"),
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
                "configure set region|output|default.region|default.output|cli_pager",
                "changes the client's own settings",
            ),
        ],
    )
    // The options of those reads are only the fields of a request.
    .reads_with_any_option()
    .value_options("--profile --region --output --query --endpoint-url --status --change-batch"),
    program(
        "gcloud az doctl hcloud openstack",
        &[
            grave("sql|postgres|mysql|databases|disk .. delete", DATABASE_OR_DISK),
            grave("compute disks|volume delete", DATABASE_OR_DISK),
            destructive(".. delete|deallocate|power-off", "deletes or stops a cloud resource"),
            destructive(".. rebuild|reinstall|restore|revert", REIMAGES),
            read("logging read"),
            read("app|functions logs read|tail"),
            read("run services|jobs logs read"),
            read("storage du|cat"),
            mild("config|account set", "switches the project or account"),
            judged_by("", verbs::judge_cloud_client),
        ],
    )
    .reads_with(
        "-dlq --all* --long --quiet --recursive --no-header --show-details",
        "-cfgno --project --subscription --region --zone --zones --location --format --filter \
         --limit --sort-by --freshness --platform --service --cluster --instance --name \
         --resource-group --query --output --id --ids --*-name",
    ),
    program(
        "linode-cli vultr-cli scw oci ibmcloud heroku fly flyctl vercel netlify railway wrangler \
         firebase supabase cf dokku eb sam cdk serverless sls kamal",
        &[
            unlisted("$"),
            destructive(".. rebuild|reinstall|restore|revert", REIMAGES),
            read("status|logs|ps|releases ?-a|-n|-t|--app|--tail $"),
            BY_VERB,
        ],
    )
    .value_options("-a -n --app"),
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
    )
    .reads_with("-ahlLrs --recursive --json", ""),
    program(
        "vault bao",
        &[
            destructive("operator seal", "seals the vault"),
            read("status|version|list"),
            read("operator raft list-peers"),
            read("kv|secrets|auth|audit|policy|token list|get|read|lookup"),
            mild("read|login", "gets a secret or a token"),
            BY_VERB,
        ],
    )
    .single_dash()
    .reads_with("-format -field -mount -detailed", ""),
    program(
        "consul nomad",
        &[
            destructive("leave|force-leave", "leaves the cluster"),
            read("members|info|status|version|catalog"),
            read("operator raft list-peers"),
            read("kv|job|node|alloc|server|deployment get|status|logs|members"),
            BY_VERB,
        ],
    )
    .single_dash()
    .reads_with("-detailed -recurse -verbose -json -stderr -f", ""),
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
    )
    .reads_with("-CEGL", "-t --out --timeout"),
    program(
        "ansible-playbook ansible-pull",
        &[
            read("--syntax-check|--list-* ?-i|-l|-t|--inventory|--limit|--tags"),
            dry_run("-C|--check|--syntax-check|--list-*"),
            unlisted("$"),
            risky("", "applies the playbook {}").and_judge(unknown::judge),
        ],
    ),
    program("ansible-inventory", &[read("--list|--graph|--host ?-i|-y|--inventory|--yaml|--vars")]),
    program("ansible-doc ansible-config facter", &[routine("", "shows what {program} knows")]),
    program("ansible-vault sops", &[mild("view|-d|--decrypt", "shows a secret")]),
    program(
        "packer tsh doppler gitlab-runner temporal cloudflared huggingface-cli hf dvc mlflow",
        &[BY_VERB],
    ),
    program("ollama", &[read("list|ls|ps|show"), mild("run|serve", "starts a model"), BY_VERB]),
    program(
        "tflint tfsec checkov terraform-docs infracost cfn-lint",
        &[mild("", "examines a project")],
    ),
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
