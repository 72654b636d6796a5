//! Objects in S3, copied to temporary files, since `.csr` and Parquet are not read in order.

mod client;
mod failure;
mod write;

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use object_store::Error::{NotFound, PermissionDenied};
use object_store::aws::AmazonS3;
use object_store::path::Path as Key;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use self::client::Client;
use self::failure::failure;
use super::parts::Entry;
use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// Each request has to end within the client's timeout, while it shares the line with the others.
const BYTES_PER_REQUEST: u64 = 4 << 20;
const PARALLEL_REQUESTS: usize = 8;

pub(super) struct Bucket {
    name: String,
    client: RefCell<Client>,
    runtime: Runtime,
    monitor: Monitor,
}

impl Bucket {
    pub fn connect(name: &str, monitor: &Monitor) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self {
            name: name.into(),
            client: Client::new(name, None)?.into(),
            runtime,
            monitor: monitor.clone(),
        })
    }

    pub fn address_of(&self, key: &Path) -> PathBuf {
        format!("s3://{}/{}", self.name, key.display()).into()
    }

    /// The inner error may mean that the key is no object. S3 denies access to such a key, unless the user
    /// may list the whole bucket.
    pub fn find(&self, key: &str) -> Result<Result<Entry>> {
        let key = key_of(key)?;
        // Unlike the answer to HEAD, that to GET gives the reason for a failure.
        let first_byte = || GetOptions::new().with_range(Some(0..1));
        let mut found = self.ask(async |store| store.get_opts(&key, first_byte()).await.map(|it| it.meta))?;
        if found.is_err() && self.client.borrow().had_no_such_range() {
            found = self.ask(async |store| store.head(&key).await)?;
        }
        match found {
            Err(error @ (NotFound { .. } | PermissionDenied { .. })) => Ok(Err(failure(error))),
            found => Ok(Ok(entry_of(found.map_err(failure)?))),
        }
    }

    /// The objects and folders whose keys go on from `folder` and a slash.
    pub fn entries(&self, folder: &Path) -> Result<Vec<Entry>> {
        let prefix = key_of(&folder.to_string_lossy())?;
        let listed =
            self.ask(async |store| store.list_with_delimiter(Some(&prefix)).await)?.map_err(failure)?;
        let folder = |key: Key| Entry { path: key.as_ref().into(), size: None, version: None };
        let objects = listed.objects.into_iter().filter(|object| object.location != prefix).map(entry_of);
        Ok(objects
            .chain(listed.common_prefixes.into_iter().filter(|key| *key != prefix).map(folder))
            .collect())
    }

    pub fn download(&self, object: Entry) -> Result<File> {
        let mut copy = tempfile::tempfile()?;
        self.download_ranges(&[(&object, 0..object.size.unwrap_or(0))], |_| copy.try_clone())?;
        copy.rewind()?;
        Ok(copy)
    }

    /// Copies a range of each object to the same place in the file that `create` gives for its number.
    pub fn download_ranges(
        &self,
        objects: &[(&Entry, Range<u64>)],
        create: impl Fn(usize) -> io::Result<File>,
    ) -> Result<()> {
        let (store, total) = (
            self.client.borrow().store.clone(),
            objects.iter().map(|(_, bytes)| bytes.end - bytes.start).sum(),
        );
        let (mut requests, mut done) = (JoinSet::new(), 0);
        let mut wait_until = |requests: &mut JoinSet<Result<u64>>, most: usize| {
            while requests.len() > most
                && let Some(ended) = self.wait_for(requests.join_next())?
            {
                done += ended.map_err(Error::internal)??;
                self.monitor.progress("downloading", done, total);
            }
            Ok::<_, Error>(())
        };
        for (number, (Entry { path, version, .. }, bytes)) in objects.iter().enumerate() {
            let (key, copy) = (key_of(&path.to_string_lossy())?, Arc::new(create(number)?));
            for start in bytes.clone().step_by(BYTES_PER_REQUEST as usize) {
                wait_until(&mut requests, PARALLEL_REQUESTS - 1)?;
                let range = start..bytes.end.min(start + BYTES_PER_REQUEST);
                let request = fetch(store.clone(), key.clone(), version.clone(), range, copy.clone());
                let address = self.address_of(path);
                let request = async move { request.await.map_err(|error| error.in_file(address)) };
                requests.spawn_on(request, self.runtime.handle());
            }
        }
        wait_until(&mut requests, 0)
    }

    /// Makes a request, and again in the bucket's own region if the answer names another.
    fn ask<T>(
        &self,
        request: impl AsyncFn(&AmazonS3) -> object_store::Result<T>,
    ) -> Result<object_store::Result<T>> {
        let mut client = self.client.borrow_mut();
        let answer = self.wait_for(request(&client.store))?;
        let Some(region) = answer.as_ref().err().and_then(|error| client.other_region(error)) else {
            return Ok(answer);
        };
        *client = Client::new(&self.name, Some(&region))?;
        let answer = self.wait_for(request(&client.store))?;
        match answer {
            Err(error) if !matches!(error, NotFound { .. }) && !client.had_no_such_range() => {
                Err(failure(error).in_context(format_args!("in the bucket's region, {region}")))
            }
            answer => Ok(answer),
        }
    }

    /// Retries may go on for minutes, so a cancellation does not wait for them.
    fn wait_for<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        const PATIENCE: Duration = Duration::from_millis(50);
        self.runtime.block_on(async {
            let mut work = std::pin::pin!(work);
            loop {
                self.monitor.check()?;
                if let Ok(outcome) = tokio::time::timeout(PATIENCE, &mut work).await {
                    return Ok(outcome);
                }
            }
        })
    }
}

/// Copies a range of an object to the same place in a file, and tells its length.
async fn fetch(
    store: AmazonS3,
    key: Key,
    version: Option<String>,
    range: Range<u64>,
    copy: Arc<File>,
) -> Result<u64> {
    // The tag makes a request fail, rather than mix two versions of the object.
    let options = GetOptions::new().with_range(Some(range.clone())).with_if_match(version);
    let (mut body, mut at) =
        (store.get_opts(&key, options).await.map_err(failure)?.into_stream(), range.start);
    while let Some(bytes) = std::future::poll_fn(|context| body.as_mut().poll_next(context)).await {
        // All requests run on one thread, so none moves the file's position between these two steps.
        let (bytes, mut file) = (bytes.map_err(failure)?, &*copy);
        file.seek(SeekFrom::Start(at))?;
        file.write_all(&bytes)?;
        at += bytes.len() as u64;
    }
    if at != range.end {
        return Err(io::Error::other("the server sent a range of the wrong length").into());
    }
    Ok(range.end - range.start)
}

fn key_of(text: &str) -> Result<Key> {
    Key::parse(text).map_err(|error| failure(error.into()))
}

fn entry_of(object: ObjectMeta) -> Entry {
    Entry { path: object.location.as_ref().into(), size: Some(object.size), version: object.e_tag }
}
