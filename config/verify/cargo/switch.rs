// The switch of instrumented Rust. Each function that has mutants includes it in a module of its own, which defines
// LAST_MUTANT. It must compile in every edition, and in a `no_std` crate. config/verify/warm/binaries/driver.cjs reads what it writes.
extern crate std;
use self::std::io::Write;
use self::std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

const UNREACHED: AtomicBool = AtomicBool::new(false);
static REACHED: [AtomicBool; LAST_MUTANT + 1] = [UNREACHED; LAST_MUTANT + 1];
static MUTANT: AtomicIsize = AtomicIsize::new(-1);
static LIMIT: AtomicIsize = AtomicIsize::new(0);
static STEPS: AtomicIsize = AtomicIsize::new(0);

pub(super) fn mutant() -> isize {
    if MUTANT.load(Relaxed) < 0 {
        std::env::var_os("OMS_HITS").expect("no mutant can reach this process");
        LIMIT.store(number("OMS_HIT_LIMIT"), Relaxed);
        MUTANT.store(number("OMS_MUTANT"), Relaxed);
    }
    step();
    MUTANT.load(Relaxed)
}

pub(super) fn hit(id: usize) {
    if !REACHED[id].swap(true, Relaxed) {
        append("OMS_HITS", id as isize);
    }
}

// Nothing runs as a process ends, so the count is written each time that it doubles.
pub(super) fn step() {
    let (steps, limit) = (STEPS.fetch_add(1, Relaxed) + 1, LIMIT.load(Relaxed));
    if limit > 0 && steps > limit {
        append("OMS_STEPS", -1);
        std::process::exit(1);
    }
    if steps >= 1024 && steps & (steps - 1) == 0 {
        append("OMS_STEPS", steps);
    }
}

fn number(variable: &str) -> isize {
    std::env::var(variable).ok().and_then(|text| text.parse().ok()).unwrap_or(0)
}

fn append(variable: &str, number: isize) {
    let path = std::env::var_os(variable).unwrap_or_default();
    let file = std::fs::OpenOptions::new().append(true).create(true).open(path);
    let _ = file.and_then(|mut file| file.write_all(std::format!("{}\n", number).as_bytes()));
}
