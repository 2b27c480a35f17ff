//! Kubernetes and Helm.

use super::{
    table::{
        BY_VERB, Program, change, destructive, dry_run, grave, judged_by, mild, program, read,
        risky, routine, unlisted,
    },
    unknown,
};
use crate::{
    args::Args,
    walk::{Call, WriteMode},
    word::Word,
};

pub const PROGRAMS: &[Program] = &[
    program(
        "kubectl oc",
        &[
            read(
                "get|describe|logs|top|explain|version|api-resources|api-versions|events \
                 !--kubeconfig|--profile*|--cache-dir|--log-file",
            ),
            read("cluster-info|projects|project|status|whoami|options $"),
            change("kustomize -o|--output", |call, args, _| {
                for file in args.values("-o|--output") {
                    call.writes(file, WriteMode::Replace);
                }
            }),
            read(
                "diff|wait|kustomize !--kubeconfig|--enable-*|--output|--profile*|--cache-dir|\
                 --log-file",
            ),
            read("config view|current-context|get-contexts|get-clusters|get-users"),
            read("rollout status|history"),
            read("auth can-i|whoami"),
            judged_by("exec|rsh *", exec),
            change("run|debug *", exec),
            dry_run("--dry-run=client|server"),
            grave(
                "delete pv|pvc|pv/*|pvc/*|persistentvolume*",
                "deletes volumes and the data in them",
            ),
            destructive("delete", "deletes {} from the cluster"),
            destructive("drain|cordon|taint", "takes {} out of service"),
            destructive("scale --replicas=0", "stops {}"),
            destructive("replace|apply --force|--prune", "deletes objects from the cluster"),
            destructive("rollout undo", "rolls back {}"),
            destructive("patch -p|--patch=*replicas\":0*|*finalizers*", "stops or releases {}"),
            destructive("config delete-*|unset", "removes access to a cluster"),
            read("help|completion"),
            read("plugin list"),
            read("cluster-info dump !--output-directory"),
            judged_by(
                "create|apply|edit|expose|set|label|annotate|patch|scale|rollout|config|autoscale|\
                 cp|port-forward|auth|certificate --help ?-",
                unknown::judge_switches,
            ),
            risky("apply|replace", "applies a manifest to the cluster"),
            risky("rollout restart", "restarts {}"),
            mild("create namespace|ns|configmap|cm|job !-f|--filename", "creates {}"),
            mild("config use-context|set-context", "switches to another cluster or namespace"),
            mild(
                "port-forward|proxy|cp|cluster-info|uncordon",
                "connects to the cluster, and stops nothing",
            ),
            routine(
                "create deployment|deploy|cronjob|cj|serviceaccount|sa !-f|--filename",
                "creates {}",
            ),
            routine("config use|rename-context", "switches to another cluster or namespace"),
            mild(
                "get|describe|logs|top|explain|version|events --kubeconfig",
                "looks at the cluster that another file names",
            ),
            unlisted(""),
        ],
    )
    .switches("-A --all-namespaces --insecure-skip-tls-verify")
    .value_options("--kubeconfig --replicas --type --patch")
    .reads_with(
        "-AiLqRtw --all* --watch* --show-* --no-headers --previous --follow --timestamps --prefix \
         --containers --ignore-not-found --recursive --client --short --minify --raw --list \
         --stdin --tty --insecure-skip-tls-verify --sort-by --field-selector --for --timeout \
         --revision --since-time --types --namespaced --api-group --max-log-requests",
        "-cfklnops --namespace --context --selector --output --filename --container --cluster \
         --user --server --tail --since --request-timeout --as",
    ),
    program(
        "k3s microk8s minikube k0s kind k3d rke2",
        &[judged_by("kubectl|crictl|helm", bundled_tool), read("status|version $"), BY_VERB],
    )
    .options_end_after(1),
    program(
        "helm",
        &[
            read(
                "list|ls|status|history|hist|help|completion|verify|get|version|show|inspect|\
                 search|env !--kubeconfig",
            ),
            read("template !--output-dir|--post-renderer|--dependency-update|--kubeconfig"),
            read("repo|plugin|dependency|dep list|ls"),
            dry_run("--dry-run"),
            destructive("uninstall|delete|del|un", "removes the release {}"),
            destructive("rollback", "rolls back {}"),
            destructive("upgrade --force", "deletes and recreates a release's objects"),
            read("lint !--kubeconfig"),
            risky("install|upgrade", "deploys {}"),
            mild("repo|dependency|dep|plugin add|update|up|build|install", "fetches charts"),
            mild("template|lint|package|pull|fetch|create|diff|test", "works on a chart"),
            routine("repo index", "works on a chart"),
            unlisted(""),
        ],
    )
    .switches("--debug")
    .value_options("--kubeconfig")
    .reads_with(
        "-aAlq --all* --debug --short --versions --deployed --failed --pending --strict \
         --revision --max --version",
        "-fno --namespace --kube-context --values --set --output",
    ),
    program(
        "kubeadm",
        &[
            grave("reset", "erases this node's cluster state"),
            read("version"),
            read("token|certs|upgrade list|check-expiration|plan"),
            read("config print|view"),
            read("config images list"),
            routine("config images pull", "fetches images"),
        ],
    )
    .reads_with("", "-o"),
    program(
        "kustomize k9s",
        &[
            read("build !-o|--output|--enable-*"),
            read("version"),
            mild("", "works on manifests, or shows a cluster"),
        ],
    ),
    program(
        "argocd flux istioctl linkerd velero eksctl kops helmfile talosctl cmctl",
        &[
            read("version|analyze|proxy-status|get"),
            read("app|backup list|get|describe|diff|history|logs"),
            unlisted("install|bootstrap"),
            unlisted("restore create"),
            mild("proxy-config|pc", "shows how a proxy is set up"),
            BY_VERB,
        ],
    )
    .reads_with("-A --all-namespaces --details", "-no --namespace --output"),
    program(
        "kubectx kubens",
        &[read("?-c|--current $"), mild("", "switches to another cluster or namespace")],
    ),
    program(
        "stern kubetail kubeconform kubeval kube-score kube-linter kubeseal",
        &[routine("!--fix", "examines a cluster or its manifests")],
    ),
];

/// Judges a command in a pod. Only `--` makes it certain where that command starts.
fn exec(call: &mut Call, args: &Args, operands: &[Word]) {
    let separator = call.words.iter().position(|word| word.text == "--");
    if args.has("--kubeconfig") || args.may_hide_option() || separator.is_none() {
        call.mark_change();
    }
    let command = match separator {
        Some(index) => &call.words[index + 1..],
        None => operands,
    };
    call.on_other_system(|call| call.spawns(command, call.input));
}

/// `k3s kubectl …` is judged as `kubectl …`.
fn bundled_tool(call: &mut Call, _: &Args, _: &[Word]) {
    call.spawns(call.words, call.input);
}

#[test]
fn examples() {
    super::check(
        "read kubectl -n shop get pods -o wide
        read kubectl exec -it web -- ls /app
        risky kubectl apply -f app.yml
        change kubectl delete pod web --dry-run=client
        destructive kubectl --as get delete pod web
        destructive kubectl scale deploy web --replicas 0
        destructive helm -n shop uninstall web
        final kubectl delete pvc data
        read kubectl create deployment --help
        change kubectl create deployment web --image nginx
        risky kubectl create clusterrolebinding x --clusterrole admin",
    );
}
