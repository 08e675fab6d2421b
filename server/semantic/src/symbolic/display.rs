//! Terms and formulas as text for a message, in one notation for all languages.

use uphold_syntax::Kind;

use super::{Formula, Head, Relation, Space, TermId};

/// Anything nested more deeply is left out.
const MAX_DEPTH: usize = 5;
const LEFT_OUT: &str = "…";

impl Space {
    pub fn show(&self, term: TermId) -> String {
        self.show_term(term, 0)
    }

    pub fn show_formula(&self, formula: Formula) -> String {
        self.show_decision(formula, 0)
    }

    /// One outcome of the test that a variable stands for.
    pub fn show_test(&self, variable: usize, truth: bool) -> String {
        let atom = self.atom(variable);
        let operand = |position: usize| self.show(atom.operands[position]);
        let either = |yes: &'static str, no: &'static str| if truth { yes } else { no };
        match &atom.relation {
            Relation::Falsy => format!("{}{}", either("not ", ""), operand(0)),
            Relation::Absent => format!("{} {} absent", operand(0), either("is", "is not")),
            Relation::Empty => format!("{} {} empty", operand(0), either("is", "is not")),
            Relation::LeftOut => format!("{} {}", operand(0), either("is left out", "is given")),
            Relation::Equal => format!("{} {} {}", operand(0), either("==", "!="), operand(1)),
            Relation::Less => format!("{} {} {}", operand(0), either("<", ">="), operand(1)),
            Relation::Contains => format!("{} {} {}", operand(1), either("in", "not in"), operand(0)),
            Relation::Instance(class) => format!("{} {} {class}", operand(0), either("is a", "is no")),
            Relation::Throws(name) => format!("{name}({LEFT_OUT}) {}", either("fails", "succeeds")),
            Relation::Overridden(name) => format!("{name} {} overridden", either("is", "is not")),
            Relation::Built(_) => "it is built in one way".to_owned(),
        }
    }

    fn show_decision(&self, formula: Formula, depth: usize) -> String {
        let Some(top) = self.formulas.decision(formula) else { return formula.is_possible().to_string() };
        let joined = |truth: bool, word: &str, rest: Formula| {
            let rest = self.show_decision(rest, depth + 1);
            let is_mixed = rest.contains(if word == "and" { " or " } else { " and " });
            let rest = if is_mixed { format!("({rest})") } else { rest };
            format!("{} {word} {rest}", self.show_test(top.variable, truth))
        };
        match (top.yes, top.no) {
            _ if depth > MAX_DEPTH => LEFT_OUT.to_owned(),
            (Formula::TRUE, Formula::FALSE) => self.show_test(top.variable, true),
            (Formula::FALSE, Formula::TRUE) => self.show_test(top.variable, false),
            (Formula::TRUE, rest) => joined(true, "or", rest),
            (rest, Formula::TRUE) => joined(false, "or", rest),
            (rest, Formula::FALSE) => joined(true, "and", rest),
            (Formula::FALSE, rest) => joined(false, "and", rest),
            (yes, no) => format!("({}) or ({})", joined(true, "and", yes), joined(false, "and", no)),
        }
    }

    fn show_term(&self, id: TermId, depth: usize) -> String {
        let (term, text) = (&self[id], &self[id].text);
        let part = |part: &TermId| self.show_term(*part, depth + 1);
        let all = |parts: &[TermId]| Vec::from_iter(parts.iter().map(part)).join(", ");
        match (term.head, &term.parts[..]) {
            (Head::Parameter | Head::Global | Head::Code(Kind::Number), _) => text.to_string(),
            (Head::Receiver, _) => "self".to_owned(),
            (Head::Code(Kind::Null), _) => "null".to_owned(),
            (Head::Code(Kind::String), _) => format!("{text:?}"),
            (Head::Boolean(Formula::TRUE), _) => "true".to_owned(),
            (Head::Boolean(Formula::FALSE), _) => "false".to_owned(),
            _ if depth > MAX_DEPTH => LEFT_OUT.to_owned(),
            (Head::Code(Kind::Member), [object]) => format!("{}.{text}", part(object)),
            (Head::Code(Kind::Call), [object, arguments @ ..]) => {
                let arguments = if depth > 0 && !arguments.is_empty() { LEFT_OUT.to_owned() } else { all(arguments) };
                let object = (!self.is(*object, Kind::Missing)).then(|| format!("{}.", part(object)));
                format!("{}{text}({arguments})", object.unwrap_or_default())
            }
            (Head::Item | Head::Code(Kind::Index), [whole]) => format!("{}[{text}]", part(whole)),
            (Head::Code(Kind::Index), [whole, key]) => format!("{}[{}]", part(whole), part(key)),
            (Head::Code(Kind::Binary), [left, right]) => format!("{} {text} {}", part(left), part(right)),
            (Head::Code(Kind::Pair), [key, value]) => format!("{}: {}", self[*key].text, part(value)),
            (Head::Code(Kind::List), elements) => format!("[{}]", all(elements)),
            (Head::Converted, [operand]) => format!("{text}({})", part(operand)),
            (Head::Length, [collection]) => format!("len({})", part(collection)),
            (Head::Wrapped, [held]) => part(held),
            _ => LEFT_OUT.to_owned(),
        }
    }
}
