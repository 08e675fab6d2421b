//! Code that takes the place of declared middleware: a view's method that lists it anew, and an application's table.

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call};

use super::{Arguments, Interpreter, Shape, Value};
use crate::names::is_receiver;

/// What is known of the request that a view's method lists middleware for.
pub struct Request {
    /// The values of members, by their last names.
    pub known: Vec<(SmolStr, SmolStr)>,
    /// The method, and the field that the framework's own version of it returns.
    pub method: SmolStr,
    pub field: SmolStr,
}

impl<'a> Interpreter<'_, 'a> {
    /// What a view's method returns for a request.
    pub fn ask(&mut self, method: NodeRef<'a>, view: &Value, request: Request) -> Value {
        self.request = Some(request);
        let bound = self.bound(method, view);
        let result = self.invoke(&bound, Arguments::default(), method.root());
        self.request = None;
        result
    }

    /// Whether a comparison of the request with constants holds.
    pub(super) fn truth_of_request(&mut self, condition: NodeRef<'a>, frame: usize) -> Option<bool> {
        self.request.as_ref()?;
        let test = ast::Binary::cast(condition)?;
        if !test.is(Kind::Binary) {
            let decisive = test.is(Kind::Or);
            let sides = [test.left(), test.right()].map(|side| self.truth(side, frame));
            return if sides.contains(&Some(decisive)) { Some(decisive) } else { sides[0].and(sides[1]) };
        }
        let member = ast::Member::cast(test.left()).filter(|_| matches!(test.text(), "==" | "in"))?;
        let own = self.request.as_ref()?.known.iter().find(|(name, _)| name == member.text())?.1.clone();
        let compared = self.evaluate(test.right(), frame);
        let is_own = |value: Value| if let Shape::Text(text) = value.shape { Some(text == own) } else { None };
        let answers: Option<Vec<bool>> = self.flattened(&compared).into_iter().map(is_own).collect();
        Some(answers?.contains(&true))
    }

    /// The result of a call of the base class's version of the method that is being asked.
    pub(super) fn ask_base(&mut self, code: NodeRef<'a>, this: &Value) -> Option<Value> {
        let request = self.request.as_ref().filter(|it| it.method == call::callee(code.node).text())?;
        let field = request.field.clone();
        call::receiver(code.node).filter(|it| it.is(Kind::Call) && is_receiver(code.at(*it)))?;
        if let Some(&inherited) = self.view.bodies(code).first() {
            let bound = self.bound(inherited, this);
            return Some(self.invoke(&bound, Arguments::default(), code));
        }
        let listed = self.own_member(this, &field)?.alternatives();
        // The caller may add to it.
        let copies: Vec<Value> = listed.iter().map(|each| self.list(self.items(each))).collect();
        Some(Value::either(copies))
    }

    /// Whether a view's method is being asked, and has come to code that may not run.
    pub(super) fn is_undecided(&self) -> bool {
        self.request.is_some() && !self.branches.is_empty()
    }

    /// Notes an assignment such as `app.dependency_overrides[guard] = other`.
    pub(super) fn note_override(&mut self, place: NodeRef<'a>, frame: usize) {
        let Some(entry) = ast::Index::cast(place) else { return };
        let is_table = |name: &String| ast::last_name(entry.object().node) == Some(name);
        if self.project.frameworks.iter().filter_map(|it| it.overrides.as_ref()).any(is_table)
            && let Shape::Function(replaced) = self.evaluate(entry.index(), frame).shape
        {
            self.overridden.insert(replaced.function);
        }
    }
}
