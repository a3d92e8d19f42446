//! A project as every front end sees it.
