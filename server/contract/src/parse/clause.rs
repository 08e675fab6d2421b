//! Reads a clause.

use std::ops::Range;

use tree_sitter::Node;

use super::diagnose;
use super::forms::Place;
use super::values::{Reader, field, malformed, of_kind, only};
use crate::{
    Clause, FlowSource, FlowTarget, Forbidden, Freeze, Glob, Patterns, Permission, Problem, Requirement, Unit,
};

pub fn read(reader: Reader, line: Node) -> Result<Clause, Problem> {
    let patterns = |name| reader.patterns(field(line, name)?);
    let optional = |name| line.child_by_field_name(name);
    Ok(match line.kind() {
        "forbid" => read_forbid(reader, line)?,
        "forbid_flow" => Clause::ForbidFlow {
            source: read_source(reader, line)?,
            sink: patterns("sink")?,
            sanitizers: optional("sanitizers").map_or(Ok(Vec::new()), |sanitizers| reader.patterns(sanitizers))?,
        },
        "forbid_import" => {
            let module = reader.filled_string(line, "module")?;
            let files = Glob::new(&module, reader.folder).ok();
            Clause::ForbidImport { module, files, direct: optional("direct").is_some() }
        }
        "forbid_cycle" => Clause::ForbidCycle,
        "layers" => read_layers(reader, line)?,
        "require" => Clause::Require(Requirement {
            required: patterns("required")?,
            when: modifier(line, "when")?.map_or(Ok(Vec::new()), |when| reader.patterns_in(when))?,
            checked: modifier(line, "checked")?.is_some(),
            unchanged: modifier(line, "unchanged")?.map(|with| reader.parameter(only(with, "name")?)).transpose()?,
        }),
        "require_after" => Clause::RequireAfter {
            required: patterns("required")?,
            trigger: patterns("trigger")?,
            on_success: modifier(line, "on_success")?.is_some(),
        },
        "require_flow" => Clause::RequireFlow {
            source: read_source(reader, line)?,
            target: match optional("sink") {
                Some(sink) => FlowTarget::Pattern(reader.patterns(sink)?),
                None => FlowTarget::Return,
            },
        },
        "require_declared" => Clause::RequireDeclared(reader.patterns_in(line)?),
        "allow" => Clause::Allow {
            subject: patterns("subject")?,
            permission: read_permission(reader, field(line, "permission")?)?,
        },
        "preserve" => Clause::Preserve(reader.patterns_in(line)?),
        "preserve_signature" => Clause::PreserveSignature,
        "preserve_api" => Clause::PreserveApi,
        "freeze" => Clause::Freeze(match optional("mode").map(|mode| mode.kind()) {
            Some("strict") => Freeze::Strict,
            Some(_) => Freeze::AppendOnly,
            None => Freeze::Plain,
        }),
        "shrink_only" => Clause::ShrinkOnly(match field(line, "name")? {
            name if name.kind() == "string" => reader.filled(name, "name")?,
            name => reader.spanned(name),
        }),
        "change_only" => Clause::ChangeOnly(reader.globs(line)?),
        "change_requires" => Clause::ChangeRequires {
            changed: reader.globs(field(line, "changed")?)?,
            required: reader.globs(field(line, "required")?)?,
        },
        "limit" => read_limit(reader, line)?,
        "verify" => Clause::Verify(reader.filled_string(line, "command")?.value),
        "trace" => Clause::Trace(super::trace::read(reader, line)?),
        _ => return Err(diagnose::misplaced(reader.text, line, Place::Contract)),
    })
}

fn modifier<'tree>(line: Node<'tree>, kind: &'static str) -> Result<Option<Node<'tree>>, Problem> {
    let mut modifiers = of_kind(line, kind);
    match (modifiers.next(), modifiers.next()) {
        (_, Some(again)) => {
            let suggestion = "use it once, or write a `require` line for each";
            Err(Problem::new(again.byte_range(), format!("this clause has `{kind}` twice"), suggestion))
        }
        (first, None) => Ok(first),
    }
}

fn read_source(reader: Reader, line: Node) -> Result<FlowSource, Problem> {
    Ok(match line.child_by_field_name("parameter") {
        Some(name) => FlowSource::Parameter(reader.parameter(name)?),
        None => FlowSource::Pattern(reader.patterns(field(line, "source")?)?),
    })
}

