"""Which of the workspace's files a field wants."""

import re
from collections.abc import Iterator

from mcp_critic.analysis.fields import ENDS_OF_A_MOVE, FILE_WORDS, FOLDER_WORDS, OUTPUT_WORDS, REPOSITORY_WORDS, Field
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.names import stems
from mcp_critic.model.values import strings
from mcp_critic.probes.arguments.candidates import Style
from mcp_critic.probes.arguments.file_types import suffixes_in, types_about
from mcp_critic.probes.workspace.fixtures import FOLDER, REPOSITORY, SPARE_FOLDER, TEXT_FILE

TEXT = ".txt"
WRITING_WHOLE = frozenset({"create", "write", "save", "store", "put", "import", "upload"})
"""The verbs of tools that may want a file which doesn't exist yet."""
_WHOLE_FILES = FILE_WORDS | FOLDER_WORDS | {"workbook", "document", "presentation", "spreadsheet", "notebook"}
_CONVERTING = frozenset({"convert", "export", "import"})


def new_style(field: Field) -> Style | None:
    """Whether the field names a file or a folder that the tool is to make. None if it does not."""
    operation, words = field.operation, set(field.words)
    moves = operation.verb in ("move", "rename", "copy") or _is_one_of_two_folders(field)
    # In export_csv(path, csv_path), the second is the output.
    is_exported = "export" in operation.nouns and bool(set(types_about(field.name)) & set(types_about(operation.name)))
    is_output = bool(words & OUTPUT_WORDS) or (moves and bool(words & {"to", "target"})) or is_exported
    makes_it = operation.phase == Phase.CREATE and operation.verb not in ("add", "insert", "append", "import")
    is_the_subject = not operation.nouns or bool(operation.resource & _WHOLE_FILES)
    is_the_subject |= bool(operation.nouns & (FILE_WORDS | FOLDER_WORDS))
    if not (is_output or (makes_it and is_the_subject and not words & (REPOSITORY_WORDS | ENDS_OF_A_MOVE))):
        return None
    return "folder" if wants_folder(field) else "file"


def _is_one_of_two_folders(field: Field) -> bool:
    """As the source or the target of a sync. A target inside its source would be copied into itself without end."""
    ends = [name for name in field.siblings if {*stems(name)} & ENDS_OF_A_MOVE and {*stems(name)} & FOLDER_WORDS]
    return len(ends) == 2 and field.name in ends


def new_path(field: Field, name: str) -> str:
    return name if field.head in ("name", "filename") else f"{WORKSPACE}/{name}"


def takes_away(field: Field, main_type: str | None) -> bool:
    """Whether the tool removes the file itself, and not something inside it."""
    operation = field.operation
    is_about_files = not operation.nouns or wanted_types(field, main_type)[0] == TEXT
    return is_about_files and (operation.phase == Phase.DELETE or operation.verb in ("move", "rename"))


def existing_paths(field: Field, files: list[str], *, is_taken_away: bool) -> list[str]:
    """The paths to offer, likeliest first. `files` are the workspace's files that may suit the field."""
    folders = [SPARE_FOLDER] if is_taken_away else [FOLDER] if _is_one_of_two_folders(field) else ["", FOLDER]
    if REPOSITORY_WORDS & {*field.words, *stems(field.operation.name)}:
        if field.head in ("file", "filename") or {"file", "path"} <= {*field.words}:
            return [TEXT_FILE, f"{WORKSPACE}/{REPOSITORY}/{TEXT_FILE}"]
        folders.insert(0, REPOSITORY)
    if wants_folder(field):
        names = [folders[0], files[0], *folders[1:]]
    elif FILE_WORDS.isdisjoint(set(field.words) - {"path"}) and files[0].endswith(TEXT):
        names = [files[0], folders[0], *files[1:]]
    else:
        names = [*files, folders[0]]
    absolute = [f"{WORKSPACE}/{name}".rstrip("/") for name in names]
    relative = [names[0] or "."]
    return relative + absolute if wants_relative(field) else absolute[:2] + relative + absolute[2:]


def wants_relative(field: Field) -> bool:
    """Whether its description asks for a relative path, and doesn't offer an absolute one as well."""
    prose = field.prose.lower()
    rules_out_absolute = re.search(r"\b(no|not|never) (an? )?absolute|absolute[^.]{0,100}(rejected|not allowed)", prose)
    return "relative" in prose and ("absolute" not in prose or bool(rules_out_absolute))


def wants_folder(field: Field) -> bool:
    if (words := set(field.words)) & (FOLDER_WORDS | REPOSITORY_WORDS | {"project"}):
        return True
    about = set(stems(field.operation.name))
    lists = field.operation.verb in ("list", "search", "find")
    is_a_file = bool(words & (FILE_WORDS - {"path"}) or _is_said_to_be_a_file(field))
    return not is_a_file and (lists or bool(about & (FOLDER_WORDS | REPOSITORY_WORDS)))


def _is_said_to_be_a_file(field: Field) -> bool:
    said = set(stems(field.prose))
    has_sheet = any("sheet" in name.lower() for name in field.siblings)
    return has_sheet or (bool(suffixes_in(field.prose)) and said.isdisjoint(FOLDER_WORDS))


def wanted_types(field: Field, main_type: str | None) -> list[str]:
    """The extensions that may suit the field, likeliest first. `main_type` is what the server as a whole is about."""
    return list(dict.fromkeys([*_by_topic(field, main_type), TEXT]))


def _by_topic(field: Field, main_type: str | None) -> Iterator[str]:
    """The nearest words decide. Those that mention several kinds of file only add things to try."""
    operation = field.operation
    others = [name for name in field.siblings if name != field.name]
    # In import_csv(path, csv_path), the tool's name is about the other field.
    taken = types_about(" ".join(name for name in others if FILE_WORDS & {*stems(name)}))
    beside = " ".join(name for name in others if "sheet" in name.lower())
    is_generic = "file" in operation.nouns and not types_about(operation.name)
    yield from suffixes_in(" ".join([field.prose, *strings(field.schema.get("examples"))]))[:2]
    for text in (field.name, field.prose, beside, operation.name, operation.description[:200]):
        is_about_the_tool = text not in (field.name, field.prose, beside)
        # In convert_to_pdf(path, output_path), the tool's name is about the output.
        if is_about_the_tool and main_type and not (_CONVERTING & operation.nouns and new_style(field)):
            yield main_type
        types = [suffix for suffix in types_about(text) if suffix not in taken]
        if (is_generic and text not in (field.name, field.prose)) or "text" in stems(text) or len(types) > 1:
            yield main_type or TEXT
        yield from types
