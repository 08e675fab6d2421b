//! What an expression stands for, by its kind.

use uphold_db::NodeRef;
use uphold_syntax::ast;
use uphold_syntax::{Flags, Kind, Node};

use super::resolve::{Definition, Resolver};
use super::types::{Head, widened};

impl<'a> Resolver<'_, 'a> {
    /// Like [`Self::resolve`], but keeps the arguments of a type.
    pub fn evaluate(&mut self, code: NodeRef<'a>) -> Definition<'a> {
        if self.out_of_steps() {
            return Definition::Unknown;
        }
        let value = self.evaluate_uncast(code);
        let Some(target) = code.cast_type() else { return value };
        let target = self.value_of_type(code, target);
        // A cast to a subclass knows more than the value's own type does.
        let narrows = target.class().is_some_and(|class| !class.has(Flags::INTERFACE)) && value.class().is_some();
        let is_made_here = code.has(Flags::CONSTRUCTS) || code.is(Kind::Record);
        let is_of_interface =
            value.class().is_some_and(|class| class.has(Flags::INTERFACE)) && target.class().is_some();
        if (narrows && !is_made_here) || is_of_interface { target } else { target.holding(value) }
    }

    fn evaluate_uncast(&mut self, code: NodeRef<'a>) -> Definition<'a> {
        if let Some(rule) = self.view.macro_rule(code) {
            self.spell(true, || ast::call::dotted(code.node).split('.').map(Into::into).collect());
            return self.declared(rule);
        }
        match code.kind() {
            Kind::Name => self.used_name(code),
            Kind::Member => self.select(ast::Member::of(code).object(), code.text(), code.has(Flags::PATH)),
            Kind::Index => self.indexed(ast::Index::of(code)),
            Kind::Function => Definition::Function(code),
            Kind::Class => Definition::Class(code),
            Kind::Call => self.result(code),
            Kind::Load => self.import(code),
            Kind::Record => match ast::Record::of(code).type_path().map(|path| self.aside(|this| this.resolve(path))) {
                Some(Definition::Class(class) | Definition::Instance(class)) => Definition::Instance(class),
                Some(Definition::Module { .. }) => Definition::Outside,
                _ => Definition::Value(code),
            },
            Kind::Tail => self.evaluate(ast::Tail::of(code).value()),
            Kind::Await => {
                let future = self.evaluate(ast::Unary::of(code).operand());
                self.taken_from(future, |family| family.awaited.as_ref())
            }
            Kind::Propagate => {
                let result = self.evaluate(ast::Unary::of(code).operand());
                self.taken_from(result, |family| family.unwrapped.as_ref())
            }
            Kind::Unary if code.text() == "<-" => {
                let channel = self.aside(|this| this.evaluate(ast::Unary::of(code).operand()));
                self.item_of(channel)
            }
            // `given or Default()` has the type of either side.
            Kind::Or => self.first_known(code.children().map(|side| code.at(side))),
            Kind::If | Kind::Switch | Kind::Block => {
                let outcomes = outcomes(code.node);
                self.unspelled(|this| {
                    this.common(outcomes.into_iter(), |this, each| widened(this.evaluate(code.at(each))))
                })
            }
            Kind::Missing | Kind::Yield => Definition::Unknown,
            Kind::Other if code.text() == "regex" => Definition::primitive(),
            Kind::Other => Definition::Unknown,
            _ => Definition::Value(code),
        }
    }

    fn used_name(&mut self, name: NodeRef<'a>) -> Definition<'a> {
        let found = self.name(name, name.text());
        let is_open = found == Definition::Unknown || found.class().is_some_and(|class| class.has(Flags::INTERFACE));
        match is_open.then(|| self.narrowed(name)).flatten() {
            Some(narrowed) => narrowed,
            None if found == Definition::Unknown && self.is_builtin(name, name.text()) => Definition::Outside,
            None => found,
        }
    }

    fn indexed(&mut self, code: ast::Index<NodeRef<'a>>) -> Definition<'a> {
        // An alias of a generic type.
        if let Some(written) = code.written_type() {
            return self.value_of_type(*code, written);
        }
        let index = code.index();
        if index.is(Kind::String) {
            let (owner, member) = self.selection(code.object(), index.text(), false);
            let is_keyed = matches!(owner.head(), Some(Head::Family(..)))
                && matches!(member, Definition::Unknown | Definition::Outside);
            return if is_keyed { self.element_of(&owner) } else { member };
        }
        let is_slice = (index.is(Kind::Other) && index.text().starts_with("slice"))
            || (index.is(Kind::Binary) && index.text().starts_with(".."));
        let collection = self.aside(|this| this.evaluate(code.object()));
        match (collection.head(), index.text().parse()) {
            _ if is_slice => widened(collection),
            (Some(Head::Tuple), Ok(position)) => self.argument(&collection, position),
            _ => self.element_of(&collection),
        }
    }

    /// The first of some expressions whose value is known. That one is a library's says nothing about the others.
    pub fn first_known(&mut self, candidates: impl IntoIterator<Item = NodeRef<'a>>) -> Definition<'a> {
        let mut outside = None;
        for candidate in candidates.into_iter().filter(|each| !each.is(Kind::Null) && !each.is(Kind::Missing)) {
            match self.evaluate(candidate) {
                Definition::Unknown => outside = Some(Definition::Unknown),
                found if found.is_merely_outside() => outside = outside.or(Some(found)),
                found => return found,
            }
        }
        outside.unwrap_or(Definition::Unknown)
    }

    /// The type that all of some alternatives have.
    pub fn common<T>(
        &mut self,
        alternatives: impl Iterator<Item = T>,
        mut value: impl FnMut(&mut Self, T) -> Definition<'a>,
    ) -> Definition<'a> {
        let (spelled, mut first) = (self.spelled(), None::<Definition<'a>>);
        for alternative in alternatives {
            let next = value(self, alternative);
            if next == Definition::Unknown || first.as_ref().is_some_and(|first| !first.has_head_of(&next)) {
                self.unspell_since(spelled);
                return Definition::Unknown;
            }
            first.get_or_insert(next);
        }
        first.unwrap_or(Definition::Unknown)
    }
}

/// The expressions that may give a conditional or a block its value. A branch that leaves, or is null, has none.
pub fn outcomes(code: Node<'_>) -> Vec<Node<'_>> {
    let mut outcomes = Vec::new();
    add_outcomes(code, &mut outcomes);
    outcomes
}

fn add_outcomes<'a>(code: Node<'a>, outcomes: &mut Vec<Node<'a>>) {
    match code.kind() {
        Kind::If => code.children().skip(1).for_each(|branch| add_outcomes(branch, outcomes)),
        Kind::Switch => {
            let cases = ast::Switch::of(code).cases().filter_map(ast::Case::cast);
            cases.for_each(|case| add_outcomes(case.body(), outcomes));
        }
        Kind::Block => {
            let last = code.children().last().filter(|last| matches!(last.kind(), Kind::Tail | Kind::Break));
            last.into_iter().flat_map(Node::children).for_each(|value| add_outcomes(value, outcomes));
        }
        Kind::Missing | Kind::Null | Kind::Return | Kind::Throw | Kind::Break | Kind::Continue => {}
        _ if ast::call::meaning(code) == Some(uphold_syntax::Meaning::Fails) => {}
        _ => outcomes.push(code),
    }
}
