//! What a break is called: what changed, and which client breaks how.

use smol_str::SmolStr;

use super::Step;
use crate::model::{Bound, Field, Flow, Interface, Limit, Literal, Relation, Role, Shape, Type, TypeId};

/// How many values, members or levels of a type a message spells out.
const MOST_PARTS: usize = 4;
const MOST_CHARACTERS: usize = 160;

pub(super) enum Fault<'a> {
    /// With the new field that stands where it did.
    Gone(Flow, Option<&'a Field>),
    AddedAsRequired,
    NowRequired,
    NowOptional,
    Renamed {
        lost: &'a SmolStr,
        names: &'a [SmolStr],
    },
    Default(&'a str, Option<&'a str>),
    Attribute(&'static str, [Option<&'a str>; 2]),
    /// With its new number.
    Renumbered(&'a str),
    Unreserved {
        has_number: bool,
        has_names: bool,
    },
    Released {
        owner: Option<&'a str>,
        what: String,
    },
    Reused,
    Credentials(Vec<&'a str>),
    Type(TypeId, TypeId, Flow),
    Nullable,
    NotNullable,
    Values(Vec<&'a Literal>, Flow),
    /// Its name, its old value and its new one.
    Variant(&'a str, &'a str, &'a str),
    Member(TypeId, Flow),
    Relative {
        owner: &'a Type,
        relation: Relation,
        relative: &'a Type,
    },
    Limit(&'a Limit),
    Custom,
    Unresolved,
    TooComplex,
}

impl Fault<'_> {
    /// Whether it is the same for every field of that type.
    pub fn is_about_a_type(&self) -> bool {
        matches!(
            self,
            Fault::Values(..) | Fault::Variant(..) | Fault::Relative { .. } | Fault::Released { .. } | Fault::Custom
        )
    }
}

/// `trail` leads from the field at fault back to its entry.
pub(super) fn message(trail: &[Step<'_>], fault: &Fault<'_>, [old, new]: [&Interface; 2]) -> String {
    let (subject, field) = (subject(trail), trail[0].field);
    let (change, client) = match fault {
        Fault::Gone(flow, None) => ("is gone".to_owned(), misses(field.role, *flow, old.is_nominal)),
        Fault::Gone(flow, Some(successor)) => {
            (format!("gives way to {}", code(&successor.label)), misses(field.role, *flow, old.is_nominal))
        }
        Fault::AddedAsRequired => ("is new and required".to_owned(), "does not send it is refused"),
        Fault::NowRequired => ("is now required".to_owned(), "leaves it out is refused"),
        Fault::NowOptional => ("may now be absent".to_owned(), "counts on it gets nothing"),
        Fault::Renamed { names: [name], .. } if field.key != field.label => {
            (format!("is now {}, with the same number", code(name)), "uses the old name or meaning is misread")
        }
        Fault::Renamed { lost, .. } => (format!("no longer answers to {}", code(lost)), "uses that name is misread"),
        Fault::Default(before, after) => (
            format!("had the default {} and now has {}", code(before), optional(*after)),
            "leaves it out gets another result",
        ),
        Fault::Attribute(what, [before, after]) => (
            format!("changes its {what} from {} to {}", optional(*before), optional(*after)),
            "was built for the old form is misread",
        ),
        Fault::Renumbered(number) => {
            (format!("changes its number from {} to {number}", field.key), "uses the old number loses the value")
        }
        Fault::Unreserved { has_number, has_names } => {
            let missing = match (has_number, has_names) {
                (false, false) => format!("its number {} and its name are", field.key),
                (false, true) => format!("its number {} is", field.key),
                (true, _) => "its name is".to_owned(),
            };
            (format!("is gone and {missing} not reserved"), "still sends it may be misread")
        }
        Fault::Released { owner, what } => {
            let owner = owner.map_or(subject, code);
            return format!(
                "{owner} no longer reserves {what}, so a client that still sends the old field may be misread"
            );
        }
        Fault::Reused => {
            ("takes a number or a name that was reserved".to_owned(), "still sends the old field is misread")
        }
        Fault::Credentials(needed) => {
            (format!("now needs {}", needed.join(" and ")), "signs in as it did before is refused")
        }
        Fault::Type(before, after, flow) => {
            let [before, after] = [(old, *before), (new, *after)].map(|(side, id)| {
                code(&if side.is_nominal { in_graphql(side, id) } else { spelled(side, id, MOST_PARTS) })
            });
            let change = if before == after {
                "is now another kind of type".to_owned()
            } else {
                format!("was {before} and is now {after}")
            };
            (
                change,
                by_flow(
                    *flow,
                    "sends the old type is refused",
                    "reads the old type fails",
                    "reads or sends the old type fails",
                ),
            )
        }
        Fault::Nullable => ("may now be null".to_owned(), "counts on a value fails"),
        Fault::NotNullable if old.is_nominal => {
            ("is now non-null".to_owned(), "leaves it out or sends null is refused")
        }
        Fault::NotNullable => ("may no longer be null".to_owned(), "sends null is refused"),
        Fault::Values(values, flow) => {
            let values = listed(values.iter().map(|value| code(value.text.trim_matches('"'))), ", ");
            (format!("can no longer be {values}"), uses_an_alternative(*flow))
        }
        Fault::Variant(name, before, after) => (
            format!("now has {} for {}, which was {}", code(after), code(name), code(before)),
            "uses the old value is misread",
        ),
        Fault::Member(member, flow) => {
            (format!("can no longer be {}", code(&spelled(old, *member, MOST_PARTS))), uses_an_alternative(*flow))
        }
        Fault::Relative { owner, relation, relative } => {
            let [owner, relative] = [owner, relative].map(|each| code(each.name.as_deref().unwrap_or_default()));
            let verb = if *relation == Relation::Interface { "no longer implements" } else { "can no longer be" };
            return format!("{owner} {verb} {relative}, so a client with a fragment on that type is refused");
        }
        Fault::Limit(limit) => (format!("now needs {}", demanded(limit)), "sends what was allowed before is refused"),
        Fault::Custom => return format!("the code that gives {subject} its form has changed"),
        Fault::Unresolved => return format!("{subject} has another type, and one of the two is not declared"),
        Fault::TooComplex => return format!("the comparison ran out of its budget at {subject}"),
    };
    format!("{subject} {change}, so a client that {client}")
}

fn by_flow(flow: Flow, input: &'static str, output: &'static str, both: &'static str) -> &'static str {
    match flow {
        Flow::Input => input,
        Flow::Output => output,
        Flow::Both => both,
    }
}

fn uses_an_alternative(flow: Flow) -> &'static str {
    if flow.is_input() { "sends that is refused" } else { "looks for that gets something else" }
}

fn misses(role: Role, flow: Flow, is_nominal: bool) -> &'static str {
    match role {
        Role::Operation | Role::Method | Role::Binding => "calls it fails",
        _ if is_nominal => "uses it is refused",
        Role::Response | Role::MediaType if flow.is_output() => "expects it gets something else",
        Role::Type => "uses it fails",
        _ => by_flow(
            flow,
            "sends it is refused or ignored",
            "reads it gets nothing",
            "reads or sends it loses the value",
        ),
    }
}

/// "the field `Loan.dueOn` in the 200 response of `GET /loans`"
fn subject(trail: &[Step<'_>]) -> String {
    let mut subject = named(trail);
    if trail[0].is_inside {
        subject.insert_str(0, "an item of ");
    }
    let is_landmark = |role: Role| matches!(role, Role::Parameter | Role::Request | Role::Response | Role::Header);
    let entry = trail[0].entry.field.role;
    match trail[0].field.role {
        _ if trail.len() == 1 => {}
        Role::Argument | Role::Location | Role::Binding => subject += &format!(" of {}", named(&trail[1..])),
        // A message is the same for every method.
        Role::Field | Role::Value if entry != Role::Operation => {}
        _ => {
            let landmark = (1..trail.len()).find(|&index| is_landmark(trail[index].field.role));
            subject.extend(landmark.map(|index| format!(" in {}", named(&trail[index..]))));
            subject += &format!(" of {}", named(&trail[trail.len() - 1..]));
        }
    }
    subject
}

fn named(trail: &[Step<'_>]) -> String {
    let field = trail[0].field;
    let noun = match field.role {
        Role::Operation => return code(&field.label),
        Role::Request | Role::Response => return format!("the {}", field.label),
        Role::Field => return format!("the field {}", code(&dotted(trail))),
        Role::Value => return format!("the value {}", code(&dotted(trail))),
        Role::MediaType => return format!("the {} content", code(&field.label)),
        Role::Method => "method",
        Role::Binding => "HTTP binding",
        Role::Parameter => "parameter",

        Role::Header => "header",
        Role::Type => "type",
        Role::Argument => "argument",
        Role::Directive => "directive",
        Role::Location => "location",
        Role::File => "file",
    };
    format!("the {noun} {}", code(&field.label))
}

/// A field's path from the nearest type that has a name.
fn dotted(trail: &[Step<'_>]) -> String {
    let mut parts = Vec::new();
    let is_part = |step: &&Step<'_>| matches!(step.field.role, Role::Field | Role::Value | Role::Type);
    for step in trail.iter().take(MOST_PARTS).take_while(is_part) {
        parts.push(step.field.label.as_str());
        if let Some(owner) = step.owner {
            parts.push(owner);
            break;
        }
    }
    parts.reverse();
    parts.join(".")
}

fn spelled(interface: &Interface, id: TypeId, depth: usize) -> String {
    let Some(depth) = depth.checked_sub(1) else { return "…".to_owned() };
    let all = |ids: &[TypeId], separator| listed(ids.iter().map(|&each| spelled(interface, each, depth)), separator);
    let Type { name, shape, .. } = &interface[id];
    match (shape, name) {
        (Shape::Scalar(scalar), _) => match &scalar.format {
            Some(format) => format!("{} ({format})", scalar.kind.name()),
            None => scalar.kind.name().to_owned(),
        },
        (Shape::List(item), _) => format!("list of {}", spelled(interface, *item, depth)),
        (Shape::Opaque(key, arguments), _) if !arguments.is_empty() => format!("{key}<{}>", all(arguments, ", ")),
        (Shape::Record(record), Some(name)) if record.kind.is_empty() => format!("object {name}"),
        (Shape::Same(other), _) => spelled(interface, *other, depth),
        (Shape::Enum(_) | Shape::Record(_) | Shape::Opaque(..) | Shape::Unknown, Some(name)) => name.to_string(),
        (Shape::Opaque(key, _), None) => key.to_string(),
        (Shape::Any | Shape::Unknown, _) => "any".to_owned(),
        (Shape::Null, _) => "null".to_owned(),
        (Shape::Enum(values), None) => listed(values.iter().map(|value| value.text.to_string()), " | "),
        (Shape::Tuple(parts), _) => format!("({})", all(parts, ", ")),
        (Shape::Union(members), _) => all(members, " | "),
        (Shape::Record(record), None) => match record.rest.filter(|_| record.fields.is_empty()) {
            Some(value) => format!("map of {}", spelled(interface, value, depth)),
            None => format!("{{{}}}", listed(record.fields.iter().map(|field| field.label.to_string()), ", ")),
        },
    }
}

/// As in `[Name!]`.
fn in_graphql(interface: &Interface, id: TypeId) -> String {
    match &interface[id].shape {
        Shape::Union(members) => members
            .iter()
            .take(1)
            .map(|&it| in_graphql(interface, it))
            .collect::<String>()
            .trim_end_matches('!')
            .to_owned(),
        Shape::List(item) => format!("[{}]!", in_graphql(interface, *item)),
        _ => spelled(interface, id, 1) + "!",
    }
}

fn demanded(limit: &Limit) -> String {
    let what = limit.what;
    match &limit.bound {
        Bound::AtMost(bound) => format!("{what} of at most {bound}"),
        Bound::Below(bound) => format!("{what} below {bound}"),
        Bound::AtLeast(bound) => format!("{what} of at least {bound}"),
        Bound::Above(bound) => format!("{what} above {bound}"),
        Bound::MultipleOf(factor) => format!("{what} that is a multiple of {factor}"),
        Bound::Exactly(text) if text.is_empty() => what.to_owned(),
        Bound::Exactly(text) => format!("{what} {}", code(text)),
    }
}

fn listed(parts: impl Iterator<Item = String>, separator: &str) -> String {
    let mut parts = Vec::from_iter(parts.take(MOST_PARTS + 1));
    if let Some(surplus) = parts.get_mut(MOST_PARTS) {
        "…".clone_into(surplus);
    }
    parts.join(separator)
}

fn optional(value: Option<&str>) -> String {
    value.map_or("none".to_owned(), code)
}

/// Text from a schema, on one line and of a length that can be read. Secrets are masked before it is cut.
fn code(text: &str) -> String {
    let text = uphold_secrets::mask(text);
    let mut shown: String =
        text.chars().take(MOST_CHARACTERS).map(|it| if it.is_control() { ' ' } else { it }).collect();
    if shown.len() < text.len() {
        shown.push('…');
    }
    format!("`{shown}`")
}
