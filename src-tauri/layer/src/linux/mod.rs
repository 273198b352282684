//! A layer as its owner holds it, from outside.

mod keeper;
mod mount_table;
mod mounts;
mod network;
mod rebuilt;
mod sealed;
mod ssh;
mod watch;

use std::ffi::CString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use model::{Code, Context, Error, Result};
use os::environment::Environment;
use os::files;
use os::processes::{self, Mark};
use parking_lot::Mutex;
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use self::keeper::Order;
pub use self::keeper::keep;
pub use self::mount_table::enclosing;
pub use self::sealed::{sealed_folders, sockets};
use crate::upper::{OVERLAYS, STOPPED};
use crate::{COMMAND, Exposed, Granted, Inside, Mount, Plan, SIZE_VAR, Upper};

/// With less room than this, a program fails in ways that don't name the cause.
const LEAST_FREE_BYTES: u64 = 256 * 1024;

/// Dropping it leaves the keeper running: see [`end_keeper`].
pub struct Layer {
    at: PathBuf,
    upper: Upper,
    root: File,
    users: File,
    mounts: File,
    network: Option<Network>,
    plan: Mutex<Plan>,
    keeper: Mutex<Keeper>,
}

/// What holds a local layer's programs in.
struct Network {
    namespace: File,
    filter: seccompiler::BpfProgram,
    door: TcpListener,
}

struct Keeper {
    child: Option<Child>,
    orders: UnixStream,
    replies: BufReader<ChildStdout>,
}

impl Layer {
    /// `program` is Sennight's own. `at` is an empty folder, where the layer's RAM is mounted.
    /// Nothing is private until [`Self::mount`].
    /// With a `port` it is local: its programs reach only whoever answers at [`Self::door`].
    pub fn build(
        program: &Path,
        at: &Path,
        user: &Environment,
        port: Option<u16>,
    ) -> Result<Granted<Self>> {
        let mut keeper = Keeper::start(program, Mark::of_space(at))?;
        match keeper.order(&Order::build(at, user, port, false))? {
            Err(mistake) if mistake.code == Code::Invalid => return Err(mistake),
            Err(refusal) => return Ok(Err(refusal)),
            Ok(_) => {}
        }
        let own = PathBuf::from(format!("/proc/{}", keeper.child.as_ref().map_or(0, Child::id)));
        let open = |name| fs_err::File::open(own.join(name)).map(fs_err::File::into_file);
        let network = port.map(|_| {
            let (filter, door) = (network::socket_filter()?, network::receive(&keeper.orders)?);
            Result::<_>::Ok(Network { namespace: open("ns/net")?, filter, door })
        });
        Ok(Ok(Self {
            at: at.to_owned(),
            upper: Upper::open(&own.join("cwd"))?,
            root: open("root")?,
            users: open("ns/user")?,
            mounts: open("ns/mnt")?,
            network: network.transpose()?,
            plan: Mutex::default(),
            keeper: Mutex::new(keeper),
        }))
    }

    /// Adds to what is mounted, and returns what had to stay real. Paths have their links resolved.
    pub fn mount(&self, wanted: Vec<(PathBuf, Mount)>) -> Result<Vec<Exposed>> {
        let mut plan = self.plan.lock();
        let mut wider = plan.clone();
        let new = wider.add(wanted).into_iter().map(|(path, kind)| (path.into(), kind)).collect();
        let exposed = self.keeper.lock().order(&Order::Mount(new))??;
        exposed.iter().for_each(|it| wider.expose(it.path.as_ref()));
        *plan = wider;
        Ok(exposed)
    }

    /// Where a local layer's programs arrive, when they dial its port.
    pub fn door(&self) -> io::Result<TcpListener> {
        self.network.as_ref().ok_or(io::ErrorKind::NotFound)?.door.try_clone()
    }

    pub fn plan(&self) -> Plan {
        self.plan.lock().clone()
    }

    pub fn is_private(&self, path: &Path) -> bool {
        self.plan.lock().is_private(&files::resolved(path))
    }

