//! The variables that a command brings to a chat.

use os::environment::{Environment, SHELLS_OWN_VARS};

use super::Conversation;

impl Conversation {
    /// Has the next turn run under `variables`. An agent that is at work keeps the ones it has.
    pub async fn take_variables(&self, variables: Environment) {
        let before = self.caller.lock().replace(variables.clone());
        let settled = async |caller| self.hub.user.of(caller).await.without(&SHELLS_OWN_VARS);
        if settled(before).await != settled(Some(variables)).await {
            self.stop_if_idle();
        }
    }
}
