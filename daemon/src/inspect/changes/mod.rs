//! Reading a host's store of saved changes, and its places before they are saved.

mod asset_outline;
mod assets;
mod draft;
mod listing;
mod looking;
mod outline;
mod places;
mod survey;

pub use self::assets::{AssetReport, with_asset, with_kind};
pub use self::looking::{Examined, apart};
pub use self::places::{
    Gap, SavingMark, SavingObstacle, oldest_kept_ms, record_of, saved_as, with_limits,
};
pub use self::survey::survey;
