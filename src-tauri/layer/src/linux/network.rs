//! A local layer's network: loopback alone, with one port that its owner answers.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::os::fd::{AsFd, AsRawFd};

use model::{Context, Error, Result};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use rustix::thread::{UnshareFlags, unshare_unsafe};
use seccompiler::SeccompCmpOp::{MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// The bits of a socket's type that are no flags.
const TYPE_MASK: u64 = 0xf;

/// For the keeper, while it has one thread. The owner gets the listener through `owner`.
pub fn enter(port: u16, owner: impl AsFd) -> Result<()> {
    // SAFETY: the descriptors stay shared.
    unsafe { unshare_unsafe(UnshareFlags::NEWNET) }
        .context("the kernel refuses network namespaces")?;
    raise_loopback().context("its loopback network did not come up")?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    let (mut room, sent) =
        ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [listener.as_fd()]);
    let mut control = SendAncillaryBuffer::new(&mut room);
    control.push(SendAncillaryMessage::ScmRights(&sent));
    sendmsg(owner, &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
    Ok(())
}

/// What [`enter`] has sent.
pub fn receive(keeper: impl AsFd) -> Result<TcpListener> {
    let mut room = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut room);
    recvmsg(keeper, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let listener = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut sent) => sent.next(),
        _ => None,
    });
    listener.map(Into::into).ok_or_else(|| Error::failed("its keeper gave no port"))
}

fn raise_loopback() -> io::Result<()> {
    let any = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    // SAFETY: all zeros are a valid request, and it outlives the call.
    let status = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as libc::c_char));
        request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
        libc::ioctl(any.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Refuses every socket that a network namespace doesn't hold in. Above all, one with a path leads
/// to the session bus, a name service, Docker, a shared ssh connection and Sennight's own engine.
pub fn socket_filter() -> Result<BpfProgram> {
    let build = || -> std::result::Result<BpfProgram, BackendError> {
        let argument = |index, test, value: i32| {
            SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value as u64)
        };
        let held_in = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
        let other_family = held_in.map(|family| argument(0, Ne, family)).into_iter();
        // One of a pair of datagram sockets can still send to any path.
        let datagrams = [libc::SOCK_DGRAM, libc::SOCK_RAW]
            .map(|kind| SeccompRule::new(vec![argument(1, MaskedEq(TYPE_MASK), kind)?]));
        let other_family = SeccompRule::new(other_family.collect::<std::result::Result<_, _>>()?)?;
        let refused = [
            (libc::SYS_socket, vec![other_family]),
            (libc::SYS_socketpair, datagrams.into_iter().collect::<std::result::Result<_, _>>()?),
            // It makes sockets with no system call.
            (libc::SYS_io_uring_setup, Vec::new()),
        ];
        let (refusal, machine) =
            (SeccompAction::Errno(libc::EACCES as u32), std::env::consts::ARCH);
        SeccompFilter::new(refused.into(), SeccompAction::Allow, refusal, machine.try_into()?)?
            .try_into()
    };
    build().map_err(|why| Error::failed(format!("sockets can't be filtered here: {why}")))
}
