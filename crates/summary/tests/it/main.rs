mod analysis;
mod comparisons;
mod fixture;
mod metrics;
mod over_time;
mod until_decided;
mod verdict;
