//! A sort for lists that are short, or sorted once. The standard library's is faster, but each
//! closure that it is given adds 4 to 14 kB of code.

use std::cmp::Ordering;

/// Sorts in place, by heapsort. Equal items may change places.
#[inline(never)]
pub fn by<T>(items: &mut [T], order: &dyn Fn(&T, &T) -> Ordering) {
    let len = items.len();
    // The first steps build the heap, and each later one moves its top to the end.
    for step in (0..len + len / 2).rev() {
        let (mut parent, end) = (step.saturating_sub(len), step.min(len));
        if step < len {
            items.swap(0, end);
        }
        while 2 * parent + 1 < end {
            let left = 2 * parent + 1;
            let goes_right = left + 1 < end && order(&items[left], &items[left + 1]).is_lt();
            let child = left + usize::from(goes_right);
            if order(&items[parent], &items[child]).is_ge() {
                break;
            }
            items.swap(parent, child);
            parent = child;
        }
    }
}

/// [`by`], in the order of a key.
pub fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, &|a, b| key(a).cmp(&key(b)));
}

/// Sorts numbers from the largest down, with the standard sort that other callers share.
pub fn descending(values: &mut [f64]) {
    values.sort_unstable_by(f64::total_cmp);
    values.reverse();
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_short_list_is_sorted_as_by_the_standard_sort() {
        for len in 0..7 {
            for code in 0..5_u32.pow(len) {
                let mut ours = Vec::from_iter((0..len).map(|at| code / 5_u32.pow(at) % 5));
                let mut theirs = ours.clone();
                super::by(&mut ours, &u32::cmp);
                theirs.sort();
                assert_eq!(ours, theirs);
            }
        }
    }
}
