//! Copies terms and formulas from one space to another.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Formula, Head, Relation, Space, TermId};

pub(crate) struct Importer<'i> {
    from: &'i Space,
    into: &'i mut Space,
    /// The names that parameters get, by the names that they have.
    parameters: FxHashMap<SmolStr, SmolStr>,
    terms: FxHashMap<TermId, TermId>,
    formulas: FxHashMap<Formula, Formula>,
    /// By their variables in `from`.
    atoms: Vec<Formula>,
}

impl<'i> Importer<'i> {
    pub fn new(from: &'i Space, into: &'i mut Space, parameters: FxHashMap<SmolStr, SmolStr>) -> Self {
        into.falsity = from.falsity;
        let (terms, formulas) = Default::default();
        let mut importer = Importer { from, into, parameters, terms, formulas, atoms: Vec::new() };
        // In their order, which keeps the diagrams as small as they were. An atom refers only to earlier ones.
        for atom in &from.atoms {
            let mut operands: Vec<TermId> = atom.operands.iter().map(|&operand| importer.term(operand)).collect();
            if atom.relation == Relation::Equal {
                operands.sort();
            }
            importer.atoms.push(importer.into.holds(atom.relation.clone(), operands));
        }
        importer
    }

    pub fn term(&mut self, id: TermId) -> TermId {
        if let Some(&known) = self.terms.get(&id) {
            return known;
        }
        let term = &self.from[id];
        let parts: Vec<TermId> = term.parts.iter().map(|&part| self.term(part)).collect();
        let head = match term.head {
            Head::Boolean(formula) => Head::Boolean(self.formula(formula)),
            Head::Choice(formula) => Head::Choice(self.formula(formula)),
            // Its number told it from the function's other closures, while they could still be called.
            Head::Closure(_) => Head::Closure(0),
            head => head,
        };
        let renamed = self.parameters.get(&term.text).filter(|_| head == Head::Parameter);
        let imported = self.into.term(head, renamed.unwrap_or(&term.text), parts);
        self.terms.insert(id, imported);
        imported
    }

    pub fn formula(&mut self, formula: Formula) -> Formula {
        let Some(top) = self.from.formulas.decision(formula) else { return formula };
        if let Some(&known) = self.formulas.get(&formula) {
            return known;
        }
        let [yes, no] = [top.yes, top.no].map(|branch| self.formula(branch));
        let imported = self.into.formulas.choose(self.atoms[top.variable], yes, no);
        self.formulas.insert(formula, imported);
        imported
    }
}
