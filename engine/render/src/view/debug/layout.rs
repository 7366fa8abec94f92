//! The constants of the debug views.

use sastrugi_layout::shared_structs;

shared_structs! {
    pub struct DebugConstants {
        pub view: u32,
        pub large_path: u32,
    }
}
