//! What Windows needs in place of linker flags and permission bits.
#![allow(unsafe_code)]

use std::fs::OpenOptions;
use std::io;
use std::os::windows::{fs::OpenOptionsExt, io::AsRawHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{GetSecurityInfo, SE_FILE_OBJECT};
use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, SetKernelObjectSecurity};
use windows_sys::Win32::Storage::FileSystem::{READ_CONTROL, WRITE_DAC};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};

/// The C runtime calls this as the DLL loads.
#[used]
#[unsafe(link_section = ".CRT$XCU")]
static ON_LOAD: extern "C" fn() = stay_loaded;

/// Each load takes thread-local keys that an unload would never give back.
extern "C" fn stay_loaded() {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: the address is inside this module, and is not read.
    unsafe { GetModuleHandleExW(flags, (&raw const ON_LOAD).cast(), &mut null_mut()) };
}

/// Lets the same users at `new` as at `old`. A new file would take its folder's list.
pub fn copy_access_list(old: &Path, new: &Path) -> io::Result<()> {
    let open = |path, access| OpenOptions::new().access_mode(access).open(path);
    let (old, new) = (
        open(old, READ_CONTROL)?,
        open(new, READ_CONTROL | WRITE_DAC)?,
    );
    let mut descriptor = null_mut();
    // SAFETY: both handles are open, and the descriptor is freed after its last use.
    unsafe {
        let status = GetSecurityInfo(
            old.as_raw_handle(),
            SE_FILE_OBJECT,
            DACL_SECURITY_INFORMATION,
            null_mut(),
            null_mut(),
            null_mut(),
            null_mut(),
            &mut descriptor,
        );
        if status != 0 {
            return Err(io::Error::from_raw_os_error(status as i32));
        }
        // `SetSecurityInfo` would add what the folder grants.
        let outcome = match SetKernelObjectSecurity(
            new.as_raw_handle(),
            DACL_SECURITY_INFORMATION,
            descriptor,
        ) {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        };
        LocalFree(descriptor);
        outcome
    }
}
