//! The helpers in the container: its first process, and the parent of each command.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use rustix::process::{WaitOptions, wait};

use super::protocol::{ALIVE_LOCK, BUSY_LOCK, ExecRequest, LINK_FOLDER, exit_code};
use super::relay;
use crate::supervisor;

/// The exit code that a shell gives for a program that is not there.
const NOT_FOUND: u8 = 127;

/// The container's first process. It ends, and the container with it, when the trial does.
pub(super) fn keep_container_alive() -> io::Result<u8> {
    thread::Builder::new().spawn(|| {
        loop {
            // Orphans become ours, and unreaped they would count against the limit on processes.
            if wait(WaitOptions::empty()).is_err() {
                thread::sleep(Duration::from_secs(1));
            }
        }
    })?;
    File::open(Path::new(LINK_FOLDER).join(ALIVE_LOCK))?.lock()?;
    Ok(0)
}

/// Runs the command that `enter` sends over this socket.
pub(super) fn run(socket: &str) -> io::Result<u8> {
    let socket = Path::new(LINK_FOLDER).join(socket);
    let mut control = BufReader::new(UnixStream::connect(&socket)?);
    let mut line = String::new();
    control.read_line(&mut line)?;
    let request: ExecRequest = serde_json::from_str(&line)?;
    let busy = File::open(Path::new(LINK_FOLDER).join(BUSY_LOCK))?;
    if !request.is_suite {
        busy.lock_shared()?;
    }
    for &port in &request.ports {
        forward_port(port, &socket)?;
    }

    // What the command leaves behind stays our descendant, so that we can end it.
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    // This thread ends the command when `enter` dies. It starts first, since the command may use
    // up the limit on processes.
    thread::Builder::new().spawn(move || {
        _ = io::copy(&mut control, &mut io::sink());
        supervisor::end_own_descendants();
        std::process::exit(1);
    })?;
    let (program, arguments) = request
        .argv
        .split_first()
        .ok_or(io::ErrorKind::InvalidInput)?;
    let status = match Command::new(program)
        .args(arguments)
        .envs(&request.env)
        .status()
    {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            writeln!(io::stderr(), "{program}: command not found")?;
            return Ok(NOT_FOUND);
        }
        status => status?,
    };
    if !request.is_suite {
        supervisor::end_own_descendants();
    }
    Ok(exit_code(status))
}

/// Hands each connection to this loopback port over to the host, after the port's number.
fn forward_port(port: u16, socket: &Path) -> io::Result<()> {
    let addresses: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    for listener in addresses
        .into_iter()
        .flat_map(|address| TcpListener::bind((address, port)))
    {
        let socket = socket.to_owned();
        thread::Builder::new().spawn(move || {
            for client in listener.incoming().flatten() {
                let socket = socket.clone();
                _ = thread::Builder::new().spawn(move || {
                    let mut host = UnixStream::connect(socket)?;
                    host.write_all(&port.to_be_bytes())?;
                    relay::join(host, client)
                });
            }
        })?;
    }
    Ok(())
}
