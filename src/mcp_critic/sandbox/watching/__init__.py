"""What a sandboxed job does: the hosts that it tries, the files that it changes and the decoys that it reads."""
