//! What names refer to across files: imports, members and static types.

mod absence;
mod aliases;
mod autoload;
mod calls;
mod dependencies;
mod expressions;
mod lookup;
mod macros;
mod member_table;
mod members;
mod mixins;
mod module_tree;
mod modules;
mod namespaces;
mod parts;
mod resolve;
mod type_arguments;
mod types;
mod values;

pub use absence::exported_names;
pub use aliases::{Aliases, module_word};
pub use calls::{Callee, is_handed_on};
pub use dependencies::{Dependency, dependencies};
pub use expressions::outcomes;
pub(crate) use lookup::elided_type;
pub(crate) use modules::may_be_imported;
pub use parts::bound_receiver;
pub use resolve::is_receiver;
pub use resolve::{Definition, QualifiedName};
pub(crate) use types::Conversions;
