"""Evaluation cases for prompts: a JSON file per dataset, two-part ids, structured replies and numbered pages."""

import copy
from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    integer,
    mapping,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "metadata_replaced": (["case_patch"], "metadata replaces the stored keys instead of merging with them."),
    "pages_rounded_down": (["case_list"], "total_pages leaves out a last page that is not full."),
    "filter_after_paging": (["case_list"], "split is applied after paging, so pages come back short or empty."),
    "remove_not_saved": (["case_remove"], "A removal is not written to disk, so the case is back after a restart."),
    "weight_truncated": (["case_add", "case_get"], "A new case's weight loses its fraction."),
    "fork_shares_cases": (["dataset_fork", "case_patch"], "A patch to a forked case changes the original case too."),
    "count_never_falls": (["dataset_list", "case_remove"], "case_count still counts the cases that were removed."),
}
server = Server("goldenset", FAULTS, "Curate evaluation datasets. Every change is saved to disk.", structured=True)
FOLDER = Path.home() / ".goldenset"
datasets: dict[str, Json] = {file.stem: read_json(file, None) for file in FOLDER.glob("*.json")}
NAME = string("Dataset name, such as support-tone", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=64)
CASE = string("Case id within the dataset, such as case-001", minLength=1, maxLength=40)
SPLIT = string("Which split", enum=["dev", "test"])
FIELDS = {
    "input": string("What the model is given", minLength=1),
    "expected": string("The right answer, which may be empty"),
    "split": SPLIT,
    "weight": number("Weight in the score, such as 0.5", minimum=0, maximum=1000),
    "metadata": mapping("Text values by key", additionalProperties={"type": "string"}),
}


def dataset_of(name: str) -> Json:
    if name not in datasets:
        raise Refusal(f"Dataset '{name}' does not exist.")
    return datasets[name]


def case_of(name: str, case_id: str) -> Json:
    if case_id not in dataset_of(name)["cases"]:
        raise Refusal(f"Dataset '{name}' has no case '{case_id}'.")
    return datasets[name]["cases"][case_id]


def save(name: str) -> None:
    write_json(FOLDER / f"{name}.json", datasets[name])


def summary(name: str) -> Json:
    one = datasets[name]
    count = one["added"] if server.fault("count_never_falls") else len(one["cases"])
    return {"name": name, "description": one["description"], "case_count": count}


def create(name: str, content: Json) -> Json:
    if name in datasets:
        raise Refusal(f"Dataset '{name}' already exists.")
    datasets[name] = content
    save(name)
    return summary(name)


def check_metadata(fields: Json) -> None:
    values = fields.get("metadata", {}).values()
    if not all(isinstance(value, str) for value in values):
        raise Refusal("Every metadata value must be a string.")


@server.tool("Create an empty dataset. Fails if it exists.", ADDS, dataset=NAME, description=string("What it tests"))
def dataset_create(dataset: str, description: str = "") -> Json:
    return create(dataset, {"description": description, "added": 0, "cases": {}})


@server.tool("Make an independent copy of a dataset. Fails if new_name exists.", ADDS, dataset=NAME, new_name=NAME)
def dataset_fork(dataset: str, new_name: str) -> Json:
    source = dataset_of(dataset)
    cases = dict(source["cases"]) if server.fault("fork_shares_cases") else copy.deepcopy(source["cases"])
    return create(new_name, source | {"cases": cases})


@server.tool("List the datasets by name, with the number of cases that each holds.", READS)
def dataset_list() -> Json:
    return {"datasets": [summary(name) for name in sorted(datasets)]}


@server.tool("Add a case to a dataset. Unless told, its split is dev and its weight 1.", ADDS, dataset=NAME, **FIELDS)
def case_add(dataset: str, input: str, expected: str, **more: Any) -> Json:
    check_metadata(more)
    own = dataset_of(dataset)
    own["added"] += 1
    case = {"case_id": f"case-{own['added']:03}", "input": input, "expected": expected}
    case |= {"split": "dev", "weight": 1, "metadata": {}} | more
    if server.fault("weight_truncated"):
        case["weight"] = int(case["weight"])
    own["cases"][case["case_id"]] = case
    save(dataset)
    return case


@server.tool("Get one case.", READS, dataset=NAME, case_id=CASE)
def case_get(dataset: str, case_id: str) -> Json:
    return case_of(dataset, case_id)


@server.tool(
    "Change only the fields given. metadata is merged: keys that are not named stay.",
    IDEMPOTENT,
    dataset=NAME,
    case_id=CASE,
    **FIELDS,
)
def case_patch(dataset: str, case_id: str, **changes: Any) -> Json:
    check_metadata(changes)
    case = case_of(dataset, case_id)
    if "metadata" in changes and not server.fault("metadata_replaced"):
        changes["metadata"] = case["metadata"] | changes["metadata"]
    case.update(changes)
    save(dataset)
    return case


@server.tool("Remove a case from a dataset for good.", CHANGES, dataset=NAME, case_id=CASE)
def case_remove(dataset: str, case_id: str) -> Json:
    case_of(dataset, case_id)
    del datasets[dataset]["cases"][case_id]
    if not server.fault("remove_not_saved"):
        save(dataset)
    return {"removed": case_id}


@server.tool(
    "List a dataset's cases, or those of one split, in the order they were added.",
    READS,
    dataset=NAME,
    split=SPLIT,
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Cases on a page", minimum=1, maximum=100, default=20),
)
def case_list(dataset: str, page: int, per_page: int, split: str = "") -> Json:
    cases = list(dataset_of(dataset)["cases"].values())
    found = [case for case in cases if split in ("", case["split"])]
    window = (cases if server.fault("filter_after_paging") else found)[(page - 1) * per_page : page * per_page]
    pages = (len(found) + (0 if server.fault("pages_rounded_down") else per_page - 1)) // per_page
    shown = [case for case in window if split in ("", case["split"])]
    return {"cases": shown, "page": page, "total": len(found), "total_pages": max(pages, 1)}


server.serve()
