//! Takes the files that the Finder opens. macOS sends those as events, and not as arguments.
#![allow(unsafe_code)]

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use objc2::runtime::{AnyClass, AnyObject, Imp, Sel};
use objc2::{ffi, sel};
use objc2_foundation::{NSArray, NSURL};

use super::background::{Waker, lock};

static OPENED: Mutex<Option<PathBuf>> = Mutex::new(None);
static WAKER: OnceLock<Waker> = OnceLock::new();

/// To be called once the event loop is built, and before it runs.
///
/// winit 0.30 panics under any delegate but its own, whatever its documentation says. So its class gains the method.
pub fn listen(waker: Waker) {
    // AppKit would send each argument as a file too.
    if std::env::args_os().len() > 1 {
        return;
    }
    let Some(delegate) = AnyClass::get(c"WinitApplicationDelegate") else { return };
    WAKER.get_or_init(|| waker);
    // SAFETY: the function and its encoding have the signature that AppKit declares for this selector.
    unsafe {
        let method = std::mem::transmute::<OpenUrls, Imp>(open_urls);
        ffi::class_addMethod(
            std::ptr::from_ref(delegate).cast_mut(),
            sel!(application:openURLs:),
            method,
            c"v@:@@".as_ptr(),
        );
    }
}

pub fn take_opened() -> Option<PathBuf> {
    lock(&OPENED).take()
}

type OpenUrls = extern "C-unwind" fn(&AnyObject, Sel, &AnyObject, &NSArray<NSURL>);

/// The editor holds one scene, so it takes the first.
extern "C-unwind" fn open_urls(_delegate: &AnyObject, _: Sel, _application: &AnyObject, urls: &NSArray<NSURL>) {
    *lock(&OPENED) = urls.firstObject().and_then(|url| url.to_file_path());
    WAKER.get().inspect(|waker| waker.wake());
}
