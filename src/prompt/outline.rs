//! What a template declares and names, with line numbers, from minijinja's own tokens and tree.

use minijinja::machinery::ast::{Expr, Stmt};
use minijinja::machinery::{Span, Token, parse, tokenize};

use super::syntax;
use crate::base::InputError;
use crate::base::text::{line_at, offset_in};

/// minijinja parses chains of operators and of `elif` by recursion, which could exhaust the stack.
const MAX_TAG_BYTES: u32 = 8 << 10;
const MAX_ELIFS: usize = 1000;

/// A name, and the line on which it stands.
pub struct Placed {
    pub name: String,
    pub line: usize,
}

/// Another template that this one names.
pub struct Reference {
    pub name: String,
    pub line: usize,
    pub is_optional: bool,
}

/// A word in an expression or a statement, with any attributes: `vars.tone`.
pub struct Mention {
    pub name: String,
    pub line: usize,
    /// Whether `is defined`, `default` or the like follows, so that it may be absent.
    pub is_guarded: bool,
    pub is_called: bool,
}

impl Mention {
    /// The name without its attributes: `vars` in `vars.tone`.
    pub fn root(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// The name without the method that it calls: `fen` in `fen.split(" ")`.
    pub fn variable(&self) -> &str {
        let before_method = self.name.rsplit_once('.').filter(|_| self.is_called);
        before_method.map_or(&self.name, |(variable, _)| variable)
    }
}

#[derive(Default)]
pub struct Outline {
    pub extends: Option<String>,
    pub references: Vec<Reference>,
    /// The blocks that stand in no other block.
    pub outer_blocks: Vec<Placed>,
    pub blocks: Vec<String>,
    /// The first line that would print something outside every block.
    pub loose_text: Option<usize>,
    /// The names that the template sets, which the templates that it includes may use.
    pub assigned: Vec<String>,
    pub mentions: Vec<Mention>,
    /// Each variable or attribute that a tag binds, with the offset of that tag's closing mark.
    pub bindings: Vec<(usize, String)>,
    tag_ends: Vec<u32>,
}

impl Outline {
    /// A template with a syntax error gives part of an outline; compiling it reports the error.
    pub fn of(text: &str) -> Result<Self, InputError> {
        let mut outline = Self::default();
        let tokens: Vec<_> = tokenize(text, false, syntax())
            .map_while(Result::ok)
            .collect();
        outline.add_tokens(&tokens)?;
        if let Ok(template) = parse(text, "", syntax()) {
            outline.add_statement(&template, text, true);
        }
        Ok(outline)
    }

    /// Whether it has a block of this name inside another block, a macro or a capture.
    pub fn nests(&self, name: &str) -> bool {
        self.blocks.iter().any(|it| it == name) && self.outer_block(name).is_none()
    }

    pub fn outer_block(&self, name: &str) -> Option<&Placed> {
        self.outer_blocks.iter().find(|block| block.name == name)
    }