    /// Has the command start inside, in `folder`. The layer must outlive its start.
    pub fn enter(&self, command: &mut Command, folder: &Path) -> io::Result<()> {
        let (users, mounts) = (self.users.try_clone()?, self.mounts.try_clone()?);
        let folder = CString::new(folder.as_os_str().as_bytes())?;
        let network = self.network.as_ref();
        let network =
            network.map(|it| io::Result::Ok((it.namespace.try_clone()?, it.filter.clone())));
        let network = network.transpose()?;
        let enter = move || {
            move_into_link_name_space(users.as_fd(), Some(LinkNameSpaceType::User))?;
            move_into_link_name_space(mounts.as_fd(), Some(LinkNameSpaceType::Mount))?;
            if let Some((namespace, filter)) = &network {
                move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network))?;
                seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error())?;
            }
            Ok(rustix::process::chdir(&folder)?)
        };
        // SAFETY: it makes only bare system calls.
        unsafe { command.pre_exec(enter) };
        Ok(())
    }

    pub fn inside(&self) -> Inside {
        Inside(self.at.clone())
    }

    pub fn upper(&self) -> &Upper {
        &self.upper
    }

    /// The path by which we see what a process inside sees at `path`, which must hold no link.
    /// Never resolve it: that gives the real path.
    pub fn view(&self, path: &Path) -> PathBuf {
        files::under(&path_of(&self.root), path)
    }

    /// Fails if it is full, or has had to stop its programs.
    pub fn check(&self) -> Result<()> {
        if let Ok(folder) = self.upper.path().join(STOPPED).read_link() {
            return Err(Error::failed(format!(
                "{} was removed or renamed, so Sennight could no longer keep it private, and \
                 stopped the programs here. Start a new window or run.",
                folder.display()
            )));
        }
        let room = files::room(self.upper.path());
        let Some((_, size)) = room.filter(|(free, _)| *free < LEAST_FREE_BYTES) else {
            return Ok(());
        };
        Err(Error::failed(format!(
            "The memory for private files is full: it holds {} MB. Set {SIZE_VAR} (such as 16G) \
             for more.",
            size >> 20
        )))
    }
}

impl Keeper {
    fn start(program: &Path, mark: Mark) -> Result<Self> {
        let mut command = Command::new(program);
        command.arg0("sennight").arg(COMMAND).current_dir("/");
        // A socket, by which the keeper can hand over a descriptor.
        let (orders, theirs) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = processes::spawn(&mut command, mark).context("its keeper did not start")?;
        let replies = child.stdout.take().expect("it is piped");
        Ok(Self { child: Some(child), orders, replies: BufReader::new(replies) })
    }

    fn order(&mut self, order: &Order) -> Result<Granted<Vec<Exposed>>> {
        let (line, mut reply) = (serde_json::to_string(order)? + "\n", String::new());
        let asked = self.orders.write_all(line.as_bytes());
        drop(asked.and_then(|()| self.replies.read_line(&mut reply)));
        serde_json::from_str(&reply).map_err(|_| Error::failed("its keeper has ended"))
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take()
            && matches!(child.try_wait(), Ok(None))
        {
            std::thread::spawn(move || child.wait());
        }
    }
}

/// Builds a layer that nothing enters. Only a real mount tells: Ubuntu grants the namespace, and
/// then denies all in it.
pub fn probe(program: &Path, at: &Path, user: &Environment) -> Result<()> {
    Keeper::start(program, Mark::OUTSIDE)?.order(&Order::build(at, user, None, true))?.map(drop)
}

/// The RAM of a layer whose owner has gone: through its keeper, or else a process with `mark`.
pub fn find(at: &Path, mark: Mark) -> Option<Upper> {
    let keepers = processes::with_mark(Mark::of_space(at)).into_iter();
    let keepers = keepers.map(|id| PathBuf::from(format!("/proc/{id}/cwd")));
    let others = std::iter::once_with(|| processes::with_mark(mark)).flatten();
    let others = others.map(|id| files::under(format!("/proc/{id}/root").as_ref(), at));
    let mut found = keepers.chain(others).filter_map(|path| Upper::open(&path).ok());
    found.find(|upper| upper.path().join(OVERLAYS).is_dir())
}

/// With that, all that the layer holds is gone, once the last handle on it is dropped.
pub fn end_keeper(at: &Path) {
    processes::kill(Mark::of_space(at));
}

/// A name for what is open. It outlasts any mount on top, and needs no escaping.
pub fn path_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
