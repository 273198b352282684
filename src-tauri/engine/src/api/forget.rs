//! Forget, for any mix of other programs' chats and our own saved ones.

use std::path::PathBuf;

use futures::future::join_all;
use history::Earlier;
use model::{Code, Error, ForgetPlan, PathNote, Receipt, Result};
use os::paths::Paths;

use super::Client;
use super::earlier::as_listed;
use crate::space::Space;
use crate::store::{Record, Records};

/// What some ids name.
#[derive(Default)]
struct Chosen {
    earlier: Vec<String>,
    saved: Vec<Record>,
    /// The saved chats that continue one of `earlier`, and were not chosen.
    copies: Vec<Record>,
    /// The private homes of the saved chats that stay.
    homes: Vec<PathBuf>,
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
        records.retain(|one| {
            one.details.origin.as_ref().is_some_and(|id| chosen.earlier.contains(id))
        });
        chosen.copies = records;
        Ok(chosen)
    }

    fn twins(&self, agent: &str) -> Vec<PathBuf> {
        self.homes.iter().map(|home| agents::private_folder(home, agent)).collect()
    }
}

impl Client {
    pub(super) async fn forget_plan(&self, ids: Vec<String>) -> Result<ForgetPlan> {
        let plan = |earlier: &Earlier, chosen: &Chosen| {
            earlier.forget_plan(&chosen.earlier, &|agent| chosen.twins(agent))
        };
        let (mut plan, chosen) = self.with_chosen(ids, plan).await?;
        for record in &chosen.saved {
            let what = "a saved chat's messages, its agent's records and its scratch folder";
            plan.erases.push(PathNote::new(self.spaces().context.paths.chat(record.id), what));
            plan.chats.push(as_listed(record));
        }
        if self.may_reach(None) {
            plan.copies = chosen.copies.iter().map(as_listed).collect();
        }
        Ok(plan)
    }

    /// The others' chats go first, since that can be refused with nothing erased.
    pub(super) async fn forget(&self, ids: Vec<String>) -> Result<Receipt> {
        let forget = |earlier: &Earlier, chosen: &Chosen| {
            earlier.forget(&chosen.earlier, &|agent| chosen.twins(agent))
        };
        let (mut receipt, chosen) = self.with_chosen(ids, forget).await?;
        let (spaces, paths) = (self.spaces(), &self.spaces().context.paths);
        let purged = join_all(chosen.saved.iter().map(|record| spaces.purge(record.id))).await;
        for (record, purged) in chosen.saved.iter().zip(purged) {
            match purged {
                Ok(mut purged) => {
                    receipt.chats += purged.chats;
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
        let saved = chosen.saved.iter().map(|record| record.id.to_string());
        receipt.space = Vec::from_iter(chosen.earlier.into_iter().chain(saved)).join(" ");
        Ok(receipt)
    }

    async fn with_chosen<T: Send + 'static>(
        &self,
        ids: Vec<String>,
        work: fn(&Earlier, &Chosen) -> Result<T>,
    ) -> Result<(T, Chosen)> {
        let (spaces, reachable) = (self.spaces().clone(), self.may_reach(None));
        self.with_earlier(move |earlier| {
            let records = spaces.store().and_then(|store| store.list()).unwrap_or_default();
            let chosen = Chosen::of(&ids, earlier, records, reachable, &spaces.context.paths)?;
            Ok((work(earlier, &chosen)?, chosen))
        })
        .await
    }
}
