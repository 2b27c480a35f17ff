//! Container runtimes, and the tools that build, copy and examine images.

use super::table::{BY_VERB, Program, destructive, mild, program, read, routine};

pub const PROGRAMS: &[Program] = &[
    program(
        "crictl",
        &[
            read("ps|pods|images|img|logs|inspect|inspecti|inspectp|stats|info|version"),
            destructive("rmp|stopp", "stops pods"),
            mild("pull", "fetches the image {}"),
        ],
    )
    .reads_with("-afqv --all --tail --name --state", "-or --output --runtime-endpoint"),
    program(
        "ctr buildah skopeo crane",
        &[
            read("inspect|list-tags|digest|catalog"),
            read("containers|c|images|i|tasks|t|namespaces|ns|snapshots|plugins|content ls|list"),
            read("images|containers $"),
            read("manifest * $"),
            mild("bud|build|pull", "builds or fetches an image"),
            routine("from|copy|tag|commit|push", "builds or copies an image"),
            BY_VERB,
        ],
    )
    .reads_with("-q --raw", "-n --namespace"),
    program("trivy grype syft dive dockle hadolint", &[mild("", "examines an image or a project")]),
];

#[test]
fn examples() {
    super::check(
        "read ctr images ls
        destructive ctr images rm alpine
        change skopeo copy docker://alpine oci:alpine",
    );
}
