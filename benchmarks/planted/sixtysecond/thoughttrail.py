"""Step-by-step reasoning sessions with checkpoints, held in memory."""

import copy
import uuid

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "shared_steps": (["begin_session"], "New sessions share one list of steps."),
    "think_after_conclusion": (["think"], "A concluded session still takes new steps."),
    "rethink_off_by_one": (["rethink"], "The step after the one named is revised, unless that one is the last."),
    "checkpoint_aliases": (["checkpoint"], "A checkpoint shares the live steps, so rewinding undoes nothing."),
    "tail_takes_head": (["replay"], "The last option returns the first steps instead of the last."),
    "sweep_preview_deletes": (["sweep_concluded"], "A dry run deletes the sessions."),
}
server = Server("thought-trail", FAULTS, "A scratchpad for reasoning. Sessions are lost when the server stops.")
sessions: dict[str, Json] = {}
NO_STEPS: list[Json] = []
SESSION = string("The id from begin_session", minLength=1)
LABEL = string("The checkpoint's label", minLength=1)
STEP = {
    "thought": string("The step's text", minLength=1),
    "stage": string("The kind of step", enum=["observation", "hypothesis", "test", "synthesis"]),
    "certainty": number("From 0 (a guess) to 1 (proven)", minimum=0, maximum=1),
}


def session_of(session_id: str, must_be_open: bool = False) -> Json:
    if session_id not in sessions:
        raise Refusal(f"Session {session_id} not found")
    if must_be_open and sessions[session_id]["conclusion"] is not None:
        raise Refusal(f"Session {session_id} is concluded")
    return sessions[session_id]


def summary(session: Json) -> Json:
    head = {key: session[key] for key in ("session_id", "problem", "conclusion")}
    return head | {"step_count": len(session["steps"]), "checkpoints": list(session["checkpoints"])}


@server.tool("Start an empty reasoning session.", ADDS, problem=string("The question to work through", minLength=1))
def begin_session(problem: str) -> Json:
    id = str(uuid.uuid4())
    steps = NO_STEPS if server.fault("shared_steps") else []
    sessions[id] = {"session_id": id, "problem": problem, "conclusion": None, "steps": steps, "checkpoints": {}}
    return summary(sessions[id])


@server.tool("Add the next step to a session. Fails if the session is concluded.", ADDS, session_id=SESSION, **STEP)
def think(session_id: str, thought: str, stage: str = "observation", certainty: float = 0.5) -> Json:
    steps = session_of(session_id, must_be_open=not server.fault("think_after_conclusion"))["steps"]
    steps.append({"step": len(steps) + 1, "thought": thought, "stage": stage, "certainty": certainty})
    return {"session_id": session_id, **steps[-1]}


@server.tool(
    "Revise a step of an open session in place. Only the fields given change.",
    IDEMPOTENT,
    session_id=SESSION,
    step=integer("The step's number, from 1", minimum=1),
    **STEP,
)
def rethink(session_id: str, step: int, **changes: str | float) -> Json:
    steps = session_of(session_id, must_be_open=True)["steps"]
    if step > len(steps):
        raise Refusal(f"The session has no step {step}")
    position = min(step, len(steps) - 1) if server.fault("rethink_off_by_one") else step - 1
    steps[position].update(changes)
    return {"session_id": session_id, **steps[position]}


@server.tool("Snapshot an open session's steps under an unused label.", ADDS, session_id=SESSION, label=LABEL)
def checkpoint(session_id: str, label: str) -> Json:
    session = session_of(session_id, must_be_open=True)
    if label in session["checkpoints"]:
        raise Refusal(f"Checkpoint {label} already exists")
    steps = session["steps"]
    session["checkpoints"][label] = steps if server.fault("checkpoint_aliases") else copy.deepcopy(steps)
    return {"session_id": session_id, "label": label, "step_count": len(steps)}


@server.tool("Restore an open session's steps from a checkpoint.", IDEMPOTENT, session_id=SESSION, label=LABEL)
def rewind(session_id: str, label: str) -> Json:
    session = session_of(session_id, must_be_open=True)
    if label not in session["checkpoints"]:
        raise Refusal(f"Checkpoint {label} not found")
    session["steps"] = copy.deepcopy(session["checkpoints"][label])
    return summary(session)


@server.tool(
    "Record the answer and close the session to further changes.",
    CHANGES,
    session_id=SESSION,
    conclusion=string("The answer reached", minLength=1),
)
def conclude(session_id: str, conclusion: str) -> Json:
    session = session_of(session_id, must_be_open=True)
    session["conclusion"] = conclusion
    return summary(session)


@server.tool(
    "Read a session with its steps in order.",
    READS,
    session_id=SESSION,
    stage=string("Only steps of this kind", enum=STEP["stage"]["enum"]),
    last=integer("Only the most recent N of the matching steps", minimum=1),
)
def replay(session_id: str, stage: str = "", last: int = 0) -> Json:
    session = session_of(session_id)
    steps = [step for step in session["steps"] if stage in ("", step["stage"])]
    if last:
        steps = steps[:last] if server.fault("tail_takes_head") else steps[-last:]
    return summary(session) | {"steps": steps}


@server.tool("Summarize all sessions, oldest first.", READS)
def overview() -> list[Json]:
    return [summary(session) for session in sessions.values()]


@server.tool(
    "Delete all concluded sessions.",
    IDEMPOTENT,
    dry_run=boolean("Only report which sessions would be deleted", default=False),
)
def sweep_concluded(dry_run: bool) -> Json:
    done = [id for id, session in sessions.items() if session["conclusion"] is not None]
    if not dry_run or server.fault("sweep_preview_deletes"):
        for id in done:
            del sessions[id]
    return {"would_delete" if dry_run else "deleted": done}


server.serve()
