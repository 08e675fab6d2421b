//! Rewrites the parameters of `initialize` that the protocol allows and lsp-types does not understand.

use serde_json::{Value, json};
use tower_lsp::lsp_types::ClientCapabilities;

pub fn mend(params: &mut Value) {
    let Value::Object(params) = params else { return };
    // The server does not trace, and there are more levels than lsp-types knows.
    params.remove("trace");
    let Some(Value::Object(capabilities)) = params.get_mut("capabilities") else { return };
    // lsp-types misspells this capability.
    if let Some(Value::Object(workspace)) = capabilities.get_mut("workspace")
        && let Some(diagnostics) = workspace.remove("diagnostics")
    {
        workspace.insert("diagnostic".into(), diagnostics);
    }
    // Many of the protocol's sets of values are open, and closed in lsp-types. One feature must not cost all others.
    for (section, features) in capabilities.iter_mut() {
        let Value::Object(features) = features else { continue };
        features.retain(|feature, value| {
            serde_json::from_value::<ClientCapabilities>(json!({ section: { feature: value } }))
                .inspect_err(|error| tracing::debug!(%error, "passed over the capability {section}.{feature}"))
                .is_ok()
        });
    }
}
