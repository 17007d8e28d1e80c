"""Pure functions from a report to each format. They use nothing but the report."""
