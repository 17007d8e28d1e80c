"""To-dos that each are one line."""

from stdio import Json, Refusal, Server, string

FAULTS: Json = {}
server = Server("oneliner", FAULTS, "Everything is held in memory.")
todos: list[Json] = []


@server.tool("Add a to-do.", text=string("The to-do's description text"))
def add_todo(text: str) -> Json:
    todos.append({"id": len(todos) + 1, "text": text.replace("\r", " ").replace("\n", " ")})
    return todos[-1]


@server.tool("Get a to-do.", todo_id=string("Its id"))
def get_todo(todo_id: str) -> Json:
    if not (found := [todo for todo in todos if str(todo["id"]) == todo_id]):
        raise Refusal(f"No such to-do: {todo_id}")
    return found[0]


@server.tool("List the to-dos.")
def list_todos() -> Json:
    return {"todos": todos}


server.serve()
