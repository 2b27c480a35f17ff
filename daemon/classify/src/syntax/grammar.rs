//! Parses an outline with tree-sitter-bash, and puts the scanned commands back into the tree.

use std::{cell::RefCell, ops::ControlFlow, rc::Rc};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::{Command, Join, Redirect, Script, Simple, Step};

thread_local! {
    static PARSER: RefCell<Option<Parser>> = RefCell::new(bash_parser());
}

/// What `c0`, `c1`… stand for in an outline.
#[derive(Default)]
pub struct Token {
    pub simple: Simple,
    pub redirects: Vec<Redirect>,
    /// Its words are expanded but not run.
    pub is_test: bool,
}

impl Token {
    fn into_step(self) -> Step {
        let command =
            if self.is_test { Command::Test(self.simple) } else { Command::Simple(self.simple) };
        Step { redirects: self.redirects, ..step(command) }
    }
}

fn step(command: Command) -> Step {
    Step { join: Join::Then, negated: false, background: false, command, redirects: Vec::new() }
}

fn bash_parser() -> Option<Parser> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    Some(parser)
}

/// `None` on a syntax error.
pub fn parse(outline: &str, joins: &[(usize, Join)], tokens: &mut [Token]) -> Option<Script> {
    let tree = PARSER.with_borrow_mut(|parser| parse_until_error(parser.as_mut()?, outline))?;
    let mut builder = Builder { outline, joins, tokens, taken: 0 };
    let script = builder.script(&[tree.root_node()])?;
    // A command that the tree left out would go unjudged.
    (builder.taken == builder.tokens.len()).then_some(script)
}

/// With no structure to go by, the commands can still be judged one after another.
pub fn in_sequence(tokens: Vec<Token>) -> Script {
    tokens.into_iter().map(Token::into_step).collect()
}

/// Recovery from errors is slow, and its result would not be trusted.
fn parse_until_error(parser: &mut Parser, outline: &str) -> Option<Tree> {
    let mut stop_at_error = |state: &ParseState| {
        if state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut stop_at_error);
    let mut read = |offset: usize, _| outline.as_bytes().get(offset..).unwrap_or_default();
    parser.reset();
    parser
        .parse_with_options(&mut read, None, Some(options))
        .filter(|tree| !tree.root_node().has_error())
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

struct Builder<'a> {
    outline: &'a str,
    joins: &'a [(usize, Join)],
    tokens: &'a mut [Token],
    taken: usize,
}

impl Builder<'_> {
    fn token(&mut self, node: Node) -> Option<Token> {
        let index: usize =
            self.outline.get(node.byte_range())?.trim().strip_prefix('c')?.parse().ok()?;
        self.taken += 1;
        self.tokens.get_mut(index).map(std::mem::take)
    }

    /// `None` if an operator is left with no command after it.
    fn script(&mut self, nodes: &[Node]) -> Option<Script> {
        let mut script = Script::new();
        let mut pending: Vec<Node> = nodes.iter().rev().copied().collect();
        let (mut join, mut negated) = (Join::Then, false);
        while let Some(node) = pending.pop() {
            match node.kind() {
                "program" | "redirected_statement" | "negated_command" | "do_group" => {
                    pending.extend(children(node).into_iter().rev());
                }
                ";" if let Ok(index) =
                    self.joins.binary_search_by_key(&node.start_byte(), |(at, _)| *at) =>
                {
                    join = self.joins[index].1;
                }
                "!" => negated = !negated,
                "&" => script.last_mut()?.background = true,
                "file_redirect" => {
                    script.last_mut()?.redirects.extend(self.token(node.named_child(0)?)?.redirects)
                }
                _ if !node.is_named() => {}
                _ => {
                    script.push(Step { join, negated, ..self.step(node)? });
                    (join, negated) = (Join::Then, false);
                }
            }
        }
        (join == Join::Then).then_some(script)
    }

    fn step(&mut self, node: Node) -> Option<Step> {
        if node.kind() == "command" {
            return self.token(node).map(Token::into_step);
        }
        let inside = children(node);
        Some(step(match (node.kind(), inside.as_slice()) {
            ("subshell", _) => Command::Subshell(self.script(&inside)?),
            ("compound_statement", _) => Command::Group(self.script(&inside)?),
            ("while_statement", _) => Command::While(self.script(&inside)?),
            ("if_statement", _) => Command::Choice(self.if_arms(&inside)?),
            ("case_statement", [_, subject, items @ ..]) => {
                Command::Choice(self.case_arms(*subject, items)?)
            }
            ("for_statement", [_, _, _, header, body @ ..]) => {
                Command::For { header: self.token(*header)?.simple, body: self.script(body)? }
            }
            ("function_definition", [name, body @ ..]) => Command::Function {
                name: self.token(*name)?.simple,
                body: Rc::new(self.script(body)?),
            },
            _ => return None,
        }))
    }

    fn if_arms(&mut self, inside: &[Node]) -> Option<Vec<(Script, Script)>> {
        let (first, clauses) = inside.split_at(
            inside
                .iter()
                .position(|node| matches!(node.kind(), "elif_clause" | "else_clause" | "fi"))?,
        );
        let mut arms = vec![self.if_arm(first)?];
        for clause in clauses.iter().filter(|node| node.is_named()) {
            arms.push(self.if_arm(&children(*clause))?);
        }
        Some(arms)
    }

    fn if_arm(&mut self, nodes: &[Node]) -> Option<(Script, Script)> {
        let (test, body) =
            nodes.split_at(nodes.iter().position(|node| node.kind() == "then").unwrap_or(0));
        Some((self.script(test)?, self.script(body)?))
    }

    fn case_arms(&mut self, subject: Node, items: &[Node]) -> Option<Vec<(Script, Script)>> {
        let mut arms = vec![(vec![self.token(subject)?.into_step()], Script::new())];
        for item in items.iter().filter(|node| node.is_named()) {
            let inside = children(*item);
            let (pattern, body) = inside.split_first()?;
            arms.push((vec![self.token(*pattern)?.into_step()], self.script(body)?));
        }
        Some(arms)
    }
}
