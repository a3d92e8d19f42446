mod splitting;
mod studies;
mod worlds;
