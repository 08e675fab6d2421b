//! A list that shares its earlier items with the lists that it grew from.

use std::sync::Arc;

/// Each of a script's commands has all that held for the one before. Copying that would take quadratic time.
#[derive(Debug)]
pub struct Chain<T>(Option<Arc<(T, Chain<T>)>>);

impl<T> Chain<T> {
    pub fn with(&self, item: T) -> Self {
        Chain(Some(Arc::new((item, self.clone()))))
    }

    /// The latest first.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::successors(self.0.as_deref(), |(_, earlier)| earlier.0.as_deref()).map(|(item, _)| item)
    }
}

impl<T> Extend<T> for Chain<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| *self = self.with(item));
    }
}

impl<T> Clone for Chain<T> {
    fn clone(&self) -> Self {
        Chain(self.0.clone())
    }
}

impl<T> Default for Chain<T> {
    fn default() -> Self {
        Chain(None)
    }
}
