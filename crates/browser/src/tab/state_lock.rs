//! Lets a tab's services keep their state private, and still change as one.
//!
//! One event can change several services: a navigation changes the frames, the address and the
//! network log. Nobody may see that half done, so all of a tab's [`Observed`] values share one
//! lock, and one signal for those who wait.

use parking_lot::{ReentrantMutex, RwLock};
use std::cell::Cell;
use std::sync::Arc;
use tokio::sync::watch;

#[derive(Clone, Default)]
pub(crate) struct StateLock(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// Holds whether a value has been updated since the lock was taken.
    is_dirty: ReentrantMutex<Cell<bool>>,
    changed: watch::Sender<()>,
}

impl StateLock {
    /// No other thread reads or changes the tab's state while `work` runs. It must not block or
    /// call the engine.
    pub fn atomically<R>(&self, work: impl FnOnce() -> R) -> R {
        let is_outermost = !self.0.is_dirty.is_owned_by_current_thread();
        let is_dirty = self.0.is_dirty.lock();
        let result = work();
        if is_outermost && is_dirty.take() {
            drop(is_dirty);
            self.0.changed.send_replace(());
        }
        result
    }

    /// The receiver is told of every later change.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.0.changed.subscribe()
    }

    /// Waits until `check` finds something. It is run again after each change.
    pub async fn until_some<T>(&self, check: impl Fn() -> Option<T>) -> T {
        let mut changes = self.subscribe();
        loop {
            if let Some(found) = self.atomically(&check) {
                return found;
            }
            changes.changed().await.expect("the lock holds the sender");
        }
    }

    pub async fn until(&self, holds: impl Fn() -> bool) {
        self.until_some(|| holds().then_some(())).await;
    }
}

/// The state of one service.
pub(crate) struct Observed<T> {
    lock: StateLock,
    /// Only the holder of `lock` gets here, so this is never contended.
    value: RwLock<T>,
}

impl<T> Observed<T> {
    pub fn new(lock: &StateLock, value: T) -> Self {
        Self {
            lock: lock.clone(),
            value: RwLock::new(value),
        }
    }

    pub fn lock(&self) -> &StateLock {
        &self.lock
    }

    pub fn read<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        self.lock.atomically(|| look(&self.value.read()))
    }

    /// Wakes all who wait on the tab. `change` must not use this same value again.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        self.lock.atomically(|| {
            self.lock.0.is_dirty.lock().set(true);
            change(&mut self.value.write())
        })
    }

    pub async fn until_some<R>(&self, check: impl Fn(&T) -> Option<R>) -> R {
        self.lock.until_some(|| self.read(&check)).await
    }

    pub async fn until(&self, holds: impl Fn(&T) -> bool) {
        self.lock.until(|| self.read(&holds)).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiters_are_woken_after_the_whole_change_and_not_by_a_read() {
        let lock = StateLock::default();
        let value = Observed::new(&lock, 0);
        let changes = lock.subscribe();
        value.read(|_| ());
        lock.atomically(|| {
            value.update(|value| *value += 1);
            assert!(!changes.has_changed().unwrap());
        });
        assert!(changes.has_changed().unwrap());
    }

    #[tokio::test]
    async fn a_change_to_two_values_is_never_seen_half_done() {
        let lock = StateLock::default();
        let first = Arc::new(Observed::new(&lock, 0));
        let second = Arc::new(Observed::new(&lock, 0));
        let values = [first.clone(), second.clone()];
        std::thread::spawn(move || {
            for _ in 0..5000 {
                values[0].lock().atomically(|| {
                    for value in &values {
                        value.update(|value| *value += 1);
                    }
                });
            }
        });
        lock.until(|| {
            let count = first.read(|value| *value);
            assert_eq!(second.read(|value| *value), count);
            count == 5000
        })
        .await;
    }
}
