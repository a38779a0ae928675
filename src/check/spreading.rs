//! Shares out the reading and the parsing that the check of a file is waiting for.

use rayon::prelude::*;

use super::guard::{Pool, guarded, pool};

/// Fewer files are not worth starting threads for.
const FEW: usize = 8;

/// Gets ahead with work whose results are remembered, and which the caller then asks for. So it may also do nothing.
pub fn spread(count: usize, work: &(dyn Fn(usize) + Sync)) {
    apart(count, || (0..count).into_par_iter().for_each(|index| drop(guarded(|| work(index)))));
}

/// Runs work on so many files with threads that do nothing else. `None` if that does not pay, or cannot be done.
pub fn apart<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> Option<T> {
    static POOL: Pool = pool();
    let pool = (count > FEW).then(|| POOL.as_ref())??;
    // A worker that waited for the pool itself would take up other files, which wait for this work.
    std::thread::scope(|scope| std::thread::Builder::new().spawn_scoped(scope, || pool.install(work)).ok()?.join().ok())
}

/// On the threads that check the files, if this is one of them. The results keep their order.
pub fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    match rayon::current_thread_index() {
        Some(_) => items.par_iter().with_max_len(1).map(work).collect(),
        None => items.iter().map(work).collect(),
    }
}
