//! The system's package managers.

use super::table::{Program, destructive, dry_run, mild, program, read, risky, routine, unlisted};

const REMOVES: &str = "removes packages: {}";
const INSTALLS: &str = "installs {}";
const UPDATES: &str = "upgrades packages";
const DOWNGRADES: &str = "may downgrade packages";
const PINS: &str = "installs a chosen version of a package, which may be a downgrade";
const CACHE: &str = "renews or empties the lists and caches of {program}";
const TRIAL: &str = "shows what {program} would do";
const UPGRADES: &str = "upgrades the whole system, which can remove packages";

pub const PROGRAMS: &[Program] = &[
    program(
        "apt apt-get aptitude",
        &[
            read("-s|--simulate|--dry-run ?-y|-q|-V|--yes|--no-install-recommends"),
            dry_run("-s|--simulate|--dry-run"),
            destructive("autoremove|autopurge", "removes packages that seem unused"),
            destructive("remove|purge", REMOVES),
            destructive("install .. *-", "removes a package"),
            destructive("dist-upgrade|full-upgrade", UPGRADES),
            read(
                "list|show|search|policy|depends|rdepends|showsrc|why|why-not !-o|-c|--option|\
                 --config-file",
            ),
            read("-v ?- $"),
            risky("install|upgrade --allow-downgrades|--force-yes", DOWNGRADES),
            risky("install .. *=*|*/*stable|*/testing|*/*-backports", PINS),
            risky("install -t|--target-release", PINS),
            risky("upgrade|safe-upgrade", UPDATES),
            risky("install --only-upgrade|--reinstall|-f|--fix-broken", UPDATES),
            mild("install|build-dep", INSTALLS),
            mild("update|clean|autoclean|check|download|source|changelog", CACHE),
            unlisted(""),
        ],
    )
    .value_options("-o -t -c")
    .reads_with(
        "-aqv --installed --upgradable --upgradeable --all-versions --manual-installed \
         --names-only --full",
        "",
    ),
    program(
        "apt-cache",
        &[
            read(
                "show|showpkg|search|policy|depends|rdepends|madison|pkgnames|stats|showsrc|\
                 unmet|dump|dumpavail|dotty ?-n|-q|-a|-i|-f|--names-only|--installed|--recurse|\
                 --important|--full|--no-*",
            ),
            mild("", CACHE),
        ],
    ),
    program(
        "apt-mark",
        &[
            read("showhold|showmanual|showauto"),
            mild("hold|manual", "keeps {} as it is"),
            unlisted(""),
        ],
    ),
    program("do-release-upgrade", &[dry_run("-c"), destructive("", UPGRADES)]),
    program(
        "dpkg",
        &[
            destructive("-r|-P|--remove|--purge", REMOVES),
            read(
                "?-l|-L|-s|-S|-p|-V|-C|-c|-I|--list|--listfiles|--status|--search|--verify|\
                 --audit|--get-selections|--print-*|--compare-versions|--contents|--info|--field|\
                 -f|--no-pager|--validate-*|--assert-*",
            ),
            mild("-i|--install !--force*", "installs a package"),
            mild(
                "-x|-X|-b|--extract|--build|--add-architecture|--contents|--info",
                "works on package files",
            ),
            unlisted(""),
        ],
    ),
    program(
        "yum dnf microdnf zypper tdnf dnf5",
        &[
            destructive("remove|erase|autoremove|rm|groupremove|swap", REMOVES),
            destructive("history|group|module undo|rollback|remove", REMOVES),
            destructive("distro-sync|dup|system-upgrade", UPGRADES),
            read(
                "list|info|search|se|if|provides|whatprovides|repolist|repoinfo|repoquery|\
                deplist|check-update|updateinfo|repos|lr|list-updates|list-patches|lu|lp|check|\
                check-upgrade|grouplist|groupinfo|help|version|packages|pa|patches|patterns|\
                products|what-provides|wp|locks|ll|ps|leaves|repoclosure|needs-restarting",
            ),
            read("history $"),
            read(
                "history|group|groups|module|repo|versionlock|advisory|copr list|info|summary|\
                 userinstalled|provides",
            ),
            risky("downgrade", "downgrades {}"),
            risky("install|in --oldpackage", DOWNGRADES),
            risky(
                "install|in .. *=*|*-0.*|*-1.*|*-2.*|*-3.*|*-4.*|*-5.*|*-6.*|*-7.*|*-8.*|*-9.*",
                PINS,
            ),
            risky("update|upgrade|up|patch|reinstall", UPDATES),
            mild("install|in|groupinstall|localinstall|builddep !--allowerasing", INSTALLS),
            mild("group install", INSTALLS),
            mild("makecache|clean|refresh|ref|download", CACHE),
            unlisted(""),
        ],
    )
    .reads_with(
        "-Ciqrsv --all --installed --available --updates --upgrades --security --enabled \
         --showduplicates --quiet",
        "",
    ),
    program(
        "rpm",
        &[
            destructive("-e|--erase", REMOVES),
            read(
                "-q|-V|--query ?-a|-i|-l|-f|-c|-R|-p|-d|--last|--changelog|--qf|--queryformat|\
                 --whatprovides|--whatrequires|--scripts|--requires|--provides|-v|-s|--all|--info|\
                 --list|--file|--package|--configfiles|--docfiles|--conflicts|--obsoletes|\
                 --recommends|--triggers|--dump|--state|--filesbypkg",
            ),
            read("-K|--checksig|--verify|--querytags|--showrc ?-v|-a"),
            mild("-i|--install !-U|-F|--force|--nodeps", "installs a package"),
            mild("-K|--checksig|--import", "checks or imports a signature"),
            unlisted(""),
        ],
    ),
    program(
        "apk",
        &[
            destructive("del", REMOVES),
            read(
                "info|list|search|policy|version|stats|dot|manifest|audit|verify ?-v|-e|-L|-a|\
                 -I|-R|-r|-W|-s|-d|-l|-u|-q|-x|--installed|--upgradable|--who-owns|--depends|\
                 --rdepends|--contents|--size",
            ),
            risky("add .. *=*|*<*", PINS),
            mild("add !-u|--upgrade", INSTALLS),
            mild("update|cache|fetch", CACHE),
            unlisted(""),
        ],
    ),
    program(
        "pacman yay paru",
        &[
            destructive("-R|--remove", REMOVES),
            read(
                "-Q|--query ?-i|-l|-e|-o|-s|-q|-d|-t|-m|-n|-u|-k|-g|-p|-c|--info|--list|--owns|\
                 --search|--quiet|--explicit|--deps|--unrequired|--foreign|--native|--upgrades|\
                 --check|--groups",
            ),
            read("-S|--sync -s|-i|-l|-g|--search|--info|--list|--groups ?-q|--quiet"),
            read("-F|--files|-T ?-l|-x|-q|--list|--regex"),
            mild("-S !-u|--sysupgrade|--overwrite", INSTALLS),
            unlisted(""),
        ],
    ),
    program(
        "snap flatpak",
        &[
            read("refresh --list|--time ?- $"),
            read(
                "list|info|services|version|find|search|changes|logs|connections|get|remotes|\
                 tasks|change|aliases|interface|interfaces|saved|known|model|whoami|warnings|\
                 history|ps|remote-ls|remote-info|help",
            ),
            mild("install", INSTALLS),
            risky("refresh|update", UPDATES),
            routine("download|save|start", "fetches, saves or starts {}"),
        ],
    )
    .runs_unconfined()
    .reads_with("-fn --all", ""),
    program(
        "brew",
        &[
            destructive("uninstall|remove|rm", REMOVES),
            read("list|ls|info|search|outdated|config|deps|leaves"),
            read("services list|info"),
            mild("install|tap", INSTALLS),
            mild("update|fetch|doctor", CACHE),
        ],
    ),
    program(
        "apt-file apt-config dpkg-deb",
        &[
            read("search|find|list|show|dump"),
            read("-c|-I|-f|--contents|--info ?-"),
            read("-W|--show|--field ?-"),
            mild("", "works on package files"),
        ],
    ),
    program(
        "add-apt-repository apt-add-repository",
        &[read("-L|--list ?- $"), mild("!-r|--remove", "adds a source of packages")],
    ),
    program(
        "apt-key",
        &[
            read("list|finger|fingerprint|export|exportall"),
            mild("add", "trusts a source of packages"),
        ],
    ),
    program(
        "debsums",
        &[
            read("?-a|-c|-e|-l|-s|--all|--changed|--config|--list-missing|--silent"),
            mild("", "works on package files"),
        ],
    ),
    program(
        "apt-show-versions repoquery apt-rdepends rpm2cpio lintian checkupdates yumdownloader \
         createrepo dpkg-scanpackages dpkg-source",
        &[routine("", "works on package files")],
    ),
    program("unattended-upgrade unattended-upgrades", &[routine("--dry-run", TRIAL)]),
];

#[test]
fn examples() {
    super::check(
        "read pip list --outdated
        read npm outdated
        risky apt-get -y upgrade
        risky npm run deploy
        change apt-get install -y nginx
        read dpkg -l nginx
        read apt list --installed
        read apt-get -s remove nginx
        change npm install del
        change npm run format
        change pip cache purge
        destructive dnf -y remove httpd
        destructive npm run db:reset
        destructive pacman -Rns nginx
        read pacman -Qdt
        read snap refresh --list
        risky snap refresh
        risky apt-get install kubelet=1.2
        risky apt-get install -y --allow-downgrades ./kubelet.deb
        risky dnf install kubelet-1.28.2
        risky apk add nginx=1.24.0-r1
        change npm uninstall lodash
        destructive npm uninstall -g pm2",
    );
}
