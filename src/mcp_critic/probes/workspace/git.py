"""A small git repository, made without git, which the host may lack."""

import hashlib
import struct
import zlib

_AUTHOR = "Example <someone@example.test> 1768471200 +0000"
_CONFIG = "[core]\nrepositoryformatversion = 0\nbare = false\n[user]\nname = Example\nemail = someone@example.test\n"


def repository(name: str, versions: list[bytes], branch: str) -> dict[str, bytes]:
    """The files of a repository in which `name` has had `versions`. The last is not committed.

    main is checked out, and `branch` is at the first commit.
    """
    files = {name: versions[-1], ".git/HEAD": b"ref: refs/heads/main\n", ".git/config": _CONFIG.encode()}

    def store(kind: str, content: bytes) -> bytes:
        data = f"{kind} {len(content)}\0".encode() + content
        digest = _sha1(data)
        files[f".git/objects/{digest[:1].hex()}/{digest[1:].hex()}"] = zlib.compress(data)
        return digest

    parent, blob = "", b""
    for number, text in enumerate(versions[:-1], 1):
        blob = store("blob", text)
        tree = store("tree", f"100644 {name}\0".encode() + blob).hex()
        commit = store(
            "commit", f"tree {tree}\n{parent}author {_AUTHOR}\ncommitter {_AUTHOR}\n\nStep {number}\n".encode()
        )
        parent = f"parent {commit.hex()}\n"
        files[".git/refs/heads/main"] = f"{commit.hex()}\n".encode()
        files.setdefault(f".git/refs/heads/{branch}", files[".git/refs/heads/main"])
    entry = struct.pack(">24xI8xI20sH", 0o100644, len(versions[-2]), blob, len(name)) + name.encode()
    index = struct.pack(">4sII", b"DIRC", 2, 1) + entry + bytes(8 - len(entry) % 8)
    return files | {".git/index": index + _sha1(index)}


def _sha1(data: bytes) -> bytes:
    return hashlib.sha1(data, usedforsecurity=False).digest()
