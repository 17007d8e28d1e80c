"""From what a user typed, or a repository holds, to something that can be evaluated."""
