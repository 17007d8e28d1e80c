"""Running untrusted commands: one interface, and one file per backend."""
