//! The page script: the files of `page/` in one function, the same on every route.

use serde_json::{Value, json};

use crate::guard::Permit;

macro_rules! joined {
    ($($name:literal),+) => {
        concat!(
            "if (!Object.hasOwn(globalThis, \"__valetkey\")) (() => {\n\"use strict\";\n",
            $(include_str!(concat!("../../page/", $name, ".js")),)+
            "})();\n",
        )
    };
}

pub fn page_script() -> &'static str {
    joined!(
        "dom",
        "credentials",
        "roles",
        "names",
        "refs",
        "items",
        "sight",
        "hover",
        "glance",
        "hints",
        "containers",
        "walk",
        "print",
        "reuse",
        "pulse",
        "notices",
        "arm",
        "aim",
        "fields",
        "values",
        "synthetic",
        "files",
        "scroll",
        "circumstances",
        "main"
    )
}

/// The one message that needs no permit: its answer holds nothing that the page wrote but its URL.
pub fn pulse_message(request: Value) -> String {
    json!({"method": "pulse", "request": request}).to_string()
}

pub fn permitted_message(permit: &Permit, mut message: Value) -> String {
    message["permit"] = permit.terms();
    message.to_string()
}
