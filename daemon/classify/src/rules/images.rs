//! Container runtimes, and the tools that build, copy and examine images.

use super::table::{BY_VERB, Program, destructive, mild, program, read, routine};

pub const PROGRAMS: &[Program] = &[
    program(
        "crictl",
        &[
            read("ps|pods|images|img|logs|inspect*|stats*|info|version|imagefsinfo|completion"),
            destructive("rmp|stopp", "stops pods"),
            mild("pull", "fetches the image {}"),
        ],
    ),
    program(
        "ctr buildah skopeo crane regctl oras",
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
    .value_options("-n --namespace"),
    program("trivy grype syft dive dockle", &[mild("", "examines an image or a project")]),
    program("hadolint", &[read("")]),
    program("runc crun", &[read("list|state|ps|features ?-f|--format|-q")]),
    program(
        "kompose",
        &[read("version"), routine("convert", "turns a Compose file into manifests")],
    ),
    program("pack ko", &[read("version"), routine("build", "builds an image")]),
    program(
        "distrobox toolbox apptainer singularity",
        &[
            read("list|ls|version|inspect"),
            routine("create|pull|build", "builds or fetches a container"),
        ],
    ),
];

#[test]
fn examples() {
    super::check(
        "read ctr images ls
        destructive ctr images rm alpine
        change skopeo copy docker://alpine oci:alpine",
    );
}
