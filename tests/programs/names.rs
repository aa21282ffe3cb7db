// Generic functions, methods and traits, for both of Rust's manglings.
use std::hint::black_box;

struct Shelf<T>(T);

trait Weigh {
    fn weigh(&self) -> usize;
}

impl<T> Weigh for Shelf<T> {
    #[inline(never)]
    fn weigh(&self) -> usize {
        black_box(std::mem::size_of_val(&self.0))
    }
}

impl<T> Shelf<T> {
    #[inline(never)]
    fn total(&self) -> usize {
        doubled(self.weigh())
    }
}

#[inline(always)]
fn doubled(value: usize) -> usize {
    black_box(value) * 2
}

#[inline(never)]
fn stock<T>(item: T) -> usize {
    black_box(Shelf(item)).total() + 1
}

fn main() {
    black_box(stock(black_box(1u8)));
}
