"""A stage manager's prompt book: one Markdown file per show, a section per scene. Markdown and prose replies."""

from pathlib import Path
from urllib.parse import quote, unquote

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string

FAULTS = {
    "call_replaces_last": (["call_cue"], "Adding a cue to a scene drops the scene's last cue."),
    "strike_to_end": (["strike_scene"], "Striking a scene also removes all the scenes after it."),
    "retitle_overwrites": (["retitle_show"], "Renaming a show onto an existing one overwrites that show."),
    "tail_is_head": (["read_book"], "last_lines gives the first lines instead of the last."),
    "search_first_per_show": (["find_cues"], "The search stops at the first match in each show."),
    "scene_prefix_match": (["strike_scene"], "A name that is only the start of a scene's name strikes that scene."),
    "ensure_clears": (["ensure_scene"], "Ensuring a scene that already exists empties it."),
}
server = Server("promptbook", FAULTS, "Prompt books are Markdown files in the PromptBooks folder.")
FOLDER = Path.home() / "PromptBooks"
LINE = r"^[^\r\n]+$"
SHOW = string("The show's title.", pattern=LINE, maxLength=80)
SCENE = string("The scene's exact name.", pattern=LINE)
Book = dict[str, list[str]]


def path_of(show: str) -> Path:
    name = quote(show, safe=" ")
    if len(name) > 240:
        raise Refusal("That title is too long.")
    return FOLDER / f"{name}.md"


def shows() -> list[str]:
    return sorted(unquote(path.name.removesuffix(".md")) for path in FOLDER.glob("*.md"))


def text_of(show: str) -> str:
    if not path_of(show).exists():
        raise Refusal(f'There is no prompt book for "{show}".')
    return path_of(show).read_text(encoding="utf-8")


def load(show: str) -> Book:
    book: Book = {}
    cues: list[str] = []
    for line in text_of(show).split("\n"):
        if line.startswith("## "):
            cues = book.setdefault(line[3:], [])
        elif line.startswith("- "):
            cues.append(line[2:])
    return book


def save(show: str, book: Book) -> None:
    lines = [f"# {show}"]
    for scene, cues in book.items():
        lines += ["", f"## {scene}", *(f"- {cue}" for cue in cues)]
    FOLDER.mkdir(parents=True, exist_ok=True)
    path_of(show).write_text("\n".join(lines) + "\n", encoding="utf-8")


@server.tool("Start the prompt book of a new show.", ADDS, show=SHOW)
def open_show(show: str) -> str:
    if path_of(show).exists():
        raise Refusal(f'"{show}" already has a prompt book.')
    save(show, {})
    return f'Started the prompt book for "{show}".'


@server.tool("List the shows that have a prompt book.", READS)
def list_shows() -> str:
    return "\n".join(f"- {show}" for show in shows()) or "No shows yet."


@server.tool(
    "Read a show's prompt book.", READS, show=SHOW, last_lines=integer("Only this many lines from the end.", minimum=1)
)
def read_book(show: str, last_lines: int | None = None) -> str:
    lines = text_of(show).removesuffix("\n").split("\n")
    if last_lines:
        lines = lines[:last_lines] if server.fault("tail_is_head") else lines[-last_lines:]
    return "\n".join(lines)


@server.tool("Add a scene at the end of a show, if it isn't there yet.", IDEMPOTENT | ADDS, show=SHOW, scene=SCENE)
def ensure_scene(show: str, scene: str) -> str:
    book = load(show)
    if scene not in book or server.fault("ensure_clears"):
        book[scene] = []
    save(show, book)
    return f'"{show}" has the scene "{scene}".'


@server.tool(
    "Append a lighting, sound or fly cue to a scene. The scene is added if it is new.",
    ADDS,
    show=SHOW,
    scene=SCENE,
    cue=string("The cue, on one line.", pattern=LINE),
)
def call_cue(show: str, scene: str, cue: str) -> str:
    book = load(show)
    earlier = book.get(scene, [])
    book[scene] = [*(earlier[:-1] if server.fault("call_replaces_last") else earlier), cue]
    save(show, book)
    return f'Added the cue to "{scene}".'


@server.tool("Delete one scene and its cues.", CHANGES, show=SHOW, scene=SCENE)
def strike_scene(show: str, scene: str) -> str:
    book = load(show)
    names = list(book)
    if scene not in book and server.fault("scene_prefix_match"):
        scene = next((name for name in names if name.startswith(scene)), scene)
    if scene not in book:
        raise Refusal(f'"{show}" has no scene "{scene}".')
    for name in names[names.index(scene) :] if server.fault("strike_to_end") else [scene]:
        del book[name]
    save(show, book)
    return "The scene is struck."


@server.tool("Give a show a new title. Fails if that title is taken.", CHANGES, show=SHOW, new_title=SHOW)
def retitle_show(show: str, new_title: str) -> str:
    book = load(show)
    if show == new_title or (path_of(new_title).exists() and not server.fault("retitle_overwrites")):
        raise Refusal(f'"{new_title}" already has a prompt book.')
    save(new_title, book)
    path_of(show).unlink()
    return f'The show is now "{new_title}".'


@server.tool(
    "Find all cues, in all shows, that contain a text. Ignores case.", READS, text=string("Text.", minLength=1)
)
def find_cues(text: str) -> str:
    found = []
    for show in shows():
        cues = [(scene, cue) for scene, cues in load(show).items() for cue in cues]
        hits = [f"- {show} / {scene}: {cue}" for scene, cue in cues if text.casefold() in cue.casefold()]
        found += hits[:1] if server.fault("search_first_per_show") else hits
    return "\n".join(found) or "No cue matches."


server.serve()
