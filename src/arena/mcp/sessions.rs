//! Keeps the older revisions' sessions in the database, since few clients open a lost one again.

use async_trait::async_trait;
use rmcp::model::{ClientCapabilities, Implementation, InitializeRequestParams};
use rmcp::transport::streamable_http_server::session::store::{
    SessionState, SessionStore, SessionStoreError,
};

use crate::arena::Handle;
use crate::arena::limits::MAX_TEXT_CHARS;
use crate::base::text::excerpt;

pub struct StoredSessions(pub Handle);

#[async_trait]
impl SessionStore for StoredSessions {
    async fn load(&self, id: &str) -> Result<Option<SessionState>, SessionStoreError> {
        let id = id.to_owned();
        let state = (self.0.call(move |arena| Ok(arena.store.session(&id)?))).await?;
        Ok(state.and_then(|state| serde_json::from_str(&state).ok()))
    }

    /// Only the client's name and its protocol revision are of use again.
    async fn store(&self, id: &str, state: &SessionState) -> Result<(), SessionStoreError> {
        let sent = &state.initialize_params;
        let [name, version] = [&sent.client_info.name, &sent.client_info.version]
            .map(|text| excerpt(text, MAX_TEXT_CHARS));
        let client = Implementation::new(name, version);
        let mut kept = InitializeRequestParams::new(ClientCapabilities::default(), client);
        kept.protocol_version = sent.protocol_version.clone();
        let state = serde_json::to_string(&SessionState::new(kept))?;
        let id = id.to_owned();
        let added = (self.0).call(move |arena| Ok(arena.store.add_session(&id, &state)?));
        Ok(added.await?)
    }

    /// rmcp calls this for an idle session too, whose agent may only be thinking. The route removes
    /// a session that its client has closed.
    async fn delete(&self, _id: &str) -> Result<(), SessionStoreError> {
        Ok(())
    }
}
