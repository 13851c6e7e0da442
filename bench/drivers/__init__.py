"""One small program per client. Each does the actions of `bench.workloads` on request."""
