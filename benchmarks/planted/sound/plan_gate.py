"""Plans whose steps need the user's approval one at a time, held in memory."""

from itertools import count

from stdio import Json, Refusal, Server, boolean, string, strings

FAULTS = {}
server = Server("plan-gate", FAULTS, "Plan first. After each step, wait for approval. Plans last until restart.")
requests: dict[str, Json] = {}
request_numbers, step_numbers = count(1), count(1)
REQUEST = string("Request ID, such as req-1")
STEP = string("Step ID, such as step-1")


def ok(message: str, **data: object) -> Json:
    return {"success": True, "message": message, "data": data}


def request_of(id: str, writable: bool = True) -> Json:
    if id not in requests:
        raise Refusal(f"Request not found: {id}")
    if writable and requests[id]["completed"]:
        raise Refusal(f"Request {id} is already completed.")
    return requests[id]


def step_of(request: Json, id: str) -> Json:
    for step in request["steps"]:
        if step["stepId"] == id:
            return step
    raise Refusal(f"Step {id} not found in {request['requestId']}")


def new_steps(titles: list[str]) -> list[Json]:
    return [
        {"stepId": f"step-{next(step_numbers)}", "title": title, "state": "todo", "report": None, "reviews": []}
        for title in titles
    ]


def progress(request: Json) -> str:
    return f"{sum(step['state'] == 'approved' for step in request['steps'])}/{len(request['steps'])} approved"


@server.tool(
    "Register a user's request and the steps that will fulfil it.",
    originalRequest=string("What the user asked for", minLength=1),
    steps=strings("Step titles", minItems=1),
)
def request_planning(originalRequest: str, steps: list[str]) -> Json:
    id = f"req-{next(request_numbers)}"
    requests[id] = {"requestId": id, "originalRequest": originalRequest, "completed": False, "steps": new_steps(steps)}
    return ok("Planned. Call get_next_step to begin.", **requests[id])


@server.tool("List requests with their progress.", includeCompleted=boolean("Show completed ones", default=True))
def list_requests(includeCompleted: bool) -> Json:
    rows = [
        {key: value for key, value in request.items() if key != "steps"} | {"progress": progress(request)}
        for request in requests.values()
        if includeCompleted or not request["completed"]
    ]
    return ok(f"{len(rows)} request(s).", requests=rows)


@server.tool("Show a request with all its steps, reports and reviews.", requestId=REQUEST)
def open_request_details(requestId: str) -> Json:
    request = request_of(requestId, writable=False)
    return ok(progress(request), **request)


@server.tool("Show the first step that is not approved yet.", requestId=REQUEST)
def get_next_step(requestId: str) -> Json:
    for step in request_of(requestId, writable=False)["steps"]:
        if step["state"] != "approved":
            return ok("Work on this step." if step["state"] == "todo" else "Waiting for the user's review.", step=step)
    return ok("No steps are left.", step=None)


@server.tool("Append steps to an open request.", requestId=REQUEST, steps=strings("Step titles", minItems=1))
def add_steps_to_request(requestId: str, steps: list[str]) -> Json:
    request = request_of(requestId)
    added = new_steps(steps)
    request["steps"] += added
    return ok(f"Added {len(added)} step(s).", steps=added)


@server.tool(
    "Submit a step for review. All earlier steps must be approved.",
    requestId=REQUEST,
    stepId=STEP,
    report=string("What was done", default=""),
)
def mark_step_done(requestId: str, stepId: str, report: str) -> Json:
    request = request_of(requestId)
    step = step_of(request, stepId)
    if step["state"] != "todo":
        raise Refusal(f"{stepId} is already {step['state']}.")
    first = next(other for other in request["steps"] if other["state"] != "approved")
    if first is not step:
        raise Refusal(f"{first['stepId']} must be approved first.")
    step.update(state="submitted", report=report)
    return ok("Ask the user to review this step.", step=step)


@server.tool(
    "Record the user's verdict on a submitted step. A rejected step goes back to todo.",
    requestId=REQUEST,
    stepId=STEP,
    approved=boolean("The verdict"),
    feedback=string("The user's remarks", default=""),
)
def review_step(requestId: str, stepId: str, approved: bool, feedback: str) -> Json:
    request = request_of(requestId)
    step = step_of(request, stepId)
    if step["state"] != "submitted":
        raise Refusal(f"{stepId} is {step['state']}; only a submitted step can be reviewed.")
    step["reviews"].append({"approved": approved, "feedback": feedback})
    step["state"] = "approved" if approved else "todo"
    return ok(progress(request), step=step)


@server.tool("Drop a step that is still todo.", requestId=REQUEST, stepId=STEP)
def drop_step(requestId: str, stepId: str) -> Json:
    request = request_of(requestId)
    step = step_of(request, stepId)
    if step["state"] != "todo":
        raise Refusal(f"{stepId} is {step['state']} and cannot be dropped.")
    request["steps"].remove(step)
    return ok(f"Dropped {stepId}.", progress=progress(request))


@server.tool("Complete a request once all its steps are approved. It is read-only afterwards.", requestId=REQUEST)
def approve_request_completion(requestId: str) -> Json:
    request = request_of(requestId)
    if waiting := [step["stepId"] for step in request["steps"] if step["state"] != "approved"]:
        raise Refusal(f"Not approved yet: {', '.join(waiting)}")
    request["completed"] = True
    return ok("Request completed.", requestId=requestId, completed=True)


server.serve()
