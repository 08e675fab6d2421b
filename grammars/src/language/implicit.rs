//! The calls that code makes without spelling them out.

use std::collections::HashMap;

use serde::Deserialize;

/// The methods that the language calls by itself, by the occasion.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ImplicitCalls {
    /// Reading or assigning a member may run a method.
    pub properties: bool,
    /// What follows a member's name in that of the method which an assignment to it runs.
    pub setter_suffix: String,
    /// A constructor runs its bases' that take no argument.
    pub base_constructors: bool,
    /// The member of a class that stands for its constructor, as a value.
    pub constructor_reference: Option<String>,
    /// When an object is made, besides its constructor.
    pub construct: Vec<String>,
    /// When an object is called; and the methods that only call the function that they are selected from.
    pub call: Vec<String>,
    /// When an object is given to outside code that takes a task.
    pub handed_on: Vec<String>,
    pub enter: Vec<String>,
    pub exit: Vec<String>,
    /// Decorators that make a resource of a generator: the block runs at its `yield`.
    pub resource_marks: Vec<String>,
    /// When a member is read that the object does not have.
    pub missing_member: Vec<String>,
    pub iterate: Vec<String>,
    pub index: Vec<String>,
    pub store: Vec<String>,
    /// When an object is put into a string.
    pub format: Vec<String>,
    /// The methods of the built-in tables that do what an index does.
    pub look_up: Vec<String>,
    /// By the operator.
    pub operators: HashMap<String, Vec<String>>,
    /// The same, for the right operand.
    pub reflected: HashMap<String, Vec<String>>,
    pub unary: HashMap<String, Vec<String>>,
    /// By the library's call that is given the object: `name`, `qualifier.name` or `.method`.
    pub builtins: HashMap<String, Vec<String>>,
    /// By a method that the object only has from outside code, where `*` is any other.
    pub inherited: HashMap<String, Vec<String>>,
    /// The function of the wanted type that makes it from another value, by the call that asks for that.
    pub conversions: HashMap<String, String>,
    /// The same for an error that is passed on.
    pub error_conversion: Option<String>,
    /// When an object is a condition.
    pub truth: Vec<String>,
    pub awaited: Vec<String>,
    /// When the block that declares it as a resource ends.
    pub dispose: Vec<String>,
    /// The libraries' classes, and the functions that make them, whose objects run a lambda when their life ends.
    pub scope_guards: Vec<String>,
    /// When an entry is deleted.
    pub delete: Vec<String>,
    /// When any member is assigned.
    pub set_member: Vec<String>,
    /// When the field of a class that holds the object is read, and when it is assigned.
    pub describes_get: Vec<String>,
    pub describes_set: Vec<String>,
    /// The function that makes a property of a getter and a setter.
    pub makes_property: Option<String>,
    /// Decorators that make a function run others in its place, which are decorated with a member of it.
    pub dispatch_marks: Vec<String>,
    /// Spreading an object, or taking it apart by position, loops over it.
    pub unpacks: bool,
    /// Adding an object to a string formats it.
    pub concatenates: bool,
    /// A loop over a function calls it.
    pub loops_over_functions: bool,
    /// `table[key](x)` cannot be told from a call with a type argument, and is read as one.
    pub index_reads_as_type: bool,
}

/// The calls that choose code while the program runs. A name that starts with `.` is a method of any object.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Reflection {
    /// Run a text as code.
    pub evaluates: Vec<String>,
    /// Find the method that their first argument names.
    pub finds_method: Vec<String>,
    /// Give a table of the variables in scope, or a module by a name that may be computed.
    pub finds_scope: Vec<String>,
}

impl ImplicitCalls {
    /// Whether code may run a method of this name without naming it.
    pub fn includes(&self, name: &str) -> bool {
        let Self { construct, call, handed_on, enter, exit, missing_member, iterate, index, store, format, .. } = self;
        let Self { truth, awaited, dispose, delete, set_member, describes_get, describes_set, .. } = self;
        let common = [construct, call, handed_on, enter, exit, missing_member, iterate, index, store, format];
        let rare = [truth, awaited, dispose, delete, set_member, describes_get, describes_set];
        let tables = [&self.operators, &self.reflected, &self.unary, &self.builtins, &self.inherited];
        let lists = common.into_iter().chain(rare).chain(tables.into_iter().flat_map(HashMap::values));
        lists.flatten().chain(self.conversions.values()).any(|it| it == name)
    }
}