fn read_layers(reader: Reader, line: Node) -> Result<Clause, Problem> {
    let layers = reader.globs(line)?;
    if layers.len() < 2 {
        let suggestion = "list two layers or more, from the top down: `layers \"src/web/**\", \"src/data/**\"`";
        return Err(Problem::new(line.byte_range(), "one layer alone forbids nothing", suggestion));
    }
    Ok(Clause::Layers(layers))
}

fn read_permission(reader: Reader, node: Node) -> Result<Permission, Problem> {
    Ok(match node.kind() {
        "after" => Permission::After(reader.patterns_in(node)?),
        "if" => Permission::If { guard: reader.patterns_in(node)?, negated: field(node, "negated").is_ok() },
        "inside" => Permission::Inside(reader.patterns_in(node)?),
        "only_in" => Permission::In(reader.globs(node)?),
        _ => return Err(malformed(node)),
    })
}

fn read_limit(reader: Reader, line: Node) -> Result<Clause, Problem> {
    let most = reader.whole_number(field(line, "most")?, "limit", 200)?;
    let unit = if field(line, "unit")?.kind().starts_with("line") { Unit::Lines } else { Unit::Files };
    Ok(Clause::Limit { most, unit })
}

fn read_forbid(reader: Reader, line: Node) -> Result<Clause, Problem> {
    let subject = reader.patterns(field(line, "subject")?)?;
    let condition = match line.child_by_field_name("condition") {
        Some(node) => read_condition(reader, node, &subject)?,
        None => Forbidden::Always,
    };
    let fix = line.child_by_field_name("fix").map(|fix| reader.code(fix));
    if let Some(fix) = &fix {
        for (offset, name) in variables(fix) {
            let start = fix.span.start + offset;
            ensure_bound(name, start..start + 1 + name.len(), &subject)?;
        }
    }
    Ok(Clause::Forbid { subject, condition, fix })
}

fn read_condition(reader: Reader, node: Node, subject: &Patterns) -> Result<Forbidden, Problem> {
    Ok(match node.kind() {
        "unless" => Forbidden::Unless(reader.patterns_in(node)?),
        "unless_contains" => {
            let written = reader.spanned(field(node, "variable")?);
            let variable = written.trim_start_matches('$');
            ensure_bound(variable, written.span.clone(), subject)?;
            Forbidden::UnlessContains { variable: variable.into(), text: reader.filled_string(node, "text")?.value }
        }
        "inside_loop" => Forbidden::InsideLoop,
        "inside" => Forbidden::Inside(reader.patterns_in(node)?),
        _ => return Err(malformed(node)),
    })
}

fn ensure_bound(name: &str, span: Range<usize>, subject: &Patterns) -> Result<(), Problem> {
    if name == "_" {
        let suggestion = "give the expression a name such as `$X`, here and in the pattern";
        return Err(Problem::new(span, "`$_` matches any expression and does not remember it", suggestion));
    }
    let Some(pattern) = subject.iter().find(|pattern| variables(pattern).iter().all(|(_, bound)| *bound != name))
    else {
        return Ok(());
    };
    let suggestion = match variables(pattern).iter().find(|(_, bound)| *bound != "_") {
        Some((_, bound)) if subject.len() == 1 => format!("did you mean `${bound}`?"),
        _ => format!("put `${name}` in every alternative of the forbidden pattern"),
    };
    Err(Problem::new(span, format!("`${name}` does not appear in `{}`", pattern.value), suggestion))
}

/// Each `$NAME` outside of quotes, with the offset of its sign. `$scope` is an identifier of the language.
fn variables(code: &str) -> Vec<(usize, &str)> {
    let is_word = |each: char| each.is_alphanumeric() || each == '_';
    let (mut found, mut quote) = (Vec::new(), None);
    let mut characters = code.char_indices();
    while let Some((offset, character)) = characters.next() {
        let after = &code[offset + character.len_utf8()..];
        match (quote, character) {
            (Some(_), '\\') => drop(characters.next()),
            (Some(open), _) if open == character => quote = None,
            (None, '"' | '\'') if after.contains(character) => quote = Some(character),
            (None, '$') if !code[..offset].ends_with(is_word) => {
                let name = after.split(|each| !is_word(each)).next().unwrap_or_default();
                if !name.is_empty() && !name.chars().any(char::is_lowercase) {
                    found.push((offset, name));
                }
            }
            _ => {}
        }
    }
    found
}
