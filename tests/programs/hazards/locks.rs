// SPDX-License-Identifier: MIT
// Each region uses one of the standard library's locks three times, or only looks like it.
use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, RwLock};
use std::{thread, time::Duration};

#[link(name = "peakprof")]
extern "C" {
    fn peakprof_region_get(name: *const u8) -> *mut c_void;
    fn peakprof_region_begin(region: *mut c_void);
    fn peakprof_region_end(region: *mut c_void) -> u64;
}

static MUTEX: Mutex<u32> = Mutex::new(0);
static TABLE: RwLock<u32> = RwLock::new(0);
static WORD: AtomicU32 = AtomicU32::new(0);

fn measure(name: &str, prepare: fn(), body: impl Fn()) {
    for _ in 0..3 {
        prepare();
        unsafe {
            let region = peakprof_region_get(name.as_ptr());
            peakprof_region_begin(region);
            body();
            peakprof_region_end(region);
        }
    }
}

fn have_it_held() {
    WORD.store(0, SeqCst);
    thread::spawn(|| {
        let _held = MUTEX.lock();
        WORD.store(1, SeqCst);
        thread::sleep(Duration::from_millis(100));
    });
    while WORD.load(SeqCst) == 0 {
        thread::yield_now();
    }
}

fn main() {
    let nothing = || {};
    measure("lock\0", nothing, || *MUTEX.lock().unwrap() += 1); // Mutex::lock
    measure("read\0", nothing, || WORD.store(*TABLE.read().unwrap(), SeqCst)); // RwLock::read
    measure("write\0", nothing, || *TABLE.write().unwrap() += 1); // RwLock::write
    measure("try\0", nothing, || *MUTEX.try_lock().unwrap() += 1);
    measure("swap\0", nothing, || assert!(WORD.compare_exchange(0, 0, SeqCst, SeqCst).is_ok()));
    measure("wait\0", have_it_held, || *MUTEX.lock().unwrap() += 1); // Mutex::lock
}
