//! The JSON that a Vivarium server's HTTP routes give and take, and the TLS settings on which both ends must agree.
//! Games use these types through `vivarium_client::service`.

/// Declares JSON that routes give or take. Later releases add fields, so only the server can build one.
macro_rules! json_types {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
        #[cfg_attr(not(feature = "server"), non_exhaustive)]
        $item
    )*};
}

pub mod accounts;
pub mod admin;
pub mod bots;
pub mod games;
pub mod ladders;
pub mod leaderboards;
pub mod ledger;
pub mod parties;
pub mod scripts;
pub mod social;
pub mod tls;
pub mod worlds;

pub use accounts::*;
pub use admin::*;
pub use bots::*;
pub use games::*;
pub use ladders::*;
pub use leaderboards::*;
pub use ledger::*;
pub use parties::*;
pub use scripts::*;
pub use social::*;
pub use worlds::*;

/// The header that carries the admin secret.
pub const ADMIN_HEADER: &str = "vivarium-admin-token";
