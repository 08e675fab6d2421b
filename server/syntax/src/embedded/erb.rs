//! Ruby's ERB templates.

use super::code::{Embedding, Writer};
use super::markup::{Braces, Markup};
use crate::{Language, Unreadable};

pub(super) fn code_in(text: &str) -> Result<Embedding, Unreadable> {
    let (mut writer, mut scan) = (Writer::new(text, Language::Ruby), Markup::new(text, Braces::None));
    while !scan.rest().is_empty() {
        scan.until("<%");
        if scan.eat("%") {
            continue;
        }
        let (is_comment, prints) = (scan.eat("#"), scan.eat("==") || scan.eat("="));
        scan.eat("-");
        let mut code = scan.until("%>");
        code.end -= usize::from(text[code.clone()].ends_with('-'));
        if is_comment {
            writer.comment(code);
        } else {
            // A value that is printed is used, and may start a block that a later tag ends.
            let has_value = prints && !text[code.clone()].trim_start().starts_with('#');
            writer.wrap(if has_value { "_printed = " } else { "" }, code, "\n");
        }
    }
    Ok(writer.finish())
}
