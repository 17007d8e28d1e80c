"""Many targets at once. Workers, here or on a cluster, return reports, and the coordinator alone writes."""
