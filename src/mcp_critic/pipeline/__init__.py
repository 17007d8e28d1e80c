"""Evaluating a target, or a batch of them: resolve, deploy, probe, judge, report."""
