//! Compilers, build tools and test runners, which work on a project's own files.

use super::{
    table::{Program, change, mild, program, read, reader, risky, routine, unlisted},
    unknown,
};

pub const PROGRAMS: &[Program] = &[
    program(
        "nvcc swiftc ghc as ld nasm protoc cmake ninja meson autoreconf autoconf \
         automake libtoolize configure autogen.sh bootstrap strip ranlib esbuild webpack \
         rollup vite parcel swc babel sass postcss tailwindcss next nuxt astro ng \
         react-scripts svelte-kit sphinx-build doxygen pyinstaller cython maturin \
         compileall py_compile build venv virtualenv ensurepip pip-compile \
         dpkg-buildpackage debuild rpmbuild makepkg buildctl ctags cscope bear gcov lcov \
         genhtml",
        &[unlisted("deploy|publish"), mild("", "builds the project")],
    ),
    program(
        "pytest pytest-3 py.test nyc jasmine behat unittest doctest nosetests coverage jest \
         vitest mocha ava karma cypress playwright phpunit pest rspec cucumber behave ctest bats \
         prove gotestsum ginkgo cProfile timeit",
        &[mild("", "tests the project")],
    ),
    reader(
        "pkg-config pkgconf",
        "--libs* --cflags* --modversion --exists --list-all --variable",
        "",
    ),
    program("pydoc", &[mild("", "imports {}, which runs its code")]),
    program(
        "go",
        &[
            read("version ?-m"),
            read("env ?-json|-changed"),
            read("help|doc ?-all|-u|-src|-short|-c"),
            read("mod graph|why|verify"),
            read("list ?-m|-json|-f|-u|-e|-deps|-versions|-test"),
            change("run", unknown::judge_tasks),
            mild(
                "build|test|fmt|vet|get|mod|install|clean|doc|list|generate|tool|work|fix",
                "builds or checks the project",
            ),
        ],
    )
    .single_dash(),
    program(
        "ant sbt lein bazel swift zig dart flutter xcodebuild meteor rebar3 nix-build",
        &[mild("restore", "fetches a project's packages"), change("", unknown::judge_tasks)],
    ),
    program("java", &[read("-version ?- $"), change("", unknown::judge_tasks)]).single_dash(),
    program(
        "gcc g++ cc c++ clang clang++ gfortran",
        &[
            read("-v|-dumpversion|-dumpfullversion|-dumpmachine|-print-*|--print-* ?- $"),
            mild("", "builds the project"),
        ],
    )
    .single_dash(),
    program("rustc", &[read("--explain ?-"), read("-V ?-v $"), mild("", "builds the project")]),
    program("javac kotlinc scalac", &[read("-version ?- $"), mild("", "builds the project")])
        .single_dash(),
    program("tsc", &[read("-v|--showConfig ?- $"), mild("", "builds the project")]),
    program(
        "bison flex qmake scons ccache swig javadoc wasm-pack mockgen swag sqlc templ terser tsup \
         typedoc storybook gatsby docusaurus vue-cli-service remix node-gyp phpize",
        &[
            change("deploy|publish|upload|release|exec|run|eval", unknown::judge),
            routine("", "builds the project"),
        ],
    ),
    program(
        "cargo",
        &[
            read("install --list ?- $"),
            read("version"),
            read("-V|--list ?-v $"),
            read("locate-project|pkgid|search|help|verify-project|read-manifest !--config|-Z"),
            read("tree|metadata --locked|--frozen|--no-deps !--config|-Z"),
            risky("publish|yank|owner", "changes a published package"),
            change("run", unknown::judge_tasks),
            mild(
                "build|b|test|t|check|c|fmt|clippy|vet|add|install|clean|doc|bench|tree|\
                 metadata|generate|init|new|update|fetch|audit|nextest|search|fix|vendor|package|\
                 deny|outdated",
                "builds or checks the project",
            ),
        ],
    )
    .reads_with("--format-version --depth", ""),
    program(
        "dotnet",
        &[
            mild("restore", "fetches a project's packages"),
            read("--info|--list-* ?- $"),
            routine("ef migrations add|list|script", "writes or lists migrations"),
            change("", unknown::judge_tasks),
        ],
    ),
    program("mvn mvnw gradle gradlew", &[read("-v ?- $"), change("", unknown::judge_tasks)]),
];

#[test]
fn examples() {
    super::check(
        "change cargo test --release
        change ./gradlew clean build
        change ./configure --prefix=/opt/x
        risky mvn deploy
        risky cargo publish
        read gcc -dumpmachine
        change gcc -v main.c
        read go env -json
        change go list -mod=mod all
        read cargo tree --locked
        read poetry -V
        risky bundle -V",
    );
}
