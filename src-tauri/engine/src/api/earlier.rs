//! Methods on other programs' chats.

use std::collections::HashMap;

use history::{Earlier, Query, Wanted};
use model::{EarlierChat, EarlierFilter, EarlierList, PathNote, Result};
use tokio::task::spawn_blocking;

use super::Client;
use crate::store::{Record, Records};

impl Client {
    /// Runs `work` off the async threads, since it reads files.
    pub(super) async fn with_earlier<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Earlier) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let earlier = self.spaces().earlier.of(self.variables()).await;
        spawn_blocking(move || work(&earlier)).await?
    }

    pub(super) async fn list_earlier(
        &self,
        query: Option<Query>,
        filter: EarlierFilter,
        limit: Option<usize>,
        skip_open: bool,
        with_saved: bool,
    ) -> Result<EarlierList> {
        let job = self.new_job();
        let (spaces, with_saved) = (self.spaces().clone(), with_saved && self.may_reach(None));
        self.with_earlier(move |earlier| {
            let records = spaces.store().and_then(|store| store.list());
            let mut wanted = Wanted { query, filter, limit, ..Wanted::default() };
            // A search for a secret must find the original of a chat that was continued.
            if skip_open && wanted.query.is_none() {
                let tabs = records.iter().flatten().filter(|record| record.is_listed());
                wanted.skip = tabs.filter_map(|record| record.details.origin.clone()).collect();
            }
            let mut list = earlier.list(&wanted, &job)?;
            earlier.add_cleanup_dates(&mut list.chats);
            if with_saved {
                let mut saved = Vec::new();
                let gather = |all: Vec<Record>| {
                    let Some(query) = &wanted.query else {
                        let is_wanted =
                            |it: &&Record| wanted.filter.folder.is_some() || !it.is_listed();
                        saved.extend(all.iter().filter(is_wanted).map(|it| spaces.as_listed(it)));
                        return Ok(());
                    };
                    let found = spaces
                        .matches(None, &all, query)
                        .map(|it| it.map(|(record, snippet)| (record.id, snippet)));
                    let mut found = found.collect::<Result<HashMap<_, _>>>()?;
                    let home = earlier.user.home();
                    for record in &all {
                        let in_folder =
                            || query.snippet_in_folder(record.details.folder.as_ref()?, &home);
                        let (snippet, found_in) = match found.remove(&record.id) {
                            None => (in_folder(), Some(Query::FOLDER.to_owned())),
                            snippet => (snippet, None),
                        };
                        if snippet.is_some() {
                            saved.push(EarlierChat {
                                snippet,
                                found_in,
                                ..spaces.as_listed(record)
                            });
                        }
                    }
                    Ok(())
                };
                if let Err(error) = records.and_then(gather) {
                    list.unreadable.push(PathNote::new(spaces.context.paths.database(), error));
                }
                list.add(saved, &wanted.filter, limit);
            }
            list.unreadable.extend(spaces.earlier.unread_settings());
            if list.total == 0 {
                list.stores = earlier.stores();
                list.passed_over = spaces.earlier.passed_over(&earlier.user, &list.stores);
            }
            Ok(list)
        })
        .await
    }

    pub(super) async fn find_in(&self, id: String, text: &str) -> Result<Vec<usize>> {
        let Some(query) = Query::new(text)? else { return Ok(Vec::new()) };
        let source = self.source(id).await?;
        spawn_blocking(move || {
            let (mut index, mut found) = (0, Vec::new());
            for entries in source.pieces() {
                for entry in entries? {
                    found.extend(query.snippet_in(&entry).map(|_| index));
                    index += 1;
                }
            }
            Ok(found)
        })
        .await?
    }
}
