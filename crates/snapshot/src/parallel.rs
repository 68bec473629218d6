//! Shares the work on a large document between two threads.

/// With fewer nodes, a thread would cost about as much as it saves.
const FEWEST_NODES: usize = 4000;

pub(crate) fn both<A, B: Send>(
    nodes: usize,
    first: impl FnOnce() -> A,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if nodes < FEWEST_NODES {
        return (first(), second());
    }
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        let first = first();
        let second = second.join();
        (
            first,
            second.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    })
}
