//! Forget, for any mix of other programs' chats and our own saved ones.

use std::path::PathBuf;
use std::sync::Arc;

use futures::future::join_all;
use history::{Choice, Earlier, Job, plan_to_remove};
use model::{Code, Error, ForgetPlan, Receipt, Result};
use os::paths::Paths;

use super::Client;
use crate::space::Space;
use crate::store::{Record, Records};

/// See `Request::Forget`.
pub struct Asked {
    pub ids: Vec<String>,
    pub dir: Option<PathBuf>,
    pub agent: Option<String>,
    pub by_age: Option<bool>,
    pub leave_shared: Option<bool>,
}

/// What some ids name.
#[derive(Default)]
struct Chosen {
    earlier: Vec<String>,
    saved: Vec<Record>,
    /// The saved chats that continue one of `earlier`, and were not chosen.
    copies: Vec<Record>,
    /// The private homes of the saved chats that stay.
    homes: Vec<PathBuf>,
    /// The folders that those work in.
    folders: Vec<PathBuf>,
}

impl Chosen {
    /// `reachable` is false for a caller that must not see or delete saved chats.
    fn of(
        ids: &[String],
        earlier: &Earlier,
        mut records: Vec<Record>,
        reachable: bool,
        paths: &Paths,
    ) -> Result<Self> {
        let mut chosen = Self::default();
        earlier.rescan();
        for id in ids {
            let starts = |record: &&Record| !id.is_empty() && record.id.to_string().starts_with(id);
            let saved: Vec<_> = records.iter().filter(starts).filter(|_| reachable).collect();
            match (earlier.whole_id(id), &saved[..]) {
                (Ok(whole), _) if whole == *id || saved.is_empty() => chosen.earlier.push(whole),
                (Err(error), [record]) if error.code == Code::NotFound => {
                    chosen.saved.push((*record).clone());
                }
                (Err(error), []) => return Err(error),
                _ => {
                    return Err(Error::invalid(format!(
                        "The ids of several chats start with {id}."
                    )));
                }
            }
        }
        chosen.saved.sort_by_key(|record| record.id);
        chosen.saved.dedup();
        records.retain(|record| !chosen.saved.contains(record));
        chosen.homes = records.iter().flat_map(|one| Space::saved(paths, one.id).homes()).collect();
        chosen.folders = records.iter().filter_map(|one| one.details.folder.clone()).collect();
        records.retain(|one| {
            one.details.origin.as_ref().is_some_and(|id| chosen.earlier.contains(id))
        });
        chosen.copies = records;
        Ok(chosen)
    }

    fn private_folders(&self, agent: &str) -> Vec<PathBuf> {
        self.homes.iter().map(|home| agents::private_folder(home, agent)).collect()
    }
}

impl Client {
    pub(super) async fn forget_plan(&self, asked: Asked) -> Result<ForgetPlan> {
        let (mut plan, chosen) =
            self.with_chosen(asked, self.new_job(), Earlier::forget_plan).await?;
        let spaces = self.spaces();
        for record in &chosen.saved {
            let folder = spaces.context.paths.chat(record.id);
            let what = "a saved chat's messages, its agent's records and its scratch folder";
            plan_to_remove(&mut plan, &folder, what);
            plan.chats.push(spaces.as_listed(record));
        }
        if self.may_reach(None) {
            plan.copies = chosen.copies.iter().map(|record| spaces.as_listed(record)).collect();
        }
        Ok(plan)
    }

    /// The others' chats go first, since that can be stopped with nothing erased.
    pub(super) async fn forget(&self, asked: Asked) -> Result<Receipt> {
        let job = self.new_job();
        let (mut receipt, mut chosen) =
            self.with_chosen(asked, job.clone(), Earlier::forget).await?;
        let (spaces, paths) = (self.spaces(), &self.spaces().context.paths);
        if job.is_stopped() {
            for record in chosen.saved.drain(..) {
                receipt.fail(paths.chat(record.id), "stopped before it was erased");
            }
        }
        let mut gone: Vec<_> = receipt.space.split_whitespace().map(str::to_owned).collect();
        if receipt.files > 0 {
            job.begin("Ending the spare agent", 0);
            spaces.discard_spare().await;
        }
        job.begin("Deleting saved chats", 0);
        let purged = join_all(chosen.saved.iter().map(|record| spaces.purge(record.id))).await;
        for (record, purged) in chosen.saved.iter().zip(purged) {
            match purged {
                Ok(mut purged) => {
                    receipt.chats += purged.chats;
                    gone.extend((purged.chats > 0).then(|| record.id.to_string()));
                    receipt.held.append(&mut purged.held);
                    receipt.failed.append(&mut purged.failed);
                    receipt.add_ended(purged);
                }
                Err(error) => receipt.fail(paths.chat(record.id), error),
            }
        }
        for Record { id, .. } in &chosen.copies {
            let reason =
                format!("a saved chat continues it. `sennight forget {id}` erases that too");
            receipt.keep(paths.chat(*id), reason);
        }
        receipt.space = gone.join(" ");
        Ok(receipt)
    }

    async fn with_chosen<T: Send + 'static>(
        &self,
        asked: Asked,
        job: Arc<Job>,
        work: fn(&Earlier, &Choice, &Job) -> Result<T>,
    ) -> Result<(T, Chosen)> {
        let (spaces, reachable) = (self.spaces().clone(), self.may_reach(None));
        let Asked { ids, dir, agent, by_age, leave_shared } = asked;
        if dir.as_ref().is_some_and(|dir| !dir.is_absolute()) {
            return Err(Error::invalid("Give the folder by its full path."));
        }
        self.with_earlier(move |earlier| {
            let records = spaces.store().and_then(|store| store.list()).unwrap_or_default();
            let chosen = Chosen::of(&ids, earlier, records, reachable, &spaces.context.paths)?;
            let choice = Choice {
                ids: &chosen.earlier,
                dir: dir.as_deref(),
                agent: agent.as_deref(),
                in_use: &chosen.folders,
                by_age: by_age == Some(true),
                leave_shared: leave_shared == Some(true),
                has_more: !chosen.saved.is_empty(),
                private_folders: &|agent| chosen.private_folders(agent),
            };
            Ok((work(earlier, &choice, &job)?, chosen))
        })
        .await
    }
}