    fn add_tokens(&mut self, tokens: &[(Token<'_>, Span)]) -> Result<(), InputError> {
        let (mut tag, mut elifs) = (Span::default(), 0);
        for (index, (token, span)) in tokens.iter().enumerate() {
            match token {
                Token::TemplateData(_) | Token::BlockStart | Token::VariableStart => tag = *span,
                _ if span.end_offset - tag.start_offset >= MAX_TAG_BYTES => {
                    return Err(
                        InputError::new("this tag is not closed within the limit of 8 KB")
                            .help("close it, or move long values to the task's `vars`")
                            .at_line(tag.start_line.into()),
                    );
                }
                Token::BlockEnd => self.tag_ends.push(span.start_offset),
                Token::Ident("elif") => elifs += 1,
                Token::Ident(name) if !matches!(tokens[index - 1].0, Token::Dot) => {
                    self.mentions
                        .push(mention(name, *span, &tokens[index + 1..]));
                }
                _ => {}
            }
        }
        if elifs > MAX_ELIFS {
            let error = InputError::new(format!("has more than {MAX_ELIFS} `elif` tags"));
            return Err(error.help("look the value up in `vars`"));
        }
        Ok(())
    }

    /// `is_outer` says that the statement stands in no block, macro or capture.
    fn add_statement(&mut self, statement: &Stmt<'_>, text: &str, mut is_outer: bool) {
        let mut bodies = Vec::new();
        match statement {
            Stmt::Template(it) => bodies.push(&it.children),
            Stmt::IfCond(it) => bodies.extend([&it.true_body, &it.false_body]),
            Stmt::AutoEscape(it) => bodies.push(&it.body),
            Stmt::FilterBlock(it) => bodies.push(&it.body),
            Stmt::EmitExpr(it) if is_outer => {
                self.loose_text.get_or_insert(it.span().start_line.into());
            }
            Stmt::EmitRaw(it)
                if is_outer && self.loose_text.is_none() && !it.raw.trim().is_empty() =>
            {
                self.loose_text = Some(line_at(text, offset_in(text, it.raw.trim_start())));
            }
            Stmt::Block(it) => {
                let (name, line) = (it.name.to_owned(), it.span().start_line.into());
                self.blocks.push(name.clone());
                self.outer_blocks
                    .extend(is_outer.then_some(Placed { name, line }));
                bodies.push(&it.body);
                is_outer = false;
            }
            Stmt::Macro(it) => {
                self.assigned.push(it.name.to_owned());
                self.bind(&it.args, it.span());
                bodies.push(&it.body);
                is_outer = false;
            }
            Stmt::SetBlock(it) => {
                self.assigned.extend(targets(&it.target));
                bodies.push(&it.body);
                is_outer = false;
            }
            Stmt::CallBlock(it) => {
                self.bind(&it.macro_decl.args, it.span());
                bodies.push(&it.macro_decl.body);
            }
            Stmt::ForLoop(it) => {
                self.bind([&it.target], it.span());
                bodies.extend([&it.body, &it.else_body]);
            }
            Stmt::WithBlock(it) => {
                self.bind(it.assignments.iter().map(|(target, _)| target), it.span());
                bodies.push(&it.body);
            }
            Stmt::Set(it) => self.bind([&it.target], it.span()),
            Stmt::Extends(it) => self.extends = self.refer(&it.name, false),
            Stmt::Include(it) => drop(self.refer(&it.name, it.ignore_missing)),
            Stmt::Import(it) => {
                self.refer(&it.expr, false);
                self.assigned.extend(targets(&it.name));
            }
            Stmt::FromImport(it) => {
                self.refer(&it.expr, false);
                let names = it
                    .names
                    .iter()
                    .map(|(name, alias)| alias.as_ref().unwrap_or(name));
                self.assigned.extend(names.flat_map(targets));
            }
            _ => {}
        }
        for statement in bodies.into_iter().flatten() {
            self.add_statement(statement, text, is_outer);
        }
    }

    fn bind<'e>(&mut self, written: impl IntoIterator<Item = &'e Expr<'e>>, tag: Span) {
        let end = self.tag_ends[self.tag_ends.partition_point(|end| *end < tag.start_offset)];
        for target in written.into_iter().flat_map(targets) {
            self.assigned.push(target.clone());
            self.bindings.push((end as usize, target));
        }
    }

    /// Notes and returns a template's name, unless that is worked out only while rendering.
    fn refer(&mut self, written: &Expr<'_>, is_optional: bool) -> Option<String> {
        let Expr::Const(constant) = written else {
            return None;
        };
        let name = constant.value.as_str()?.to_owned();
        self.references.push(Reference {
            name: name.clone(),
            line: constant.span().start_line.into(),
            is_optional,
        });
        Some(name)
    }
}

/// What an assignment sets: `a`, `ns.a`, or each name of `a, b`.
fn targets(target: &Expr<'_>) -> Vec<String> {
    match target {
        Expr::Var(it) => vec![it.id.to_owned()],
        Expr::GetAttr(it) => vec![format!("{}.{}", targets(&it.expr).concat(), it.name)],
        Expr::List(it) => it.items.iter().flat_map(targets).collect(),
        Expr::Tuple(it) => it.items.iter().flat_map(targets).collect(),
        _ => Vec::new(),
    }
}

fn mention(root: &str, span: Span, mut rest: &[(Token<'_>, Span)]) -> Mention {
    use Token::{Dot, Ident, Pipe};
    let mut name = root.to_owned();
    while let [(Dot, _), (Ident(attribute), _), after @ ..] = rest {
        name.extend([".", attribute]);
        rest = after;
    }
    let is_guarded = matches!(
        rest,
        [(Pipe, _), (Ident("default" | "d"), _), ..]
            | [(Ident("is"), _), (Ident("defined" | "undefined"), _), ..]
            | [
                (Ident("is"), _),
                (Ident("not"), _),
                (Ident("defined" | "undefined"), _),
                ..
            ]
    );
    let line = span.start_line.into();
    Mention {
        name,
        line,
        is_guarded,
        is_called: matches!(rest, [(Token::ParenOpen, _), ..]),
    }
}
