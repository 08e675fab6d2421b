//! Which of the edited functions are compared, in a change that is too large for all of them.

use rustc_hash::FxHashSet;
use uphold_db::NodeRef;
use uphold_diff::losses::may_lose;
use uphold_syntax::Kind;
use uphold_syntax::ast::is_safe_navigation;

use crate::context::{Context, own_code};

/// The nodes of both versions of all compared functions. That is several hundred functions of the usual size.
const MOST_NODES: usize = 200_000;
/// What a safeguard is made of.
const PARTS: [Kind; 9] =
    [Kind::If, Kind::Call, Kind::And, Kind::Or, Kind::With, Kind::Try, Kind::Await, Kind::Pair, Kind::Decorator];

/// The old and the new version of a function or a module.
pub type Edited<'a> = (NodeRef<'a>, NodeRef<'a>);

/// Those to compare, and the rest. Functions with fewer of some part than they had come first, the smallest first.
pub fn divide<'a>(context: &Context<'a>) -> (Vec<Edited<'a>>, Vec<Edited<'a>>) {
    let edited = context.product().filter_map(|(old, new)| Some((old?, new)));
    let mut edited = Vec::from_iter(edited.filter(|(old, new)| may_lose(old.node, new.node)));
    let known = FxHashSet::from_iter(edited.iter().map(|(_, new)| new.ptr()));
    edited.extend(with_less_safe_navigation(context).filter(|(_, new)| !known.contains(&new.ptr())));
    if edited.iter().map(|(old, new)| (old.size() + new.size()) as usize).sum::<usize>() <= MOST_NODES {
        return (edited, Vec::new());
    }
    edited.sort_by_cached_key(|each| (!has_fewer_parts(*each), cost(*each)));
    let mut spent = 0;
    edited.into_iter().partition(|each| {
        spent += cost(*each);
        spent <= MOST_NODES
    })
}

/// The neutral form does not tell `a?.b` from `a.b`, so these may not count as changed.
fn with_less_safe_navigation<'a>(context: &Context<'a>) -> impl Iterator<Item = Edited<'a>> {
    let files = context.files.iter().filter(|file| file.is_wanted && !file.is_test && file.new_error.is_none());
    let files = FxHashSet::from_iter(files.filter_map(|file| Some(file.new?.file)));
    let pairs = context.diff.pairing.functions.iter().filter(|pair| !pair.is_intact);
    let pairs = pairs.filter_map(|pair| pair.old.zip(pair.new)).filter(move |(_, new)| files.contains(&new.file));
    let count = |unit| own_code(unit).filter(|it| it.is(Kind::Member) && is_safe_navigation(it.node)).count();
    let pairs = pairs.map(|(old, new)| (context.old.code(old), context.new.code(new)));
    pairs.filter(move |&(old, new)| count(new) < count(old) && !context.is_test(new))
}

fn cost((old, new): Edited<'_>) -> usize {
    own_code(old).count() + own_code(new).count()
}

fn has_fewer_parts((old, new): Edited<'_>) -> bool {
    let counts = |unit| {
        let parts = own_code(unit).filter_map(|code| PARTS.iter().position(|kind| code.is(*kind)));
        parts.fold([0_usize; PARTS.len()], |mut counts, part| {
            counts[part] += 1;
            counts
        })
    };
    counts(old).into_iter().zip(counts(new)).any(|(before, after)| after < before)
}
