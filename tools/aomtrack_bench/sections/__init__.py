"""Each section is a module whose `rows(bench)` gives one table. docs/performance.md defines the measures."""
