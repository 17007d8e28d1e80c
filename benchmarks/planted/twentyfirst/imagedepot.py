"""A catalogue of container image repositories and their tags, in SQLite, with cursor paging."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "delete_across_repos": (["tag_delete"], "Deleting a tag deletes the tag of that name in every repository."),
    "dry_run_prunes": (["tag_prune"], "A dry run really deletes the tags."),
    "prune_keeps_oldest": (["tag_prune"], "Pruning keeps the oldest tags and deletes the newest."),
    "copy_overwrites": (["tag_copy"], "A copy replaces an existing destination tag although it promises to fail."),
    "cursor_repeats": (["tag_list"], "Each page after the first starts with the last tag of the page before."),
    "orphan_tags": (["repo_delete", "repo_create"], "The tags of a deleted repository return when it is recreated."),
    "copy_uncommitted": (["tag_copy"], "A copy is not committed, so a restart before the next write loses it."),
}
server = Server("imagedepot", FAULTS, "Tracks container images by repository and tag, in a local database.")
HOME = Path.home() / ".imagedepot"
HOME.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(HOME / "depot.db")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS repos (name TEXT PRIMARY KEY, description TEXT, private INTEGER);
    CREATE TABLE IF NOT EXISTS tags (seq INTEGER PRIMARY KEY AUTOINCREMENT, repo TEXT, tag TEXT, digest TEXT,
        size_bytes INTEGER, platform TEXT, UNIQUE (repo, tag));
""")
REPO = string("Repository name, such as acme/web", minLength=1, maxLength=128)
TAG = string("Tag, such as v1.4.0", minLength=1, maxLength=128)
COLUMNS = "repo, tag, digest, size_bytes, platform"


def need_repo(repo: str) -> None:
    if not db.execute("SELECT 1 FROM repos WHERE name = ?", (repo,)).fetchone():
        raise Refusal(f"NAME_UNKNOWN: repository {repo} not found")


def lookup(repo: str, tag: str) -> sqlite3.Row | None:
    need_repo(repo)
    return db.execute(f"SELECT {COLUMNS} FROM tags WHERE repo = ? AND tag = ?", (repo, tag)).fetchone()


def store(*values: str | int) -> None:
    db.execute(f"INSERT OR REPLACE INTO tags ({COLUMNS}) VALUES (?, ?, ?, ?, ?)", values)


@server.tool(
    "Create an empty repository. Fails if the name is taken.",
    ADDS,
    repo=REPO,
    description=string("What the images are for", default=""),
    private=boolean("Whether it is marked private", default=True),
)
def repo_create(repo: str, description: str, private: bool) -> Json:
    added = db.execute("INSERT OR IGNORE INTO repos VALUES (?, ?, ?)", (repo, description, private)).rowcount
    db.commit()
    if not added:
        raise Refusal(f"CONFLICT: repository {repo} already exists")
    return {"repo": repo, "description": description, "private": private}


@server.tool("List all repositories by name, with the number of tags in each.", READS)
def repo_list() -> Json:
    count = "SELECT count(*) FROM tags WHERE tags.repo = repos.name"
    rows = db.execute(f"SELECT name AS repo, description, private, ({count}) AS tag_count FROM repos ORDER BY name")
    return {"repositories": [dict(row) | {"private": bool(row["private"])} for row in rows]}


@server.tool("Delete a repository and all its tags for good.", CHANGES, repo=REPO)
def repo_delete(repo: str) -> Json:
    need_repo(repo)
    db.execute("DELETE FROM repos WHERE name = ?", (repo,))
    if not server.fault("orphan_tags"):
        db.execute("DELETE FROM tags WHERE repo = ?", (repo,))
    db.commit()
    return {"deleted": repo}


@server.tool(
    "Record a pushed image under a tag of an existing repository. An existing tag of that name is replaced.",
    CHANGES,
    repo=REPO,
    tag=TAG,
    digest=string("Manifest digest, such as sha256:9f86d081", minLength=1),
    size_bytes=integer("Compressed size", minimum=0, default=0),
    platform=string("OS and architecture", default="linux/amd64"),
)
def tag_push(repo: str, tag: str, digest: str, size_bytes: int, platform: str) -> Json:
    need_repo(repo)
    store(repo, tag, digest, size_bytes, platform)
    db.commit()
    return tag_inspect(repo, tag)


@server.tool("Show the image that a tag points to.", READS, repo=REPO, tag=TAG)
def tag_inspect(repo: str, tag: str) -> Json:
    if not (row := lookup(repo, tag)):
        raise Refusal(f"MANIFEST_UNKNOWN: {repo}:{tag} not found")
    return dict(row)


@server.tool(
    "List a repository's tags in name order. next_cursor is null on the last page.",
    READS,
    repo=REPO,
    page_size=integer("Tags per page", minimum=1, maximum=200, default=25),
    cursor=string("next_cursor of the page before"),
)
def tag_list(repo: str, page_size: int, cursor: str = "") -> Json:
    need_repo(repo)
    after = ">=" if server.fault("cursor_repeats") else ">"
    query = f"SELECT {COLUMNS} FROM tags WHERE repo = ? AND tag {after} ? ORDER BY tag LIMIT ?"
    rows = [dict(row) for row in db.execute(query, (repo, cursor, page_size + 1))]
    return {"tags": rows[:page_size], "next_cursor": rows[page_size - 1]["tag"] if len(rows) > page_size else None}


@server.tool("Give an image a second tag. Fails if new_tag already exists.", ADDS, repo=REPO, tag=TAG, new_tag=TAG)
def tag_copy(repo: str, tag: str, new_tag: str) -> Json:
    image = tag_inspect(repo, tag)
    if not server.fault("copy_overwrites") and lookup(repo, new_tag):
        raise Refusal(f"CONFLICT: {repo}:{new_tag} already exists")
    store(repo, new_tag, image["digest"], image["size_bytes"], image["platform"])
    if not server.fault("copy_uncommitted"):
        db.commit()
    return tag_inspect(repo, new_tag)


@server.tool("Delete one tag from a repository.", CHANGES, repo=REPO, tag=TAG)
def tag_delete(repo: str, tag: str) -> Json:
    tag_inspect(repo, tag)
    where = "tag = :tag" if server.fault("delete_across_repos") else "repo = :repo AND tag = :tag"
    db.execute(f"DELETE FROM tags WHERE {where}", {"repo": repo, "tag": tag})
    db.commit()
    return {"deleted": f"{repo}:{tag}"}


@server.tool(
    "Delete all but the most recently pushed or copied tags of a repository.",
    CHANGES,
    repo=REPO,
    keep=integer("How many of the newest tags to keep", minimum=0),
    dry_run=boolean("Only report what would be deleted", default=False),
)
def tag_prune(repo: str, keep: int, dry_run: bool) -> Json:
    need_repo(repo)
    order = "seq" if server.fault("prune_keeps_oldest") else "seq DESC"
    old = db.execute(f"SELECT seq, tag FROM tags WHERE repo = ? ORDER BY {order}", (repo,)).fetchall()[keep:]
    if not dry_run or server.fault("dry_run_prunes"):
        db.executemany("DELETE FROM tags WHERE seq = ?", [(row["seq"],) for row in old])
        db.commit()
    return {"dry_run": dry_run, "would_delete" if dry_run else "deleted": [row["tag"] for row in old]}


if __name__ == "__main__":
    server.serve()
