//! From the text of a contract file to the model.

mod clause;
mod diagnose;
pub(crate) mod forms;
mod migration;
pub(crate) mod outline;
pub(crate) mod spelling;
mod trace;
mod values;

use tree_sitter::Node;

use self::forms::Place;
use self::outline::{Block, Line};
use self::values::{Reader, field};
use crate::{
    CheckSetting, Contract, ContractFile, Problem, REVIEW_CHECKS, Scope, Selector, Settings, Severity, Spanned,
};

pub const MAX_FILE_BYTES: usize = 1 << 20;

/// The rules that are neither contracts nor review checks.
pub const BUILT_IN_RULES: [&str; 6] =
    ["contract-invalid", "contract-amended", "anchor-lost", "anchor-moved", "waiver-added", "waiver-unused"];

/// Reads the contract file at `path`, from the repository's root. Whatever is valid is returned beside the problems.
pub fn parse(path: &str, text: &str) -> ContractFile {
    let tree = match outline::parse_tree(text) {
        Ok(tree) => tree,
        Err(problem) => return ContractFile { problems: vec![problem], ..ContractFile::default() },
    };
    let reader = Reader { text, folder: path.rsplit_once('/').map_or("", |(folder, _)| folder) };
    let (blocks, problems) = outline::blocks(&tree, text);
    let mut file = ContractFile { problems, ..ContractFile::default() };
    for block in &blocks {
        match block.place {
            Some(Place::Contract) => file.contracts.extend(read_contract(reader, block, &mut file.problems)),
            Some(Place::Settings) => {
                let settings = &mut file.settings;
                let invalid =
                    read_lines(reader, block, &mut file.problems, |line| read_setting(reader, line, settings));
                settings.invalid_lines.extend(invalid);
            }
            Some(Place::Migration) => file.migrations.extend(migration::read(reader, block, &mut file.problems)),
            None => {}
        }
    }
    file.problems.sort_by_key(|problem| problem.span.start);
    file
}

impl Contract {
    /// Whether an invalid line may have been meant to narrow the scope, so that the clauses would report too much.
    pub fn has_invalid_scope(&self) -> bool {
        may_narrow_scope(&self.invalid_lines, Place::Contract)
    }
}

fn may_narrow_scope(invalid_lines: &[Spanned<String>], place: Place) -> bool {
    invalid_lines.iter().any(|line| {
        let first_word = line.split(|each: char| !each.is_alphabetic()).next().unwrap_or_default();
        let is_comment = line.starts_with("//");
        !is_comment && matches!(place.intended_keyword(first_word), None | Some("in" | "on" | "except" | "fails"))
    })
}

/// Hands each statement of `block` to `read`, and returns the lines that are invalid.
fn read_lines(
    reader: Reader,
    block: &Block,
    problems: &mut Vec<Problem>,
    mut read: impl FnMut(Node) -> Result<(), Problem>,
) -> Vec<Spanned<String>> {
    let mut invalid = Vec::new();
    for line in &block.lines {
        let span = match line {
            Line::Invalid(span) => span.clone(),
            Line::Statement(node) => {
                let Err(problem) = read(*node) else { continue };
                problems.push(problem);
                node.byte_range()
            }
        };
        invalid.push(Spanned { value: reader.text[span.clone()].trim().to_owned(), span });
    }
    invalid
}

fn read_contract(reader: Reader, block: &Block, problems: &mut Vec<Problem>) -> Option<Contract> {
    let (mut why, mut severity, mut scope, mut clauses) = (Vec::new(), None, Scope::default(), Vec::new());
    let invalid_lines = read_lines(reader, block, problems, |line| {
        match line.kind() {
            "why" => why.push(reader.only_string(line)?.value),
            "severity" => severity = Some(read_severity(reader, line, severity)?),
            "in" => scope.within.extend(reader.globs(line)?),
            "except" => scope.except.extend(reader.globs(line)?),
            "on" => scope.on.extend(reader.selectors(line)?),
            "except_on" => scope.except_on.extend(reader.names(line)?),
            "on_route" => {
                let routes = reader.routes(line)?.into_iter();
                scope.on.extend(routes.map(|route| Spanned { value: Selector::Route(route.value), span: route.span }));
            }
            "except_on_route" => scope.except_routes.extend(reader.routes(line)?),
            "fails" => scope.fails.extend(reader.patterns_in(line)?),
            _ => clauses.push(Spanned { value: clause::read(reader, line)?, span: line.byte_range() }),
        }
        Ok(())
    });

    let id = read_id(reader, block, problems)?;
    if clauses.is_empty() && invalid_lines.is_empty() {
        let message = format!("contract `{}` has no clause, so it checks nothing", id.value);
        let suggestion =
            "add a `forbid`, `require`, `allow`, `preserve`, `freeze`, `change`, `limit`, `verify` or `trace` line";
        problems.push(Problem::new(id.span.clone(), message, suggestion));
    }
    let why = (!why.is_empty()).then(|| why.join(" "));
    let (severity, span) = (severity.unwrap_or_default(), block.span.clone());
    Some(Contract { id, why, severity, scope, clauses, span, invalid_lines })
}

fn read_id(reader: Reader, block: &Block, problems: &mut Vec<Problem>) -> Option<Spanned<String>> {
    let id = reader.spanned(block.id?);
    if BUILT_IN_RULES.contains(&id.as_str()) || REVIEW_CHECKS.contains(&id.as_str()) {
        let message = format!("`{}` is the name of a built-in rule", id.value);
        problems.push(Problem::new(id.span, message, format!("give the {} another id", block.place?.keyword())));
        return None;
    }
    Some(id)
}

fn read_severity(reader: Reader, line: Node, earlier: Option<Severity>) -> Result<Severity, Problem> {
    let level = field(line, "level")?;
    let severity = reader.level(level).unwrap_or_default();
    match earlier {
        Some(earlier) if earlier != severity => {
            let message = format!("this contract's severity is already `{earlier}`");
            Err(Problem::new(level.byte_range(), message, "keep one `severity` line"))
        }
        _ => Ok(severity),
    }
}

fn read_setting(reader: Reader, line: Node, settings: &mut Settings) -> Result<(), Problem> {
    match line.kind() {
        "check" => settings.checks.push(Spanned { value: read_check(reader, line)?, span: line.byte_range() }),
        "ignore" => settings.ignore.extend(reader.globs(line)?),
        "tests" => settings.tests.extend(reader.globs(line)?),
        "fails" => settings.fails.extend(reader.patterns_in(line)?),
        _ => return Err(diagnose::misplaced(reader.text, line, Place::Settings)),
    }
    Ok(())
}

fn read_check(reader: Reader, line: Node) -> Result<CheckSetting, Problem> {
    let name = reader.spanned(field(line, "name")?);
    if REVIEW_CHECKS.contains(&name.as_str()) {
        return Ok(CheckSetting { name, severity: reader.level(field(line, "level")?) });
    }
    let suggestion = match spelling::closest(&name, REVIEW_CHECKS) {
        Some(check) => format!("did you mean `{check}`?"),
        None => format!("a contract has its own `severity` line; the review checks are {}", REVIEW_CHECKS.join(", ")),
    };
    Err(Problem::new(name.span, format!("there is no review check named `{}`", name.value), suggestion))
}
