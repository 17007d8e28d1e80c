"""Evaluating one target: resolve, deploy, probe, judge, report."""
