//! Builds the tree from an outline.

use std::rc::Rc;

use super::{
    Branch, Command, Join, Script, Step,
    outline::{COMMAND, PATTERN_END, Token},
};

/// The symbols that end a list of commands.
const LIST_ENDS: [&str; 10] = [")", "}", "then", "elif", "else", "fi", "do", "done", ";;", "esac"];

impl Token {
    fn into_step(self) -> Step {
        let command =
            if self.is_test { Command::Test(self.simple) } else { Command::Simple(self.simple) };
        Step { redirects: self.redirects, ..plain_step(command) }
    }
}

fn plain_step(command: Command) -> Step {
    Step { join: Join::Then, negated: false, background: false, command, redirects: Vec::new() }
}

fn may_be_negated(command: &Command) -> bool {
    matches!(command, Command::Simple(_) | Command::Test(_) | Command::Subshell(_))
}

/// Builds the tree, or returns `None` on a syntax error. That depends only on the symbols.
pub fn parse(symbols: &[&'static str], tokens: Vec<Token>) -> Option<Script> {
    let mut parser = Parser { symbols, tokens: tokens.into_iter() };
    parser.list().filter(|_| parser.symbols.is_empty())
}

/// Lists the commands one after another, so that they can be judged despite a syntax error.
pub fn in_sequence(tokens: Vec<Token>) -> Script {
    tokens.into_iter().map(Token::into_step).collect()
}

/// Each method returns `None` on a syntax error, or on a rare form such as `! { a; }`. The scanner
/// has bounded the depth of nesting.
struct Parser<'a> {
    symbols: &'a [&'static str],
    tokens: std::vec::IntoIter<Token>,
}

impl Parser<'_> {
    /// Moves past `symbol` if it comes next, and returns whether it did.
    fn accept(&mut self, symbol: &'static str) -> bool {
        let Some(rest) = self.symbols.strip_prefix(&[symbol]) else { return false };
        self.symbols = rest;
        true
    }

    fn require(&mut self, symbol: &'static str) -> Option<()> {
        self.accept(symbol).then_some(())
    }

    fn token(&mut self) -> Option<Token> {
        self.require(COMMAND)?;
        Some(self.tokens.next().unwrap_or_default())
    }

    /// Takes commands and the operators between them. There may be none.
    fn list(&mut self) -> Option<Script> {
        let mut script = Script::new();
        let mut join = Join::Then;
        while self.symbols.first().is_some_and(|next| !LIST_ENDS.contains(next)) {
            let negated = self.accept("!");
            let step = self.step().filter(|step| !negated || may_be_negated(&step.command))?;
            let background = self.accept("&");
            script.push(Step { join, negated, background, ..step });
            join = if background { Join::Then } else { self.operator()? };
        }
        (join == Join::Then).then_some(script)
    }

    /// Takes what follows a command. The last command of a list needs no `;`.
    fn operator(&mut self) -> Option<Join> {
        if self.symbols.first().is_none_or(|next| LIST_ENDS.contains(next)) {
            return Some(Join::Then);
        }
        match *self.symbols.split_off_first()? {
            ";" => Some(Join::Then),
            "&&" => Some(Join::And),
            "||" => Some(Join::Or),
            "|" => Some(Join::Pipe),
            _ => None,
        }
    }

    fn list_until(&mut self, closer: &'static str) -> Option<Script> {
        let script = self.list()?;
        self.require(closer)?;
        Some(script)
    }

    /// Like [`Self::list_until`], where there must be a command.
    fn commands_until(&mut self, closer: &'static str) -> Option<Script> {
        self.list_until(closer).filter(|script| !script.is_empty())
    }

    /// Takes one command with its redirections.
    fn step(&mut self) -> Option<Step> {
        let mut step = match self.symbols {
            [COMMAND, "()", "{" | "(" | "if", ..] => {
                let name = self.token()?.simple;
                self.require("()")?;
                plain_step(Command::Function { name, body: Rc::new(vec![self.step()?]) })
            }
            [COMMAND, ..] => self.token()?.into_step(),
            _ => plain_step(self.compound()?),
        };
        while self.accept(">") {
            step.redirects.extend(self.token()?.redirects);
        }
        Some(step)
    }

    fn compound(&mut self) -> Option<Command> {
        match *self.symbols.split_off_first()? {
            "(" => self.commands_until(")").map(Command::Subshell),
            "{" => self.list_until("}").map(Command::Group),
            "if" => self.if_branches().map(Command::Choice),
            "case" => self.case_branches().map(Command::Choice),
            "while" | "until" => {
                let mut script = self.commands_until("do")?;
                script.extend(self.list_until("done")?);
                Some(Command::While(script))
            }
            "for" => {
                let header = self.token()?.simple;
                self.accept(";");
                self.require("do")?;
                Some(Command::For { header, body: self.list_until("done")? })
            }
            _ => None,
        }
    }

    fn if_branches(&mut self) -> Option<Vec<Branch>> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.accept("elif") {
            branches.push(Branch { test: self.commands_until("then")?, body: self.list()? });
        }
        if self.accept("else") {
            branches.push(Branch { test: Script::new(), body: self.list()? });
        }
        self.require("fi")?;
        Some(branches)
    }

    /// The subject becomes a first branch with no body, so that its expansions are judged.
    fn case_branches(&mut self) -> Option<Vec<Branch>> {
        let subject = self.token()?.into_step();
        let mut branches = vec![Branch { test: vec![subject], body: Script::new() }];
        self.require("in")?;
        while !self.accept("esac") {
            let pattern = self.token()?.into_step();
            self.require(PATTERN_END)?;
            branches.push(Branch { test: vec![pattern], body: self.list()? });
            self.accept(";;");
        }
        Some(branches)
    }
}
