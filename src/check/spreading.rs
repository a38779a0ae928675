//! Shares out the reading and the parsing that a fix is waiting for.

use rayon::prelude::*;

use super::guard::{Pool, guarded, pool};

/// Fewer files are not worth starting threads for.
const FEW: usize = 8;

/// Gets ahead with work whose results are remembered, and which the caller then asks for. So it may also do nothing.
pub fn spread(count: usize, work: &(dyn Fn(usize) + Sync)) {
    static POOL: Pool = pool();
    if let Some(pool) = (count > FEW).then(|| POOL.as_ref()).flatten() {
        let all = || pool.install(|| (0..count).into_par_iter().for_each(|index| drop(guarded(|| work(index)))));
        // A worker that waited for the pool itself would take up other files, which wait for this work.
        std::thread::scope(|scope| drop(std::thread::Builder::new().spawn_scoped(scope, all)));
    }
}

/// On the threads that check the files, if this is one of them. The results keep their order.
pub fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    match rayon::current_thread_index() {
        Some(_) => items.par_iter().with_max_len(1).map(work).collect(),
        None => items.iter().map(work).collect(),
    }
}
