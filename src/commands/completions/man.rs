//! The man page. It is one page for all commands, so that one file installs it.

use std::io;

use clap::Command;
use clap_mangen::Man;

use super::command_tree::descendants;

type RenderSection = fn(&Man, &mut dyn io::Write) -> io::Result<()>;

pub(super) fn page(root: &Command) -> io::Result<String> {
    let mut page = render(root, Man::render_title)?;
    page += &render(root, Man::render_name_section)?;
    page += &render(root, Man::render_synopsis_section)?;
    page += &render(root, Man::render_options_section)?;
    for command in descendants(root) {
        page += &command_section(command)?;
    }
    let exit_codes = render(root, Man::render_extra_section)?;
    Ok(page + &exit_codes.replace(".SH EXTRA\n", ".SH \"EXIT STATUS\"\n.nf\n"))
}

/// One command's description and flags, without the flags that all commands have.
fn command_section(command: &Command) -> io::Result<String> {
    let name = command.get_bin_name().unwrap_or(command.get_name());
    let own = command.clone().mut_args(|arg| {
        let is_left_out = arg.is_global_set() || arg.get_id() == "help" || arg.is_hide_set();
        arg.hide(is_left_out)
    });
    let mut section = format!(".SH \"{}\"\n", name.to_uppercase());
    section += &render(&own, Man::render_description_section)?.replace(".SH DESCRIPTION\n", "");
    section += &render(&own, Man::render_options_section)?.replace(".SH ", ".SS ");
    Ok(section)
}

fn render(command: &Command, section: RenderSection) -> io::Result<String> {
    let mut roff = Vec::new();
    section(&Man::new(command.clone()), &mut roff)?;
    Ok(String::from_utf8_lossy(&roff).into_owned())
}
