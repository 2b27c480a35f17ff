//! Compilers, build tools and test runners, which work on a project's own files.

use super::{
    table::{Program, change, mild, program, read, risky, routine, unlisted},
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
        "pytest py.test unittest doctest nosetests coverage jest vitest mocha ava \
         karma cypress playwright phpunit pest rspec cucumber behave ctest bats prove \
         gotestsum ginkgo cProfile timeit",
        &[mild("", "tests the project")],
    ),
    program(
        "pkg-config pkgconf llvm-config pipdeptree",
        &[read("!-w|-p|-b|-n|--log-file|--python")],
    ),
    program("pydoc", &[mild("", "imports {}, which runs its code")]),
    program(
        "go",
        &[
            read("version"),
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
        "tcc gccgo yasm lld ld.lld ld.gold llc opt llvm-as llvm-dis llvm-link emcc \
         wasm-pack wasm-opt wat2wasm wasm2wat bison yacc flex lex m4sh aclocal \
         autoheader autoscan libtool qmake qmake6 scons gn ccache sccache swig flatc \
         thrift capnp bindgen cbindgen rustdoc javadoc jlink jpackage jdeps groovyc \
         ocamlc ocamlopt ocamlfind dune erlc elixirc gleam nim nimc crystal dmd ldc2 fpc \
         gnatmake valac mcs csc msbuild xbuild tinygo gox mockgen stringer wire swag \
         sqlc templ lessc stylus terser uglifyjs browserify tsup typedoc jsdoc storybook \
         gatsby eleventy docusaurus vue-cli-service remix elm coffee node-gyp pkgbuild \
         nuitka mypyc stubgen flit sphinx-apidoc sphinx-quickstart pdoc yard rdoc \
         cookiecutter copier openapi-generator openapi-generator-cli zola pelican hexo \
         gcovr gprof llvm-cov llvm-profdata kcov etags gtags phpize scan-build",
        &[
            change("deploy|publish|upload|release|exec|run|eval", unknown::judge),
            routine("", "builds the project"),
        ],
    ),
    program(
        "pytest-3 nose2 trial green stestr robot pabot mutmut nyc c8 jasmine qunit \
         testcafe wdio codecept behat paratest phpspec minitest busted shellspec \
         pytest-bdd",
        &[routine("", "tests the project")],
    ),
    program("javap", &[read("!-J")]),
    program(
        "php-config python3-config python-config curl-config xml2-config mysql_config \
         mariadb_config pcre-config gdal-config nc-config",
        &[read("")],
    ),
    program("perldoc ri", &[routine("", "shows a manual")]),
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
            routine(
                "d|rustc|rustdoc|expand|llvm-cov|tarpaulin|miri|udeps|machete|bloat|\
                 generate-lockfile|info|binstall|insta|flamegraph|report|hack|msrv|geiger|about|\
                 semver-checks|fuzz",
                "builds or checks the project",
            ),
        ],
    ),
    program(
        "dotnet",
        &[
            read("sln|tool|workload list ?--global|-g $"),
            mild("restore", "fetches a project's packages"),
            read("--info|--list-* ?- $"),
            routine("ef migrations add|list|script", "writes or lists migrations"),
            routine("ef dbcontext info|list", "writes or lists migrations"),
            change("", unknown::judge_tasks),
        ],
    ),
    program("mvn mvnw gradle gradlew", &[read("-v ?- $"), change("", unknown::judge_tasks)]),
    program(
        "scala kotlin groovy clojure clj elixir ocaml racket guile sbcl R octave mono",
        &[read("--version ?- $")],
    ),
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
