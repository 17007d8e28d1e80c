"""Installing a package in the sandbox, and starting it."""
