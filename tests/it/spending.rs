//! A verdict costs as few requests as it can.
