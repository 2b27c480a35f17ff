//! Which texts parse, and what is judged in those that do not.

use ssh_mcp_classify::{Class, Context, classify};

fn class_of(text: &str) -> Class {
    classify(text, &Context::default()).class()
}

#[test]
fn compound_commands_parse() {
    for text in [
        "ls &&\n  ls | ls || ! ls;",
        "if ls; then ls; elif ! (ls); then ls; else ls; fi >/dev/null 2>&1",
        "if (ls) then { ls; } fi",
        "while ls\ndo\n  until ls; do ls; done\ndone </dev/null",
        "for a in b c; do ls; done; for a do ls; done",
        "case a in\n  b | c) ls ;;\n  (d) ;;\n  *) ls\nesac",
        "case a in esac",
        "f()\n{ ls; }\nfunction g (ls); f; g",
    ] {
        assert_eq!(class_of(text), Class::Read, "{text}");
    }
}

/// A shell runs the lines before the one that it cannot parse.
#[test]
fn a_syntax_error_is_opaque_and_hides_no_earlier_command() {
    for error in [
        "ls &&",
        "ls |",
        "; ls",
        "ls ;;",
        "fi",
        "}",
        "( )",
        "(ls; }",
        "if ls; fi",
        "if then ls; fi",
        "if ls; then ls; else ls; else ls; fi",
        "while ls && do ls; done",
        "for a in b; ls; done",
        "case a in b) ls",
        "f() ls",
        "{ ls; } { ls; }",
    ] {
        assert_eq!(class_of(error), Class::Opaque, "{error}");
        assert_eq!(class_of(&format!("rm -r /etc\n{error}")), Class::Final, "{error}");
    }
}
