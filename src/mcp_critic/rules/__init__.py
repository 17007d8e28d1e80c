"""Pure functions from evidence to findings, scores and verdicts."""
