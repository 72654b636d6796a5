//! The library's client for one bucket, which also keeps what its errors leave out of an answer.

use std::pin::Pin;
use std::sync::{Arc, Mutex};

use object_store::ClientOptions;
use object_store::aws::AmazonS3ConfigKey::{Endpoint, Region, S3Endpoint};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};

use super::failure::{element, failure};
use crate::error::Result;
use crate::parallel::lock;

const DEFAULT_REGION: &str = "us-east-1";

pub(super) struct Client {
    pub store: AmazonS3,
    region: String,
    latest: Latest,
}

/// The status and region of the latest response.
#[derive(Clone, Debug, Default)]
struct Latest(Arc<Mutex<Head>>);

#[derive(Debug, Default)]
struct Head {
    status: u16,
    bucket_region: Option<String>,
}

#[derive(Debug)]
struct Watched(HttpClient, Latest);

impl Client {
    /// The settings come from the environment, but for a `region` that is given.
    pub fn new(bucket: &str, region: Option<&str>) -> Result<Self> {
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds far faster than aws-lc"
        )]
        let provider = rustls::crypto::ring::default_provider();
        // This fails only if the process has chosen a provider already, which then serves as well.
        _ = provider.install_default();
        let (settings, latest) = (AmazonS3Builder::from_env(), Latest::default());
        let region = region.map(String::from).or_else(|| settings.get_config_value(&Region));
        let region = region.unwrap_or_else(|| DEFAULT_REGION.into());
        // Unless the user has spelled the endpoint `http://`, not even a redirect may lead to plain HTTP.
        let endpoint = [S3Endpoint, Endpoint].iter().find_map(|key| settings.get_config_value(key));
        let settings =
            settings.with_allow_http(endpoint.is_some_and(|address| address.starts_with("http://")));
        let settings =
            settings.with_bucket_name(bucket).with_region(&region).with_http_connector(latest.clone());
        Ok(Self { store: settings.build().map_err(failure)?, region, latest })
    }

    /// The bucket's region, if the answer behind `error` says that it is not this client's.
    pub fn other_region(&self, error: &object_store::Error) -> Option<String> {
        let named =
            lock(&self.latest.0).bucket_region.clone().or_else(|| element(&error.to_string(), "Region"))?;
        // It goes into an address, where another character could send the credentials elsewhere.
        let is_name =
            !named.is_empty() && named.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        (is_name && named != self.region).then_some(named)
    }

    /// Whether the latest answer was one that servers give when asked for a range of an empty object.
    pub fn had_no_such_range(&self) -> bool {
        matches!(lock(&self.latest.0).status, 200 | 416)
    }
}

impl HttpConnector for Latest {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Watched(ReqwestConnector::default().connect(options)?, self.clone())))
    }
}

impl HttpService for Watched {
    fn call<'a: 'b, 'b>(
        &'a self,
        request: HttpRequest,
    ) -> Pin<Box<dyn Future<Output = Result<HttpResponse, HttpError>> + Send + 'b>> {
        Box::pin(async {
            let Self(client, Latest(head)) = self;
            *lock(head) = Head::default();
            client.execute(request).await.inspect(|response| {
                let region = response.headers().get("x-amz-bucket-region").and_then(|it| it.to_str().ok());
                *lock(head) =
                    Head { status: response.status().as_u16(), bucket_region: region.map(String::from) };
            })
        })
    }
}
