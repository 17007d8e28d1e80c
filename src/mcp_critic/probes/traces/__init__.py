"""Short sequences of calls, and what each changes in the readers' replies. They need no marker to follow."""
