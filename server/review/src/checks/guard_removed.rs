//! `guard-removed`: an effect is still there, without something that protected it.

use crate::{Check, Example, losses};

pub const CHECK: Check = Check {
    name: "guard-removed",
    what: "A call, a write or a result is still there, and has lost something that it had. That may be a test that came \
        first and could leave, a condition around it, or a part of one; escaping, a bound or a predicate of its query; a \
        lock, a transaction, a `finally` or its `await`; or an option, an annotation, an injected parameter or a \
        middleware. A check also counts as lost when it is inverted, comes too late, is caught, has a new way round \
        it, or gives way to a weaker one. So does the value as it arrived, in a call that records or checks it, and a \
        value whose place is taken by what a client sends. So does a safer form: `a?.b`, `snprintf`, a query's \
        parameters, a transaction's handle, a guarded router, or `user.parcels.find` for `Parcel.find`. A field counts \
        when it loses `volatile` or a rule of its tag, a file of settings when it loses one that protects, and a \
        handler when it gains a mark such as `[AllowAnonymous]`.\n\n\
        It stays quiet when that is still there on every path (in a helper, in all callers, or mounted for all), when \
        new code restates it, and when its subject went too, as when a function no longer gives the null that was \
        tested for. A loss whose words suggest no safeguard is an info where half of its own function is rewritten; the \
        size of the change does not count. So is any loss under a top-level `examples` or `benchmarks`. Lesser losses \
        are only listed under Behaviour in `uphold review`.",
    why: "Tests rarely exercise a guard, so a rewrite that loses one still passes.",
    example: Example {
        before: &[(
            "pay.py",
            "def charge(order):\n    if earlier := payments.find(order.id):\n        return earlier\n    return gateway.charge(order)\n",
        )],
        after: &[("pay.py", "def charge(order):\n    return gateway.charge(order)\n")],
    },
    cannot_see: "It does not know why code was there. Whether a lost annotation, conversion or computed option is worth \
        a warning goes by its name. A new test about the same values is taken to restate an old one, unless it is shown \
        to be weaker or asks for another right. A loss whose words suggest no safeguard is taken to have moved when \
        any other function gains it. It says nothing of a safeguard that new code never had. A contract can require \
        all of these. Past several hundred edited functions, the rest are `unknown`; those that lost code are compared \
        first.",
    run: |context| {
        let finders = [losses::findings, losses::fields::findings, losses::exemptions::findings, losses::unexamined];
        finders.map(|find| find(context, &CHECK)).concat()
    },
};
