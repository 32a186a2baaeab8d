//! Asking through a dialog of the system's. Enter, Escape and closing it all mean no, since it takes
//! the focus from someone who may be typing.

use std::process::Stdio;

use tokio::process::Command;

use crate::guard::{Choice, Decision, PROMPT_LIFETIME};
use crate::os;

const TITLE: &str = "valetkey";
const CHOICES: [(&str, Decision); 4] = [
    ("No", Decision::No),
    ("Allow once", Decision::Once),
    ("Allow for an hour", Decision::Hour),
    ("Always allow", Decision::Always),
];
/// The text and the choices come as arguments, so that none of them is ever script.
const APPLESCRIPT: &str = r#"on run given
    activate
    set choices to rest of given
    set chosen to choose from list choices with title "valetkey" with prompt (item 1 of given) default items {item 1 of choices}
    if chosen is false then return item 1 of choices
    return item 1 of chosen
end run"#;

/// The program that is tried first, if there is one.
pub fn dialog_program() -> Option<&'static str> {
    commands("").map(|(program, _)| program).find(|program| which::which(program).is_ok())
}

/// None if no dialog can be shown.
pub async fn ask(text: &str) -> Option<Choice> {
    for (program, arguments) in commands(text) {
        if let Some(decision) = show(program, arguments).await {
            return Some(Choice { decision, any_site: false });
        }
    }
    None
}

fn commands(text: &str) -> impl Iterator<Item = (&'static str, Vec<String>)> {
    let has_display = os::has_display();
    let labels = CHOICES.map(|(label, _)| label.to_owned());
    let fixed = |words: &[&str]| words.iter().map(|word| word.to_string()).collect::<Vec<_>>();
    let buttons = labels.iter().map(|label| format!("--extra-button={label}"));
    let question = fixed(&["--question", "--switch", "--no-markup", "--width=560", "--title", TITLE, "--text", text]);
    let timeout = format!("--timeout={}", PROMPT_LIFETIME.as_secs());
    // kdialog reads backslashes and markup in its text.
    let as_html = text.replace('&', "&amp;").replace('<', "&lt;").replace('\\', "&#92;").replace('\n', "<br>");
    let menu = fixed(&["--title", TITLE, "--default", &labels[0], "--menu", &format!("<qt>{as_html}</qt>")]);
    let programs = [
        ("osascript", true, [fixed(&["-e", APPLESCRIPT, text]), labels.to_vec()].concat()),
        ("zenity", has_display, question.into_iter().chain([timeout]).chain(buttons).collect()),
        (
            "kdialog",
            has_display,
            menu.into_iter().chain(labels.iter().flat_map(|label| [label.clone(), label.clone()])).collect(),
        ),
    ];
    programs.into_iter().filter_map(|(program, can_show, arguments)| can_show.then_some((program, arguments)))
}

async fn show(program: &str, arguments: Vec<String>) -> Option<Decision> {
    let mut command = Command::new(program);
    // Hosts pass few variables on, and without a UTF-8 locale zenity rejects any other text than ASCII.
    command.args(arguments).env("LC_ALL", "C.UTF-8").stdin(Stdio::null()).kill_on_drop(true);
    let output = command.output().await.ok()?;
    let (said, complaint) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let chosen = CHOICES.iter().find(|(label, _)| *label == said.trim()).map(|(_, decision)| *decision);
    // zenity and kdialog end with 1 when they are closed, and zenity also when it has no screen.
    let was_closed = program != "osascript" && output.status.code() == Some(1) && !complaint.contains("open display");
    chosen.or(was_closed.then_some(Decision::No))
}
