//! The parts that the names of a test framework play.

use serde::Deserialize;

/// What a name does in a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// A decorator that makes a test, or a call that takes one.
    Test,
    /// A function that is named like a test and is none.
    NotTest,
    /// A call that hands tests to the runner. In a file that has one, no other function is a test.
    Registers,
    /// A call that groups tests.
    Suite,
    /// A decorator without which the tests of an inner class are not collected.
    Nested,
    /// Runs a titled part of a test.
    Subtest,
    /// Runs around each test: a call, a decorator or a method's name.
    Hook,
    /// A decorator of a function that provides a test's parameter.
    Fixture,
    /// A variable whose value marks every test beside it.
    Marks,
    /// A name for the object that the runner passes to a test.
    Context,

    /// A mark that skips.
    Skip,
    /// A mark or call that skips when its argument is true.
    SkipIf,
    /// A mark or call that skips when its argument is false.
    SkipUnless,
    /// A mark or call that skips in some environments.
    SkipSometimes,
    /// A call that skips the rest of the test.
    SkipCall,
    /// A condition that is never true, in a mark or a build tag.
    Never,
    /// A mark or call after which a failure is accepted.
    ExpectFailure,
    /// A mark that demands an exception.
    ExpectRaise,
    /// A call in a test, or on its declaration, after which the test must throw what it describes.
    AnnouncesRaise,
    /// A mark that runs its test and no other.
    Focus,

    /// Takes the names of parameters, then their rows.
    NamedRows,
    /// Takes a list of rows.
    Rows,
    /// Takes rows of comma-separated text.
    TextRows,
    /// Names the function that returns the rows.
    RowProvider,
    /// A decorator that is one row.
    Row,
    /// Takes rows, and then a function to run for each.
    EachRow,
    /// Runs a function for each item of its object, and gives it the parts of that item if it takes several.
    Unpacks,
    /// Declares a test whose suite gets its rows from [`Role::SuiteRows`].
    RowTest,
    /// Takes a title, the name of a suite, and that suite's rows.
    SuiteRows,
    /// Gives the row that is running.
    CurrentRow,
    /// Makes a row that can carry marks.
    MarkedRow,
    /// Makes a list of its arguments.
    List,
    /// Yields the same items or value as its operand.
    Same,
    /// Yields the items from one position up to another.
    Slice,
    /// Yields the first few items.
    Take,
    /// Yields the items that a callback accepts.
    Filter,
    /// A function or method whose result depends on nothing but its operands.
    Pure,
    /// Yields each item with its position.
    Enumerate,
    /// Yields each key with its value.
    Entries,
    /// A function, method or property that gives the number of items.
    Length,
    /// A function, method or property that gives the text of an error.
    Message,
    /// A property that counts a mock's calls.
    CallCount,
    /// A property that lists the arguments of each of a mock's calls.
    CallList,
    /// A property that holds the arguments of a mock's last call.
    LastCall,
    /// Runs its callback, and turns its failure into a value.
    Catcher,
    /// A property that holds the exception which a context manager caught.
    Caught,
    /// Gives the error that a result holds.
    UnwrapError,
    /// Gives the empty string for equal operands.
    Difference,
    Absolute,

    /// An object whose methods are assertions. Other objects' are not, unless none is listed.
    Asserter,
    /// The same, for an object that has no other methods.
    PureAsserter,
    /// A module whose functions are assertions.
    AssertionModule,
    /// Starts a chain of matchers about its argument.
    Subject,
    /// Starts a chain of matchers about its object.
    SubjectProperty,
    /// A class whose properties are matchers.
    Constraints,
    /// A matcher that takes the expected list as several arguments.
    ListMatcher,
    /// A matcher that takes the name of a member, and perhaps its value.
    Property,
    /// A matcher that takes the number of a call before that call's arguments.
    NthCall,
    /// An assertion, matcher or conversion that overlooks something which equality does not.
    Loose,
    /// Makes the matchers after it wait for a promise, so that the chain must be awaited.
    Resolves,
    /// Starts a chain about the exception that its argument throws.
    ThrownSubject,
    /// Starts a chain with the type of an exception.
    ThrownType,
    /// Starts a chain that names a call which a mock must have had.
    Verify,
    /// A word of a chain whose argument is the matcher, as in `to(eq(1))`.
    Applies,
    /// A word of a chain whose argument is the subject of the matchers after it.
    NextSubject,
    /// Inverts the matchers after it.
    Negation,
    /// Makes the matchers after it apply to an exception.
    Rejects,
    /// A call in a chain that checks nothing.
    Filler,
    /// Fails the test.
    Fail,
    /// Ends the test, and fails it when it is given an error.
    Finish,
    /// Writes a message, or does the runner's bookkeeping.
    Inert,
    /// An expected value that anything equals.
    Wildcard,
    /// An expected value that anything which contains its argument equals.
    Partial,
    /// An expected value with a tolerance.
    Approximate,
    /// The keyword of an assertion's first operand.
    FirstKeyword,
    /// That of its second.
    SecondKeyword,
    /// A keyword for a tolerance.
    Delta,
    /// A keyword for a number of decimal places.
    Places,
    /// A keyword for the text of an expected exception.
    MessageKeyword,
    /// An exception type that says next to nothing.
    BroadError,

    /// Makes a stand-in.
    Mock,
    /// Replaces what its arguments name.
    Patch,
    /// Replaces what its arguments name, if a method is then called on it.
    Spy,
    /// Names the method of a stand-in whose answer is being fixed.
    Stubbing,
    /// Replaces a whole module.
    PatchModule,
}
