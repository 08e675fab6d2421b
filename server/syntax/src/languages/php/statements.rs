//! Blocks and control flow.

use smol_str::{SmolStr, ToSmolStr};
use tree_sitter::Node as Syntax;

use super::{Breakable, Lowerer};
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::{Expressions, Statements};
use crate::lowering::{child_of_kind, children, field_children, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{after_setup, each_loop, while_loop};
use crate::{Flags, Kind, Span};

impl Statements for Lowerer<'_> {
    fn statements(&self, parent: Syntax<'_>) -> Vec<Draft> {
        self.sequence(children(parent), Self::statement)
    }
}

impl Lowerer<'_> {
    fn statement(&self, syntax: Syntax<'_>, into: &mut Vec<Draft>) {
        let draft = match syntax.kind() {
            "empty_statement" | "php_tag" | "php_end_tag" | "text" | "text_interpolation" | "declare_directive" => {
                return;
            }
            "declare_statement" => return into.extend(self.statements(syntax)),
            "namespace_definition" => return self.namespace(syntax, into),
            "namespace_use_declaration" => return self.uses(syntax, into),
            "const_declaration" | "method_declaration" => return self.member_declaration(syntax, into),
            "global_declaration" => {
                return self
                    .scope
                    .outer_names
                    .borrow_mut()
                    .extend(parts(syntax).into_iter().map(|name| self.text(name)));
            }
            "function_static_declaration" => {
                // It keeps its value between calls, so what it starts with says nothing of what it holds.
                let kept = |this: &Self, each: Syntax<'_>| {
                    let value = Draft::new(Kind::Other, span(each), [this.field(each, "value")]).with_text("static");
                    Draft::plain_let(span(each), this.field_as(each, "name", Self::target), value)
                };
                return into.extend(self.each(syntax, kept));
            }
            "expression_statement" => self.expression_statement(syntax),
            "echo_statement" => self.keyword_call(syntax, self.listed(first_part(syntax))),
            "exit_statement" | "unset_statement" => self.keyword_call(syntax, self.expressions(syntax)),
            "compound_statement" | "colon_block" => self.block(syntax),
            "return_statement" => self.with_operand(Kind::Return, syntax),
            "break_statement" => self.leave(Kind::Break, syntax),
            "continue_statement" => self.leave(Kind::Continue, syntax),
            "goto_statement" => self.jump(Kind::Goto, syntax),
            "named_label_statement" => self.jump(Kind::Label, syntax),
            "if_statement" => self.branches(syntax),
            "try_statement" => self.attempt(syntax),
            "switch_statement" => self.breakable(true, || self.switch(syntax)),
            "foreach_statement" => self.breakable(false, || self.iteration(syntax)),
            "while_statement" | "do_statement" | "for_statement" => {
                let setup = self.listed(syntax.child_in("initialize"));
                after_setup(setup, self.breakable(false, || self.repetition(syntax)))
            }
            "function_definition" => self.function(syntax),
            "class_declaration" | "interface_declaration" | "trait_declaration" | "enum_declaration" => {
                self.class(syntax)
            }
            _ => self.expression(syntax),
        };
        into.push(draft);
    }

    fn expression_statement(&self, syntax: Syntax<'_>) -> Draft {
        let value = self.operand(syntax);
        let before = self.source[..syntax.start_byte()].trim_end();
        if !before.ends_with("<?=") {
            return value
                .into_branch(|right| right.kind == Kind::Call && matches!(&*right.children[0].text, "die" | "exit"));
        }
        let tag = Span::from(before.len() - "<?=".len()..before.len());
        Draft::new(Kind::Call, tag.cover(value.span), [Draft::leaf(Kind::Name, tag, "echo"), value])
    }

    /// The expressions of `a, b, c`.
    fn listed(&self, syntax: Option<Syntax<'_>>) -> Vec<Draft> {
        match syntax {
            Some(list) if list.kind() == "sequence_expression" => {
                parts(list).into_iter().flat_map(|each| self.listed(Some(each))).collect()
            }
            _ => Vec::from_iter(syntax.map(|only| self.expression(only))),
        }
    }

    /// The `Block` of a statement or clause, however it is written.
    fn body(&self, holder: Syntax<'_>) -> Draft {
        match field_children(holder, "body")[..] {
            [block] if matches!(block.kind(), "compound_statement" | "colon_block") => self.block(block),
            ref written => {
                Draft { kind: Kind::Block, ..Draft::group(self.sequence(written.to_vec(), Self::statement)) }
            }
        }
    }

    fn branches(&self, syntax: Syntax<'_>) -> Draft {
        let (mut branches, mut otherwise) = (Vec::new(), Draft::missing());
        for clause in std::iter::once(syntax).chain(field_children(syntax, "alternative")) {
            match clause.child_in("body") {
                _ if clause.kind() != "else_clause" => {
                    branches.push((span(clause).start, self.field(clause, "condition"), self.body(clause)));
                }
                Some(inner) if inner.kind() == "if_statement" => otherwise = self.branches(inner),
                _ => otherwise = self.body(clause),
            }
        }
        branches.into_iter().rfold(otherwise, |otherwise, (start, condition, then)| {
            Draft::new(Kind::If, Span { start, ..span(syntax) }, [condition, then, otherwise])
        })
    }

    /// Lowers a loop or a switch, and labels it with its depth if a statement leaves it by number.
    fn breakable(&self, is_switch: bool, lower: impl FnOnce() -> Draft) -> Draft {
        self.scope.breakables.borrow_mut().push(Breakable { is_switch, needs_label: false });
        let draft = lower();
        let mut open = self.scope.breakables.borrow_mut();
        if open.pop().is_some_and(|own| own.needs_label) { draft.with_text(open.len().to_smolstr()) } else { draft }
    }

    /// A `continue` takes a switch for a loop, and so leaves it.
    fn leave(&self, kind: Kind, syntax: Syntax<'_>) -> Draft {
        let levels: usize = first_part(syntax).and_then(|count| self.text(count).parse().ok()).unwrap_or(1);
        let mut open = self.scope.breakables.borrow_mut();
        let depth = open.len().saturating_sub(levels.max(1));
        let kind = if open.get(depth).is_some_and(|target| target.is_switch) { Kind::Break } else { kind };
        let mut label = SmolStr::default();
        if let Some(target) = open.get_mut(depth).filter(|_| levels > 1) {
            (target.needs_label, label) = (true, depth.to_smolstr());
        }
        Draft::new(kind, span(syntax), (kind == Kind::Break).then(Draft::missing)).with_text(label)
    }

    fn repetition(&self, syntax: Syntax<'_>) -> Draft {
        let mut steps = self.listed(syntax.child_in("update"));
        let step =
            if steps.len() > 1 { Draft { kind: Kind::Block, ..Draft::group(steps) } } else { steps.pop().into() };
        while_loop(span(syntax), self.field(syntax, "condition"), self.body(syntax), step)
            .flagged_if(syntax.kind() == "do_statement", Flags::BODY_FIRST)
    }

    fn iteration(&self, syntax: Syntax<'_>) -> Draft {
        let [items, target, ..] = parts(syntax)[..] else { return self.other(syntax) };
        let is_keyed = target.kind() == "pair";
        let target = if is_keyed {
            Draft::new(Kind::List, span(target), self.each(target, Self::target))
        } else {
            self.target(target)
        };
        each_loop(span(syntax), target, self.expression(items), self.body(syntax))
            .flagged_if(is_keyed, Flags::OVER_KEYS)
    }

    fn switch(&self, syntax: Syntax<'_>) -> Draft {
        let cases = syntax.child_in("body").map(parts).unwrap_or_default();
        let has_default = cases.iter().any(|case| case.kind() == "default_statement");
        let cases = cases.into_iter().map(|case| {
            let value = case.child_in("value");
            let statements = children(case).into_iter().filter(|child| Some(*child) != value);
            let body = Draft { kind: Kind::Block, ..Draft::group(self.sequence(statements, Self::statement)) };
            let patterns = Draft::group(value.map(|value| self.expression(value)));
            Draft::new(Kind::Case, span(case), [patterns, Draft::missing(), body]).with_flags(Flags::FALLS_THROUGH)
        });
        Draft::new(Kind::Switch, span(syntax), std::iter::once(self.subject(syntax)).chain(cases))
            .with_flags(Flags::BREAKABLE)
            .flagged_if(has_default, Flags::EXHAUSTIVE)
    }

    fn attempt(&self, syntax: Syntax<'_>) -> Draft {
        let catches = parts(syntax).into_iter().filter(|clause| clause.kind() == "catch_clause").map(|clause| {
            let types = clause.child_in("type").map(parts).unwrap_or_default();
            let types = Draft::group(types.into_iter().map(|each| self.declared_type(Some(each))));
            let target = clause.child_in("name").map(|name| self.variable(name).with_flags(Flags::BINDS));
            Draft::new(Kind::Catch, span(clause), [types, target.into(), self.body(clause)])
        });
        let finally = child_of_kind(syntax, "finally_clause").map(|clause| self.body(clause));
        Draft::new(
            Kind::Try,
            span(syntax),
            [self.body(syntax), Draft::group(catches), Draft::missing(), finally.into()],
        )
    }
}
