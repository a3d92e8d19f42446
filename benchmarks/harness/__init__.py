"""What the benchmarks share: a throwaway project, a scripted provider, a meter and Markdown tables."""
